"""Time vfr, and print the tables of docs/performance.md.

    python scripts/benchmark.py DATA --edited DIR --models DIR --work DIR [SECTION...]

Run it on an idle machine. The first run also makes its inputs, about 3 GB, in the working folder.
"""

import argparse
import time
from functools import partial
from pathlib import Path

from timing import footage, interfaces
from timing.inputs import Inputs


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=_path)
    parser.add_argument("sections", nargs="*", help="of real, skims, loops, commands and archive")
    for name in ("--edited", "--models", "--work"):
        parser.add_argument(name, type=_path, required=True)
    parser.add_argument("--face-recognition", type=_path, metavar="PYTHON", help="one that has it")
    parser.add_argument(
        "--sface", type=_path, metavar="ONNX", help="SFace, or a graph of its shape"
    )
    given = parser.parse_intermixed_args()
    given.work.mkdir(parents=True, exist_ok=True)
    inputs, start = Inputs(given.data, given.edited, given.models, given.work), time.monotonic()
    sections = {
        "real": partial(footage.real, sface=given.sface),
        "skims": footage.skims,
        "loops": partial(footage.loops, peer=given.face_recognition),
        "commands": interfaces.commands,
        "archive": interfaces.archive,
    }
    for name in given.sections or sections:
        print(f"\n{name}\n")
        for number, row in enumerate(sections[name](inputs)):
            print(
                "|", " | ".join("" if each is None else str(each) for each in row), "|", flush=True
            )
            if number == 0:
                print("|---" + "|--:" * (len(row) - 1) + "|")
    print(f"\nThat took {time.monotonic() - start:.0f} s.")


def _path(text: str) -> Path:
    return Path(text).absolute()


if __name__ == "__main__":
    main()
