"""Find scene cuts, so that no track runs from one shot into the next."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

import cv2

from vfr.opencv import resize
from vfr.records import Frame, Image

_THUMBNAIL_SIDE = 160
# Mean change of a pixel, in grey levels, below which nothing is a cut.
_FLOOR = 6.0
# A cut changes this many times more than any of the frames before it did.
_JUMP = 2.0
# A flash lasts at most so long. It brightens the picture by so much, or leaves nothing but white.
_FLASH_SECONDS, _FLASH, _WHITE = 0.35, 20.0, 230.0


class Cuts:
    """A cut is a jump in the change between frames. Steady motion, however fast, is none."""

    def __init__(self) -> None:
        self._previous: tuple[Image, float] | None = None
        self._motion: deque[tuple[float, float]] = deque(maxlen=4)  # change, and over how long
        self._last_cut = 0.0  # its change, if it was the step before
        self.first_motion = _FLOOR  # what is taken to be usual until some has been seen

    def is_flash(self, thumbnail: Image, frame: Frame) -> bool:
        """Whether this is the last picture, lit up for a moment. It is then best passed over."""
        if self._previous is None or self._previous[0].shape != thumbnail.shape:
            return False
        before, then = self._previous
        brightness = _brightness(thumbnail)
        is_brief = max(frame.time - then, frame.duration) <= _FLASH_SECONDS
        if not is_brief or brightness - _brightness(before) < _FLASH:
            return False
        likeness = cv2.matchTemplate(thumbnail, before, cv2.TM_CCOEFF_NORMED).item()
        return bool(brightness > _WHITE or likeness > 0.8)

    def step(self, thumbnail: Image, time: float) -> bool:
        """Whether a new shot starts with this picture."""
        previous, self._previous = self._previous, (thumbnail, time)
        if previous is None or previous[0].shape != thumbnail.shape:
            return True
        change = _change(previous[0], thumbnail)
        elapsed = max(time - previous[1], 1e-3)
        # Frames that lie further apart differ more, though less than in proportion.
        usual = max(
            (past * math.sqrt(min(max(elapsed / over, 1 / 4), 4)) for past, over in self._motion),
            default=self.first_motion,
        )
        # A new shot may move more than the old one did, yet far less than the cut.
        is_cut = change > max(_FLOOR, _JUMP * usual, self._last_cut / _JUMP)
        # One cut must not hide the next, but two in a row are the start of fast motion.
        if not is_cut or self._last_cut:
            self._motion.append((change, elapsed))
        self._last_cut = change * is_cut
        return is_cut


def exact_cut(frames: Iterable[Frame]) -> float | None:
    """When the new shot starts among consecutive frames. None if the change was only motion."""
    small = [(thumbnail_of(frame.image), frame.time) for frame in frames]
    change, time = max((_change(old, new), time) for (old, _), (new, time) in pairwise(small))
    return time if change > _FLOOR else None


def thumbnail_of(image: Image) -> Image:
    scale = min(_THUMBNAIL_SIDE / max(image.shape[:2]), 1)
    height, width = (max(round(length * scale), 1) for length in image.shape[:2])
    return resize(image, width, height)


def _brightness(image: Image) -> float:
    return cv2.norm(image, cv2.NORM_L1) / image.size


def _change(before: Image, after: Image) -> float:
    return cv2.norm(before, after, cv2.NORM_L1) / after.size
