"""The rules for giving a name. `identify`, `search`, `watch` and `evaluate` all call these."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from vfr.errors import require
from vfr.matching.linking import Cluster
from vfr.matching.matcher import Matcher
from vfr.matching.scenes import LOOK_ALIKE
from vfr.plda import fuse_pieces
from vfr.records import Floats, Track
from vfr.results import Candidate, Reason

_CANDIDATES, _BATCH = 5, 64
# In log odds: a name must be ten times likelier than the next.
CLEAR_LEAD = float(np.log(10))
# Below the first of each pair a face is never named; below the second it explains an "unknown".
_FACE_SIZES, _SHARPNESSES = (14, 28), (0.06, 0.11)
# Log odds beyond doubt. Two such matches are both true: one person under two names.
_CERTAIN = 12.0
LONGEST_BREAK = 2.0  # seconds out of sight within one appearance


@dataclass(frozen=True)
class Policy:
    """When to give a name."""

    false_accept: float = 0.01  # the false-positive identification rate, FPIR
    closed_set: bool = False

    def __post_init__(self) -> None:
        require(0 < self.false_accept < 1, "the false-accept rate must be above 0 and below 1")


@dataclass(frozen=True)
class Decision:
    """The default is that of a face which was compared with nobody."""

    candidates: tuple[Candidate, ...] = ()  # as they are ranked, with the scorer's scores
    matches: tuple[Candidate, ...] = ()  # by calibrated score, with those
    reason: Reason | None = Reason.NO_MATCH  # None if the first candidate is named
    log_odds: float = 0.0  # that the first candidate is right; infinite if a user has said so
    is_lent: bool = False  # the name rests on the person's other tracks

    @property
    def name(self) -> str | None:
        return None if self.reason else self.candidates[0].name


@dataclass(frozen=True, eq=False)
class Assignment:
    track: Track
    cluster: Cluster
    decision: Decision


def judge(cluster: Cluster, matcher: Matcher, policy: Policy) -> Decision:
    """The decision on scored tracks of one person, by themselves."""
    names, calibrator = matcher.names, matcher.calibrator
    pieces = np.array([track.scores for track in cluster.tracks])
    scores = fuse_pieces(pieces, matcher.scoring.fusion, cluster.weights).astype(float)
    if matcher.categories:
        ranked = (Candidate(names[i], float(scores[i]), None) for i in _best(scores))
        return Decision(tuple(ranked), reason=None)
    calibrated = matcher.calibrated([cluster.template])[0]
    for person, same in cluster.labels.items():
        if same:
            confirmed = (Candidate(names[person], float(calibrated[person]), 1.0),)
            return Decision(confirmed, confirmed, None, np.inf)
        scores[person] = calibrated[person] = -np.inf
    odds = calibrator.log_odds(calibrated)
    confidences = np.exp(odds - np.logaddexp.reduce(np.append(odds, 0)))
    ranks = scores if matcher.ranks or policy.closed_set else calibrated
    candidates, matches = (
        tuple(Candidate(names[i], float(shown[i]), float(confidences[i])) for i in _best(order))
        for shown, order in ((scores, ranks), (calibrated, calibrated))
    )
    best, passes = ranks.argmax(), calibrated >= calibrator.threshold(policy.false_accept)
    if policy.closed_set:
        reason = None
    elif not passes.any():
        reason = flaw(cluster, 1) or Reason.NO_MATCH
    elif passes[best] and (np.delete(odds, best) <= min(odds[best] - CLEAR_LEAD, _CERTAIN)).all():
        reason = flaw(cluster)
    else:
        reason = Reason.TOO_CLOSE
    return Decision(candidates, matches, reason, float(odds[best]))


def by_themselves(tracks: Sequence[Track], matcher: Matcher, rate: float) -> list[int]:
    """Whom each track matches with no help from the others, or -1."""
    found: list[int] = []
    for own in batched(tracks, _BATCH, strict=False):
        scores = matcher.calibrated([each.template for each in own])
        passes = scores.max(axis=1) >= matcher.calibrator.threshold(rate)
        found += np.where(passes, scores.argmax(axis=1), -1).tolist()
    return found


def assign(tracks: Sequence[Track], matcher: Matcher, policy: Policy) -> list[Assignment]:
    """Link a clip's scored tracks by person, and judge each person. Names do not compete yet."""
    rate, names = policy.false_accept, [*matcher.names, None]
    own = dict(zip((t.number for t in tracks), by_themselves(tracks, matcher, rate), strict=True))
    clusters = matcher.linker.link(tracks, list(own.values()), max(Policy.false_accept / rate, 1))
    assignments = []
    for cluster in clusters:
        decision = judge(cluster, matcher, policy)
        is_own = len(cluster.tracks) == 1 or policy.closed_set
        for track in cluster.tracks:
            name = decision.name if is_own else names[own[track.number]]
            assignments.append(Assignment(track, cluster, shared(decision, track, name)))
    return assignments


def shared(decision: Decision, track: Track, own: str | None) -> Decision:
    """A person's decision, as it falls on a track that by itself matches `own`."""
    if decision.name in (None, own) or decision.log_odds == np.inf:
        return decision
    first, *rest = decision.candidates
    first = replace(first, confidence=first.confidence and first.confidence * track.link)
    return replace(decision, candidates=(first, *rest), is_lent=True)


def exclusive(assignments: Iterable[Assignment], matcher: Matcher) -> Iterator[Assignment]:
    """Nobody is in two places. Of a face and its mirror image, the first in this order is named.

    A person who is seen beside an earlier holder of their name is a look-alike, and loses it
    throughout. So is one who follows on from a far surer holder, and yet was not linked to them.
    """
    by_cluster: dict[Cluster, list[Assignment]] = defaultdict(list)
    for each in assignments:
        by_cluster[each.cluster].append(each)
    held: dict[str | None, list[Assignment]] = defaultdict(list)  # in the order of their starts

    def is_taken(each: Assignment, reach: float = 0.0) -> bool:
        track, odds = each.track, each.decision.log_odds
        at = bisect(own := held[each.decision.name], track.last_seen, key=_start)
        for other in own[max(at - 1, 0) : at + 1] if odds < np.inf else ():
            gap = max(other.track.start - track.last_seen, track.start - other.track.last_seen)
            is_surer = odds + LOOK_ALIKE < other.decision.log_odds < np.inf
            if gap <= reach * (is_surer and other.track.shot == track.shot):
                return True
        return False

    for own in by_cluster.values():
        is_look_alike = any(is_taken(each, LONGEST_BREAK) for each in own)
        for each in own:
            if is_look_alike or is_taken(each):
                each = replace(each, decision=replace(each.decision, reason=Reason.TOO_CLOSE))
            elif each.decision.name and not matcher.categories:
                insort(held[each.decision.name], each, key=_start)
            yield each


def _start(each: Assignment) -> float:
    return each.track.start


def _best(scores: Floats) -> list[int]:
    ranking = np.argsort(-scores, kind="stable")[:_CANDIDATES].tolist()
    return [person for person in ranking if scores[person] > -np.inf]


def flaw(cluster: Cluster, level: int = 0) -> Reason | None:
    """Why a face can identify nobody or, at level 1, why it may have failed to."""
    if max(track.face_size for track in cluster.tracks) < _FACE_SIZES[level]:
        return Reason.TOO_SMALL
    if max(track.sharpness for track in cluster.tracks) < _SHARPNESSES[level]:
        return Reason.BLURRED
    return None
