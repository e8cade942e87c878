"""The decide stage: from a clip's scored tracks to who appears when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from vfr.pipeline.footage import Footage
from vfr.pipeline.join import Group, join, main_subject, pooled
from vfr.pipeline.match import Matcher, Policy, Verdict
from vfr.records import Track
from vfr.results import Appearance, Identification, Reason

# A piece of the main subject shares their name if it would earn it at this many times the rate.
_LENIENCE = 10
# One person's tracks in one shot are one appearance, unless they lie further apart than this.
_LONGEST_BREAK = 2.0
# Within a shot one person matches about equally well. A face that did not join theirs, and whose
# log odds are this much lower, is likelier a look-alike.
_LOOK_ALIKE_GAP = 8.0


@dataclass(frozen=True, eq=False)
class _Judged:
    track: Track
    verdict: Verdict
    group: int


def decide(footage: Footage, matcher: Matcher, policy: Policy) -> Identification:
    result = Identification(
        footage.path,
        "partial" if footage.damage else "ok" if footage.tracks else "no_face",
        footage.damage,
        footage.duration,
        footage.size,
        start_offset=footage.start_offset,
    )
    if not footage.tracks:
        return result
    groups = join(footage.tracks, matcher.recipe)
    verdicts = {group: matcher.verdict(group, policy) for group in groups}
    subject = main_subject(groups, footage.size, matcher.recipe)
    overall = _judge_subject(subject, verdicts, matcher, policy)
    judged = [
        _Judged(track, verdicts[group], index)
        for index, group in enumerate(groups)
        for track in group.tracks
    ]
    own = set(pooled(subject).tracks)
    if not matcher.recipe.options.categories:
        judged = _one_person_a_name(judged, own, policy)
    held = {each.verdict.name for each in judged if each.track in own}
    if overall.name and overall.name not in held and not policy.closed_set:
        overall = replace(overall, reason=Reason.TOO_CLOSE)
    return replace(
        result,
        name=overall.name,
        reason=overall.reason,
        candidates=overall.candidates,
        appearances=tuple(_appearances(judged, matcher)),
    )


def _judge_subject(
    subject: Sequence[Group], verdicts: dict[Group, Verdict], matcher: Matcher, policy: Policy
) -> Verdict:
    """The verdict on all of the subject's pieces. It also goes to those that do not belie it."""
    lead, overall = subject[0], matcher.verdict(pooled(subject), policy)
    if policy.closed_set:
        return overall
    if verdicts[lead].name not in (None, overall.name):
        overall = verdicts[lead]
    if overall.name is None:
        return overall
    lenient = Policy(min(policy.false_accept * _LENIENCE, 0.5))
    for group in subject:
        if verdicts[group].name is None and matcher.verdict(group, lenient).name == overall.name:
            verdicts[group] = overall
    return overall if verdicts[lead].name else verdicts[lead]


def _one_person_a_name(
    judged: Sequence[_Judged], subject: set[Track], policy: Policy
) -> list[_Judged]:
    """Of two people with one name the less certain loses it, but never a closed set's subject."""

    def rank(each: _Judged) -> tuple[bool, float, float]:
        return policy.closed_set and each.track in subject, each.verdict.log_odds, each.track.weight

    def displaces(holder: _Judged, each: _Judged) -> bool:
        look_alike = (
            holder.track.shot == each.track.shot
            and holder.verdict.log_odds - each.verdict.log_odds > _LOOK_ALIKE_GAP
        )
        return holder.track.overlaps(each.track) or (look_alike and not policy.closed_set)

    holders: dict[str, list[_Judged]] = {}
    settled = []
    for each in sorted(judged, key=rank, reverse=True):
        if name := each.verdict.name:
            if any(displaces(holder, each) for holder in holders.setdefault(name, [])):
                each = replace(each, verdict=replace(each.verdict, reason=Reason.TOO_CLOSE))
            else:
                holders[name].append(each)
        settled.append(each)
    return settled


def _appearances(judged: Sequence[_Judged], matcher: Matcher) -> Iterator[Appearance]:
    runs: list[list[_Judged]] = []
    latest: dict[str | int, list[_Judged]] = {}
    for each in sorted(judged, key=lambda each: (each.track.start, each.track.number)):
        # People who share a category are still told apart.
        who = each.group if matcher.recipe.options.categories else each.verdict.name or each.group
        run = latest.get(who)
        if (
            run
            and run[-1].track.shot == each.track.shot
            and each.track.start - run[-1].track.end <= _LONGEST_BREAK
        ):
            run.append(each)
        else:
            latest[who] = [each]
            runs.append(latest[who])
    free_labels = (
        label for number in count(1) if (label := f"unknown {number}") not in matcher.names
    )
    labels: dict[int, str] = {}
    for number, run in enumerate(runs, start=1):
        best = max(run, key=lambda each: each.track.weight)
        verdict = best.verdict
        if verdict.name is None and best.group not in labels:
            labels[best.group] = next(free_labels)
        yield Appearance(
            track=number,
            name=verdict.name,
            label=verdict.name or labels[best.group],
            start=run[0].track.start,
            end=run[-1].track.end,
            score=verdict.candidates[0].score,
            confidence=verdict.candidates[0].confidence,
            reason=verdict.reason,
            candidates=verdict.candidates,
            trail=np.concatenate([each.track.trail for each in run]),
            portrait=best.track.portrait,
            look=best.track.look,
        )
