"""The public face of an index file."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from vfr.api import GalleryLike, as_gallery
from vfr.archive import marks
from vfr.archive.answers import Answers
from vfr.archive.cast import Cast
from vfr.archive.evidence import redescribed
from vfr.archive.example import among_cohort, looks_of_subject
from vfr.archive.intake import Intake
from vfr.archive.recipes import Recipes, stored_recipe
from vfr.archive.results import Erasure, Headway, Indexed, Stranger
from vfr.archive.search import Search
from vfr.archive.strangers import Strangers
from vfr.errors import StoreError, require
from vfr.media import clean_name, find_probes
from vfr.paths import AnyPath, Paths, as_path, as_paths, is_address
from vfr.pipeline.recipe import Recipe
from vfr.results import Enrolment, Identification
from vfr.store.database import Database
from vfr.store.index import FORMAT, Tables
from vfr.workers import in_threads

_FALSE_ACCEPT = 0.01


class Index:
    """An index file, and the gallery that gives names to its faces, if there is one yet.

    `path` defaults to `VFR_INDEX` or `index.vfrx`; `gallery` and `models` are as for `identify`.
    """

    def __init__(
        self,
        path: AnyPath | None = None,
        gallery: GalleryLike = None,
        models: AnyPath | None = None,
    ) -> None:
        self.path = Path(path or os.environ.get("VFR_INDEX") or "index.vfrx")
        self.gallery = as_gallery(gallery, models)
        self._database = Database(self.path, FORMAT)
        self._recipes = Recipes(self.path, self.gallery)

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def exists(self) -> bool:
        return self._database.exists()

    def add(
        self,
        footage: Paths,
        *,
        again: bool = False,
        scheduler: str | None = None,
        progress: Callable[[Headway], None] | None = None,
        **recipe: Any,
    ) -> list[Indexed]:
        """Read what is new or changed, or with `again` everything. A bad file is a result.

        With no gallery, `recipe`, `detector`, `feature` and `settings` are as for `enroll`.
        """
        paths = list(dict.fromkeys(map(_absolute, find_probes(as_paths(footage)))))
        chosen = self._recipes.chosen(self._stored_recipe(), **recipe)
        chosen.check_models()
        with self._database.writing(create=True, check=False) as connection:
            if not (tables := Tables(connection)).clips():
                tables.set_recipe(chosen.to_json())
        intake = Intake(partial(self._indexing, chosen), chosen, progress, again=again)
        results = intake.run(paths, scheduler)
        # Not sooner, because content that has left one path may yet turn up at another.
        with self._indexing(chosen) as tables:
            tables.sweep()
        return results

    def prune(self) -> list[Path]:
        """Forget the files that no longer exist, and list them."""
        with self._writing() as tables:
            gone = [path for path in tables.paths() if not os.path.lexists(path)]
            for path in gone:
                tables.remove_file(path)
            tables.sweep()
        return gone

    def rebuild(self, **recipe: Any) -> int:
        """Describe every track again from its crops, for the gallery's recipe or the one given.

        Returns how many tracks were lost because the new detector sees no face in them.
        """
        with self._writing() as tables:
            chosen = self._recipes.chosen(stored_recipe(tables), **recipe)
            chosen.check_models()
            tables.set_recipe(chosen.to_json())
            lost, jobs = (
                0,
                (
                    (clip, [each for own in tables.presences(clip) for each in tables.kept(own)])
                    for clip in tables.clips()
                ),
            )
            done = in_threads(lambda job: (job, redescribed(job[1], chosen)), jobs)
            for (clip, before), people in done:
                lost += len(before) - marks.store_people(tables, clip, people)
        self._database.compact()
        return lost

    def search(
        self, query: AnyPath, *, false_accept: float = _FALSE_ACCEPT, likely: bool = False
    ) -> list[Identification]:
        """The files that show a person, best match first; then those not searched whole.

        `query` is an enrolled name, or else a photo or clip. `false_accept` is the chance of any
        stranger in the whole answer. `likely` adds nameless appearances labelled `name?`.
        """
        probe = as_path(query)
        is_file = os.path.lexists(probe) or is_address(probe)
        if isinstance(query, str) and (not is_file or self._is_enrolled(query)):
            with self._reading() as tables:
                cast = self._cast(tables)
                hits = cast.search(false_accept).hits(cast.find(query), likely=likely)
                return Answers(tables).all(hits)
        with self._reading() as tables:
            recipe = self._recipes.located(stored_recipe(tables))
        subject = looks_of_subject(probe, recipe)
        with self._indexing(recipe, write=False) as tables:
            matcher = among_cohort(_absolute(probe).stem or "match", subject, tables, recipe)
            hits = Search(tables, matcher, false_accept, {}).hits(0, likely=likely)
            return Answers(tables).all(hits)

    def unknowns(self, limit: int | None = 50) -> list[Stranger]:
        """The people whom no search by name would find, longest in view first."""
        with self._reading() as tables:
            strangers = self._strangers(tables)
            return strangers.described(strangers.groups[:limit])

    def enroll(self, group: str, name: str) -> list[Enrolment]:
        """Give a group of strangers a name, new or enrolled. The gallery is made if need be."""
        name = clean_name(name)
        with self._writing() as tables:
            strangers = self._strangers(tables)
            presences = strangers.find(group)
            recipe = self._recipes.located(stored_recipe(tables))
            results = self.gallery.add_faces(name, strangers.sources(presences), recipe)
            if not any(each.is_whole for each in results):
                raise StoreError(f"{results[0].source}: {results[0].message}")
            cast = self._cast(tables)
            marks.record(tables, presences, cast.sources(cast.find(name)), same=True)
        return results

    def confirm(self, name: str, where: AnyPath, at: float | None = None) -> list[Identification]:
        """Record that a face is this person. Otherwise as `reject`."""
        return self._record(name, where, at, same=True)

    def reject(self, name: str, where: AnyPath, at: float | None = None) -> list[Identification]:
        """Record that a face is not this person, and return its appearances.

        `where` is a group's id, or a file: there, the person's likely matches, or with `at` the
        face most like them at that second.
        """
        return self._record(name, where, at, same=False)

    def remove(self, name: str) -> Erasure:
        """Erase a person's sure and likely tracks and all said of them, then the person."""
        # The gallery commits last: while it has the person, the erasure can be tried again.
        with ExitStack() as last, self._writing() as tables:
            cast = self._cast(tables)
            person = cast.find(name)
            hits = cast.search(_FALSE_ACCEPT).hits(person, likely=True, exhaustive=True)
            marks.forget(tables, cast.sources(person))
            erasure = marks.erase(tables, {hit.presence: hit.tracks for hit in hits})
            last.enter_context(self.gallery.removing(name))
        self._database.compact()
        return erasure

    def erase(self, group: str) -> Erasure:
        """Erase a group of strangers."""
        with self._writing() as tables:
            presences = self._strangers(tables).find(group)
            erasure = marks.erase(tables, {each: tables.tracks(each) for each in presences})
        self._database.compact()
        return erasure

    def _record(
        self, name: str, where: AnyPath, at: float | None, *, same: bool
    ) -> list[Identification]:
        with self._writing() as tables:
            cast = self._cast(tables)
            person, search = cast.find(name), cast.search(_FALSE_ACCEPT)
            if (clip := tables.file(_absolute(Path(where)))[1]) is not None:
                presences = search.meant(person, clip, at)
            else:
                require(
                    at is None and not os.path.lexists(where), f"{where} is not an indexed file"
                )
                presences = Strangers(tables, stored_recipe(tables), search).find(str(where))
            marks.record(tables, presences, cast.sources(person), same=same)
            return Answers(tables).nameless(presences, cast.names[person] if same else "unknown")

    def _is_enrolled(self, name: str) -> bool:
        return self.gallery.exists() and Cast.knows(self.gallery, name)

    def _cast(self, tables: Tables) -> Cast:
        matcher = self.gallery.matcher()
        self._recipes.check(stored_recipe(tables), matcher.recipe)
        return Cast(tables, self.gallery, matcher)

    def _strangers(self, tables: Tables) -> Strangers:
        named = self.gallery.exists() and self.gallery.people()
        search = self._cast(tables).search(_FALSE_ACCEPT) if named else None
        return Strangers(tables, self._recipes.located(stored_recipe(tables)), search)

    def _stored_recipe(self) -> Recipe | None:
        if not self.exists():
            return None
        with self._reading() as tables:
            return stored_recipe(tables)

    @contextmanager
    def _indexing(
        self, recipe: Recipe, *, check: bool = False, write: bool = True
    ) -> Iterator[Tables]:
        """A transaction on looks that `recipe` made outside it."""
        with self._writing(check=check) if write else self._reading() as tables:
            self._recipes.check(stored_recipe(tables), recipe)
            yield tables

    @contextmanager
    def _reading(self) -> Iterator[Tables]:
        with self._database.reading() as connection:
            yield Tables(connection)

    @contextmanager
    def _writing(self, *, check: bool = True) -> Iterator[Tables]:
        with self._database.writing(check=check) as connection:
            yield Tables(connection)


def _absolute(path: Path) -> Path:
    """Links are kept, because they are how the user knows the file."""
    if is_address(path) and not os.path.lexists(path):
        return path
    return Path(os.path.abspath(path))  # noqa: PTH100
