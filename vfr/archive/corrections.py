"""Record what a user says of some faces, and take it back.

A correction is a statement, and annotations that say where its faces are. What it does to tracks
and groups is derived from those, so it outlasts the rows, and to undo it is to delete it.
"""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from vfr.archive.groups import settle
from vfr.archive.tracks import reapply
from vfr.matching.calibration import Calibrator
from vfr.results import Erasure
from vfr.store.index import Annotation, Member, Statement, Tables


def new_key() -> str:
    return secrets.token_hex(6)


def is_part(tables: Tables, members: Iterable[Member]) -> bool:
    """Whether these leave out some of a group that they belong to."""
    sizes = Counter(each.group for each in members).items()
    return any(row.tracks > size for key, size in sizes if (row := tables.group(key)))


def record(
    tables: Tables, members: Sequence[Member], statement: Statement, calibrator: Calibrator
) -> int:
    """Gives the correction's number."""
    number = tables.add_correction(replace(statement, time=round(time.time())))
    _annotate(tables, number, members)
    _restate(tables, [each._replace(said=(*each.said, number)) for each in members], calibrator)
    return number


def concerned(tables: Tables, number: int) -> list[Member]:
    """The tracks on which a correction falls now."""
    members = (
        each for clip in tables.annotated_clips(number) for each in tables.members("clip", clip)
    )
    return [each for each in members if number in each.said]


def retract(tables: Tables, number: int, calibrator: Calibrator) -> list[Member]:
    """Gives the tracks that it fell on."""
    members = concerned(tables, number)
    tables.remove_correction(number)
    left = [each._replace(said=tuple(n for n in each.said if n != number)) for each in members]
    _restate(tables, left, calibrator)
    return members


def forget(tables: Tables, person: Collection[str], calibrator: Calibrator) -> None:
    """Retract all that was said of the person with these keys, but for where faces were moved."""
    for number, said in tables.statements().items():
        if not set(said.person).isdisjoint(person):
            if said.kind in ("moved", "merged"):
                tables.set_correction(number, replace(said, person=()))
            else:
                retract(tables, number, calibrator)


def erase(tables: Tables, members: Sequence[Member], calibrator: Calibrator) -> Erasure:
    """Delete these tracks, and keep only where they were, to keep them out."""
    clips = {each.clip for each in members}
    tables.drop_pieces()  # of a file that is half read: the same faces may be in them
    if members:
        _annotate(tables, tables.add_correction(Statement("erased")), members)
    for clip in clips:
        reapply(tables, clip, calibrator)
    return Erasure(
        len(members), tuple(sorted(path for clip in clips for path in tables.paths(clip)))
    )


def _annotate(tables: Tables, number: int, members: Iterable[Member]) -> None:
    by_clip = defaultdict(list)
    for each in members:
        by_clip[each.clip].append(tables.track(each).trajectory)
    for clip, trajectories in by_clip.items():
        tables.add_annotation(tables.fingerprint(clip), Annotation(number, trajectories))


def _restate(tables: Tables, members: Iterable[Member], calibrator: Calibrator) -> None:
    statements, changed = tables.statements(), set[str]()
    for before in members:
        tables.set_member(now := before.under(statements))
        changed |= {before.group, now.group} if before.group != now.group else set()
    settle(tables, changed, calibrator)
