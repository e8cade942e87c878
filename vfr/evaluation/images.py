"""Faces that are already cropped: describe them with no detector, and spoil them on purpose."""

from math import isqrt
from pathlib import Path

import cv2
import numpy as np

from vfr.errors import require
from vfr.features.base import GreyFeature
from vfr.media import open_clip
from vfr.opencv import resize
from vfr.records import Floats, Image

_BATCH = 64


def read_images(path: Path) -> tuple[Image, str | None]:
    """A cropped photo, or a clip of crops, as a grey stack; and its damage."""
    clip = open_clip(path)
    images = [cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY) for frame in clip.frames()]
    return np.stack(images), clip.damage


def as_images(rows: Floats, span: tuple[float, float], *, column_major: bool) -> Image:
    """Rows of pixels as a stack of squares, with `span` as black and white."""
    side, (black, white) = isqrt(rows.shape[1]), span
    require(
        side**2 == rows.shape[1],
        f"`feature`, `block` and `noise` need square images, not rows of {rows.shape[1]} values",
    )
    images = ((rows - np.float32(black)) * (255 / (white - black))).round().astype(np.uint8)
    images = images.reshape(-1, side, side)
    return np.ascontiguousarray(images.mT) if column_major else images


def describe_images(images: Image, feature: GreyFeature) -> Floats:
    patches = np.stack([resize(image, feature.size, feature.size) for image in images])
    starts = range(0, len(patches), _BATCH)
    return np.concatenate([feature.describe(patches[at : at + _BATCH]) for at in starts])


def spoiled(images: Image, block: int, noise: float, rng: np.random.Generator) -> Image:
    """With a black square in one random place, and salt and pepper on a share of the pixels."""
    _, height, width = images.shape
    require(block <= min(height, width), f"a block of {block} is larger than {width}×{height}")
    images = images.copy()
    top, left = rng.integers([height - block + 1, width - block + 1])
    images[:, top : top + block, left : left + block] = 0
    for image in images:
        hit = rng.choice(image.size, round(noise * image.size), replace=False)
        image.flat[hit] = 255 * rng.integers(2, size=len(hit))
    return images
