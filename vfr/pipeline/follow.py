"""Follow a face that hardly changes by matching its picture, at a tenth of a detector's cost."""

from dataclasses import dataclass

import cv2
import numpy as np

from vfr.opencv import cut_square
from vfr.records import Box, Face, Frame, Image

_SIDE, _REACH = 24, 4  # in pixels of the small picture
_UNCHANGED = 0.93
_SECONDS = 0.6  # until the detector must see the face again


@dataclass(frozen=True, eq=False)
class Followed:
    face: Face
    picture: Image  # as the detector last saw it
    detected: float

    @classmethod
    def of(cls, face: Face, frame: Frame) -> Followed:
        return cls(face, _surroundings(frame, face.box)[_REACH:-_REACH, _REACH:-_REACH], frame.time)

    def into(self, frame: Frame) -> Followed | None:
        """The face in a later frame, unless it has changed or gone too far."""
        if frame.time - self.detected > _SECONDS:
            return None
        box = self.face.box
        fits = cv2.matchTemplate(_surroundings(frame, box), self.picture, cv2.TM_CCOEFF_NORMED)
        _, fit, _, corner = cv2.minMaxLoc(fits)
        if fit < _UNCHANGED:
            return None
        x, y = (np.array(corner) - _REACH) * box.side / _SIDE
        return Followed(self.face.mapped(1, (float(x), float(y))), self.picture, self.detected)


def _surroundings(frame: Frame, box: Box) -> Image:
    size = _SIDE + 2 * _REACH
    square = cut_square(frame.image, Box.around(box.centre, box.side * size / _SIDE), size)
    return cv2.cvtColor(square, cv2.COLOR_BGR2GRAY)
