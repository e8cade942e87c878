"""What users have said of faces. It is tied to content, time and place, so it outlasts the rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vfr.archive.evidence import Tracks, presence_of
from vfr.archive.results import Erasure
from vfr.records import Box, Floats, Snapshot, Track
from vfr.store.index import Kept, Mark, Tables

_ROUNDING = 1e-3


def store_people(tables: Tables, clip: int, people: Iterable[Tracks]) -> int:
    """Replace a clip's tracks, without the erased ones, and mark them. Returns how many remain."""
    fingerprint = tables.content(clip).fingerprint
    marks = tables.marks(fingerprint)
    erased = [trail for mark in marks.values() if mark.kind == "erased" for trail in mark.trails]
    remaining = [own for kept in people if (own := _without(kept, erased))]
    tables.clear_presences(clip)
    for own in remaining:
        presence = tables.add_presence(clip, presence_of(own, fingerprint))
        for number, mark in marks.items():
            if mark.kind != "erased" and any(_follows(each.track, mark.trails) for each in own):
                tables.attach(number, presence)
    return sum(map(len, remaining))


def reapply(tables: Tables, clip: int) -> None:
    """Bring a clip's tracks into line with its marks."""
    store_people(tables, clip, [tables.kept(each) for each in tables.presences(clip)])


def record(tables: Tables, presences: Iterable[int], person: Sequence[str], *, same: bool) -> None:
    """Note that these faces are, or are not, the person with these enrolled sources."""
    for presence in presences:
        trails = tuple(track.trail for track in tables.tracks(presence))
        mark = Mark("is" if same else "is not", tuple(person), trails)
        fingerprint = tables.content(tables.clip_of(presence)).fingerprint
        tables.attach(tables.add_mark(fingerprint, mark), presence)


def rulings(tables: Tables, owners: Mapping[str, int]) -> dict[int, dict[int, bool]]:
    """By presence and person, whether they are one. The latest word stands."""
    said: dict[int, dict[int, bool]] = defaultdict(dict)
    for presence, mark in tables.marked():
        person = next((owners[source] for source in mark.person if source in owners), None)
        if person is None:
            continue
        if mark.kind == "is":
            said[presence] = dict.fromkeys(said[presence], False)
        said[presence][person] = mark.kind == "is"
    return dict(said)


def erase(tables: Tables, tracks: Mapping[int, Sequence[Track]]) -> Erasure:
    """Delete these tracks of these presences, and keep only where they were, to keep them out."""
    trails: dict[int, list[Floats]] = defaultdict(list)
    for presence, own in tracks.items():
        trails[tables.clip_of(presence)] += [track.trail for track in own]
    for clip, erased in trails.items():
        tables.add_mark(tables.content(clip).fingerprint, Mark("erased", (), tuple(erased)))
        reapply(tables, clip)
    paths = sorted(path for clip in trails for path in tables.paths(clip))
    return Erasure(sum(map(len, trails.values())), tuple(paths))


def forget(tables: Tables, person: Sequence[str]) -> None:
    """Delete all that was said of the person with these enrolled sources."""
    for number, mark in tables.marks().items():
        if not set(mark.person).isdisjoint(person):
            tables.remove_mark(number)


def _without(kept: Tracks, erased: Sequence[Floats]) -> list[Kept]:
    """Erased faces also go from the margins of their neighbours' crops, with those crops."""
    return [
        replace(each, crops=tuple(c for c in each.crops if not _shows(c, each.track, erased)))
        for each in kept
        if not _follows(each.track, erased)
    ]


def _shows(crop: Snapshot, track: Track, trails: Sequence[Floats]) -> bool:
    def box(trail: Floats) -> Box:
        return Box(*boxes_at(trail, np.array([crop.time]))[0])

    own = box(track.trail)
    cut = Box.around(own.centre, 2 * own.side)
    return any(
        trail[0, 0] - _ROUNDING <= crop.time <= trail[-1, 0] + _ROUNDING
        and cut.shared_area(box(trail)) > box(trail).area / 4
        for trail in trails
    )


def _follows(track: Track, trails: Sequence[Floats]) -> bool:
    """Whether the track is one of these trails, even as another detector would have cut it."""
    first, last = track.start - _ROUNDING, track.trail[-1, 0] + _ROUNDING
    return any(
        max(_share_along(track.trail, trail), _share_along(trail, track.trail)) >= 0.5
        for trail in trails
        if trail[0, 0] <= last and first <= trail[-1, 0]
    )


def _share_along(trail: Floats, other: Floats) -> float:
    """The share of a trail's sightings that have `other` in the same place at the same time."""
    times, ours, theirs = trail[:, 0], trail[:, 1:], boxes_at(other, trail[:, 0])
    during = (other[0, 0] - _ROUNDING <= times) & (times <= other[-1, 0] + _ROUNDING)
    gaps = np.abs(ours[:, :2] + ours[:, 2:] / 2 - theirs[:, :2] - theirs[:, 2:] / 2)
    return float(np.mean(during & (gaps < np.minimum(ours, theirs)[:, 2:] / 2).all(axis=1)))


def boxes_at(trail: Floats, times: Floats) -> Floats:
    return np.stack([np.interp(times, trail[:, 0], column) for column in trail[:, 1:].T], axis=1)
