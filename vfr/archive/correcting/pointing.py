"""Which faces a user means: by the id of a group or an appearance, or by a file and a time."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vfr.archive.asking.catalogue import Catalogue, Entry
from vfr.errors import AmbiguousError, NotFoundError, require
from vfr.media.paths import AnyPath, Paths, absolute, as_path
from vfr.results import Choice
from vfr.timecode import Time, seconds_of
from vfr.wording import clock

# A time that a user types may be rounded by this many seconds.
_NEARBY = 0.01


class Pointer(NamedTuple):
    where: Paths
    at: Time | None = None
    face: int | None = None

    @property
    def places(self) -> list[AnyPath]:
        return [self.where] if isinstance(self.where, str | os.PathLike) else list(self.where)


def meant(
    catalogue: Catalogue, pointer: Pointer, name: str | None = None, *, is_denial: bool = False
) -> list[Entry]:
    """In a file, what is said of a `name` may be about that person's matches."""
    found: dict[str | None, Entry] = {}
    _, at, face = pointer
    for each in pointer.places:
        if (clip := catalogue.tables.clip_at(absolute(Path(each)))) is not None:
            entries = _in_clip(catalogue, clip, str(each), at, face, name, is_denial)
        else:
            is_id = at is None and face is None and not os.path.lexists(as_path(each))
            require(is_id, f"{each} is not an indexed file")
            entries = catalogue.of_id(str(each), named=False)
        found |= {entry.appearance.id: entry for entry in entries}
    require(found, "say which faces you mean")
    return list(found.values())


def _in_clip(
    catalogue: Catalogue,
    clip: int,
    path: str,
    at: Time | None,
    face: int | None,
    name: str | None,
    is_denial: bool,
) -> list[Entry]:
    entries, info = catalogue.of_clip(clip), catalogue.tables.info(clip)
    if not entries:
        raise NotFoundError(f"the index has no face in {path}")
    if at is None and face is None:
        own = [each for each in entries if name and name in (each.appearance.name, each.likely)]
        if own or len({each.group for each in entries}) == 1:
            return own or entries
    if at is None and not info.is_photo:
        whose = f"nobody in {path} is a likely match" if name else f"{path} shows several faces"
        raise NotFoundError(f"{whose}; say when with `at`, or give an id")
    time = seconds_of(at or 0, info.timebase)
    if not (shown := _in_view(entries, time)):
        base = info.timebase
        span = (
            f"{base.timecode(0)} to {base.timecode(base.frame(info.duration))}, or " if base else ""
        )
        lasts = "" if info.is_photo else f"; it runs from {span}0 to {clock(info.duration)}"
        raise NotFoundError(f"the index has no face at {at} in {path}{lasts}")
    if face is not None:
        require(1 <= face <= len(shown), f"`face` must be from 1 to {len(shown)} there")
        return [shown[face - 1]]
    # Only a face that has the name can be denied it.
    bearers = [each for each in shown if is_denial and each.appearance.name == name]
    if len(bearers or shown) > 1:
        choices = [
            Choice(n, own.box_at(time), time, f"{own.id}, {own.label}", own.portrait)
            for n, own in enumerate((each.as_likely().appearance for each in shown), start=1)
        ]
        raise AmbiguousError(path if at is None else f"{path} at {at}", choices)
    return bearers or shown


def _in_view(entries: Sequence[Entry], time: float) -> list[Entry]:
    """From left to right. At a cut, the faces of the shot that starts."""

    def within(early: float, late: float) -> list[Entry]:
        return [e for e in entries if e.appearance.start - early <= time <= e.appearance.end + late]

    found = within(_NEARBY, -_NEARBY - 1e-6) or within(_NEARBY, _NEARBY)
    return sorted(found, key=lambda each: each.appearance.box_at(time).centre)
