"""Time a whole `vfr` process, and read its peak memory. Linux only."""

import subprocess
import sys
from time import perf_counter
from typing import NamedTuple

# A child's `ru_maxrss` starts at its parent's, so the child reports its own.
_MEASURED = """
import atexit, re, sys
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status())[1], file=sys.stderr))
from vfr.cli import main
main()
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def command(*words: object, repeats: int = 1) -> Cost:
    """The median of `repeats` runs."""
    costs = []
    for _ in range(repeats):
        start = perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", _MEASURED, *map(str, words)], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        costs.append(Cost(perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
    return sorted(costs)[len(costs) // 2]
