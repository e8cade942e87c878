"""Fuzz the container parsers that are our own, with atheris (pip install atheris).

    python scripts/fuzz_containers.py CORPUS_DIR -max_total_time=120

The corpus starts with the test suite's containers. What it finds goes into
tests/media/test_layout.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["vfr.media.layout", "vfr.media.sections"]):
    from tests.clips import VIDEOS, moving_pictures
    from tests.media.test_layout import SEEDS, check_parsers


def main() -> None:
    corpus = Path(sys.argv[1])
    for name in SEEDS:
        VIDEOS[name](corpus / name, moving_pictures(4, (32, 32)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        atheris.Setup([*sys.argv, "-max_len=8192", "-timeout=5"], lambda x: check_parsers(path, x))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
