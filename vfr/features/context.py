"""The colours of a person's hair and clothes, which stay the same within a scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from vfr.records import Box, Floats, Image

# Left, top, right and bottom, in face sides from the face's centre: hair, neck and chest.
_PARTS = (-0.55, -0.85, 0.55, -0.35), (-0.6, 0.65, 0.6, 1.2), (-1.1, 0.9, 1.1, 2.0)
# In log colour a dark scene is spread as widely as a bright one, and shading moves one axis only.
# The axes are brightness, red over green and green over blue, each from 0 to 1.
_LOGS = np.log(np.arange(256, dtype=np.float32) + 12)
_AXES = np.array([[0.107, 0.107, 0.107, -0.8], [0, -0.7, 0.7, 0.29], [-0.77, 0.77, 0, 0.38]])
_BINS, _SIDE = 6, 24
# A colour near the edge of its bin could as well have fallen in the next.
_NEAR = np.exp(-2 * np.subtract.outer(range(_BINS), range(_BINS)) ** 2, dtype=np.float32)
_BLUR = np.kron(np.kron(_NEAR, _NEAR), _NEAR)


def context(image: Image, face: Box) -> Floats:
    """A histogram for each part, all zeros for one that is out of the picture."""
    histograms = np.zeros((len(_PARTS), _BINS, _BINS, _BINS), np.float32)
    for histogram, part in zip(histograms, _PARTS, strict=True):
        corners = zip(face.centre * 2, part, strict=True)
        left, top, right, bottom = (max(int(at + face.side * off), 0) for at, off in corners)
        if (region := image[top:bottom, left:right]).size:
            colours = cv2.transform(cv2.LUT(cv2.resize(region, (_SIDE, _SIDE)), _LOGS), _AXES)
            inside = colours.clip(0, 1 - 1 / _BINS / 2)
            histogram[:] = cv2.calcHist([inside], [0, 1, 2], None, [_BINS] * 3, [0, 1] * 3)
    return histograms


def likeness(contexts: Sequence[Floats]) -> Floats:
    """For each two, the mean Bhattacharyya coefficient of the parts that both show."""
    counts = np.reshape(contexts, (len(contexts), len(_PARTS), -1)) @ _BLUR
    totals = counts.sum(axis=2)
    roots = np.sqrt(counts / np.maximum(totals, 1)[..., None]).reshape(len(contexts), -1)
    shown = np.sign(totals)
    # One part alone says little.
    return roots @ roots.T / np.maximum(shown @ shown.T, 2)
