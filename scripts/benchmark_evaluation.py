"""Time `vfr evaluate mobo` on made-up features of MoBo's size, with no trial cached.

    python scripts/benchmark_evaluation.py [SCORER...]

That is 12 trials on 99 sequences of 300 frames and 1,475 values. The features drift slowly, as
those of a video do; the accuracy on them means nothing.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from scipy.io import savemat
from scipy.ndimage import gaussian_filter1d

PEOPLE, WALKS, FRAMES, VALUES, FACTORS = 25, 4, 300, 1475, 40


def write_features(path: Path) -> None:
    rng = np.random.default_rng(0)
    axes = rng.standard_normal((2, FACTORS, VALUES)) / FACTORS**0.5
    cells = np.empty((PEOPLE, WALKS), object)
    for person in range(PEOPLE):
        identity = rng.standard_normal(FACTORS) @ axes[0]
        for walk in range(WALKS):
            drift = 5 * gaussian_filter1d(rng.standard_normal((FRAMES, FACTORS)), 8, axis=0)
            # Part of the drift is along the axes of identity, so that videos fall into clusters.
            frames = identity + drift @ (axes[1] + axes[0] / 2)
            cells[person, walk] = (frames + rng.standard_normal((FRAMES, VALUES))).T
    cells[-1, -1] = np.empty((0, 0))
    savemat(path, {"MOBO": cells})


def memory_of(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            memory = each.memory_full_info()
            total += getattr(memory, "pss", memory.rss)  # Linux counts shared libraries once
    return total


def main() -> None:
    scorers = [word for scorer in sys.argv[1:] or ["hplda"] for word in ("--scorer", scorer)]
    with tempfile.TemporaryDirectory() as folder:
        write_features(path := Path(folder) / "MOBO.mat")
        start, peak = time.monotonic(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "vfr", "evaluate", "mobo", path, "--no-cache", *scorers]
        )
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            time.sleep(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{time.monotonic() - start:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of processor "
        f"time, at most {peak / 1e9:.2f} GB in all processes together"
    )


if __name__ == "__main__":
    main()
