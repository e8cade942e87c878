"""The public face of a gallery file."""

import os
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from vfr.errors import ModelError, SettingsError, StoreError, require
from vfr.gallery.derived import load_matcher, redescribe, refit
from vfr.gallery.enrolling import add_entries
from vfr.gallery.inspection import EnrolledFace, enrolled_faces
from vfr.gallery.intake import Entry, Intake
from vfr.media import clean_name, find_people
from vfr.media.names import find_name, similar_names
from vfr.paths import AnyPath, Paths, Progress, as_paths
from vfr.pipeline.match import Matcher
from vfr.pipeline.recipe import Recipe, chosen_recipe
from vfr.records import Floats, Snapshot
from vfr.results import Enrolment, Person
from vfr.store.cache import clear_cache
from vfr.store.database import DamageError, Database
from vfr.store.gallery import FORMAT, Source, Tables


class Gallery:
    """A gallery file. Each method is one transaction, so any number of programs may share it.

    `path` defaults to `VFR_GALLERY` or `gallery.vfr`, and `models` to `VFR_MODELS`.
    """

    def __init__(self, path: AnyPath | None = None, models: AnyPath | None = None) -> None:
        self.path = Path(path or os.environ.get("VFR_GALLERY") or "gallery.vfr")
        models = models or os.environ.get("VFR_MODELS")
        self.models = Path(models) if models else None
        self._database = Database(self.path, FORMAT)

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    def exists(self) -> bool:
        return self._database.exists()

    def people(self) -> list[Person]:
        with self._reading() as tables:
            return tables.summary()

    def find(self, name: str) -> str:
        """An enrolled name as it is stored. Raises StoreError, with what may have been meant."""
        with self._reading() as tables:
            return self._name_among(tables.people(), name)

    def faces(self, name: str) -> list[EnrolledFace]:
        """A person's enrolled faces, by local model."""
        with self._reading() as tables:
            return enrolled_faces(tables, self._recipe(tables), self._find(tables, name))

    def recipe(self) -> Recipe:
        with self._reading() as tables:
            return self._recipe(tables)

    def revision(self) -> str:
        """Differs after every change."""
        with self._reading() as tables:
            return tables.setting("revision", "")

    def matcher(self) -> Matcher:
        """The models as they are now, ready to match faces."""
        with self._reading() as tables:
            recipe = self._recipe(tables)
            recipe.check_models()
            return load_matcher(self._database, tables, recipe)

    def enroll(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        recipe: str | None = None,
        detector: str | None = None,
        feature: str | None = None,
        scorer: str | None = None,
        settings: Mapping[str, Any] | None = None,
        progress: Progress | None = None,
    ) -> list[Enrolment]:
        """Add each clip's main subject, named after its folder or file, or else `name`.

        The first enrolment chooses the recipe: by default `neural`, or with a warning `classic` if
        its networks cannot be downloaded. A file that cannot be read is a result, not an exception.
        """
        clips = find_people(as_paths(paths), name)
        stored, owners = None, {}
        if self.exists():
            with self._reading() as tables:
                stored, owners = self._recipe(tables), tables.owners()
        chosen = self._chosen(
            stored, recipe, detector=detector, feature=feature, scorer=scorer, settings=settings
        )
        require(
            stored in (None, chosen),
            f"{self.path} was made with another recipe or other settings; "
            "leave those options out, or convert it with 'vfr gallery rebuild'",
        )
        chosen.check_models()
        with closing(Intake(chosen, owners, progress)) as intake:
            intake.read(clips)
            if intake:
                self._store(intake.entries(), intake.results, chosen)
            return intake.results

    def add_faces(
        self, name: str, sources: Mapping[Source, Sequence[Snapshot]], recipe: Recipe | None = None
    ) -> list[Enrolment]:
        """Enrol crops that are already cut out, such as an index's. A new gallery gets `recipe`."""
        name = clean_name(name)
        if recipe is None or self.exists():
            recipe = self.recipe()
        entries = [Entry.of(name, source, faces, recipe) for source, faces in sources.items()]
        results = [
            Enrolment(name, Path(each.source.path), "added", faces=len(each.snapshots))
            for each in entries
        ]
        self._store(enumerate(entries), results, recipe)
        return results

    def rename(self, name: str, new_name: str, *, merge: bool = False) -> None:
        """With `merge`, `new_name` may be somebody already enrolled, who gains the faces."""
        new_name = clean_name(new_name)
        with self._writing() as tables:
            person = self._find(tables, name)
            people = tables.people()
            other = people.get(find_name(new_name, people) or new_name, person)
            if other == person:
                tables.rename(person, new_name)
            elif merge:
                tables.move_sources(person, other)
                tables.remove(person)
                refit(tables, self._recipe(tables))
            else:
                raise StoreError(
                    f"{new_name} is already enrolled; add --merge if they are one person"
                )

    def remove(self, name: str) -> None:
        """Erase a person's name, crops and vectors, and fit the models again without them."""
        with self.removing(name):
            pass

    @contextmanager
    def removing(self, name: str) -> Iterator[None]:
        """`remove`, done but for its commit, which comes if the block ends well."""
        with self._writing() as tables:
            tables.remove(self._find(tables, name))
            refit(tables, _stored_recipe(tables))
            yield
        self._database.compact()
        clear_cache()

    def rebuild(
        self,
        recipe: str | None = None,
        *,
        detector: str | None = None,
        feature: str | None = None,
        scorer: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Recipe:
        """Derive everything again from the crops, with the same settings or a recipe's own."""
        with self._writing() as tables:
            stored = _stored_recipe(tables)
            start = stored.with_defaults() if recipe == stored.name else stored
            chosen = self._chosen(
                start, recipe, detector=detector, feature=feature, scorer=scorer, settings=settings
            )
            chosen.check_models()
            if chosen.look != stored.look:
                tables.set("tightening", 0.0)
            tables.set("recipe", chosen.to_json())
            redescribe(tables, chosen)
            refit(tables, chosen)
        self._database.compact()
        return chosen

    def tighten(self, strangers: Floats) -> float:
        """Raise the bar for a name until only 1% of these looks would pass. Returns the rise."""
        with self._writing() as tables:
            matcher = load_matcher(self._database, tables, self._recipe(tables))
            rise = matcher.gauge.shortfall(
                np.concatenate([matcher.evidence(look[None]).max(axis=1) for look in strangers])
            )
            tables.set("tightening", matcher.tightening + rise)
        return rise

    def loosen(self) -> None:
        """Undo every tightening."""
        with self._writing() as tables:
            tables.set("tightening", 0.0)

    def _store(
        self, entries: Iterable[tuple[int, Entry]], results: list[Enrolment], recipe: Recipe
    ) -> None:
        with self._writing(create=True) as tables:
            if tables.setting("recipe") and self._recipe(tables) != recipe:
                raise StoreError(f"{self.path} got another recipe meanwhile; enrol again")
            tables.set("recipe", recipe.to_json())
            add_entries(tables, recipe, entries, results)

    def _chosen(self, stored: Recipe | None, name: str | None, **changes: Any) -> Recipe:
        conversion = "vfr gallery rebuild --recipe neural"
        return chosen_recipe(stored, name, conversion, models=self.models, **changes)

    def _recipe(self, tables: Tables) -> Recipe:
        """The stored recipe, with its networks found in `models` if that is given."""
        stored = _stored_recipe(tables)
        here = stored.customised(models=self.models)
        if here != stored:
            raise ModelError(
                f"{self.path} was made with other models than those in {self.models}; "
                "use its own, or convert it with 'vfr gallery rebuild --models'"
            )
        return here

    def _find(self, tables: Tables, name: str) -> int:
        people = tables.people()
        return people[self._name_among(people, name)]

    def _name_among(self, names: Collection[str], text: str) -> str:
        if (name := find_name(text, names)) is None:
            meant = " or ".join(similar_names(clean_name(text), names))
            hint = f"did you mean {meant}?" if meant else "see 'vfr gallery list'"
            raise StoreError(f"{text} is not in {self.path}; {hint}")
        return name

    @contextmanager
    def _reading(self) -> Iterator[Tables]:
        with self._database.reading() as connection:
            yield Tables(connection)

    @contextmanager
    def _writing(self, *, create: bool = False) -> Iterator[Tables]:
        with self._database.writing(create=create) as connection:
            yield Tables(connection)
            Tables(connection).set("revision", secrets.token_hex(8))


def _stored_recipe(tables: Tables) -> Recipe:
    try:
        return Recipe.from_json(tables.setting("recipe"))
    except SettingsError as error:
        raise StoreError(f"the gallery's recipe needs a newer vfr or a plug-in: {error}") from error
    except (KeyError, TypeError) as error:
        raise DamageError("it has no recipe") from error
