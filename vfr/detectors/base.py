"""What a detector is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from vfr.opencv import cut_square
from vfr.records import Box, Face, Image
from vfr.settings import Settings


class Detector(Settings, ABC):
    """A frozen dataclass of settings that finds faces in colour pictures."""

    # A track is confirmed once one of its detections scores this much.
    sure: ClassVar[float]
    # The size in pixels at which to look at a known face: to follow it, and to measure it.
    quick_side: ClassVar[int]
    precise_side: ClassVar[int]

    @abstractmethod
    def smallest_face(self, height: int, width: int, still: bool) -> float:
        """The side of the smallest face worth seeking in a video frame or a photo of this size."""

    @abstractmethod
    def scan(self, image: Image, smallest: float, *, thorough: bool = False) -> list[Face]:
        """Faces of every size from `smallest` up. Unless `thorough`, `near` must check each."""

    @abstractmethod
    def in_window(self, window: Image, side: int) -> list[Face]:
        """Faces of about `side` pixels in a square of twice that."""

    def near(self, image: Image, box: Box, *, precise: bool = False) -> list[Face]:
        """Faces about where `box` is, and about as large. It costs a hundredth of a scan."""
        side = self.precise_side if precise else self.quick_side
        x, y, span, _ = (round(value) for value in Box.around(box.centre, 2 * box.side))
        window = cut_square(image, Box(x, y, span, span), 2 * side)
        return [face.mapped(span / (2 * side), (x, y)) for face in self.in_window(window, side)]

    def measure(self, image: Image, box: Box) -> Face | None:
        """The face in `box` as exactly as this detector can place it, if it sees one there."""
        faces = [face for face in self.near(image, box, precise=True) if face.box.iou(box) > 0.25]
        return max(faces, key=lambda face: face.box.iou(box), default=None)


def distinct(faces: Iterable[Face]) -> list[Face]:
    """The best scored of each group of detections of one face."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(face.box.coincides(other.box) for other in kept):
            kept.append(face)
    return kept
