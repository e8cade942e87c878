"""What a gallery holds of a person, for people to look at."""

from dataclasses import dataclass

import numpy as np

from vfr.gallery.derived import crops_of, described
from vfr.pipeline.crop import portrait
from vfr.pipeline.recipe import Recipe
from vfr.plda import Plda
from vfr.records import Floats
from vfr.scorers import Hplda
from vfr.store.gallery import Tables
from vfr.store.packing import unpack


@dataclass(frozen=True, eq=False)
class EnrolledFace:
    portrait: bytes  # a small JPEG
    source: str
    local_model: int  # numbered from 0 within the person
    look: Floats


def enrolled_faces(tables: Tables, recipe: Recipe, person: int) -> list[EnrolledFace]:
    """A scorer that does not cluster has one local model a video, and one for all photos."""
    sources, vectors = tables.sources(person), described(tables, recipe, person)
    sets = [[number] for number, each in vectors.items() if not each.is_photo]
    sets += filter(None, [[number for number, each in vectors.items() if each.is_photo]])
    shared = tables.model("shared")
    faces: list[EnrolledFace] = []
    for numbers in sets:
        frames = np.concatenate([vectors[number].vectors[:, 0] for number in numbers])
        labels = np.zeros(len(frames), int)
        if shared and isinstance(recipe.scorer, Hplda):
            labels = recipe.scorer.cluster(unpack(Plda, shared), frames.astype(np.float32))
        models = iter(labels + max((face.local_model + 1 for face in faces), default=0))
        for number in numbers:
            crops = crops_of(sources[number], tables.snapshots(number), recipe)
            for crop, look in zip(crops, vectors[number].looks[:, 0], strict=False):
                faces.append(
                    EnrolledFace(portrait(crop), sources[number].path, int(next(models)), look)
                )
    return faces
