"""Tell a cut from motion, from a change of light and from a caption."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, median_low
from typing import Self

import cv2
import numpy as np

from vfr.opencv import resize
from vfr.records import Floats, Image

_SIDE, _BLOCKS = 64, 4
_NOISE = 4.0  # grey levels: a picture with less contrast is blank
# A cut changes the picture by so much, and so many times more than the steps beside it do:
# among examined frames, and among consecutive ones.
_CHANGE, _JUMP, _PEAK = 0.22, 2.0, 3.0


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A tiny picture at a standard brightness and contrast, so a dark scene counts as any other."""

    pixels: Floats
    brightness: Floats  # of each channel, which was taken away
    contrast: float  # by which it was divided

    @classmethod
    def of(cls, image: Image) -> Self:
        small = resize(image, _SIDE, _SIDE * 9 // 16).astype(np.float32)
        mean, deviation = cv2.meanStdDev(small)
        brightness, contrast = mean.ravel().astype(np.float32), float(deviation.mean()) + _NOISE
        return cls((small - brightness) / contrast, brightness, contrast)

    def change(self, other: Thumbnail) -> float:
        """What neither light, a caption nor motion explains."""
        if (change := _difference(self.pixels, other.pixels)) <= _CHANGE:
            return change
        # A large caption changes the picture's brightness, but not that of the rest of it.
        as_lit = (self.pixels * self.contrast + self.brightness - other.brightness) / other.contrast
        # A camera that pans or shakes moves the whole picture.
        (x, y), _ = cv2.phaseCorrelate(self.pixels.mean(axis=2), other.pixels.mean(axis=2))
        shift, size = np.array([[1, 0, x], [0, 1, y]]), self.pixels.shape[1::-1]
        moved = cv2.warpAffine(self.pixels, shift, size, borderMode=cv2.BORDER_REPLICATE)
        return min(change, *(_difference(each, other.pixels) for each in (as_lit, moved)))

    def differs(self, other: Thumbnail) -> bool:
        return self.change(other) > _CHANGE


def _difference(ours: Floats, theirs: Floats) -> float:
    """How far each pixel lies outside the range of the other's neighbours, in the median block."""
    neighbours = np.ones((3, 3), np.uint8)
    one, other = (
        np.abs(own - np.clip(own, cv2.erode(far, neighbours), cv2.dilate(far, neighbours)))
        for own, far in ((ours, theirs), (theirs, ours))
    )
    blocks = cv2.resize(one + other, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA)
    return float(np.median(blocks.mean(axis=2)))


class Cuts:
    """Suspects a cut between two examined frames. Steady motion, however fast, is none."""

    def __init__(self) -> None:
        self._previous: Thumbnail | None = None
        self._motion = deque([_CHANGE, _CHANGE], maxlen=3)

    def step(self, picture: Thumbnail) -> bool:
        change = self._previous.change(picture) if self._previous else 0.0
        # The median of the last steps, so that one cut does not hide the next.
        is_jump = change > max(_CHANGE, _JUMP * median(self._motion))
        self._motion.append(change)
        self._previous = picture
        return is_jump


def jump_among(pictures: list[Thumbnail], *, is_sure: bool = False) -> int | None:
    """Which of these consecutive frames is the first after a cut. None if they only move or blend.

    If it `is_sure` that they show two things, any step that stands out will do.
    """
    changes = [old.change(new) for old, new in pairwise(pictures)]
    peak = int(np.argmax(changes))
    motion = median_low(changes[:peak] + changes[peak + 1 :] or [0.0])
    least = _JUMP * motion if is_sure else max(_CHANGE, _PEAK * motion)
    return peak + 1 if changes[peak] > least else None
