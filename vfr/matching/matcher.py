"""A gallery, ready for faces: the scorer ranks its people, and the calibrator says how surely."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vfr.matching.calibration import Calibrator
from vfr.matching.linking import Linker
from vfr.matching.templates import Templates
from vfr.plda import fuse
from vfr.records import Floats
from vfr.scorers.base import FrameModel, Model, Scoring, score_track
from vfr.vectors import best_by_owner

_SHORTLIST = 16


@dataclass(frozen=True, eq=False)
class Exhaustive:
    model: Model  # of everybody
    fusion: str

    def score(self, vectors: Floats, weights: Floats, template: Floats) -> Floats:
        return score_track(self.model, vectors, self.fusion, weights)


@dataclass(frozen=True, eq=False)
class Shortlisted:
    """Scores the people with the nearest templates. The others get the shortlist's lowest."""

    model_of: Callable[[int], FrameModel]  # of one person
    fusion: str
    templates: Templates

    def score(self, vectors: Floats, weights: Floats, template: Floats) -> Floats:
        cosines = self.templates.cosines(template[None].astype(np.float32))[0]
        shortlist = np.argsort(-cosines)[:_SHORTLIST]
        models = map(self.model_of, shortlist.tolist())
        exact = fuse(np.hstack([own.score_frames(vectors) for own in models]), self.fusion, weights)
        scores = np.full(len(cosines), exact.min(), np.float32)
        scores[shortlist] = exact
        return scores


@dataclass(frozen=True, eq=False)
class Matcher:
    names: Sequence[str]
    scoring: Scoring
    templates: Templates
    calibrator: Calibrator
    linker: Linker
    categories: bool = False  # the names are labels that many people share

    def calibrated(self, probes: Floats) -> Floats:
        """(probes, people) scores of templates, to set against the calibrator's thresholds."""
        scores = self.calibrator.identify(probes, self.templates)
        return best_by_owner(scores, self.templates.owners)
