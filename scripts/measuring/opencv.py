"""OpenCV's face recognisers at their defaults, as scorers of the `pixels` feature.

vfr evaluate PEOPLE --feature pixels --scorer scripts/measuring/opencv.py:Lbph
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import cv2
import numpy as np

from vfr.records import FaceSet, Floats, Image


def _images(rows: Floats) -> list[Image]:
    side = isqrt(rows.shape[1])
    return list((rows * 255).round().astype(np.uint8).reshape(-1, side, side))


@dataclass(frozen=True)
class Model:
    recogniser: Any
    people: int

    def score_frames(self, frames: Floats) -> Floats:
        """Minus the distance to each person's nearest image."""
        distances = np.full((len(frames), self.people), np.inf)
        for own, image in zip(distances, _images(frames), strict=True):
            collector = cv2.face.StandardCollector.create()
            self.recogniser.predict_collect(image, collector)
            people, found = zip(*collector.getResults(), strict=True)
            np.minimum.at(own, list(people), found)
        return -distances


class _OpenCv:
    kind: str

    def fit(self, sets: Sequence[FaceSet]) -> Model:
        labels = np.concatenate([np.full(len(each.vectors), each.person) for each in sets])
        recogniser = getattr(cv2.face, self.kind).create()
        recogniser.train(_images(np.concatenate([each.vectors for each in sets])), labels)
        return Model(recogniser, labels.max() + 1)


class Lbph(_OpenCv):
    kind = "LBPHFaceRecognizer"


class Eigenfaces(_OpenCv):
    kind = "EigenFaceRecognizer"


class Fisherfaces(_OpenCv):
    kind = "FisherFaceRecognizer"
