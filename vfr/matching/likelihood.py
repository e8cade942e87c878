"""Calibration for any embedder: PLDA's likelihood ratio, in which a poor face counts for little.

Under spherical covariances all the evidence is in a cosine. On the scale of `closeness`, that of
non-mates has one shape for very different embedders, and the published threshold sets its scale.
docs/unknown.md has the formulas.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vfr.features import Embedding
from vfr.features.junk import junk_of
from vfr.matching.calibration import SURE, Calibrator, Weights
from vfr.matching.normalisation import equated, t_norm
from vfr.matching.templates import Templates, closeness
from vfr.records import Floats
from vfr.vectors import best_by_owner, unit

# A published threshold lies about this many deviations above the mean of non-mates. That mean is
# taken to be 0, unless the deviation would then be wider than embedders are known to have.
_PUBLISHED, _WIDEST = 3.9, 0.28
# Mates whose faces are certain lie twice as far out, give or take a third: days and years differ.
_MATES, _SESSIONS = 2 * _PUBLISHED, 1 / 3
# A face of this weight is half noise.
HALF_NOISE = 0.1
# Until a cohort shows otherwise, people are taken to be this many deviations more alike than the
# embedder's makers found, as those of one age, ancestry or room are.
_KINSHIP = 1.8
# Two faces that both resemble junk resemble each other, by this much of the product.
_JUNK = 0.3
# One non-mate in 1,000 reaches the first root of a ratio; the second more makes it e times rarer.
_ONE_IN_1000, _TAIL = 3.35, 0.56


@dataclass(frozen=True, eq=False)
class LikelihoodRatio(Calibrator):
    embedding: Embedding

    bears_pose: ClassVar[bool] = True
    tracking_rate: ClassVar[float] = 0.1  # little more than even odds
    # Grouping has no cohort, and under the prior of kinship real non-mates are far rarer than this.
    grouping_rate: ClassVar[float] = 0.1

    def compare(self, ours: Floats, theirs: Floats, weights: Weights = (SURE, SURE)) -> Floats:
        standard = self._standard(unit(ours) @ unit(theirs).T, ours, theirs)
        return _rarity(log_ratio(standard - _kinship(ours, theirs), *weights))

    def compare_among(self, ours: Floats, theirs: Floats, weights: Weights) -> Floats:
        standard = self._standard(unit(ours) @ unit(theirs).T, ours, theirs)
        return _rarity(log_ratio(t_norm(standard, standard, _kinship(ours, theirs)), *weights))

    def identify(
        self, probes: Floats, templates: Templates, weights: Floats, scores: Floats | None
    ) -> Floats:
        owners, cosines = templates.owners, unit(probes) @ templates.directions.T
        cohort = own = best_by_owner(self._standard(cosines, probes, templates.means), owners)
        if scores is not None:
            best = best_by_owner(cosines, owners)
            # A cohort cannot show a scorer's tail. Sparse coders' is far longer than the cosine's.
            cosines += np.minimum(equated(scores, best, templates.cohort) - best, 0)[:, owners]
            own = best_by_owner(self._standard(cosines, probes, templates.means), owners)
        prior = best_by_owner(_kinship(probes, templates.means), owners)
        return _rarity(log_ratio(t_norm(own, cohort, prior), weights, SURE))

    def for_gallery(self, templates: Templates) -> LikelihoodRatio:
        # Each template is one more chance for a non-mate.
        return self.raised(math.log(len(templates.owners)))

    def is_unrecognisable(self, template: Floats) -> bool:
        """Whether it matches junk as well as the published threshold asks of a mate."""
        return bool(np.linalg.norm(self._junk_scores(template[None])) >= _PUBLISHED)

    def _standard(self, cosines: Floats, ours: Floats, theirs: Floats) -> Floats:
        """In deviations above the mean of non-mates."""
        if self.embedding.threshold is None:
            # Junk is then the only known non-mate.
            ours, theirs = (self._like_junk(each).mean(axis=1) for each in (ours, theirs))
            return (closeness(cosines) - (ours[:, None] + theirs) / 2) / _WIDEST
        mean, deviation = self._non_mates
        shared = self._junk_scores(ours) @ self._junk_scores(theirs).T
        return (closeness(cosines) - mean) / deviation - _JUNK * shared

    def _like_junk(self, templates: Floats) -> Floats:
        return closeness(unit(templates) @ junk_of(self.embedding).T)

    def _junk_scores(self, templates: Floats) -> Floats:
        """By how many deviations each resembles each kind of junk."""
        mean, deviation = self._non_mates
        return np.maximum((self._like_junk(templates) - mean) / deviation, 0)

    @property
    def _non_mates(self) -> tuple[float, float]:
        """The mean and deviation of their closeness. With no threshold, any mean is possible."""
        published = -math.log1p(-t) if (t := self.embedding.threshold) else math.inf
        deviation = min(published / _PUBLISHED, _WIDEST)
        return published - _PUBLISHED * deviation, deviation


def log_ratio(standard: Floats, our_weights: Floats, their_weights: Floats) -> Floats:
    """Of one person to two, for (ours, theirs) scores that are standard normal for two.

    Noise draws mates' scores towards non-mates', so the ratio of a very poor face is 1.
    """
    ours, theirs = (np.sqrt(each / (each + HALF_NOISE)) for each in (our_weights, their_weights))
    mean = _MATES * ours[:, None] * theirs
    variance, standard = 1 + (_SESSIONS * mean) ** 2, np.maximum(standard, 0)
    return (standard**2 - (standard - mean) ** 2 / variance - np.log(variance)) / 2


def _kinship(ours: Floats, theirs: Floats) -> Floats:
    """Averaging frames shortens a template by their noise, so what faces share counts for more."""
    lengths = np.linalg.norm(ours, axis=1)[:, None] * np.linalg.norm(theirs, axis=1)
    return _KINSHIP / np.maximum(lengths, 1e-6)


def _rarity(log_ratios: Floats) -> Floats:
    """Minus the log of a false match rate. Real non-mates have a longer tail than the model's."""
    root = np.sign(log_ratios) * np.sqrt(2 * np.abs(log_ratios))
    return math.log(1000) + (root - _ONE_IN_1000) / _TAIL
