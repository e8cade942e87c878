"""What a feature is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np

from vfr.records import Box, Crop, Floats, Image
from vfr.settings import Range, Settings

Side = Annotated[int, Range(8, 256)]


class Feature(Settings, ABC):
    """A frozen dataclass of settings that turns face crops into vectors."""

    @abstractmethod
    def patch(self, crop: Crop) -> Image:
        """The face alone, at the size and in the place that `describe` expects."""

    @abstractmethod
    def describe(self, patches: Image) -> Floats:
        """A stack of patches as float32 rows."""

    def describe_stills(self, patches: Image) -> Floats:
        """The same for photos, which have no other frames to average with, and can take longer."""
        return self.describe(patches)


@dataclass(frozen=True)
class GreyFeature(Feature):
    """A feature of the face's box as a grey square."""

    size: Side = 32
    extent: Annotated[float, Range(0.25, 1.5)] = 1.0  # the share of the box's side that is used

    def patch(self, crop: Crop) -> Image:
        box = crop.face.box
        square = Box.around(box.centre, box.side * self.extent)
        return cv2.cvtColor(cut_square(crop.image, square, self.size), cv2.COLOR_BGR2GRAY)


def cut_square(image: Image, square: Box, size: int) -> Image:
    """A square of `image` at `size` pixels. Edge pixels stand in for what lies outside."""
    left, top, side = round(square.x), round(square.y), max(round(square.width), 1)
    height, width = image.shape[:2]
    if left >= 0 and top >= 0 and left + side <= width and top + side <= height:
        region = image[top : top + side, left : left + side]
    else:
        shift = np.array([[1.0, 0, -left], [0, 1, -top]])
        region = cv2.warpAffine(
            image, shift, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )
    return resize(region, size, size)


def resize(image: Image, width: int, height: int) -> Image:
    """Resize without aliasing. Halving is several times quicker than a general area filter."""
    if image.shape[1] >= 6 * width and image.shape[0] >= 6 * height:
        # Sixteen pixels say enough about each that is made.
        image = cv2.resize(image, (4 * width, 4 * height), interpolation=cv2.INTER_NEAREST_EXACT)
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
