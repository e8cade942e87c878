"""Scan a large picture a tile at a time, as a detector needs up to 110 bytes for each pixel."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from vfr.opencv import resize
from vfr.records import Face, Image

# Enlarging a picture more than twice shows no more faces.
FINEST_ZOOM = 0.5
# A box that ends this near to where a tile was cut may be only part of a face.
_EDGE = 4


@dataclass(frozen=True)
class Tiling:
    """In the detector's pixels. A face wider than `overlap` is for a coarser scan to find."""

    side: int
    overlap: int

    def splits(self, image: Image, zoom: float) -> bool:
        return math.prod(_size(image, zoom)) > self.side**2

    def scan(
        self, image: Image, zoom: float, detect: Callable[[Image], list[Face]]
    ) -> Iterator[Face]:
        """What `detect` finds in `image` at 1/`zoom` of its size. Two tiles may find one face."""
        if not self.splits(image, zoom):
            whole = resize(image, *_size(image, zoom))
            yield from (face.mapped(zoom, (0, 0)) for face in detect(whole))
            return
        (height, width), edge = image.shape[:2], _EDGE * zoom
        for (top, bottom), (left, right) in product(
            self._spans(height, zoom), self._spans(width, zoom)
        ):
            tile = image[top:bottom, left:right]
            for found in detect(resize(tile, *_size(tile, zoom))):
                x, y, across, down = (face := found.mapped(zoom, (left, top))).box
                is_cut = (
                    (left > 0 and x < left + edge)
                    or (top > 0 and y < top + edge)
                    or (right < width and x + across > right - edge)
                    or (bottom < height and y + down > bottom - edge)
                )
                if not is_cut:
                    yield face

    def _spans(self, length: int, zoom: float) -> Iterator[tuple[int, int]]:
        """As few as will cover `length`, all of one size, so that a network is laid out once."""
        side, overlap = self.side * zoom, self.overlap * zoom
        count = max(math.ceil((length - overlap) / (side - overlap)), 1)
        span = min(math.ceil((length - overlap) / count + overlap), length)
        for number in range(count):
            start = (length - span) * number // max(count - 1, 1)
            yield start, start + span


def _size(image: Image, zoom: float) -> tuple[int, int]:
    return max(round(image.shape[1] / zoom), 1), max(round(image.shape[0] / zoom), 1)
