"""The cosine to each person's mean: the usual way to match embeddings, and PLDA's baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vfr.records import FaceSet, Floats
from vfr.scorers.base import by_person
from vfr.vectors import unit


@dataclass(frozen=True, eq=False)
class CosineModel:
    means: Floats

    def score_frames(self, frames: Floats) -> Floats:
        return unit(frames) @ self.means.T


@dataclass(frozen=True)
class Cosine:
    def fit(self, sets: Sequence[FaceSet]) -> CosineModel:
        people = [
            np.concatenate([each.with_augmented() for each in own]) for own in by_person(sets)
        ]
        return CosineModel(unit(np.stack([unit(frames).mean(axis=0) for frames in people])))
