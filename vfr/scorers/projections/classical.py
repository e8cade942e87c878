"""Eigenfaces and Fisherfaces."""

from dataclasses import dataclass

import numpy as np

from vfr.records import Floats
from vfr.scorers.projections.base import Projection, Samples
from vfr.scorers.solvers.embedding import between_scatter, cheapest_directions
from vfr.vectors import unit


@dataclass(frozen=True)
class Pca(Projection):
    """The directions of most variance."""

    def directions(self, samples: Samples) -> Floats:
        return np.eye(samples.components.shape[1])


@dataclass(frozen=True)
class Lda(Projection):
    """The directions whose variance lies most between classes: one fewer than there are classes."""

    def directions(self, samples: Samples) -> Floats:
        between = between_scatter(samples.components, samples.labels)
        directions = unit(cheapest_directions(-between, samples.components))
        # A lone class has no discriminant, so nothing is dropped.
        return directions[: samples.labels.max() or None]
