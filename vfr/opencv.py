"""What several parts need of OpenCV: resampling, objects for each thread, and silence."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar
from weakref import WeakSet

import cv2

from vfr.records import Box, Image

_logging = threading.RLock()


class Pool[Kept]:
    """Lends each object to one thread at a time, and makes more as they are needed."""

    _all: ClassVar[WeakSet[Pool[Any]]] = WeakSet()

    def __init__(self, make: Callable[[], Kept]) -> None:
        self._make = make
        self._idle: list[Kept] = []
        self._all.add(self)

    @classmethod
    def empty_all(cls) -> None:
        """Let go of every object that is not lent out."""
        for pool in cls._all.copy():
            pool._idle.clear()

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


def cut_square(image: Image, square: Box, size: int) -> Image:
    """A square of `image` at `size` pixels. Edge pixels stand in for what lies outside."""
    left, top, side = round(square.x), round(square.y), max(round(square.width), 1)
    height, width = image.shape[:2]
    # A square that is wholly outside shows what it would if it just touched the edge.
    left, top = min(max(left, 1 - side), width - 1), min(max(top, 1 - side), height - 1)
    region = image[max(top, 0) : top + side, max(left, 0) : left + side]
    if region.shape[:2] != (side, side):
        outside = -top, top + side - height, -left, left + side - width
        above, below, before, after = (max(each, 0) for each in outside)
        region = cv2.copyMakeBorder(region, above, below, before, after, cv2.BORDER_REPLICATE)
    return resize(region, size, size)


def resize(image: Image, width: int, height: int) -> Image:
    """Resize without aliasing. Halving is several times quicker than a general area filter."""
    if image.shape[1] >= 6 * width and image.shape[0] >= 6 * height:
        # Sixteen pixels say enough about each that is made.
        image = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
