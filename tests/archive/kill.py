"""Stop a change to both files at moments in its commit, and print what each left behind.

It is a program of its own so that it can fork.
"""

import os
import random
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import cv2

import vfr

cv2.setNumThreads(0)
FILES, studio = ("index.vfrx", "gallery.vfr"), Path(sys.argv[1])


def restore():
    for path in Path().iterdir():
        path.unlink()
    for name in FILES:
        shutil.copy(studio / name, name)


def state():
    index = vfr.Index()
    with index.gallery._database.reading() as tables:
        crops = tables.value("SELECT count(*) FROM crops")
    return list(map(str, index.history())), index.gallery.people(), crops, len(index.unknowns())


def attempt(delay=None, room=resource.RLIM_INFINITY):
    """SQLite makes a super-journal as it starts to commit two files."""
    restore()
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        try:
            vfr.Index().enroll(group, "carol")
        finally:
            os._exit(0)
    while delay is not None and not any(Path().glob("*-mj*")):
        if os.waitpid(child, os.WNOHANG)[0]:
            return state()
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return state()


restore()
group, old, rng = vfr.Index().unknowns()[0].id, state(), random.Random(0)
sizes = [Path(name).stat().st_size for name in FILES]
new = attempt()
for how in [
    *({"room": size + 4096} for size in sizes),
    *({"delay": rng.uniform(0, 0.002 * turn)} for turn in range(int(sys.argv[2]))),
]:
    print("old" if (now := attempt(**how)) == old else "new" if now == new else "torn")
