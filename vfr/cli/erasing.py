"""Show what an erasure takes, and what it leaves."""

from collections.abc import Sequence

from vfr.cli.asking import can_ask, show_faces
from vfr.cli.terminal import warn
from vfr.results import Erasure, Identification
from vfr.vectors import evenly
from vfr.wording import clock, counted, some

_SHOWN = 6


def show_erasure(plan: Erasure) -> None:
    _show("To be erased", plan.erased)
    if plan.people:
        warn(f"To leave the gallery: {some(plan.people)}")
    if plan.doubtful:
        _show("Doubtful, and erased only with --likely or --also ID", plan.doubtful)
    for each in plan.unreached:
        warn(f"Warning: {each}")


def warn_of_rest(erasure: Erasure, meant: int = 0) -> None:
    """The first so many of its people were `meant` to go."""
    if faceless := erasure.people[meant:]:
        warn(f"Note: also erased from the gallery, which had no other face: {some(faceless)}")
    if left := [each.id for file in erasure.doubtful for each in file.appearances]:
        warn(f"Note: doubtful matches were left, for 'vfr unknowns erase': {some(left, 50)}")
    for each in erasure.unreached:
        warn(f"Warning: {each}")


def _show(title: str, files: Sequence[Identification]) -> None:
    """A few from the surest to the least sure, which is where a mistake would show."""
    found = [(each, file) for file in files for each in file.appearances]
    found.sort(key=lambda pair: (not pair[0].confirmed, -pair[0].score))
    warn(f"{title}: {counted(len(found), 'appearance')} in {counted(len(files), 'file')}")
    few = [found[at] for at in evenly(len(found), _SHOWN)] if found else []
    faces = [(e.portrait, f"{e.id}: {file.source} at {clock(e.start)}") for e, file in few]
    if can_ask():
        show_faces(faces)
    else:
        for _, caption in faces:
            warn(f"  {caption}")
