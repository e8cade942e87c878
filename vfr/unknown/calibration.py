"""Turn cues into the chance that a stranger would have matched as well."""

import math
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from vfr.features.base import Feature
from vfr.features.embedding import Embedding
from vfr.records import Floats
from vfr.unknown.cues import Cues, Roster, closeness

# With no threshold and too few people to find one, only near-copies match.
_NEAR_COPY = 0.98
# The rate at which the pair gauge alone may give a name. It is made for pieces of one video, and
# strangers' whole clips have passed it 20 times as often as it says.
_RATE_FOR_PAIRS = 0.0001


@dataclass(frozen=True)
class Gauge:
    """Evidence is a weighted sum of cues. `bars` are what 10% and 1% of strangers reach."""

    weights: dict[str, float]
    bars: tuple[float, float]
    tail: float  # the further evidence that makes a stranger e times rarer
    odds: tuple[float, float]  # slope and offset from evidence to the log odds of a true match
    # Another such sum, with its offset, that counts when it is the greater.
    alternative: tuple[dict[str, float], float] | None = None

    def evidence(self, cues: Cues) -> Floats:
        def total(weights: dict[str, float]) -> Floats:
            return np.asarray(sum(weight * cues[name] for name, weight in weights.items()))

        if self.alternative is None:
            return total(self.weights)
        weights, offset = self.alternative
        return np.maximum(total(self.weights), total(weights) + offset)

    def or_else(self, other: "Gauge", rate: float) -> "Gauge":
        """Also pass what `other` passes at `rate`, and further evidence counts as much."""
        scale = self.tail / other.tail
        weights = {name: scale * weight for name, weight in other.weights.items()}
        return replace(self, alternative=(weights, self.bars[1] - scale * other.bar(rate)))

    def bar(self, rate: float) -> float:
        """The evidence that this share of strangers reach."""
        common, rare = self.bars
        if rate > 0.01:
            return rare + (common - rare) * math.log10(rate / 0.01)
        return rare + self.tail * math.log(0.01 / rate)

    def log_odds(self, evidence: Floats) -> Floats:
        return self.odds[0] * evidence + self.odds[1]

    def raised(self, step: float) -> "Gauge":
        """For footage on which strangers reach `step` more."""
        bars = self.bars[0] + step, self.bars[1] + step
        return replace(self, bars=bars, odds=(self.odds[0], self.odds[1] - self.odds[0] * step))

    def shortfall(self, strangers: Floats) -> float:
        """How far the bars must rise for only 1% of people like these to pass."""
        top = max(len(strangers) // 50, 1)
        # A few trials cannot show their 1% point, so the tail carries us there from their best.
        reached = np.sort(strangers)[-top] + self.tail * math.log(
            max(100 * top / (len(strangers) + 1), 1)
        )
        return max(
            float(reached) - self.bars[1], float(np.quantile(strangers, 0.99)) - self.bars[1], 0.0
        )


@dataclass(frozen=True)
class Calibration:
    pair: Gauge  # two tracks of one video
    gallery: Gauge  # a track and the best of the enrolled people
    largest: int  # the largest roster that `gallery` was measured on

    def for_roster(self, roster: Roster) -> Gauge:
        looks, gauge = len(roster.owners), self.gallery
        # Past the sizes measured, each further look is one more chance for a stranger.
        beyond = max(math.log(looks / self.largest), 0)
        gauge = gauge.raised(beyond * max(gauge.tail + gauge.weights.get("size", 0), 0))
        # A tiny gallery has little to compare with, yet must know faces much like those enrolled.
        return gauge.or_else(self.pair, _RATE_FOR_PAIRS / looks)


def key_of(feature: Feature) -> str:
    return feature.sha256 if isinstance(feature, Embedding) else "lbp"


def calibration_for(feature: Feature, roster: Roster | None = None) -> Calibration:
    """The shipped constants, or for an embedder that has none, cautious ones."""
    if known := _shipped().get(key_of(feature)):
        return known
    assert isinstance(feature, Embedding)
    published = [] if feature.threshold is None else [feature.threshold]
    bars = [float(closeness(np.array(cosine))) for cosine in published]
    if roster is not None and roster.people >= 3:
        impostors = roster.impostors("framewise").compressed()
        # Three deviations pass 1% of pairs even with a heavy tail; few people may understate them.
        caution = 3 if published else 3 + 12 / (roster.people - 2)
        bars.append(float(impostors.mean() + caution * impostors.std()))
    bar = max(bars, default=float(closeness(np.array(_NEAR_COPY))))
    tail = 0.05 * max(bar, 1)
    gauge = Gauge(
        {"framewise": 1 / tail}, (bar / tail - math.log(10), bar / tail), 1, (1, 3 - bar / tail)
    )
    return Calibration(gauge, gauge, largest=1)


@cache
def _shipped() -> dict[str, Calibration]:
    """Made by scripts/calibrate.py."""
    constants = files(__package__).joinpath("constants.json").read_bytes()
    return msgspec.json.decode(constants, type=dict[str, Calibration])
