"""A page of a gallery's people, by local model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vfr.gallery import Gallery, GalleryLike
from vfr.gallery.inspection import EnrolledFace
from vfr.media.paths import AnyPath
from vfr.report.pages import short_names, write_page
from vfr.vectors import farthest_points

_FACES_SHOWN = 8


@dataclass(frozen=True)
class _LocalModel:
    size: int
    shown: dict[str, list[EnrolledFace]]  # by their file


def show_gallery(
    output: AnyPath,
    gallery: GalleryLike = None,
    people: str | Iterable[str] = (),
    *,
    models: AnyPath | None = None,
) -> None:
    """Draw the local models of `people`, or of everyone, on an offline page."""
    gallery = Gallery.of(gallery, models)
    chosen = [people] if isinstance(people, str) else list(dict.fromkeys(people))
    write_page(
        output,
        "people.html",
        gallery=gallery.path.name,
        recipe=gallery.recipe().name,
        names=chosen or sorted((person.name for person in gallery.people()), key=str.casefold),
        models_of=lambda name: _local_models(gallery.faces(name)),
    )


def _local_models(faces: Sequence[EnrolledFace]) -> list[_LocalModel]:
    groups: dict[int, list[EnrolledFace]] = {}
    for face in faces:
        groups.setdefault(face.local_model, []).append(face)
    titles, models = short_names(face.source for face in faces), []
    for _, group in sorted(groups.items()):
        models.append(model := _LocalModel(len(group), {}))
        for face in _spread(group):
            model.shown.setdefault(titles[face.source], []).append(face)
    return models


def _spread(faces: Sequence[EnrolledFace]) -> list[EnrolledFace]:
    """The most typical face, then ever the least like those before, so a stray one is shown."""
    rows = np.stack([face.descriptor for face in faces]).astype(np.float32)
    return [faces[index] for index in farthest_points(rows, _FACES_SHOWN)]
