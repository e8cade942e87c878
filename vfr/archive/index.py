"""The public face of an index file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Unpack

from vfr.archive import annotations
from vfr.archive.condense import redescribed
from vfr.archive.example import among_cohort, subject_of
from vfr.archive.intake import take_in
from vfr.archive.search import Search, answer, stored_cluster
from vfr.archive.strangers import Strangers, nameless
from vfr.errors import StoreError, notify, require
from vfr.gallery import Gallery, GalleryLike
from vfr.gallery.recipe import DESCRIPTION_VERSION, Changes, Recipe, chosen_recipe, stored_recipe
from vfr.jobs import in_threads
from vfr.media import find_probes
from vfr.media.names import find_name
from vfr.media.paths import AnyPath, Paths, as_path, as_paths, is_address
from vfr.progress import Progress, ignore
from vfr.results import Enrolment, Erasure, Identification, Indexed, Stranger
from vfr.store.database import Database
from vfr.store.index import FORMAT, Kept, Tables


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
        self.gallery = Gallery.of(gallery, models)
        self._database = Database(self.path, FORMAT)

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
        progress: Progress | None = None,
        recipe: str | None = None,
        **changes: Unpack[Changes],
    ) -> list[Indexed]:
        """Read what is new or changed, or with `again` everything. A bad file is a result.

        With no gallery, `recipe`, `detector`, `feature` and `settings` are as for `enroll`.
        """
        paths = list(dict.fromkeys(map(_absolute, find_probes(as_paths(footage)))))
        chosen = self._chosen(self._refreshed() if self.exists() else None, recipe, changes)
        with self._database.writing(create=True, check=False) as tables:
            if not tables.clips():
                self._rebuild(tables, chosen, ignore)

        @contextmanager
        def transaction(check: bool) -> Iterator[Tables]:
            with self._database.writing(check=check) as tables:
                self._check(tables, chosen)
                yield tables

        report = progress or ignore
        results = take_in(paths, transaction, chosen, report, again=again, scheduler=scheduler)
        # Not sooner, because content that has left one path may yet turn up at another.
        with transaction(False) as tables:
            tables.sweep()
        return results

    def prune(self) -> list[Path]:
        """Forget the files that no longer exist, and list them."""
        with self._database.writing() as tables:
            gone = [path for path in tables.paths() if not os.path.lexists(path)]
            for path in gone:
                tables.remove_file(path)
            tables.sweep()
        return gone

    def rebuild(
        self,
        *,
        recipe: str | None = None,
        progress: Progress | None = None,
        **changes: Unpack[Changes],
    ) -> int:
        """Describe every track again from its crops, for the gallery's recipe or the one given.

        Returns how many tracks were lost because the new detector sees no face in them.
        """
        with self._database.writing() as tables:
            chosen = self._chosen(stored_recipe(tables), recipe, changes)
            lost = self._rebuild(tables, chosen, progress or ignore)
        self._database.compact()
        return lost

    def search(
        self, query: AnyPath, *, false_accept: float = 0.01, likely: bool = False
    ) -> list[Identification]:
        """The files that show a person, best match first; then those not searched whole.

        `query` is an enrolled name, or else a photo or clip. `false_accept` is the chance of any
        stranger in the whole answer. `likely` adds nameless appearances labelled `name?`.
        """
        probe = as_path(query)
        is_file = os.path.lexists(probe) or is_address(probe)
        if isinstance(query, str) and (not is_file or self._is_enrolled(query)):
            with self._transaction() as tables:
                search = self._search(tables, false_accept)
                return answer(search, tables, self.gallery.find(query), likely=likely)
        with self._transaction() as tables:
            recipe = stored_recipe(tables, self.gallery.models)
        subject, name = subject_of(probe, recipe), _absolute(probe).stem or "match"
        with self._transaction() as tables:
            self._check(tables, recipe)
            matcher = among_cohort(name, subject, tables, recipe)
            return answer(
                Search(tables, recipe, matcher, {}, false_accept), tables, name, likely=likely
            )

    def unknowns(self, limit: int | None = 50) -> list[Stranger]:
        """The people whom no search by name would find, longest in view first."""
        with self._transaction() as tables:
            strangers = self._strangers(tables)
            return list(map(strangers.described, strangers.groups[:limit]))

    def enroll(self, group: str, name: str) -> list[Enrolment]:
        """Give a group of strangers a name, new or enrolled. The gallery is made if need be."""
        with self._transaction(write=True) as tables:
            rows = (strangers := self._strangers(tables)).find(group)
            recipe = stored_recipe(tables, self.gallery.models)
            results = self.gallery.add_faces(name, strangers.sources(rows), recipe)
            if not any(each.is_whole for each in results):
                raise StoreError(f"{results[0].source}: {results[0].message}")
            sources = self._search(tables).sources(self.gallery.find(name))
            annotations.record(tables, rows, sources, same=True)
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
        with ExitStack() as last, self._transaction(write=True) as tables:
            search, name = self._search(tables), self.gallery.find(name)
            hits = search.hits(name, likely=True, exhaustive=True)
            annotations.forget(tables, search.sources(name))
            erasure = annotations.erase(tables, dict.fromkeys(hit.cluster for hit in hits))
            last.enter_context(self.gallery.removing(name))
        self._database.compact()
        return erasure

    def erase(self, group: str) -> Erasure:
        """Erase a group of strangers."""
        with self._transaction(write=True) as tables:
            rows = self._strangers(tables).find(group)
            erasure = annotations.erase(tables, [stored_cluster(tables, row, {}) for row in rows])
        self._database.compact()
        return erasure

    def _record(
        self, name: str, where: AnyPath, at: float | None, *, same: bool
    ) -> list[Identification]:
        with self._transaction(write=True) as tables:
            search, name = self._search(tables), self.gallery.find(name)
            if (clip := tables.file(_absolute(Path(where)))[1]) is not None:
                rows = search.meant(name, clip, at)
            else:
                require(
                    at is None and not os.path.lexists(where), f"{where} is not an indexed file"
                )
                rows = Strangers(tables, stored_recipe(tables), search).find(str(where))
            annotations.record(tables, rows, search.sources(name), same=same)
            return nameless(tables, rows, name if same else "unknown")

    def _rebuild(self, tables: Tables, recipe: Recipe, progress: Progress) -> int:
        tables.set("recipe", recipe.to_json())
        tables.set("stamp", DESCRIPTION_VERSION)
        clips, lost = tables.clips(), 0

        def load(clip: int) -> tuple[Kept, bool]:
            rows = (each for row in tables.clusters(clip) for each in tables.kept(row).items())
            return dict(rows), tables.info(clip).is_photo

        def describe(job: tuple[Kept, bool]) -> tuple[int, list[Kept]]:
            return len(job[0]), redescribed(job[0], recipe, is_photo=job[1])

        for place, (before, people) in enumerate(in_threads(describe, map(load, clips))):
            lost += before - annotations.store_people(tables, clips[place], people)
            progress(self.path, (place + 1) / len(clips))
        return lost

    def _chosen(self, stored: Recipe | None, name: str | None, changes: Changes) -> Recipe:
        """The gallery's recipe if there is one, or else the index's or the one asked for."""
        fixed = self.gallery.recipe() if self.gallery.exists() else None
        conversion, models = '`Index.rebuild(recipe="neural")`', self.gallery.models
        chosen = chosen_recipe(fixed or stored, name, conversion, models=models, **changes)
        require(
            fixed is None or fixed.describes_like(chosen),
            f"an index takes the recipe of its gallery, {self.gallery.path}; "
            "leave those options out, or convert that with `Gallery.rebuild()`",
        )
        require(not chosen.options.categories, "categories are not people to index")
        chosen.check_models()
        return chosen

    def _check(self, tables: Tables, wanted: Recipe) -> None:
        if not (stored := stored_recipe(tables)).describes_like(wanted):
            raise StoreError(
                f"{self.path} describes faces by another detector or feature (recipe "
                f"{stored.name}) than is now in use (recipe {wanted.name}); "
                "convert it with `Index.rebuild()`, or give another `index`"
            )

    def _is_enrolled(self, name: str) -> bool:
        return self.gallery.exists() and bool(find_name(name, {*self.gallery.owners().values()}))

    def _search(self, tables: Tables, false_accept: float = 0.01) -> Search:
        _, recipe, matcher = self.gallery.fitted()
        self._check(tables, recipe)
        return Search(tables, recipe, matcher, self.gallery.owners(), false_accept)

    def _strangers(self, tables: Tables) -> Strangers:
        search = self._search(tables) if self.gallery.exists() and self.gallery.owners() else None
        return Strangers(tables, stored_recipe(tables, self.gallery.models), search)

    def _refreshed(self) -> Recipe:
        """The stored recipe, once the templates are those that this release would derive."""
        with self._database.reading() as tables:
            if tables.setting("stamp") == DESCRIPTION_VERSION:
                return stored_recipe(tables)
            recipe = stored_recipe(tables, self.gallery.models)
        notify(f"describing the faces of {self.path} for this release; stopping loses nothing")
        self._database.update(lambda tables: self._rebuild(tables, recipe, ignore))
        return recipe

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[Tables]:
        self._refreshed()
        with self._database.writing() if write else self._database.reading() as tables:
            yield tables


def _absolute(path: Path) -> Path:
    """Links are kept, because they are how the user knows the file."""
    if is_address(path) and not os.path.lexists(path):
        return path
    return Path(os.path.abspath(path))  # noqa: PTH100
