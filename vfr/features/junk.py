"""Where an embedder puts faces that it cannot make out (after Deng et al., 2023).

Blurred, tiny and upturned faces all land close together, whoever they show. So does a crude
drawing of a face, which finds that place with no data.
"""

from functools import cache

import cv2
import numpy as np

from vfr.features.embedding import Embedding
from vfr.records import Floats, Image
from vfr.vectors import unit


@cache
def junk_of(embedding: Embedding) -> Floats:
    """Two descriptors: of a blurred face, and of one that is upside down."""
    points, patches = np.array(embedding.template), []
    eyes = float(np.linalg.norm(points[1] - points[0]))
    for ground in (60, 180):
        face = _drawn(points, eyes, np.full((embedding.size, embedding.size, 3), ground, np.uint8))
        patches += [
            cv2.GaussianBlur(face, (0, 0), eyes / 5),
            cv2.GaussianBlur(face[::-1], (0, 0), eyes / 20),
        ]
    return unit(embedding.describe(np.stack(patches)).reshape(2, 2, -1).sum(axis=0))


def _drawn(points: Floats, eyes: float, canvas: Image) -> Image:
    """An oval with two dots and a line. `eyes` is the distance between the first two points."""
    left_eye, right_eye, _, *mouth = points.astype(int).tolist()
    centre = (points.mean(axis=0) - [0, 0.3 * eyes]).tolist()
    cv2.ellipse(canvas, (centre, (2.3 * eyes, 3.2 * eyes), 0), (120, 140, 190), cv2.FILLED)
    for eye in (left_eye, right_eye):
        cv2.circle(canvas, eye, int(eyes / 5), (50, 55, 70), cv2.FILLED)
    return cv2.line(canvas, mouth[0], mouth[1], (70, 70, 120), max(int(eyes / 6), 1))
