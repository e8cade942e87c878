"""Run one clip through the chain, and keep only what trials need of it: vectors, and no crops."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from vfr.errors import MediaError
from vfr.pipeline.crop import from_snapshot
from vfr.pipeline.enrol import Described, describe_source, examine_to_enrol, subject_of
from vfr.pipeline.footage import Footage, examine
from vfr.pipeline.join import join, main_subject, pooled
from vfr.pipeline.recipe import Recipe
from vfr.records import Floats

# Samples kept of a track: half an hour of one face, at the slowest rate of sampling.
_MOST_SAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Faces:
    """What is scored as one: a track's samples."""

    vectors: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Probe:
    """The default shows no face."""

    tracks: tuple[Faces, ...] = ()
    subject: tuple[int, ...] = ()  # the main subject's places among them
    footage: Footage | None = None  # with the same tracks, if vfr can decide on it


@dataclass(frozen=True, eq=False)
class Seen:
    """One clip as a gallery item, a probe or a plain set of frames."""

    enrolled: Described | None = None
    probe: Probe | None = None
    frames: Floats | None = None
    is_photo: bool = False
    damage: str | None = None
    unreadable: bool = False


@dataclass(frozen=True)
class Look:
    """A job: a clip, and how to look at it."""

    path: Path
    recipe: Recipe
    to_enrol: bool


def see(look: Look) -> Seen:
    try:
        return _to_enrol(look.path, look.recipe) if look.to_enrol else _as_probe(look)
    except MediaError as error:
        return Seen(damage=str(error), unreadable=True)


def _to_enrol(path: Path, recipe: Recipe) -> Seen:
    footage = examine_to_enrol(path, recipe)
    # By way of the stored form, so that the vectors are those that a gallery would hold.
    crops = [from_snapshot(snapshot) for snapshot in subject_of(footage, recipe)[0]]
    enrolled = describe_source(crops, recipe, is_photo=footage.is_photo) if crops else None
    return Seen(enrolled, damage=footage.damage)


def _as_probe(look: Look) -> Seen:
    recipe = look.recipe
    footage = examine(look.path, recipe, keep=_MOST_SAMPLES)
    seen = Seen(is_photo=footage.is_photo, damage=footage.damage)
    if not footage.tracks:
        return seen
    subject = pooled(main_subject(join(footage.tracks, recipe), footage.size, recipe)).tracks
    if recipe.options.as_published:
        samples = sorted((s for track in subject for s in track.samples), key=lambda s: s.time)
        return replace(seen, frames=np.stack([sample.vector for sample in samples]))
    faces = tuple(
        Faces(
            np.stack([sample.vector for sample in track.samples]),
            np.array([sample.quality for sample in track.samples]),
        )
        for track in footage.tracks
    )
    bare = tuple(replace(track, samples=(), portrait=b"") for track in footage.tracks)
    # An entry is found by content, so it must not remember where that lay.
    kept = replace(footage, path=cast(Path, ""), tracks=bare)
    return replace(seen, probe=Probe(faces, tuple(map(footage.tracks.index, subject)), kept))
