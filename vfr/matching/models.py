"""The local models of many templates as arrays, so that all pairs are scored at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vfr.records import Floats, Ints, Template
from vfr.vectors import unit


@dataclass(frozen=True, eq=False)
class Models:
    """A template's rows are the mean of all its faces and then, if it has several, its models."""

    means: Floats
    weights: Floats
    conditions: Floats
    sizes: Ints  # how many rows each template has

    @classmethod
    def of(cls, templates: Sequence[Template]) -> Models:
        rows: list[tuple[Floats, float, Floats]] = []
        for each in templates:
            if len(each.weights) > 1:
                rows.append((each.mean, each.weight, each.weights @ each.conditions / each.weight))
            rows += zip(each.means, each.weights, each.conditions, strict=True)
        sizes = np.array([len(each.weights) for each in templates])
        means, weights, conditions = (np.array(own, np.float32) for own in zip(*rows, strict=True))
        return cls(means, weights, conditions, sizes + (sizes > 1))

    def __len__(self) -> int:
        return len(self.sizes)

    def __add__(self, other: Models) -> Models:
        fields = "means", "weights", "conditions", "sizes"
        return Models(*(np.concatenate([getattr(self, f), getattr(other, f)]) for f in fields))

    def take(self, places: Ints) -> Models:
        """Those of some templates."""
        sizes = self.sizes[places]
        rows = np.repeat(self.firsts[places] - sizes.cumsum() + sizes, sizes)
        rows += np.arange(len(rows))
        return Models(self.means[rows], self.weights[rows], self.conditions[rows], sizes)

    @cached_property
    def firsts(self) -> Ints:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def wholes(self) -> Floats:
        """Each template's mean."""
        return self.means[self.firsts]

    @cached_property
    def directions(self) -> Floats:
        return unit(self.means)

    def best(self, scores: Floats, theirs: Models) -> Floats:
        """From the scores of all pairs of rows, the greatest for each pair of templates."""
        return np.maximum.reduceat(np.maximum.reduceat(scores, self.firsts), theirs.firsts, axis=1)


def closeness(cosines: Floats) -> Floats:
    """Cosines on a scale on which non-mates' have a near-exponential tail."""
    return -np.log(np.maximum(1 - cosines, 1e-4))
