"""Compare faces with the enrolled people: the scorer ranks them, and the roster says how surely."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vfr.errors import require
from vfr.pipeline.enrol import Described, all_face_sets
from vfr.pipeline.join import Group
from vfr.pipeline.recipe import Recipe
from vfr.plda import fuse_pieces
from vfr.records import Floats, Sample, Track
from vfr.results import Candidate, Reason
from vfr.scorers import Model, score_track
from vfr.unknown import Gauge, Roster, calibration_for
from vfr.vectors import best_by_owner

# A large gallery scores only so many people exactly.
_SHORTLIST = 16
_CANDIDATES = 5
# A name must be this many times likelier than the next.
_CLEAR_LEAD = 10
# Below the first of each pair a face is never named; below the second it explains an "unknown".
_FACE_SIZES, _SHARPNESSES = (14, 28), (0.06, 0.11)


@dataclass(frozen=True)
class Policy:
    """When to give a name."""

    false_accept: float = 0.01
    closed_set: bool = False

    def __post_init__(self) -> None:
        require(0 < self.false_accept < 1, "the false-accept rate must be above 0 and below 1")


@dataclass(frozen=True)
class Verdict:
    candidates: tuple[Candidate, ...]
    reason: Reason | None  # None if the first candidate is named
    log_odds: float = 0.0  # that the first candidate is right

    @property
    def name(self) -> str | None:
        return None if self.reason else self.candidates[0].name


@dataclass(frozen=True, eq=False)
class Matcher:
    recipe: Recipe
    names: Sequence[str]
    roster: Roster
    # A model of everybody, or for a large gallery a way to load one person's.
    model: Model | Callable[[int], Model]
    tightening: float = 0.0  # from `vfr calibrate`

    @classmethod
    def fit(cls, recipe: Recipe, people: Mapping[str, Sequence[Described]]) -> "Matcher":
        numbered = dict(enumerate(people.values()))
        sets, looks = all_face_sets(numbered), all_face_sets(numbered, looks=True)
        return cls(recipe, list(people), Roster.fit(looks), recipe.scorer.fit(sets))

    @cached_property
    def gauge(self) -> Gauge:
        calibration = calibration_for(self.recipe.look, self.roster)
        return calibration.for_roster(self.roster).raised(self.tightening)

    def score(self, samples: Sequence[Sample]) -> Floats:
        """One fused score a person. Those not shortlisted get the shortlist's lowest."""
        vectors = np.stack([sample.vector for sample in samples])
        weights = np.array([sample.quality for sample in samples])
        fusion = self.recipe.options.fusion
        if not callable(self.model):
            return score_track(self.model, vectors, fusion, weights)
        look = np.average([sample.look for sample in samples], axis=0, weights=weights)
        resemblance = self.roster.resemblance(look[None].astype(np.float32))[0]
        shortlist = np.argsort(-resemblance)[:_SHORTLIST]
        models = map(self.model, shortlist.tolist())
        exact = np.concatenate([score_track(model, vectors, fusion, weights) for model in models])
        scores = np.full(len(self.names), exact.min(), np.float32)
        scores[shortlist] = exact
        return scores

    def scored(self, track: Track) -> Track:
        """A track that was examined without this gallery, scored from the samples that it kept."""
        return replace(track, scores=self.score(track.samples))

    def fused(self, group: Group) -> Floats:
        """One score a person for a group of scored tracks."""
        scores = np.array([track.scores for track in group.tracks])
        return fuse_pieces(scores, self.recipe.options.fusion, group.weights)

    def evidence(self, looks: Floats) -> Floats:
        """(looks, people) evidence, to set against `gauge.bar`."""
        return best_by_owner(self.gauge.evidence(self.roster.cues(looks)), self.roster.owners)

    def verdict(self, group: Group, policy: Policy) -> Verdict:
        scores = self.fused(group)
        ranking = np.argsort(-scores, kind="stable")[:_CANDIDATES]
        if self.recipe.options.categories:
            return Verdict(
                tuple(Candidate(self.names[i], float(scores[i]), None) for i in ranking), None
            )
        evidence = self.evidence(group.look[None])[0]
        odds = self.gauge.log_odds(evidence.astype(float))
        confidences = np.exp(odds - np.logaddexp.reduce(np.append(odds, 0)))
        candidates = tuple(
            Candidate(self.names[i], float(scores[i]), float(confidences[i])) for i in ranking
        )
        best = ranking[0]
        passes = evidence >= self.gauge.bar(policy.false_accept)
        lead = odds[best] - np.delete(odds, best).max(initial=-np.inf)
        if policy.closed_set:
            reason = None
        elif not passes.any():
            reason = _flaw(group, 1) or Reason.NO_MATCH
        elif not passes[best] or lead < np.log(_CLEAR_LEAD):
            reason = Reason.TOO_CLOSE
        else:
            reason = _flaw(group, 0)
        return Verdict(candidates, reason, float(odds[best]))


def _flaw(group: Group, level: int) -> Reason | None:
    if max(track.face_size for track in group.tracks) < _FACE_SIZES[level]:
        return Reason.TOO_SMALL
    if max(track.sharpness for track in group.tracks) < _SHARPNESSES[level]:
        return Reason.BLURRED
    return None
