"""Time a whole `vfr` process, and read what it spent. Linux only."""

import json
import os
import resource
import subprocess
import sys
from time import perf_counter
from typing import NamedTuple

# A child's `ru_maxrss` starts at its parent's, so the child reports its own.
_MEASURED = """
import atexit, json, re, sys, time
from vfr.cli import main, process

def count(owner, name, note):
    def counted(*arguments, call=getattr(owner, name)):
        start, result = time.perf_counter(), call(*arguments)
        note(start, *arguments)
        return result
    setattr(owner, name, counted)

def report():
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
    print(json.dumps([peak, sum(faces), max(times) - min(times) if times else 0]), file=sys.stderr)

faces, times = [], []
if sys.argv[1] == "identify":
    process.set_up()
    from vfr import features, identifier
    count(features.Embedding, "describe", lambda _, __, patches: faces.append(len(patches)))
    count(identifier, "_examined", lambda at, *_: times.extend([at, time.perf_counter()]))
atexit.register(report)
main()
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float = 0
    embeddings: int = 0
    parallel: float = 0  # seconds in which pieces were being read

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def command(*words: object, repeats: int = 1) -> Cost:
    """The median of `repeats` runs."""
    costs = []
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    for _ in range(repeats):
        start, before = perf_counter(), _cpu()
        line = [sys.executable, "-c", _MEASURED, *map(str, words)]
        done = subprocess.run(line, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        more = json.loads(done.stderr.splitlines()[-1])
        costs.append(Cost(perf_counter() - start, _cpu() - before, *more))
    return sorted(costs)[len(costs) // 2]


def _cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
