"""What a gallery holds of a person, for people to look at."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vfr.errors import NotFoundError, require
from vfr.gallery.derived import enrolled_vectors, usable
from vfr.gallery.recipe import Recipe
from vfr.media import fingerprint
from vfr.pipeline.crop import from_snapshot, portrait
from vfr.records import Floats
from vfr.scorers import Hplda
from vfr.scorers.plda import SharedModel
from vfr.store.gallery import Source, Tables
from vfr.store.packing import unpack
from vfr.wording import some


@dataclass(frozen=True, eq=False)
class EnrolledFace:
    portrait: bytes  # a small JPEG
    source: str
    local_model: int  # numbered from 0 within the person
    descriptor: Floats


def enrolled_faces(tables: Tables, recipe: Recipe, person: int) -> list[EnrolledFace]:
    """A scorer that does not cluster has one local model a video, and one for all photos."""
    sources, vectors = tables.sources(person), enrolled_vectors(tables, person)
    sets = [[number] for number, each in vectors.items() if not each.is_photo]
    sets += filter(None, [[number for number, each in vectors.items() if each.is_photo]])
    faces: list[EnrolledFace] = []
    for numbers in sets:
        frames = np.concatenate([vectors[number].vectors[:, 0] for number in numbers])
        labels = np.zeros(len(frames), int)
        if isinstance(recipe.scorer, Hplda):
            shared = unpack(SharedModel, tables.model("shared")).plda
            labels = recipe.scorer.cluster(shared, frames.astype(np.float32))
        models = iter(labels + max((face.local_model + 1 for face in faces), default=0))
        for number in numbers:
            source, descriptors = sources[number], vectors[number].descriptors[:, 0]
            crops = map(from_snapshot, usable(source, tables.snapshots(number), recipe))
            for crop, each in zip(crops, descriptors, strict=False):
                faces.append(EnrolledFace(portrait(crop), source.path, int(next(models)), each))
    return faces


def most_like(faces: Sequence[EnrolledFace], template: Floats | None) -> EnrolledFace:
    rows = np.stack([each.descriptor for each in faces])
    if template is None or template.shape != rows.shape[1:]:
        return faces[int((rows @ rows.mean(axis=0)).argmax())]
    return faces[int((rows @ template).argmax())]


def sources_meant(sources: Sequence[Source], typed: Path, name: str) -> list[Source]:
    """By their path, or else by their content, or else by how their path ends."""
    content, count = fingerprint(typed) if os.path.exists(typed) else None, len(typed.parts)  # noqa: PTH110
    found = [each for each in sources if Path(each.path) == typed]
    found = found or [each for each in sources if each.fingerprint.partition("#")[0] == content]
    found = found or [each for each in sources if Path(each.path).parts[-count:] == typed.parts]
    if not found:
        raise NotFoundError(f"{name} has no source {typed}, but {some(e.path for e in sources)}")
    paths = sorted({each.path for each in found})
    require(len(paths) == 1, f"say which of these you mean: {some(paths)}")
    return found
