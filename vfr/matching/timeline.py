"""From assignments to who appears when."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

from vfr.matching.assignment import Assignment, Decision, Policy, assign, unlinked
from vfr.matching.linking import Cluster
from vfr.matching.matcher import Matcher
from vfr.records import ClipInfo, Footage
from vfr.results import Appearance, Candidate, Identification, Status

# One person's tracks in one shot are one appearance, unless they lie further apart than this.
_LONGEST_BREAK = 2.0


def decide(path: Path, footage: Footage, matcher: Matcher, policy: Policy) -> Identification:
    """All of matching, for a clip whose tracks are scored."""
    clusters = list(unlinked(matcher.linker.link(footage.tracks), matcher))
    subject = matcher.linker.main_subject(clusters, footage.info.size)
    overall, assignments = assign(clusters, subject, matcher, policy)
    free = (label for number in count(1) if (label := f"unknown {number}") not in matcher.names)
    labels: dict[Cluster, str] = {}

    def stranger(cluster: Cluster) -> str:
        return labels.get(cluster) or labels.setdefault(cluster, next(free))

    found = appearances(assignments, stranger, by_cluster=matcher.categories)
    return identification(path, footage.info, overall, found)


def appearances(
    assignments: Iterable[Assignment], label: Callable[[Cluster], str], *, by_cluster: bool = False
) -> Iterator[Appearance]:
    """`label` is asked for those with no name. `by_cluster` tells apart people who share one."""
    runs: list[list[Assignment]] = []
    latest: dict[str | Cluster, list[Assignment]] = {}
    for each in sorted(assignments, key=lambda each: (each.track.start, each.track.number)):
        who = each.cluster if by_cluster else each.decision.name or each.cluster
        last = latest[who][-1].track if who in latest else None
        if last and last.shot == each.track.shot and each.track.start - last.end <= _LONGEST_BREAK:
            latest[who].append(each)
        else:
            latest[who] = [each]
            runs.append(latest[who])
    for number, run in enumerate(runs, start=1):
        best = max(run, key=lambda each: each.track.weight)
        decision = best.decision
        first = next(iter(decision.candidates), Candidate("", 0.0, None))
        yield Appearance(
            track=number,
            name=decision.name,
            label=decision.name or label(best.cluster),
            start=run[0].track.start,
            end=run[-1].track.end,
            score=first.score,
            confidence=first.confidence,
            reason=decision.reason,
            candidates=decision.candidates,
            trajectory=np.concatenate([each.track.trajectory for each in run]),
            portrait=best.track.portrait,
            template=best.track.template.astype(np.float32),
        )


def identification(
    path: Path, info: ClipInfo, headline: Decision, found: Iterable[Appearance]
) -> Identification:
    found = tuple(found)
    status: Status = "partial" if info.damage else "ok" if found else "no_face"
    facts = info.damage, info.duration, info.size
    answer = headline.name, headline.reason if found else None, headline.candidates
    return Identification(path, status, *facts, *answer, found, info.start_offset)
