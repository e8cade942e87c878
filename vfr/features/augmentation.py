"""Augmentations of an enrolled face. They teach PLDA what does not make another person."""

import cv2
import numpy as np

from vfr.opencv import resize
from vfr.records import MIRRORED, Box, Crop, Face, Image


def augment(crop: Crop, rng: np.random.Generator) -> Crop:
    """The face as another camera might have caught it: moved, turned, smaller, lit otherwise."""
    crop = _moved(crop, rng)
    image = _from_further_away(crop.image, crop.face.box.side, rng)
    return Crop(_relit(image, rng), crop.face)


def _moved(crop: Crop, rng: np.random.Generator) -> Crop:
    image, box, landmarks = crop.image, crop.face.box, crop.face.landmarks
    height, width = image.shape[:2]
    if rng.random() < 0.5:
        image, box = cv2.flip(image, 1), box._replace(x=width - box.x - box.width)
        if landmarks is not None:
            landmarks = landmarks[MIRRORED] * (-1, 1) + (width - 1, 0)
    warp = cv2.getRotationMatrix2D(box.centre, rng.normal(0, 4), 1)
    image = cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
    if landmarks is not None:
        landmarks = landmarks @ warp[:, :2].T + warp[:, 2]
    x, y = box.centre + rng.normal(0, 0.025 * box.side, 2)
    box = Box.around((x, y), box.side * np.exp(rng.normal(0, 0.05)))
    return Crop(image, Face(box, crop.face.score, landmarks))


def _from_further_away(image: Image, face: float, rng: np.random.Generator) -> Image:
    height, width = image.shape[:2]
    scale = min(np.exp(rng.uniform(np.log(16), np.log(96))) / face, 1)
    small = resize(image, max(round(width * scale), 1), max(round(height * scale), 1))
    noise = rng.standard_normal((*small.shape[:2], 1), np.float32) * rng.uniform(0, 2)
    return cv2.resize(small + noise, (width, height))


def _relit(image: Image, rng: np.random.Generator) -> Image:
    height, width = image.shape[:2]
    across, down = rng.normal(0, 0.4, 2)
    slope = np.linspace(-across, across, width) + np.linspace(-down, down, height)[:, None]
    return np.clip(image * np.exp(slope, dtype=np.float32)[..., None], 0, 255).astype(np.uint8)
