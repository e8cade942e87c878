"""The rules for giving a name. `identify`, `search`, `watch` and `evaluate` all call these."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfr.errors import require
from vfr.matching.linking import FALSE_LINKS, LOOK_ALIKE_GAP, Cluster, pooled
from vfr.matching.matcher import Matcher
from vfr.plda import fuse_pieces
from vfr.records import Floats, Track
from vfr.results import Candidate, Reason

_CANDIDATES = 5
# In log odds: a name must be ten times likelier than the next.
CLEAR_LEAD = float(np.log(10))
# Below the first of each pair a face is never named; below the second it explains an "unknown".
_FACE_SIZES, _SHARPNESSES = (14, 28), (0.06, 0.11)
# A piece of the main subject shares their name if it would earn it at this many times the rate.
_LENIENCE = 10
# Log odds beyond doubt. Two such matches are both true: a mirror, or one person under two names.
_CERTAIN = 12.0


@dataclass(frozen=True)
class Policy:
    """When to give a name."""

    false_accept: float = 0.01  # the false-positive identification rate, FPIR
    closed_set: bool = False

    def __post_init__(self) -> None:
        require(0 < self.false_accept < 1, "the false-accept rate must be above 0 and below 1")

    @property
    def lenient(self) -> Policy:
        return Policy(min(self.false_accept * _LENIENCE, 0.5))


@dataclass(frozen=True)
class Decision:
    """The default is that of a face which was compared with nobody."""

    candidates: tuple[Candidate, ...] = ()  # as the scorer ranks them, with its scores
    matches: tuple[Candidate, ...] = ()  # by calibrated score, with those
    reason: Reason | None = Reason.NO_MATCH  # None if the first candidate is named
    log_odds: float = 0.0  # that the first candidate is right; infinite if a user has said so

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
    weight = cluster.weights.sum(keepdims=True)
    calibrated = matcher.calibrated(cluster.template[None], weight, scores[None])[0].astype(float)
    for person, same in cluster.labels.items():
        if same:
            confirmed = (Candidate(names[person], float(calibrated[person]), 1.0),)
            return Decision(confirmed, confirmed, None, np.inf)
        scores[person] = calibrated[person] = -np.inf
    odds = calibrator.log_odds(calibrated)
    confidences = np.exp(odds - np.logaddexp.reduce(np.append(odds, 0)))
    candidates, matches = (
        tuple(Candidate(names[i], float(own[i]), float(confidences[i])) for i in _best(own))
        for own in (scores, calibrated)
    )
    best, passes = scores.argmax(), calibrated >= calibrator.threshold(policy.false_accept)
    if policy.closed_set:
        reason = None
    elif not passes.any():
        reason = flaw(cluster, 1) or Reason.NO_MATCH
    elif passes[best] and (np.delete(odds, best) <= min(odds[best] - CLEAR_LEAD, _CERTAIN)).all():
        reason = flaw(cluster)
    else:
        reason = Reason.TOO_CLOSE
    return Decision(candidates, matches, reason, float(odds[best]))


def unlinked(clusters: Iterable[Cluster], matcher: Matcher) -> Iterator[Cluster]:
    """A link can be wrong: a track that by itself is somebody else leaves its cluster."""
    threshold = matcher.calibrator.threshold(FALSE_LINKS)
    for cluster in clusters:
        strays = []
        if len(cluster.tracks) > 1 and not any(cluster.labels.values()):
            templates = [cluster.template, *(track.template for track in cluster.tracks)]
            scores = matcher.calibrated(np.array(templates, np.float32))
            scores[:, list(cluster.labels)] = -np.inf
            whole, *people = np.where(scores.max(axis=1) >= threshold, scores.argmax(axis=1), -1)
            pairs = zip(cluster.tracks, people, strict=True)
            strays = [track for track, own in pairs if whole >= 0 and own not in (whole, -1)]
        if rest := tuple(track for track in cluster.tracks if track not in strays):
            yield replace(cluster, tracks=rest) if strays else cluster
        yield from (replace(cluster, tracks=(track,)) for track in strays)


def assign(
    clusters: Sequence[Cluster], subject: Sequence[Cluster], matcher: Matcher, policy: Policy
) -> tuple[Decision, list[Assignment]]:
    """The decision on a clip's main subject, who is some of its clusters, and on every track."""
    decisions = {cluster: judge(cluster, matcher, policy) for cluster in clusters}
    subject = [cluster for cluster in subject if not cluster.labels]
    overall = _judge_subject(subject, decisions, matcher, policy) if subject else Decision()
    assignments = [
        Assignment(track, cluster, decision)
        for cluster, decision in decisions.items()
        for track in cluster.tracks
    ]

    def rank(each: Assignment) -> tuple[float, ...]:
        is_subject, odds = each.cluster in subject, each.decision.log_odds
        is_owed = policy.closed_set and is_subject
        return is_owed, odds == np.inf, min(odds, _CERTAIN), is_subject, odds, each.track.weight

    assignments = list(exclusive(sorted(assignments, key=rank, reverse=True), matcher, policy))
    held = {each.decision.name for each in assignments if each.cluster in subject}
    if overall.name and overall.name not in held and not policy.closed_set:
        overall = replace(overall, reason=Reason.TOO_CLOSE)
    return overall, assignments


def exclusive(
    assignments: Iterable[Assignment], matcher: Matcher, policy: Policy
) -> Iterator[Assignment]:
    """Of two people with one name in a shot, the later in this order loses it."""
    holders: dict[tuple[str, int], _Holders] = defaultdict(_Holders)
    for each in assignments:
        if (name := each.decision.name) and not matcher.categories:
            own, odds = holders[name, each.track.shot], each.decision.log_odds
            is_look_alike = own.best - odds > LOOK_ALIKE_GAP and not policy.closed_set
            if odds < np.inf and (is_look_alike or own.overlap(each.track)):
                each = replace(each, decision=replace(each.decision, reason=Reason.TOO_CLOSE))
            else:
                own.add(each)
        yield each


class _Holders:
    """The tracks that have one name in one shot."""

    def __init__(self) -> None:
        self.best = -np.inf  # of their log odds
        self._spans: list[tuple[float, float]] = []  # in order

    def add(self, each: Assignment) -> None:
        insort(self._spans, (each.track.start, each.track.last_seen))
        if each.decision.log_odds < np.inf:
            self.best = max(self.best, each.decision.log_odds)

    def overlap(self, track: Track) -> bool:
        earlier = bisect(self._spans, (track.last_seen, np.inf))
        return earlier > 0 and self._spans[earlier - 1][1] >= track.start


def _judge_subject(
    subject: Sequence[Cluster], decisions: dict[Cluster, Decision], matcher: Matcher, policy: Policy
) -> Decision:
    """The decision on all of the subject's pieces. It also goes to those that do not belie it."""
    lead, overall = subject[0], judge(pooled(subject), matcher, policy)
    if policy.closed_set:
        return overall
    if decisions[lead].name not in (None, overall.name):
        overall = decisions[lead]
    if overall.name is None:
        return overall
    for each in subject:
        if not decisions[each].name and judge(each, matcher, policy.lenient).name == overall.name:
            decisions[each] = overall
    return overall if decisions[lead].name else decisions[lead]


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
