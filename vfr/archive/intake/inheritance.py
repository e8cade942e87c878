"""Keep erasures and corrections with their pictures when the content round those changes.

A recording grows, a folder gains frames or turns out to be photos, a photo's tags are edited.
Each makes another fingerprint, and annotations are filed by fingerprint.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from vfr.archive.intake.tracks import reapply
from vfr.errors import MediaError, notify
from vfr.matching.calibration import Calibrator
from vfr.media import fingerprint, media_files
from vfr.media.clock import DEFAULT_RATE
from vfr.media.files import is_folder, joint_fingerprint
from vfr.records import Floats, boxes_at
from vfr.store.corrections import Annotation
from vfr.store.index import Tables

_CHUNK = 2**20
_LOST = "{} has other content now, so what was erased or corrected in it no longer applies"


def scatter(tables: Tables, folder: Path, calibrator: Calibrator) -> None:
    """Give the annotations of a folder that was one clip to its pictures, as photos."""
    for clip, pictures in _earlier_states(tables, folder).items():
        if not (annotations := tables.annotations(tables.fingerprint(clip))):
            continue
        if not pictures:
            notify(_LOST.format(folder))
        for said in annotations:
            for trajectory in said.trajectories:
                for picture, box in _boxes(trajectory, pictures):
                    alone = replace(said, trajectories=[np.array([[0.0, *box]])])
                    tables.add_annotation(picture, alone)
        for known in filter(None, map(tables.clip, pictures)):
            reapply(tables, known, calibrator)


def inherit(tables: Tables, path: Path, content: str, pictures: Sequence[str]) -> None:
    """Give the content that is now at `path` the annotations of what it shares with the earlier."""
    times = {picture: number / DEFAULT_RATE for number, picture in enumerate(pictures)}
    for clip, earlier in _earlier_states(tables, path).items():
        annotations = tables.annotations(tables.fingerprint(clip))
        if not annotations or tables.fingerprint(clip) == content:
            continue
        if not times.keys().isdisjoint(earlier):
            moved: Iterable[Annotation] = _moved(annotations, earlier, times)
        elif _hash_of_start(path, tables.size(clip)) == tables.fingerprint(clip):
            moved = annotations
        else:
            notify(_LOST.format(path))
            continue
        for said in moved:
            tables.add_annotation(content, said)
    for photo in times:
        for said in _moved(tables.annotations(photo), [photo], times):
            tables.add_annotation(content, said)


def _earlier_states(tables: Tables, path: Path) -> dict[int, Sequence[str]]:
    """The clip at `path`, and any that a folder was before it grew, with their pictures."""
    states: dict[int, Sequence[str]] = {}
    if (clip := tables.file(path)[1]) is not None:
        states[clip] = tables.info(clip).pictures
    with suppress(MediaError, OSError):
        files = media_files(path) if is_folder(path) and tables.has_annotations() else []
        for order in files, sorted(files, key=lambda file: file.stat().st_ctime_ns):
            for count, size in enumerate(accumulate(file.stat().st_size for file in order), 1):
                if count > 1 and tables.fingerprints(size):
                    first = set(order[:count])
                    frames = [fingerprint(file) for file in files if file in first]
                    if (clip := tables.clip(joint_fingerprint(frames))) is not None:
                        states[clip] = frames
    return states


def _moved(
    annotations: Iterable[Annotation], pictures: Sequence[str], times: Mapping[str, float]
) -> Iterator[Annotation]:
    """At the times which these pictures have now."""
    for said in annotations:
        moved = (
            {times[each]: box for each, box in _boxes(trajectory, pictures) if each in times}
            for trajectory in said.trajectories
        )
        if rows := [np.array([[at, *own[at]] for at in sorted(own)]) for own in moved if own]:
            yield replace(said, trajectories=rows)


def _boxes(trajectory: Floats, pictures: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """Each picture that a trajectory passes through, with its box there."""
    first, last = (round(time * DEFAULT_RATE) for time in trajectory[[0, -1], 0])
    boxes = boxes_at(trajectory, np.arange(first, last + 1) / DEFAULT_RATE)
    return zip(pictures[first : last + 1], boxes, strict=False)


def _hash_of_start(path: Path, size: int) -> str:
    digest = hashlib.sha256()
    with suppress(OSError), path.open("rb") as file:
        while data := file.read(min(size - file.tell(), _CHUNK)):
            digest.update(data)
    return digest.hexdigest()
