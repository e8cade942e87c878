"""Local models: one person's faces, clustered by pose, light and focus, with a mean each."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from vfr.opencv import cut_square
from vfr.plda import Plda, condense
from vfr.records import Box, Crop, Face, Floats, Template

_PROFILE = 1.2  # the turn of a full profile
_MOST_MODELS = 4
_SHARP = 0.28  # the sharpness of an ordinary photo
# How turn, light and blur vary between local models, and within one.
_CONDITIONS = Plda(np.zeros(3), np.eye(3), np.zeros((3, 0)), np.array([0.12, 0.2, 0.2]) ** 2)


def turn(face: Face) -> float:
    """How far the nose is from between the eyes, to either side, in eye distances."""
    if face.landmarks is None:
        return 0.0
    left_eye, right_eye, nose = face.landmarks[:3]
    across = right_eye - left_eye
    offset = (nose - (left_eye + right_eye) / 2) @ across / max(across @ across, 1e-6)
    return min(abs(float(offset)), _PROFILE)


def sharpness(crop: Crop) -> float:
    """The face's fine detail as a share of its contrast, at a fixed size."""
    box = crop.face.box
    inner = cut_square(crop.image, Box.around(box.centre, 0.8 * box.side), 48)
    grey = cv2.cvtColor(inner, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return float((grey - cv2.GaussianBlur(grey, (0, 0), 1.5)).std() / max(grey.std(), 1e-6))


def condition(crop: Crop) -> Floats:
    """A face's turn, the log of its brightness about mid-grey, and the log of its lost detail."""
    box = crop.face.box
    brightness = cv2.mean(cut_square(crop.image, Box.around(box.centre, box.side / 2), 8))
    blur = math.log(max(_SHARP / (sharpness(crop) + 1e-3), 1))
    return np.array([turn(crop.face), math.log((sum(brightness) / 3 + 1) / 128), blur])


def pooled(templates: Sequence[Template]) -> Template:
    """One template of all their faces."""
    if len(templates) == 1:
        return templates[0]
    means = np.concatenate([each.means for each in templates])
    weights = np.concatenate([each.weights for each in templates])
    conditions = np.concatenate([each.conditions for each in templates])
    return clustered(means, weights, conditions)


def clustered(means: Floats, weights: Floats, conditions: Floats | None) -> Template:
    """The template of faces, or of models. With no `conditions` it has one model."""
    conditions = np.zeros((len(means), 3)) if conditions is None else conditions
    labels = condense(_CONDITIONS, conditions, weights, _MOST_MODELS)
    totals = np.bincount(labels, weights)
    shares = np.eye(len(totals))[labels].T * weights / totals[:, None]
    return Template(shares.astype(np.float32) @ means, totals, shares @ conditions)
