"""Turn a clip of one person into what scorers learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vfr.features.variants import vary
from vfr.paths import Progress
from vfr.pipeline.crop import to_snapshot
from vfr.pipeline.describe import describe
from vfr.pipeline.footage import Footage, examine
from vfr.pipeline.gather import most_varied
from vfr.pipeline.join import join, main_subject, pooled
from vfr.pipeline.recipe import Recipe
from vfr.records import Crop, FaceSet, Floats, Snapshot
from vfr.vectors import unit

_MOST_VARIANTS_OF_A_FACE = 12


@dataclass(frozen=True, eq=False)
class Described:
    """One source's faces as (faces, 1 + variants, D) arrays, each face first as it is."""

    is_photo: bool
    vectors: Floats
    own_looks: Floats | None  # None if the vectors serve as looks

    @property
    def looks(self) -> Floats:
        return unit((self.vectors if self.own_looks is None else self.own_looks).astype(np.float32))


def examine_to_enrol(path: Path, recipe: Recipe, progress: Progress | None = None) -> Footage:
    """Enrolment happens once, so it samples more densely than a probe."""
    faces = recipe.options.faces
    return examine(
        path, recipe, keep=faces, keep_in_all=8 * faces, sparseness=1 / 3, progress=progress
    )


def subject_of(footage: Footage, recipe: Recipe) -> tuple[list[Snapshot], int]:
    """The main subject's best and most varied faces, and how many other people were left out."""
    groups = join(footage.tracks, recipe)
    subject = main_subject(groups, footage.size, recipe)
    samples = [sample for track in pooled(subject).tracks for sample in track.samples]
    kept = most_varied(samples, recipe.options.faces)
    return [to_snapshot(each.crop, each.time) for each in kept], len(groups) - len(subject)


def describe_source(crops: Sequence[Crop], recipe: Recipe, *, is_photo: bool) -> Described:
    """Describe crops with their variants. The same crops always give the same vectors."""
    rng = np.random.default_rng(0)
    copies = min(recipe.options.variants // len(crops), _MOST_VARIANTS_OF_A_FACE)
    faces = [
        describe(recipe, [crop, *(vary(crop, rng) for _ in range(copies))], stills=is_photo)
        for crop in crops
    ]
    vectors, looks = map(np.stack, zip(*faces, strict=True))
    if recipe.look is recipe.feature:
        # Half precision halves a gallery, and is far finer than two frames of one face differ.
        return Described(is_photo, vectors.astype(np.float16), None)
    return Described(is_photo, vectors, looks.astype(np.float16))


def face_sets(person: int, sources: Sequence[Described], *, looks: bool = False) -> list[FaceSet]:
    """A set for each of a person's videos and one for all their photos; of vectors, or of looks."""

    def rows(source: Described) -> Floats:
        return source.looks if looks else source.vectors.astype(np.float32)

    arrays = [rows(source) for source in sources if not source.is_photo]
    if photos := [rows(source) for source in sources if source.is_photo]:
        arrays.append(np.concatenate(photos))
    return [FaceSet(person, each[:, 0], each[:, 1:]) for each in arrays]


def all_face_sets(
    people: Mapping[int, Sequence[Described]], *, looks: bool = False
) -> list[FaceSet]:
    return [each for person, own in people.items() for each in face_sets(person, own, looks=looks)]
