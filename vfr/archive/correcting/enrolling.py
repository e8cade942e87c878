"""Naming faces of an index enrols some of their crops. Those are used while the faces keep it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from vfr.archive.intake.condense import faces_to_enrol
from vfr.archive.intake.groups import key_of
from vfr.gallery import Gallery
from vfr.gallery.history import Sources
from vfr.gallery.intake import source_of
from vfr.gallery.margins import UNSEEN, bystanders
from vfr.gallery.recipe import Recipe
from vfr.matching.said import Said
from vfr.media.sampling import SHORTEST
from vfr.records import Snapshot
from vfr.store.gallery import Source
from vfr.store.index import Member, Tables
from vfr.vectors import evenly

_SOURCES, _CROPS = 8, 16  # in all


def sources_of(tables: Tables, members: Iterable[Member], origin: str, recipe: Recipe) -> Sources:
    """A source for each of the clips with most tracks. Their fingerprints start with `origin`."""
    ordered = sorted(members, key=lambda each: (each.clip, each.key))
    by_clip = [list(own) for _, own in groupby(ordered, key=lambda each: each.clip)]
    sources: dict[Source, Sequence[Snapshot]] = {}
    for own in sorted(by_clip, key=lambda own: (-len(own), own[0].key)):
        paths = tables.paths(clip := own[0].clip)
        if paths and (faces := faces_to_enrol(kept := tables.kept(own), recipe)):
            content = f"{origin}/{key_of(' '.join(each.key for each in own))}"
            source = source_of(content, paths[0], tables.info(clip).is_photo, recipe)
            # A portrait has no time, and a skim may have missed anybody.
            if any(kept.values()) and tables.is_as_fine(clip, SHORTEST):
                near = {m for e in faces for m in tables.during(clip, e.time, e.time, UNSEEN)}
                source = replace(source, bystanders=bystanders(kept, tables.tracks([*near])))
            sources[source] = faces[:1] if source.is_photo else faces
        if len(sources) == _SOURCES:
            break
    return {
        source: [faces[at] for at in evenly(len(faces), _CROPS // len(sources))]
        for source, faces in sources.items()
    }


def origins_of(tables: Tables, gallery: Gallery, members: Iterable[Member]) -> set[str]:
    """Under which the gallery may hold crops of these tracks."""
    known, numbers = gallery.identities(), {n for each in members for n in each.said}
    namings = [said for n in numbers if (said := tables.corrections()[n]).kind == "is"]
    lent = {f"{known[key].key}+" for said in namings for key in said.person if key in known}
    return lent | {said.token for said in namings if said.token}


def renew_sources(
    tables: Tables,
    gallery: Gallery,
    recipe: Recipe,
    changed: Iterable[Member],
    people: Iterable[str] = (),
    *,
    numbers: Iterable[int] = (),
    emptied: Collection[str] = (),
) -> None:
    """Bring the crops of these faces, people or corrections into line with what stands.

    Somebody who is left with no source borrows from their earliest naming that has a face. The
    origins that were `emptied` by an erasure are filled again.
    """
    statements, known, held = tables.corrections(), gallery.identities(), gallery.history.held()
    namings = {
        number: next((known[key] for key in said.person if key in known), None)
        for number, said in statements.items()
        if said.kind == "is"
    }
    numbers = {*numbers, *(n for each in changed for n in each.said)}
    touched = {n: whom for n in numbers if (whom := namings.get(n))}
    for number, person in sorted(touched.items()):
        own = [each for each in held if each.origin == statements[number].token]
        if (token := statements[number].token) and (own or token in emptied):
            left = _still_named(tables, number, members := tables.concerned([number]))
            is_whole = number in tables.statements() and len(left) == len(members)
            is_whole = is_whole and any(each.change for each in own)
            sources = None if is_whole else sources_of(tables, left, token, recipe)
            gallery.history.keep_only(token, person.id, sources)
    held = gallery.history.held()
    for person in sorted({*touched.values(), *(known[key] for key in people if key in known)}):
        origin, sources = f"{person.key}+", {}
        own = [
            e for e in held if e.person == person.id and (e.origin == origin or not e.is_shelved)
        ]
        # A source that came later does not displace what was borrowed.
        for number in namings if not own or own[0].origin == origin else ():
            if namings[number] == person and not sources:
                left = _still_named(tables, number, tables.concerned([number]))
                sources = sources_of(tables, left, origin, recipe)
        gallery.history.keep_only(origin, person.id, sources)


def _still_named(tables: Tables, naming: int, members: Sequence[Member]) -> list[Member]:
    if naming not in (statements := tables.statements()):
        return []
    keys, numbers = set(statements[naming].person), {n for each in members for n in each.said}
    own = {n: statements[n] for n in numbers if n in statements}
    views = {n: (said.kind, int(keys.isdisjoint(said.person))) for n, said in own.items()}
    return [
        each
        for each in members
        if (said := Said.of(each.said, views)).person == 0
        and (not said.hidden or statements[said.hidden].kind != "not a face")
    ]
