"""Time a whole `vfr` process, or a call."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

# A child's `ru_maxrss` starts at its parent's, so the child reports its own.
_MEASURED = """
import atexit, re, sys
from vfr.cli import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def command(*words: object) -> Cost:
    start, line = perf_counter(), [sys.executable, "-c", _MEASURED, *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(perf_counter() - start, int(done.stderr.splitlines()[-1]) / 1024)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    return median(timeit.repeat(work, "gc.enable()", repeat=repeats, number=1))
