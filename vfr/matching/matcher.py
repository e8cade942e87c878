"""A gallery, ready for faces: the scorer ranks its people, and the calibrator says how surely."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vfr.matching.calibration import Calibrator
from vfr.matching.linking import Linker
from vfr.matching.models import Models
from vfr.matching.templates import Templates
from vfr.plda import fuse
from vfr.records import Floats, Template
from vfr.scorers.base import FrameModel, Model, Scoring, score_track

_SHORTLIST = 16


@dataclass(frozen=True, eq=False)
class Exhaustive:
    model: Model  # of everybody
    fusion: str

    def score(self, vectors: Floats, weights: Floats, template: Floats) -> Floats:
        return score_track(self.model, vectors, self.fusion, weights)


@dataclass(frozen=True, eq=False)
class Shortlisted:
    """Scores the cohort and the people with the nearest templates. The others get the lowest."""

    cohort: FrameModel
    model_of: Callable[[int], FrameModel]  # of one person
    fusion: str
    templates: Templates

    def score(self, vectors: Floats, weights: Floats, template: Floats) -> Floats:
        cohort, scores = self.templates.cohort, np.empty(self.templates.people)
        cosines = self.templates.cosines(template[None].astype(np.float32))[0]
        shortlist = np.setdiff1d(np.argsort(-cosines)[:_SHORTLIST], cohort)
        models = self.cohort, *map(self.model_of, shortlist.tolist())
        exact = fuse(np.hstack([own.score_frames(vectors) for own in models]), self.fusion, weights)
        scores[:], scores[np.append(cohort, shortlist)] = exact.min(), exact
        return scores


@dataclass(frozen=True, eq=False)
class Matcher:
    names: Sequence[str]
    scoring: Scoring
    templates: Templates
    linker: Linker
    categories: bool = False  # the names are labels that many people share
    offset: float = 0.0  # by which `vfr calibrate` has raised the thresholds
    ranks: bool = True  # the scorer chooses the candidate; if not, the calibrated scores do

    @cached_property
    def calibrator(self) -> Calibrator:
        return self.linker.calibrator.for_gallery(self.templates).raised(self.offset)

    def extended(self, owners: Sequence[int], templates: Sequence[Template]) -> Matcher:
        """With more templates of these people. The scorer knows nothing of them."""
        return replace(self, templates=self.templates.extended(owners, templates))

    def calibrated(self, probes: Sequence[Template]) -> Floats:
        """(probes, people) scores, to set against the calibrator's thresholds."""
        return self.calibrator.identify(Models.of(probes), self.templates).astype(float)
