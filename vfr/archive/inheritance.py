"""Keep erasures and corrections with their pictures when the content round those changes.

A recording grows, a folder gains frames or turns out to be photos, a photo's tags are edited.
Each makes another fingerprint, and what users said is filed by fingerprint.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from vfr.archive.marks import boxes_at, reapply
from vfr.errors import MediaError
from vfr.media import fingerprint, media_files
from vfr.media.clock import DEFAULT_RATE
from vfr.media.files import joint_fingerprint
from vfr.records import Floats
from vfr.store.index import Content, Mark, Tables

_CHUNK = 2**20


def earlier_states(tables: Tables, folder: Path) -> list[Content]:
    """What the index holds of `folder` as one clip: at its path, or as it was before it grew."""
    states = {}
    if (clip := tables.file(folder)[1]) is not None:
        states[clip] = tables.content(clip)
    with suppress(MediaError, OSError):
        files = media_files(folder) if tables.has_marks() else []
        for order in files, sorted(files, key=lambda file: file.stat().st_ctime_ns):
            for count, size in enumerate(accumulate(file.stat().st_size for file in order), 1):
                if count > 1 and tables.fingerprints(size):
                    first = set(order[:count])
                    frames = tuple(fingerprint(file) for file in files if file in first)
                    if (clip := tables.clip(joint_fingerprint(frames))) is not None:
                        states[clip] = replace(tables.content(clip), pictures=frames)
    return list(states.values())


def scatter(tables: Tables, folder: Content) -> bool:
    """Give a folder's marks to its pictures, as photos. False if they cannot be placed."""
    marks = tables.marks(folder.fingerprint).values()
    for mark in marks:
        for trail in mark.trails:
            for picture, box in _sightings(trail, folder.pictures):
                _add(tables, picture, replace(mark, trails=(np.array([[0.0, *box]]),)))
    for picture in folder.pictures if marks else ():
        if (clip := tables.clip(picture)) is not None:
            reapply(tables, clip)
    return bool(folder.pictures or not marks)


def inherit(tables: Tables, path: Path, new: Content, earlier: Sequence[Content]) -> bool:
    """Give `new`, at `path`, the marks of what it shares. False if any are left behind."""
    times = {picture: number / DEFAULT_RATE for number, picture in enumerate(new.pictures)}
    all_placed = True
    for old in earlier:
        marks = tables.marks(old.fingerprint).values()
        if not marks or old.fingerprint == new.fingerprint:
            continue
        if not times.keys().isdisjoint(old.pictures):
            _carry(tables, marks, old.pictures, new, times)
        elif _starts_with(tables, path, old):
            for mark in marks:
                _add(tables, new.fingerprint, mark)
        else:
            all_placed = False
    for photo in times:
        _carry(tables, tables.marks(photo).values(), [photo], new, times)
    return all_placed


def _carry(
    tables: Tables,
    marks: Iterable[Mark],
    pictures: Sequence[str],
    new: Content,
    times: Mapping[str, float],
) -> None:
    for mark in marks:
        moved = (
            {times[each]: box for each, box in _sightings(trail, pictures) if each in times}
            for trail in mark.trails
        )
        trails = [np.array([[time, *own[time]] for time in sorted(own)]) for own in moved if own]
        if trails:
            _add(tables, new.fingerprint, replace(mark, trails=tuple(trails)))


def _sightings(trail: Floats, pictures: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """Each picture that a trail passes through, with its box there."""
    first, last = (round(time * DEFAULT_RATE) for time in trail[[0, -1], 0])
    boxes = boxes_at(trail, np.arange(first, last + 1) / DEFAULT_RATE)
    return zip(pictures[first : last + 1], boxes, strict=False)


def _add(tables: Tables, content: str, mark: Mark) -> None:
    if not tables.has_mark(content, mark):
        tables.add_mark(content, mark)


def _starts_with(tables: Tables, path: Path, old: Content) -> bool:
    """Whether the file is `old` with more written after it."""
    clip, digest = tables.clip(old.fingerprint), hashlib.sha256()
    left = 0 if clip is None else tables.size(clip)
    with suppress(OSError), path.open("rb") as file:
        while left and (data := file.read(min(left, _CHUNK))):
            digest.update(data)
            left -= len(data)
    return digest.hexdigest() == old.fingerprint
