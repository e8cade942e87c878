"""Calibration for LBP: logistic regression on features of templates, with constants that ship."""

import math
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from vfr.matching.calibration import Calibrator
from vfr.matching.models import Models
from vfr.matching.templates import Features, Templates, pair_features
from vfr.records import Floats
from vfr.vectors import best_by_owner

# The rate at which the pair calibrator alone may give a name. It is made for pieces of one video,
# and non-mates' whole clips have passed it 20 times as often as it says.
_RATE_FOR_PAIRS = 0.0002


@dataclass(frozen=True, eq=False)
class Regression(Calibrator):
    """A score is a weighted sum of features."""

    weights: dict[str, float]
    # Another such sum, with its offset, that counts when it is the greater.
    alternative: tuple[dict[str, float], float] | None = None

    def compare(self, ours: Models, theirs: Models, cohort: Models | None = None) -> Floats:
        return self._score(pair_features(ours.wholes, theirs.wholes))

    def identify(self, probes: Models, templates: Templates) -> Floats:
        return best_by_owner(self._score(templates.features(probes.wholes)), templates.owners)

    def for_gallery(self, templates: Templates) -> Regression:
        gallery, largest, count = shipped().gallery, shipped().largest, len(templates.owners)
        # Past the sizes measured, each further template is one more chance for a non-mate.
        slope = max(gallery.tail + gallery.weights["gallery_size"], 0)
        gallery = gallery.raised(slope * max(math.log(count / largest), 0))
        # A tiny gallery has little to compare with, yet must know faces much like those enrolled.
        scale = gallery.tail / self.tail
        weights = {name: scale * weight for name, weight in self.weights.items()}
        offset = gallery.thresholds[1] - scale * self.threshold(_RATE_FOR_PAIRS / count)
        return replace(gallery, alternative=(weights, offset))

    def _score(self, features: Features) -> Floats:
        def total(weights: dict[str, float]) -> Floats:
            return np.asarray(sum(weight * features[name] for name, weight in weights.items()))

        if self.alternative is None:
            return total(self.weights)
        weights, offset = self.alternative
        return np.maximum(total(self.weights), total(weights) + offset)


@dataclass(frozen=True)
class Constants:
    pair: Regression  # verification: two tracks of one video
    gallery: Regression  # identification: a track and the best of the enrolled people
    largest: int  # the most templates that `gallery` was measured on


@cache
def shipped() -> Constants:
    """Made by scripts/calibrate.py."""
    constants = files(__package__).joinpath("constants.json").read_bytes()
    return msgspec.json.decode(constants, type=Constants)
