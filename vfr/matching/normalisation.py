"""Calibration for any embedder, from its published threshold and the gallery's own people.

On the scale of `closeness`, the non-mate scores of very different embedders have one shape. The
threshold sets its scale, and symmetric normalisation (S-norm) against the other enrolled people
adapts it to who they are and how they were filmed. docs/unknown.md has the formulas.
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vfr.features import Embedding
from vfr.features.junk import junk_of
from vfr.matching.calibration import Calibrator
from vfr.matching.templates import Templates, closeness
from vfr.records import Floats
from vfr.vectors import best_by_owner, evenly, unit

# A published threshold lies about this many deviations above the mean of non-mates. That mean is
# taken to be 0, unless the deviation would then be wider than embedders are known to have.
_PUBLISHED, _WIDEST = 3.9, 0.26
# One normalised non-mate score in 1,000 reaches the first; the second more makes it e times rarer.
_ONE_IN_1000, _TAIL = 3.4, 0.56
# Until a cohort shows otherwise, people are taken to be this many deviations more alike than the
# embedder's makers found, as those of one age, ancestry or room are. It counts as so many people.
_PRIOR_MEAN, _PRIOR_PEOPLE = 1.4, 10
# Two faces that both resemble junk resemble each other, by this many times as much.
_JUNK = 1.5
# A cohort's scores count for at most this much above their median: one may be a mate's.
_OUTLIER = 3.0
_LARGEST_COHORT = 200


@dataclass(frozen=True, eq=False)
class Normalisation(Calibrator):
    embedding: Embedding
    # The mean and deviation of each enrolled template's scores against the other people.
    enrolled: tuple[Floats | float, Floats | float] = (_PRIOR_MEAN, 1.0)

    bears_pose: ClassVar[bool] = True

    def compare(self, ours: Floats, theirs: Floats) -> Floats:
        return _rarity(self._standard(ours, theirs) - _PRIOR_MEAN)

    def identify(self, probes: Floats, templates: Templates) -> Floats:
        scores, owners = self._standard(probes, templates.means), templates.owners
        cohort = _winsorised(best_by_owner(scores, owners))
        total, squares = (each.sum(axis=1, keepdims=True) - each for each in (cohort, cohort**2))
        mean, deviation = _shrunk(total[:, owners], squares[:, owners], templates.people - 1)
        by_probe, by_person = (
            (scores - mean) / deviation,
            (scores - self.enrolled[0]) / self.enrolled[1],
        )
        return _rarity((by_probe + by_person) / 2)

    def for_gallery(self, templates: Templates) -> "Normalisation":
        _, firsts = np.unique(templates.owners, return_index=True)
        members = firsts[evenly(len(firsts), _LARGEST_COHORT)]
        others = templates.owners[:, None] != templates.owners[members]
        cohort = others * _winsorised(self._standard(templates.means, templates.means[members]))
        enrolled = _shrunk(cohort.sum(axis=1), (cohort**2).sum(axis=1), others.sum(axis=1))
        # Each template is one more chance for a non-mate.
        return replace(self, enrolled=enrolled).raised(math.log(len(templates.owners)))

    def is_unrecognisable(self, template: Floats) -> bool:
        return bool(
            (junk_of(self.embedding) @ unit(template)).max() >= (self.embedding.threshold or 1)
        )

    def _standard(self, ours: Floats, theirs: Floats) -> Floats:
        """In deviations above the mean of non-mates."""
        scores = closeness(_half_unit(ours) @ _half_unit(theirs).T)
        junk = junk_of(self.embedding).T
        our_junk, their_junk = closeness(unit(ours) @ junk)[:, None], closeness(unit(theirs) @ junk)
        if self.embedding.threshold is None:
            # Junk is then the only known non-mate.
            return (scores - (our_junk.mean(axis=2) + their_junk.mean(axis=1)) / 2) / _WIDEST
        published = -math.log1p(-self.embedding.threshold)
        deviation = min(published / _PUBLISHED, _WIDEST)
        mean = published - _PUBLISHED * deviation
        shared = np.maximum(*(np.minimum(our_junk[..., k], their_junk[:, k]) for k in (0, 1)))
        return (scores - mean - _JUNK * np.maximum(shared - mean - deviation, 0)) / deviation


def _half_unit(templates: Floats) -> Floats:
    """Averaging removes the noise of single frames, but not the light and lens that they share.

    So a mean is surer than a frame, yet at unit length it would raise non-mates' scores too.
    """
    return templates / np.sqrt(np.linalg.norm(templates, axis=1, keepdims=True) + 1e-9)


def _winsorised(scores: Floats) -> Floats:
    return np.minimum(scores, np.median(scores, axis=1, keepdims=True) + _OUTLIER)


def _shrunk(total: Floats, squares: Floats, count: Floats | int) -> tuple[Floats, Floats]:
    """A cohort's mean and deviation, drawn towards the prior's. The deviation can only rise."""
    scatter = squares - total**2 / np.maximum(count, 1)
    variance = (scatter + _PRIOR_PEOPLE) / (np.maximum(count - 1, 0) + _PRIOR_PEOPLE)
    mean = (total + _PRIOR_PEOPLE * _PRIOR_MEAN) / (count + _PRIOR_PEOPLE)
    return mean, np.sqrt(np.maximum(variance, 1))


def _rarity(scores: Floats) -> Floats:
    return math.log(1000) + (scores - _ONE_IN_1000) / _TAIL
