"""The Python names that the manual shows are the public ones."""

import pkgutil
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_name_in_the_manual_exists():
    text = "\n".join(
        path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    )
    names = set(re.findall(r"\bvfr(?:\.[A-Za-z_]\w*)+", text))
    for module, imported in re.findall(r"^from (vfr\S*) import (.+)", text, re.MULTILINE):
        names.update(f"{module}.{name}" for name in imported.split(", "))
    assert len(names) > 20
    for name in names:
        pkgutil.resolve_name(name)
