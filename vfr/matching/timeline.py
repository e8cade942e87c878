"""From assignments to who appears when."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from vfr.matching.assignment import (
    LONGEST_BREAK,
    Assignment,
    Decision,
    Policy,
    assign,
    exclusive,
    judge,
)
from vfr.matching.linking import Cluster, united
from vfr.matching.matcher import Matcher
from vfr.records import ClipInfo, Footage, Track
from vfr.results import Appearance, Candidate, Identification, Status


def decide(path: Path, footage: Footage, matcher: Matcher, policy: Policy) -> Identification:
    """All of matching, for a clip whose tracks are scored."""
    assignments, size = assign(footage.tracks, matcher, policy), footage.info.size
    clusters = list(dict.fromkeys(each.cluster for each in assignments))
    subject = matcher.linker.main_subject(clusters, size)

    def rank(each: Assignment) -> tuple[float, ...]:
        is_owed = policy.closed_set and each.cluster in subject
        return is_owed, each.decision.log_odds, Cluster((each.track,)).prominence(size)

    assignments = list(exclusive(sorted(assignments, key=rank, reverse=True), matcher))
    own = [each.decision for each in assignments if each.cluster in subject[:1]]
    overall = min(own, key=lambda each: (not each.name, each.is_lent), default=Decision())
    # All of the subject's pieces together rank better, but earn no name that none of them has.
    if len(subject) > 1:
        together = judge(united(subject), matcher, policy)
        names = {each.decision.name for each in assignments if each.cluster in subject}
        is_earned = together.name in ({overall.name} if overall.name else names)
        overall = together if policy.closed_set or is_earned else overall
    free = (label for number in count(1) if (label := f"unknown {number}") not in matcher.names)
    labels: dict[Cluster, str] = {}

    def stranger(cluster: Cluster) -> str:
        return labels.get(cluster) or labels.setdefault(cluster, next(free))

    found = (
        appearance(run, run[0].decision.name or stranger(run[0].cluster))
        for run in runs(assignments, by_cluster=matcher.categories)
    )
    return identification(path, footage.info, overall, found)


def runs(assignments: Iterable[Assignment], *, by_cluster: bool = False) -> list[list[Assignment]]:
    """Those of each appearance. `by_cluster` tells apart people who share a name."""
    found: list[list[Assignment]] = []
    latest: dict[str | Cluster, list[Assignment]] = {}
    for each in sorted(assignments, key=lambda each: (each.track.start, each.track.number)):
        who = each.cluster if by_cluster else each.decision.name or each.cluster
        if who not in latest or not goes_on(latest[who][-1].track, each.track):
            latest[who] = []
            found.append(latest[who])
        latest[who].append(each)
    return found


def goes_on(last: Track, track: Track) -> bool:
    """Whether two tracks of one person, in this order, are one appearance."""
    return last.shot == track.shot and last.last_seen < track.start <= last.end + LONGEST_BREAK


def appearance(run: Sequence[Assignment], label: str) -> Appearance:
    best = max(run, key=lambda each: each.track.weight)
    first = next(iter(best.decision.candidates), Candidate("", 0.0, None))
    return Appearance(
        track=0,
        name=best.decision.name,
        label=label,
        start=run[0].track.start,
        end=run[-1].track.end,
        score=first.score,
        confidence=first.confidence,
        reason=best.decision.reason,
        candidates=best.decision.candidates,
        trajectory=np.concatenate([each.track.trajectory for each in run]),
        portrait=best.track.portrait,
        template=best.track.template.mean,
        inferred=bool(best.decision.name) and all(each.decision.is_lent for each in run),
    )


def identification(
    path: Path, info: ClipInfo, headline: Decision, found: Iterable[Appearance]
) -> Identification:
    """Appearances get their numbers here."""
    base = info.timebase
    found = tuple(replace(each, track=n, timebase=base) for n, each in enumerate(found, start=1))
    status: Status = "partial" if info.damage else "ok" if found else "no_face"
    facts = info.damage, info.duration, info.size
    answer = headline.name, headline.reason if found else None, headline.candidates
    result = Identification(path, status, *facts, *answer, found, info.start_offset, base)
    return replace(result, shots=info.shots, shortest=info.shortest)
