"""What the whole-set scorers share: the nearest of a person's sets speaks for them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vfr.records import Floats, Ints
from vfr.scorers.sampling import varied_rows
from vfr.vectors import best_by_owner, principal_axes


def subspace(rows: Floats, energy: float) -> Floats:
    """The axes that hold `energy`. Two subspaces that fill the space would always meet."""
    return principal_axes(rows, max(rows.shape[1] // 4, 1), energy).astype(rows.dtype)


@dataclass(frozen=True, eq=False)
class AffineHull:
    mean: Floats
    axes: Floats

    @classmethod
    def of(cls, rows: Floats, energy: float) -> AffineHull:
        mean = rows.mean(axis=0)
        return cls(mean, subspace(rows - mean, energy))


@dataclass(frozen=True, eq=False)
class NearestSetModel(ABC):
    owners: Ints  # each set's person
    exemplars: int

    @abstractmethod
    def distances(self, probe: Floats) -> Iterable[float]:
        """From a track's unit-length exemplars to each set of the gallery."""

    def score_set(self, frames: Floats) -> Floats:
        distances = np.fromiter(self.distances(varied_rows(frames, self.exemplars)), float)
        return best_by_owner(-distances, self.owners)
