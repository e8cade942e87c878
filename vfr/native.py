"""Living with native libraries, whose objects hold state and whose logs go to the terminal."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

import cv2

Kept = TypeVar("Kept")
_logging = threading.RLock()


class Pool(Generic[Kept]):
    """Lends each object to one thread at a time, and makes more as they are needed."""

    def __init__(self, make: Callable[[], Kept]) -> None:
        self._make = make
        self._idle: list[Kept] = []

    @contextmanager
    def borrow(self) -> Iterator[Kept]:
        try:
            kept = self._idle.pop()
        except IndexError:
            kept = self._make()
        yield kept
        self._idle.append(kept)


@contextmanager
def quiet_opencv() -> Iterator[None]:
    """OpenCV logs what it also raises, and warns about its own defaults."""
    with _logging:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            yield
        finally:
            cv2.utils.logging.setLogLevel(level)
