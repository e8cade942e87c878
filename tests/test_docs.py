"""The Python names that the manual shows are the public ones."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
MANUAL = "\n".join(
    path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
)
DOTTED = re.compile(r"\bvfr(?:\.[A-Za-z_]\w*)+")
# Afresh for each name, as one would import what the next needs.
REACH = """
import importlib, operator, sys
for name in sys.argv[1:]:
    for module in [each for each in sys.modules if each.partition(".")[0] == "vfr"]:
        del sys.modules[module]
    operator.attrgetter(name.removeprefix("vfr."))(importlib.import_module("vfr"))
"""


def test_every_name_in_the_manual_exists():
    names = set(DOTTED.findall(MANUAL))
    for module, imported in re.findall(r"^from (vfr\S*) import (.+)", MANUAL, re.MULTILINE):
        names.update(f"{module}.{name}" for name in imported.split(", "))
    assert len(names) > 20
    for name in names:
        pkgutil.resolve_name(name)


def test_a_name_shown_without_an_import_needs_only_import_vfr():
    names = set(DOTTED.findall(re.sub(r"from vfr\S* import", "", MANUAL)))
    assert "vfr.server.Server" in names
    subprocess.run([sys.executable, "-c", REACH, *names], cwd=ROOT, check=True)
