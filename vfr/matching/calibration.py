"""Calibrated scores, and the thresholds that non-mates reach at a given rate."""

import math
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from vfr.features import Embedding, Feature
from vfr.matching.templates import Features, Templates, closeness, pair_features
from vfr.records import Floats

# With no threshold and too few people to find one, only near-copies match.
_NEAR_COPY = 0.98
# The rate at which the pair calibrator alone may give a name. It is made for pieces of one video,
# and non-mates' whole clips have passed it 20 times as often as it says.
_RATE_FOR_PAIRS = 0.0001


@dataclass(frozen=True)
class Calibrator:
    """A score is a weighted sum of features. 10% and 1% of non-mates reach `thresholds`."""

    weights: dict[str, float]
    thresholds: tuple[float, float]
    tail: float  # the further score that makes a non-mate e times rarer
    odds: tuple[float, float]  # slope and offset from a score to the log odds of a mate
    # Another such sum, with its offset, that counts when it is the greater.
    alternative: tuple[dict[str, float], float] | None = None

    def score(self, features: Features) -> Floats:
        def total(weights: dict[str, float]) -> Floats:
            return np.asarray(sum(weight * features[name] for name, weight in weights.items()))

        if self.alternative is None:
            return total(self.weights)
        weights, offset = self.alternative
        return np.maximum(total(self.weights), total(weights) + offset)

    def compare(self, ours: Floats, theirs: Floats) -> Floats:
        """(ours, theirs) scores of templates."""
        return self.score(pair_features(ours, theirs))

    def verify(self, descriptor: Floats, template: Floats, rate: float) -> tuple[float, bool]:
        """The log odds of one person, and whether they match at this false match rate."""
        score = self.compare(descriptor[None], template[None])[0, 0]
        return float(self.log_odds(score)), bool(score >= self.threshold(rate))

    def threshold(self, rate: float) -> float:
        """The score that this share of non-mates reach."""
        common, rare = self.thresholds
        if rate > 0.01:
            return rare + (common - rare) * math.log10(rate / 0.01)
        return rare + self.tail * math.log(0.01 / rate)

    def log_odds(self, scores: Floats) -> Floats:
        return self.odds[0] * scores + self.odds[1]

    def or_else(self, other: "Calibrator", rate: float) -> "Calibrator":
        """Also pass what `other` passes at `rate`, and a further score counts as much."""
        scale = self.tail / other.tail
        weights = {name: scale * weight for name, weight in other.weights.items()}
        offset = self.thresholds[1] - scale * other.threshold(rate)
        return replace(self, alternative=(weights, offset))

    def raised(self, offset: float) -> "Calibrator":
        """For footage on which non-mates score `offset` more."""
        (common, rare), (slope, bias) = self.thresholds, self.odds
        odds = slope, bias - slope * offset
        return replace(self, thresholds=(common + offset, rare + offset), odds=odds)

    def shortfall(self, non_mates: Floats) -> float:
        """How far the thresholds must rise for only 1% of scores like these to pass."""
        top = max(len(non_mates) // 50, 1)
        # A few trials cannot show their 1% point, so the tail carries us there from their best.
        beyond = self.tail * math.log(max(100 * top / (len(non_mates) + 1), 1))
        reached = max(np.sort(non_mates)[-top] + beyond, np.quantile(non_mates, 0.99))
        return max(float(reached) - self.thresholds[1], 0.0)


@dataclass(frozen=True)
class Calibration:
    pair: Calibrator  # verification: two tracks of one video
    gallery: Calibrator  # identification: a track and the best of the enrolled people
    largest: int  # the most templates that `gallery` was measured on

    def for_templates(self, count: int) -> Calibrator:
        # Past the sizes measured, each further template is one more chance for a non-mate.
        slope = max(self.gallery.tail + self.gallery.weights.get("gallery_size", 0), 0)
        raised = self.gallery.raised(slope * max(math.log(count / self.largest), 0))
        # A tiny gallery has little to compare with, yet must know faces much like those enrolled.
        return raised.or_else(self.pair, _RATE_FOR_PAIRS / count)


def key_of(feature: Feature) -> str:
    return feature.sha256 if isinstance(feature, Embedding) else "lbp"


def calibration_for(feature: Feature, templates: Templates | None = None) -> Calibration:
    """The shipped constants, or for an embedder that has none, cautious ones."""
    if known := _shipped().get(key_of(feature)):
        return known
    assert isinstance(feature, Embedding)
    published = [] if feature.threshold is None else [feature.threshold]
    bounds = [float(closeness(np.array(cosine))) for cosine in published]
    if templates is not None and templates.people >= 3:
        impostors = templates.impostors("mean_cosine").compressed()
        # Three deviations pass 1% of pairs even with a heavy tail; few people may understate them.
        caution = 3 if published else 3 + 12 / (templates.people - 2)
        bounds.append(float(impostors.mean() + caution * impostors.std()))
    bound = max(bounds, default=float(closeness(np.array(_NEAR_COPY))))
    tail = 0.05 * max(bound, 1)
    rare = bound / tail
    both = Calibrator({"mean_cosine": 1 / tail}, (rare - math.log(10), rare), 1, (1, 3 - rare))
    return Calibration(both, both, largest=1)


@cache
def _shipped() -> dict[str, Calibration]:
    """Made by scripts/calibrate.py."""
    constants = files(__package__).joinpath("constants.json").read_bytes()
    return msgspec.json.decode(constants, type=dict[str, Calibration])
