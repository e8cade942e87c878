"""The one way in which long work tells how far it is, and is stopped."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from vfr.errors import CancelledError

# Called from any thread with a file and the share of it that is done: first with 0 for every file,
# and at last with 1. It stops the work by raising.
Progress = Callable[[Path, float], None]

# However small a file is, it takes about as long as this much video.
_BYTES_A_FILE = 500_000


def ignore(path: Path, share: float) -> None:
    """The progress of work that nobody follows."""


def announced(paths: list[Path], progress: Progress) -> list[Path]:
    for path in paths:
        progress(path, 0)
    return paths


class Meter:
    """A `Progress` that adds up the files' shares by their sizes, and can cancel the work."""

    def __init__(self) -> None:
        self.files = self.done = 0
        self._shares: dict[Path, tuple[float, int]] = {}  # with each file's cost
        self._cost, self._paid = 0, 0.0
        self._start, self._lock, self._is_cancelled = time.monotonic(), threading.Lock(), False

    def __call__(self, path: Path, share: float) -> None:
        if self._is_cancelled:
            raise CancelledError("cancelled")
        with self._lock:
            if path not in self._shares:
                cost = _BYTES_A_FILE + (path.stat().st_size if os.path.isfile(path) else 0)  # noqa: PTH113
                self._shares[path] = 0.0, cost
                self.files, self._cost = self.files + 1, self._cost + cost
            before, cost = self._shares[path]
            if share > before:
                self._shares[path] = share, cost
                self._paid += (share - before) * cost
                self.done += share >= 1

    @property
    def share(self) -> float:
        return min(self._paid / max(self._cost, 1), 1.0)

    @property
    def seconds_left(self) -> float | None:
        """None while the first few files and the workers' start are all that there is to go by."""
        elapsed = time.monotonic() - self._start
        is_telling = self.share >= 0.1 or (self.done >= 20 and elapsed >= 60)
        return elapsed * (1 - self.share) / self.share if is_telling else None

    def cancel(self) -> None:
        self._is_cancelled = True
