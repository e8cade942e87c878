"""Tell a cut from motion, from a change of light and from a caption."""

from collections import deque
from dataclasses import dataclass
from statistics import median, median_low
from typing import Self

import cv2
import numpy as np

from vfr.opencv import resize
from vfr.records import Floats, Image

_SIDE, _BLOCKS = 64, 4
NOISE = 4.0  # grey levels: a picture with less contrast is blank
# A cut changes the picture by so much, and so many times more than the steps beside it do:
# among examined frames, and among consecutive ones.
_CHANGE, _JUMP, _PEAK = 0.22, 2.0, 3.0


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A tiny picture at a standard brightness and contrast, so a dark scene counts as any other."""

    colours: Floats  # as they were
    brightness: Floats  # of each channel
    contrast: float
    pixels: Floats  # without either

    @classmethod
    def of(cls, image: Image) -> Self:
        small = resize(image, _SIDE, _SIDE * 9 // 16).astype(np.float32)
        mean, deviation = cv2.meanStdDev(small)
        brightness, contrast = mean.ravel().astype(np.float32), float(deviation.mean()) + NOISE
        return cls(small, brightness, contrast, (small - brightness) / contrast)

    def distance(self, other: Thumbnail) -> float:
        """In grey levels, whatever the cause."""
        return float(np.abs(self.colours - other.colours).mean())

    def change(self, other: Thumbnail) -> float:
        """What neither light, a caption nor motion explains."""
        if (change := _difference(self.pixels, other.pixels)) <= _CHANGE:
            return change
        # A large caption changes the picture's brightness, but not that of the rest of it.
        as_lit = (self.colours - other.brightness) / other.contrast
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


class Jumps:
    """Notices a step that is far larger than those just before. Steady motion makes none."""

    def __init__(self, least: float) -> None:
        self._least, self._steps = least, deque([least, least], maxlen=3)

    def is_jump(self, step: float) -> bool:
        # A median, so that one jump does not hide the next.
        usual = median(self._steps)
        self._steps.append(step)
        return step > max(self._least, _JUMP * usual)


class Cuts:
    """Suspects a cut between two examined frames."""

    def __init__(self) -> None:
        self._changes = Jumps(_CHANGE)

    def step(self, before: Thumbnail, after: Thumbnail) -> bool:
        return self._changes.is_jump(before.change(after))


def jump_among(steps: list[float], least: float = _CHANGE / 2) -> int | None:
    """Which of consecutive frames is the first after a cut, given the steps between them.

    None if they only move or blend. One step holds less motion than the change that was suspected,
    so it may be smaller.
    """
    peak = int(np.argmax(steps))
    motion = median_low(steps[:peak] + steps[peak + 1 :] or [0.0])
    return peak + 1 if steps[peak] > max(least, _PEAK * motion) else None
