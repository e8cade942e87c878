"""Share some of this process's memory among its threads, and give it back to the system."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vfr.opencv import Pool

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
# Left alone, glibc comes to keep 64 MB for each thread. This still holds a frame of video.
_BLOCK_BYTES = 8 * 2**20


class Allowance:
    """Threads wait, in turn, until the bytes that they need are free."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._held: list[tuple[int, int]] = []  # a thread, and its bytes
        self._turn, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        share = threading.get_ident(), min(size, self._total)
        self._take(share)
        try:
            self._give_back(size)
            yield
        finally:
            self._give_back(size)
            with self._changed:
                self._held.remove(share)
                self._changed.notify_all()

    def _take(self, share: tuple[int, int]) -> None:
        thread, size = share
        with self._changed:
            if thread in dict(self._held):  # it would be waiting for itself
                self._held.append(share)
                return
        with self._turn, self._changed:
            self._changed.wait_for(lambda: sum(n for _, n in self._held) + size <= self._total)
            self._held.append(share)

    def _give_back(self, size: int) -> None:
        """It takes a moment, so it is done only round work that is large."""
        if size > self._total / 2:
            Pool.empty_all()  # an idle network keeps room for the largest picture that it saw
        if size > self._total / 4 and sys.platform == "linux":
            with suppress(AttributeError):  # only glibc keeps much of what is freed
                library = ctypes.CDLL(None)
                library.mallopt(_MMAP_THRESHOLD, _BLOCK_BYTES)
                library.mallopt(_TRIM_THRESHOLD, _BLOCK_BYTES)
                library.malloc_trim(0)
