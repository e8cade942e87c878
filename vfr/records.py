"""The frozen records that pass between stages."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
# (height, width, 3) in OpenCV's BGR order, or (height, width) grey; uint8.
Image = NDArray[Any]


class Box(NamedTuple):
    """An upright rectangle in pixels. It may reach past the picture's edge."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: tuple[float, float], side: float) -> "Box":
        return cls(centre[0] - side / 2, centre[1] - side / 2, side, side)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def side(self) -> float:
        """The side of a square of the same area."""
        return self.area**0.5

    def shared_area(self, other: "Box") -> float:
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)

    def iou(self, other: "Box") -> float:
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared)


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright colour picture with square pixels, shown from `time` for `duration` seconds."""

    image: Image
    time: float
    duration: float = 0.0
    zoom: float = 1.0  # source pixels per pixel of `image`: huge frames are read smaller


@dataclass(frozen=True, eq=False)
class Face:
    """A detection. Landmarks are eyes, nose tip and mouth corners, image-left first."""

    box: Box
    certainty: float = 1.0
    landmarks: Floats | None = None

    def mapped(self, scale: float, shift: tuple[float, float]) -> "Face":
        """This face where each point p has gone to `p * scale + shift`."""
        x, y, width, height = (value * scale for value in self.box)
        landmarks = None if self.landmarks is None else self.landmarks * scale + shift
        return Face(Box(x + shift[0], y + shift[1], width, height), self.certainty, landmarks)


@dataclass(frozen=True, eq=False)
class Crop:
    """A colour picture of one face with a margin, and where in it the face is."""

    image: Image
    face: Face


@dataclass(frozen=True, eq=False)
class FaceSet:
    """The descriptors of one video or photo of one person, in frame order."""

    person: int  # people are numbered from 0, with none missing
    vectors: Floats  # (frames, D)
    variants: Floats | None = None  # (frames, k, D): the same faces shifted, blurred, relit
