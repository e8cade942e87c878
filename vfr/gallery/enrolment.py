"""Turn a clip of one person into what scorers learn from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vfr.errors import require
from vfr.features.augmentation import augment
from vfr.features.templates import condition
from vfr.gallery.margins import bystanders
from vfr.gallery.recipe import Recipe
from vfr.matching.linking import Cluster, united
from vfr.media import Pace, open_clip
from vfr.media.sampling import SHORTEST
from vfr.pipeline.accumulate import most_varied
from vfr.pipeline.chain import examine
from vfr.pipeline.crop import from_snapshot, to_snapshot
from vfr.progress import Progress, ignore
from vfr.records import ALL, Box, ClipInfo, FaceSet, Floats, Snapshot, Span
from vfr.results import Choice
from vfr.store.gallery import Bystander
from vfr.timecode import Time, Timebase, seconds_of
from vfr.vectors import unit
from vfr.wording import clock

_MOST_AUGMENTATIONS_OF_A_FACE = 12
# Somebody with this share of the main subject's prominence could as well be meant.
_RIVAL = 0.5
_GLIMPSE = 0.5  # seconds


@dataclass(frozen=True, eq=False)
class EnrolledVectors:
    """One source's faces as (faces, 1 + augmentations, D) arrays, each face first as it is."""

    is_photo: bool
    vectors: Floats
    own_descriptors: Floats | None = None  # None if the vectors serve
    conditions: Floats | None = None  # as in a template, if local models are made

    @property
    def descriptors(self) -> Floats:
        rows = self.vectors if self.own_descriptors is None else self.own_descriptors
        return unit(rows.astype(np.float32))


@dataclass(frozen=True)
class Part:
    """Which part of a source shows the person. By default it is the main subject of the whole."""

    start: Time | None = None
    end: Time | None = None
    face: int | None = None  # as the choices number them
    shown_as: str | None = None

    def span(self, path: Path) -> Span:
        if self.start is None and self.end is None:
            return ALL
        clip = open_clip(path)
        require(not clip.is_photo, f"{path} is a photo, and has no times")
        base = Timebase.of(clip.frame_rate, clip.start_timecode)
        start = seconds_of(self.start or 0, base)
        end = math.inf if self.end is None else seconds_of(self.end, base)
        require(start < end, f"the range must end after it starts, which is {clock(start)} in")
        return start, end


@dataclass(frozen=True, eq=False)
class MainSubject:
    info: ClipInfo
    cluster: Cluster
    snapshots: tuple[Snapshot, ...]  # their best and most varied faces
    vectors: EnrolledVectors | None  # None if the clip shows no face
    choices: tuple[Choice, ...]  # everybody in it
    face: int  # the subject's number among those
    is_clear: bool  # whether nobody else could as well be meant
    bystanders: tuple[Bystander, ...]


def main_subject(
    path: Path,
    recipe: Recipe,
    progress: Progress = ignore,
    span: Span = ALL,
    face: int | None = None,
) -> MainSubject:
    """Enrolment happens once, so it samples more densely than a probe."""
    most, linker = recipe.options.faces, recipe.linker
    how: Any = {"keep": most, "keep_in_all": 8 * most, "sparseness": 1 / 3, "span": span}
    footage = examine(path, recipe.front_end, pace=_pace(path, span), progress=progress, **how)
    clusters, size = linker.link(footage.tracks), footage.info.size
    subject = linker.main_subject(clusters, size)
    people = [subject] * bool(subject) + [[each] for each in clusters if each not in subject]
    people.sort(key=lambda own: _choice(0, own[0]).box.centre)
    if face is not None and people:
        require(1 <= face <= len(people), f"`face` must be from 1 to {len(people)} for {path}")
        subject = people[face - 1]
    own, others = united(subject), [each[0] for each in people if each is not subject]
    rivals = (each for each in others if _is_somebody_else(each, own, recipe))
    rivalry = max((each.prominence(size) for each in rivals), default=0)
    is_clear = face is not None or rivalry <= _RIVAL * own.prominence(size)
    samples = [sample for track in own.tracks for sample in track.samples]
    chosen = {each: to_snapshot(each.crop, each.time) for each in most_varied(samples, most)}
    crops = {track: [chosen[e] for e in track.samples if e in chosen] for track in own.tracks}
    snapshots, beside = tuple(chosen.values()), bystanders(crops, footage.tracks)
    vectors = vectors_of(snapshots, recipe, is_photo=footage.info.is_photo)
    choices = tuple(_choice(number, each[0]) for number, each in enumerate(people, start=1))
    number = people.index(subject) + 1 if subject else 0
    return MainSubject(footage.info, own, snapshots, vectors, choices, number, is_clear, beside)


def _pace(path: Path, span: Span) -> Pace:
    """Fine enough to give a short clip as many faces as a long one."""
    seconds = min(span[1], open_clip(path).expected_duration or math.inf) - span[0]
    return Pace(min(max(seconds / 16, SHORTEST / 5), SHORTEST))


def _is_somebody_else(cluster: Cluster, subject: Cluster, recipe: Recipe) -> bool:
    """A glimpse may be the subject in a blur, and to LBP a turned head is another person."""
    lasts = sum(each.end - each.start for each in cluster.tracks) >= _GLIMPSE
    return cluster.overlaps(subject) or (lasts and recipe.linker.calibrator.bears_pose)


def _choice(number: int, cluster: Cluster) -> Choice:
    track = max(cluster.tracks, key=lambda each: each.weight)
    time, *box = track.trajectory[len(track.trajectory) // 2].tolist()
    return Choice(number, Box(*box), time, "", track.portrait)


def vectors_of(
    snapshots: Sequence[Snapshot], recipe: Recipe, *, is_photo: bool
) -> EnrolledVectors | None:
    """Describe crops with their augmentations. The same crops always give the same vectors."""
    if not snapshots:
        return None
    rng = np.random.default_rng(0)
    copies = range(min(recipe.options.variants // len(snapshots), _MOST_AUGMENTATIONS_OF_A_FACE))
    faces = [
        recipe.front_end.describe([crop, *(augment(crop, rng) for _ in copies)], stills=is_photo)
        for crop in map(from_snapshot, snapshots)
    ]
    vectors, descriptors = map(np.stack, zip(*faces, strict=True))
    # Half precision halves a gallery, and is far finer than two frames of one face differ.
    if recipe.descriptor is recipe.feature:
        return EnrolledVectors(
            is_photo, vectors.astype(np.float16), None, conditions_of(snapshots, recipe)
        )
    return EnrolledVectors(is_photo, vectors, descriptors.astype(np.float16))


def conditions_of(snapshots: Sequence[Snapshot], recipe: Recipe) -> Floats | None:
    if recipe.linker.calibrator.bears_pose:
        return np.array([condition(from_snapshot(each)) for each in snapshots])
    return None


def face_sets(
    people: Mapping[int, Sequence[EnrolledVectors]], *, descriptors: bool = False
) -> list[FaceSet]:
    """A set for each video of a person and one for all their photos; of vectors, or descriptors."""

    def face_set(person: int, sources: Sequence[EnrolledVectors]) -> FaceSet:
        rows = np.concatenate(
            [each.descriptors if descriptors else each.vectors for each in sources],
            dtype=np.float32,
        )
        known = [each.conditions for each in sources if each.conditions is not None]
        return FaceSet(person, rows[:, 0], rows[:, 1:], np.concatenate(known) if known else None)

    sets = []
    for person, sources in people.items():
        sets += [face_set(person, [source]) for source in sources if not source.is_photo]
        if photos := [source for source in sources if source.is_photo]:
            sets.append(face_set(person, photos))
    return sets
