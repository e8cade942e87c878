"""Share some of this process's memory among its threads, and give it back to the system."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vfr.opencv import Pool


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
        is_large = size > self._total / 2
        try:
            if is_large:
                _give_back()
            yield
        finally:
            if is_large:
                _give_back()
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


def _give_back() -> None:
    """An idle network keeps room for the largest picture that it saw, and glibc what is freed."""
    Pool.empty_all()
    if sys.platform == "linux":
        with suppress(AttributeError):  # other C libraries need no telling
            ctypes.CDLL(None).malloc_trim(0)
