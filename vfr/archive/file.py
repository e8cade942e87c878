"""An index file beside its gallery, opened only once all that it derives is up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vfr.archive.asking.catalogue import Catalogue
from vfr.archive.asking.naming import Naming
from vfr.archive.intake.condense import redescribed
from vfr.archive.intake.groups import regroup, settle
from vfr.archive.intake.tracks import replace_tracks
from vfr.archive.intake.updating import read_timing
from vfr.errors import StoreError, notify, require
from vfr.gallery import Gallery
from vfr.gallery.recipe import DESCRIPTION_VERSION, Recipe, stored_recipe
from vfr.jobs import in_threads
from vfr.progress import Progress, ignore
from vfr.store.database import Database
from vfr.store.index import FORMAT, Kept, Tables

# Stored with the groups. Raise it when the same tracks would give a group another row.
_GROUPING_VERSION = 3


class IndexFile:
    def __init__(self, path: Path, gallery: Gallery) -> None:
        self.database, self.gallery = Database(path, FORMAT), gallery

    @contextmanager
    def catalogue(self, false_accept: float = 0.01) -> Iterator[Catalogue]:
        self.refreshed()
        with self.database.reading() as tables:
            yield self.catalogue_of(tables, self.gallery, false_accept)

    def create(self, recipe: Recipe) -> None:
        """One that holds no footage yet takes the recipe too."""
        with self.database.writing(create=True, check=False) as tables:
            if not tables.clips():
                self.rebuild(tables, recipe, ignore)

    def recipe(self, tables: Tables) -> Recipe:
        return stored_recipe(tables, self.gallery.models)

    def check(self, tables: Tables, wanted: Recipe) -> None:
        if not (stored := stored_recipe(tables)).describes_like(wanted):
            raise StoreError(
                f"{tables.path} describes faces by another detector or feature (recipe "
                f"{stored.name}) than is now in use (recipe {wanted.name}); "
                "convert it with `Index.rebuild()`, or give another `index`"
            )

    def refreshed(self) -> Recipe:
        """The stored recipe, once templates and groups are those that this release derives."""
        with self.database.reading() as tables:
            is_described = tables.setting("stamp") == DESCRIPTION_VERSION
            is_grouped = tables.setting("grouping") == _GROUPING_VERSION
            if is_described and is_grouped and not tables.unoffered():
                return stored_recipe(tables)
            recipe = self.recipe(tables)

        def refresh(tables: Tables) -> None:
            if not is_grouped:
                settle(tables, tables.group_keys(), recipe.linker.calibrator, offer=True)
                tables.set("grouping", _GROUPING_VERSION)
                for clip in tables.clips():
                    read_timing(tables, clip)
            if not is_described:
                notify(f"describing the faces of {tables.path} anew; stopping loses nothing")
                self.rebuild(tables, recipe, ignore)
            regroup(tables, recipe.linker.calibrator)

        self.database.update(refresh)
        return recipe

    def rebuild(self, tables: Tables, recipe: Recipe, progress: Progress) -> int:
        """Gives how many tracks were lost."""
        tables.set("recipe", recipe.to_json())
        tables.set("stamp", DESCRIPTION_VERSION)
        tables.set("grouping", _GROUPING_VERSION)
        clips, lost, calibrator = tables.clips(), 0, recipe.linker.calibrator

        def load(clip: int) -> tuple[Kept, bool]:
            return tables.kept(tables.members("clip", clip)), tables.info(clip).is_photo

        def describe(job: tuple[Kept, bool]) -> tuple[int, list[Kept]]:
            return len(job[0]), redescribed(job[0], recipe, is_photo=job[1])

        touched = tables.group_keys()
        for place, (before, people) in enumerate(in_threads(describe, map(load, clips))):
            lost += before - replace_tracks(tables, clips[place], people)
            progress(tables.path, (place + 1) / len(clips))
        # Not sooner, as until now a group's tracks were described in two ways.
        settle(tables, {*touched, *tables.group_keys()}, calibrator, offer=True)
        regroup(tables, calibrator)
        return lost

    def catalogue_of(self, tables: Tables, gallery: Gallery, rate: float = 0.01) -> Catalogue:
        matcher, length, places = None, None, {}
        if gallery.names():
            _, recipe, matcher = gallery.fitted()
            self.check(tables, recipe)
            require(not matcher.categories, "categories are not people to search for")
            length, ids = recipe.vector_length, {n: at for at, n in enumerate(matcher.names)}
            known = gallery.identities().items()
            places = {key: ids.get(own.name) for key, own in known if own.is_enrolled}
        statements = {
            number: (said.kind, next((places[key] for key in said.person if key in places), None))
            for number, said in tables.statements().items()
        }
        return Catalogue(tables, Naming(tables, matcher, statements, rate, length))
