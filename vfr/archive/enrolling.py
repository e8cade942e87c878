"""Naming faces of an index enrols some of their crops. Those last as long as the faces keep it."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from vfr.archive.condense import faces_to_enrol
from vfr.archive.groups import key_of
from vfr.gallery.intake import source_of
from vfr.gallery.recipe import Recipe
from vfr.records import Snapshot
from vfr.store.gallery import Source
from vfr.store.index import Member, Tables
from vfr.vectors import evenly

_SOURCES, _CROPS = 8, 16  # in all


def sources_of(
    tables: Tables, members: Iterable[Member], token: str, recipe: Recipe
) -> dict[Source, Sequence[Snapshot]]:
    """A source for each of the clips with most tracks. Their fingerprints start with `token`."""
    ordered = sorted(members, key=lambda each: (each.clip, each.key))
    by_clip = [list(own) for _, own in groupby(ordered, key=lambda each: each.clip)]
    sources: dict[Source, Sequence[Snapshot]] = {}
    for own in sorted(by_clip, key=lambda own: (-len(own), own[0].key)):
        paths = tables.paths(clip := own[0].clip)
        if paths and (faces := faces_to_enrol(tables.kept(own), recipe)):
            content = f"{token}/{key_of(' '.join(each.key for each in own))}"
            sources[source_of(content, paths[0], tables.info(clip).is_photo, recipe)] = faces
        if len(sources) == _SOURCES:
            break
    return {
        source: [faces[at] for at in evenly(len(faces), _CROPS // len(sources))]
        for source, faces in sources.items()
    }
