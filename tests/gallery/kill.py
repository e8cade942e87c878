"""Kill changes to a gallery at random moments, and print what each left behind.

It is a program of its own so that it can fork: a fresh interpreter a kill would take minutes.
"""

import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import cv2

import vfr

cv2.setNumThreads(0)
small, scratch = map(Path, sys.argv[1:])
gallery = vfr.Gallery(scratch / "g.vfr")
journal = scratch / "g.vfr-journal"
changes = [
    lambda: gallery.enroll(small / "more"),
    lambda: gallery.remove("bo"),
    lambda: gallery.rebuild(scorer="cosine"),
]


def state():
    _, recipe, matcher = vfr.Gallery(gallery.path).fitted()
    faces = [len(gallery.faces(name)) for name in matcher.names]
    return matcher.names, faces, recipe, matcher.templates.means.tobytes()


def attempt(change, delay, from_first_write):
    journal.unlink(missing_ok=True)
    shutil.copy(small / "g.vfr", gallery.path)
    if (child := os.fork()) == 0:
        change()
        os._exit(0)
    while from_first_write and not journal.exists():
        if os.waitpid(child, os.WNOHANG)[0]:
            return False
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


shutil.copy(small / "g.vfr", gallery.path)
old, rng = state(), random.Random(0)
for change in changes:
    began = time.monotonic()
    attempt(change, None, False)
    length, new, kills = time.monotonic() - began, state(), 0
    for turn in range(300):
        if kills < 34 and attempt(change, rng.uniform(0, length / (1 + turn % 2)), turn % 2):
            kills += 1
            writing, now = journal.exists(), state()
            print(
                "writing" if writing else "idle",
                "old" if now == old else "new" if now == new else "torn",
            )
