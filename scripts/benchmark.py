"""Time vfr, and print the tables of docs/performance.md.

    python scripts/benchmark.py DATA --edited DIR --models DIR [SECTION...]

Run it on an idle machine with Linux. On two cores it takes under ten minutes, with making its
inputs.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

from vfr.cli import process


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=_path)
    parser.add_argument(
        "sections", nargs="*", help="of edited, talker, loops, photos, commands and archive"
    )
    for name in ("--edited", "--models"):
        parser.add_argument(name, type=_path, required=True)
    parser.add_argument("--work", type=_path, help="keep the inputs here, and use those that are")
    parser.add_argument("--scale", type=int, default=1, help="of the videos, gallery and index")
    parser.add_argument("--face-recognition", type=_path, metavar="PYTHON", help="one that has it")
    given, start = parser.parse_intermixed_args(), time.monotonic()
    process.set_up()  # before the libraries start their threads
    from timing import footage, interfaces
    from timing.inputs import Inputs

    sections = {
        "edited": footage.edited,
        "talker": footage.talker,
        "loops": partial(footage.loops, peer=given.face_recognition),
        "photos": interfaces.photos,
        "commands": interfaces.commands,
        "archive": interfaces.archive,
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VFR_CACHE"] = scratch  # as an erasure empties it
        (work := (given.work or Path(scratch)) / f"scale-{given.scale}").mkdir(0o777, True, True)
        inputs = Inputs(given.data, given.edited, given.models, work, given.scale)
        for name in given.sections or sections:
            print(f"\n{name}, from {time.monotonic() - start:.0f} s\n")
            for number, row in enumerate(sections[name](inputs)):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if number == 0:
                    print("|---" + "|--:" * (len(row) - 1) + "|")
    print(f"\nThat took {time.monotonic() - start:.0f} s.")


def _path(text: str) -> Path:
    return Path(text).absolute()


if __name__ == "__main__":
    main()
