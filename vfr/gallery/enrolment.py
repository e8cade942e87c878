"""Turn a clip of one person into what scorers learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vfr.features.augmentation import augment
from vfr.gallery.recipe import Recipe
from vfr.matching.linking import Cluster, pooled
from vfr.pipeline.accumulate import most_varied
from vfr.pipeline.chain import examine
from vfr.pipeline.crop import from_snapshot, to_snapshot
from vfr.progress import Progress, ignore
from vfr.records import ClipInfo, FaceSet, Floats, Snapshot
from vfr.vectors import unit

_MOST_AUGMENTATIONS_OF_A_FACE = 12


@dataclass(frozen=True, eq=False)
class EnrolledVectors:
    """One source's faces as (faces, 1 + augmentations, D) arrays, each face first as it is."""

    is_photo: bool
    vectors: Floats
    own_descriptors: Floats | None = None  # None if the vectors serve

    @property
    def descriptors(self) -> Floats:
        rows = self.vectors if self.own_descriptors is None else self.own_descriptors
        return unit(rows.astype(np.float32))


@dataclass(frozen=True, eq=False)
class MainSubject:
    info: ClipInfo
    cluster: Cluster
    snapshots: tuple[Snapshot, ...]  # their best and most varied faces
    vectors: EnrolledVectors | None  # None if the clip shows no face
    bystanders: int


def main_subject(path: Path, recipe: Recipe, progress: Progress = ignore) -> MainSubject:
    """Enrolment happens once, so it samples more densely than a probe."""
    most = recipe.options.faces
    footage = examine(
        path, recipe.front_end, keep=most, keep_in_all=8 * most, sparseness=1 / 3, progress=progress
    )
    clusters = recipe.linker.link(footage.tracks)
    subject = recipe.linker.main_subject(clusters, footage.info.size)
    own = pooled(subject)
    samples = [sample for track in own.tracks for sample in track.samples]
    snapshots = tuple(to_snapshot(each.crop, each.time) for each in most_varied(samples, most))
    vectors = vectors_of(snapshots, recipe, is_photo=footage.info.is_photo)
    return MainSubject(footage.info, own, snapshots, vectors, len(clusters) - len(subject))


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
        return EnrolledVectors(is_photo, vectors.astype(np.float16))
    return EnrolledVectors(is_photo, vectors, descriptors.astype(np.float16))


def face_sets(
    people: Mapping[int, Sequence[EnrolledVectors]], *, descriptors: bool = False
) -> list[FaceSet]:
    """A set for each video of a person and one for all their photos; of vectors, or descriptors."""

    def rows(source: EnrolledVectors) -> Floats:
        return source.descriptors if descriptors else source.vectors.astype(np.float32)

    sets = []
    for person, sources in people.items():
        arrays = [rows(source) for source in sources if not source.is_photo]
        if photos := [rows(source) for source in sources if source.is_photo]:
            arrays.append(np.concatenate(photos))
        sets += [FaceSet(person, each[:, 0], each[:, 1:]) for each in arrays]
    return sets
