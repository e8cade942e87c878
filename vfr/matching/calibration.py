"""What a calibrated score is: one for which we know how often a non-mate reaches it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from vfr.matching.models import Models
from vfr.matching.templates import Templates
from vfr.records import Floats, Template

DIFFERENT = -2.0  # log odds that only two reliable faces fall below
_LN_10 = math.log(10)


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibrator(ABC):
    """Scores pairs of templates. By default a score is minus the log of its false match rate."""

    thresholds: tuple[float, float] = (math.log(10), math.log(100))  # that 10% and 1% reach
    tail: float = 1.0  # the further score that makes a non-mate e times rarer
    odds: tuple[float, float] = (1.0, 1 - math.log(100))  # slope and offset to a mate's log odds

    bears_pose: ClassVar[bool] = False  # whether a face still matches itself once it has turned
    steady: ClassVar[float] = 4.0  # the log odds that an unbroken track can be counted on to keep
    unsteady: ClassVar[float] = 1.0  # and one that turns
    # The nominal chance that a face joins a stranger's group in an index.
    grouping_rate: ClassVar[float] = 0.01

    @abstractmethod
    def compare(self, ours: Models, theirs: Models, cohort: Models | None = None) -> Floats:
        """Verification: (ours, theirs) scores. A `cohort` shows what non-mates are like here."""

    @abstractmethod
    def for_gallery(self, templates: Templates) -> Calibrator:
        """The one for `identify`, whose rates are of a non-mate's best match among these."""

    @abstractmethod
    def identify(self, probes: Models, templates: Templates) -> Floats:
        """(probes, people) scores, each in the light of the others."""

    def verify(self, ours: Template, theirs: Template) -> float:
        """The log likelihood ratio of one person to two."""
        return float(self.log_odds(self.compare(Models.of([ours]), Models.of([theirs]))).item())

    def across_clips(self) -> Calibrator:
        """The one for an index's groups, which score as the average pair of their clips does.

        Rates are known for pairs. The means of many clips are more alike, look-alikes' too.
        """
        return self

    def is_unrecognisable(self, template: Template) -> bool:
        """Whether the descriptor itself shows that its face could be anybody's."""
        return False

    def threshold(self, rate: float) -> float:
        """The score that this share of non-mates reach."""
        common, rare = self.thresholds
        if rate > 0.01:
            return rare + (common - rare) * math.log10(rate / 0.01)
        return rare + self.tail * math.log(0.01 / rate)

    def rate(self, scores: Floats) -> Floats:
        """The share of non-mates that reach each score."""
        common, rare = self.thresholds
        decades = np.where(
            scores < rare, (scores - rare) / (common - rare), (rare - scores) / self.tail / _LN_10
        )
        return 0.01 * 10 ** np.minimum(decades.astype(float), 2)

    def log_odds(self, scores: Floats | float) -> Floats:
        return self.odds[0] * np.asarray(scores) + self.odds[1]

    def raised(self, offset: float) -> Self:
        """For footage on which non-mates score `offset` more."""
        (common, rare), (slope, bias) = self.thresholds, self.odds
        odds = slope, bias - slope * offset
        return replace(self, thresholds=(common + offset, rare + offset), odds=odds)

    def outliers(self, scores: Floats) -> Floats:
        """Which of these non-mates' scores lie so far above the rest that they must be mates'."""
        return scores > max(
            np.median(scores) + self.tail * math.log(1000 * len(scores)), self.thresholds[1]
        )

    def shortfall(self, non_mates: Floats) -> float:
        """How far the thresholds must rise for only 1% of scores like these to pass."""
        top = max(len(non_mates) // 50, 1)
        # A few trials cannot show their 1% point, so the tail carries us there from their best.
        beyond = self.tail * math.log(max(100 * top / (len(non_mates) + 1), 1))
        reached = max(np.sort(non_mates)[-top] + beyond, np.quantile(non_mates, 0.99))
        return max(float(reached) - self.thresholds[1], 0.0)
