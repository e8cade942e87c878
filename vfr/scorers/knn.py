"""Nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vfr.records import FaceSet, Floats, Ints
from vfr.scorers.sampling import Sampled, class_starts, stacked
from vfr.solvers.checks import require_positive
from vfr.solvers.linear import squared_distances, unit_rows


@dataclass(frozen=True, eq=False)
class NeighbourModel:
    """Scores a class by minus the squared distance to its nearest row."""

    rows: Floats
    labels: Ints  # sorted
    unit: bool  # whether lengths are ignored, which ranks as the cosine does
    voters: int = 1

    def score_frames(self, frames: Floats) -> Floats:
        if self.unit:
            distances = 2 - 2 * unit_rows(frames) @ self.rows.T
        else:
            distances = squared_distances(frames, self.rows)
        starts = class_starts(self.labels)
        nearest = np.minimum.reduceat(distances, starts, axis=1)
        if self.voters == 1:
            return -nearest
        voters = self.labels[np.argsort(distances, axis=1)[:, : self.voters]]
        votes = (voters[..., None] == np.arange(len(starts))).sum(axis=1)
        # The distance, squeezed to less than one vote, only breaks ties.
        return votes - nearest / (1 + nearest)


@dataclass(frozen=True)
class Knn(Sampled):
    """The vote of the nearest exemplars, at unit length."""

    neighbours: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "neighbours")

    def fit(self, sets: Sequence[FaceSet]) -> NeighbourModel:
        return NeighbourModel(*stacked(self.people(sets)), unit=True, voters=self.neighbours)
