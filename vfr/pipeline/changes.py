"""Where a picture has changed since it was last scanned: only there can a new face be."""

from collections.abc import Sequence

import cv2
import numpy as np

from vfr.records import Box, Image

_GREY_LEVELS = 8
# A face that comes in changes at least this share of its box.
_SHARE_OF_FACE = 0.4
# Change within this many times a known face's side is that face's own.
_HEAD = 1.25


class Changes:
    """Works on grey thumbnails, and in their pixels."""

    def __init__(self, scanned: Image) -> None:
        self._scanned = scanned  # each part as it was when last scanned

    def step(self, grey: Image, known: Sequence[Box], smallest: float) -> list[Box]:
        """Rectangles that could hold a new face of `smallest` pixels or more. Scan them all."""
        changed = self._changed(grey)
        for box in known:
            x, y, side, _ = (round(each) for each in Box.around(box.centre, _HEAD * box.side))
            changed[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)] = 0
        side = max(round(smallest), 2)
        cores = cv2.blur(changed.astype(np.float32), (side, side)) >= _SHARE_OF_FACE
        reach = cv2.dilate(cores.view(np.uint8), np.ones((2 * side + 1,) * 2, np.uint8))
        outlines, _ = cv2.findContours(reach, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rectangles = [cv2.boundingRect(outline) for outline in outlines]
        for x, y, width, height in rectangles:
            self._scanned[y : y + height, x : x + width] = grey[y : y + height, x : x + width]
        return [Box(*rectangle) for rectangle in rectangles]

    def _changed(self, grey: Image) -> Image:
        """A camera that pans or shakes moves what was scanned, and does not make it new."""
        changed = cv2.absdiff(grey, self._scanned) > _GREY_LEVELS
        if changed.mean() < 0.05 or min(grey.shape) < 16:
            return changed
        (x, y), _ = cv2.phaseCorrelate(self._scanned.astype(np.float32), grey.astype(np.float32))
        shift = np.array([[1, 0, x], [0, 1, y]])
        moved = cv2.warpAffine(
            self._scanned, shift, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        still_changed = cv2.absdiff(grey, moved) > _GREY_LEVELS
        if still_changed.sum() >= changed.sum():
            return changed
        self._scanned = moved
        return still_changed
