"""Everything that a gallery derives from its crops: vectors, models and templates."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import batched
from typing import Any, get_type_hints

import numpy as np

from vfr.errors import StoreError, notify
from vfr.gallery.enrolment import EnrolledVectors, conditions_of, face_sets, vectors_of
from vfr.gallery.recipe import DESCRIPTION_VERSION, Recipe, stored_recipe
from vfr.jobs import in_threads
from vfr.matching.matcher import Exhaustive, Matcher, Shortlisted
from vfr.matching.models import Models
from vfr.matching.templates import Templates
from vfr.pipeline.crop import placed
from vfr.progress import Progress, ignore
from vfr.records import Snapshot
from vfr.scorers import Hplda
from vfr.scorers.base import Scoring
from vfr.scorers.plda import PersonModels, PldaModel, SharedModel
from vfr.store.connection import DamageError, checksum
from vfr.store.database import Database
from vfr.store.gallery import Source, Tables
from vfr.store.packing import layout, pack, unpack
from vfr.vectors import evenly

# Stored with models. Raise it when the same vectors would be fitted otherwise.
_FIT_VERSION = 3
# Up to this many people, or once it has grown by half, a gallery refits everyone.
_SMALL, _GROWTH = 100, 1.5
_BATCH = 50


class RefittedError(StoreError):
    """Another program refitted the gallery while its models were being read one by one."""


def usable(source: Source, snapshots: Sequence[Snapshot], recipe: Recipe) -> Sequence[Snapshot]:
    """A source's crops with each face placed by the recipe's detector; it may not see them all."""
    is_placed = source.detector == recipe.name_of("detector")
    return snapshots if is_placed else placed(snapshots, recipe.detector)


def derive(source: Source, snapshots: Sequence[Snapshot], recipe: Recipe) -> EnrolledVectors | None:
    return vectors_of(usable(source, snapshots, recipe), recipe, is_photo=source.is_photo)


def store_vectors(tables: Tables, source: int, vectors: EnrolledVectors | None) -> None:
    if vectors:
        tables.set_vectors(source, DESCRIPTION_VERSION, vectors.vectors, vectors.own_descriptors)


def enrolled_vectors(tables: Tables, person: int) -> dict[int, EnrolledVectors]:
    """By source, without those in which the recipe sees no face."""
    found = {
        number: EnrolledVectors(source.is_photo, *arrays)
        for number, source in tables.sources(person).items()
        if (arrays := tables.vectors(number, DESCRIPTION_VERSION))
    }
    if not found:
        name = next(name for name, each in tables.people().items() if each == person)
        raise StoreError(
            f"this recipe sees no face in the crops of {name}; enrol more of them, or remove them"
        )
    return found


def with_conditions(tables: Tables, person: int, recipe: Recipe) -> dict[int, EnrolledVectors]:
    """The same, with each face's pose and light, which are quick to measure on its crop."""
    found, sources = enrolled_vectors(tables, person), tables.sources(person)
    for number in found if recipe.linker.calibrator.bears_pose else ():
        crops = usable(sources[number], tables.snapshots(number), recipe)
        found[number] = replace(found[number], conditions=conditions_of(crops, recipe))
    return found


def stored_templates(tables: Tables) -> tuple[list[int], Models | None]:
    """Each fitted template's owner, by id, and their models."""
    if not (ids := [person for person, _ in tables.setting("fitted", [])]):
        return [], None
    templates = unpack(Templates, tables.model("templates"))
    return [ids[place] for place in templates.owners], templates.models


def is_stale(tables: Tables, recipe: Recipe) -> bool:
    """Whether other code derived the models, or none has."""
    return not tables.has_model("templates", _stamp(recipe)) and bool(tables.people())


def refresh(tables: Tables, recipe: Recipe) -> None:
    if is_stale(tables, recipe):
        if len(tables.people()) > _BATCH:
            notify(f"fitting the models of {tables.path} for this release; stopping loses nothing")
        rederive(tables, recipe)


def update(tables: Tables) -> None:
    """After sources have gone or come back. That must not wait for a network."""
    if is_stale(tables, recipe := stored_recipe(tables)):
        tables.execute("DELETE FROM models")
    else:
        refit(tables, recipe, ())


def rederive(tables: Tables, recipe: Recipe, progress: Progress = ignore) -> None:
    """Describe the sources whose vectors are stale or absent, and fit everybody."""
    everything = tables.sources().items()
    sources = [each for each in everything if not tables.vectors(each[0], DESCRIPTION_VERSION)]
    jobs = ((source, tables.snapshots(number), recipe) for number, source in sources)
    for place, vectors in enumerate(in_threads(lambda job: derive(*job), jobs)):
        progress(tables.path, place / len(sources))
        store_vectors(tables, sources[place][0], vectors)
    refit(tables, recipe)
    progress(tables.path, 1.0)


def refit(
    tables: Tables, recipe: Recipe, added: Collection[int] | None = None, *, quick: bool = False
) -> None:
    """Bring the models up to date. They depend only on the sources in use, so undo is exact.

    What people share is fitted on the sources up to the last anchor, and beyond that only those
    whose sources have changed are. The sources just `added`, by default all, become anchors in a
    small gallery unless `quick`, and in any that has outgrown its last.
    """
    ids, scorer, stamp = list(tables.people().values()), _separable(recipe), _stamp(recipe)
    rows, anchors = tables.described(), set(tables.flagged("is_anchor"))
    last = max((source for source, *_ in rows if source in anchors), default=0)
    basis = [row for row in rows if row[0] <= last]
    is_outgrown = len(ids) > _GROWTH * len({person for _, person, _ in basis})
    if added is None or is_outgrown or not scorer or (added and not quick and len(ids) <= _SMALL):
        tables.flag("is_anchor", (row[0] for row in rows) if added is None else added)
        basis = rows
    fitted = dict.fromkeys(ids, 0)  # a checksum of each person's sources
    for source, person, crc in rows:
        fitted[person] = checksum(fitted[person], source, crc)
    before, is_kept = dict(tables.setting("fitted", [])), tables.has_model("shared", stamp)
    is_kept = is_kept and bool(scorer) and added is not None
    is_kept = is_kept and tables.setting("basis") == checksum(basis)
    if not is_kept or before.keys() - fitted.keys():
        tables.set("fit", secrets.token_hex(8))
    tables.set("basis", checksum(basis))
    tables.set("fitted", list(fitted.items()))
    if not is_kept:
        tables.execute("DELETE FROM models")
        if ids:
            _fit_shared(tables, recipe, ids if basis is rows else [], basis)
    if not (ids and scorer):
        return
    for person in before.keys() - fitted.keys():
        tables.execute("DELETE FROM models WHERE key = ?", [f"person {person}"])
    same = {id: at for at, id in enumerate(ids) if is_kept and before.get(id) == fitted[id]}
    shared = unpack(SharedModel, tables.model("shared"))
    templates = unpack(Templates, tables.model("templates"))
    templates = _renumbered(templates, [same.get(each, -1) for each in before] if is_kept else [])
    places = [at for at, person in enumerate(ids) if person not in same]
    for own in batched(places, _BATCH, strict=False):
        batch = {at: [*with_conditions(tables, ids[at], recipe).values()] for at in own}
        templates = templates.updated(face_sets(batch, descriptors=True))
        for at, sources in batch.items():
            model = scorer.fit_person(shared, face_sets({at: sources}))
            tables.put("models", f"person {ids[at]}", stamp, pack(model))
    tables.put("models", "templates", stamp, pack(templates))


def _fit_shared(
    tables: Tables, recipe: Recipe, everybody: Sequence[int], basis: Sequence[tuple[int, int, int]]
) -> None:
    """With a scorer that cannot fit one person at a time, that is everything."""
    ids, sources = everybody or sorted({row[1] for row in basis}), {row[0] for row in basis}
    scorer, stamp = recipe.scorer, _stamp(recipe)
    # Augmentations make a person's vectors ten times as many.
    most = len(ids) if not _separable(recipe) else _SMALL * (1 if recipe.options.variants else 10)
    sample = {
        at: [own for id, own in with_conditions(tables, ids[at], recipe).items() if id in sources]
        for at in evenly(len(ids), most).tolist()
    }
    models: dict[str, object] = {"templates": Templates.fit(face_sets(sample, descriptors=True))}
    sets = face_sets(sample)
    if isinstance(scorer, Hplda):
        models["shared"] = shared = scorer.fit_shared(sets)
    if not _separable(recipe):
        fit = partial(scorer.fit_freely, shared) if isinstance(scorer, Hplda) else scorer.fit
        models["everyone"] = fit(sets)
    for key, model in models.items():
        tables.put("models", key, stamp, pack(model))


def _renumbered(templates: Templates, places: Sequence[int]) -> Templates:
    """With each owner at their new place, and without those who have -1 or none."""
    owners = np.array(places, int)[templates.owners] if places else np.empty(0, int)
    rows = np.flatnonzero(owners >= 0)
    models, whitened = templates.models.take(rows), templates.whitened[rows]
    return replace(templates, owners=owners[rows], models=models, whitened=whitened)


def load_matcher(database: Database[Tables], tables: Tables, recipe: Recipe) -> Matcher:
    people, scorer, fusion = tables.people(), _separable(recipe), recipe.options.fusion
    if not people:
        raise StoreError(f"nobody is enrolled in {tables.path}; add people with 'vfr enroll'")
    templates, ids = unpack(Templates, tables.model("templates")), list(people.values())
    if templates.people != len(people):
        raise DamageError("its models are not of its people")
    if scorer is None:
        scoring: Scoring = Exhaustive(unpack(_model_type(recipe), tables.model("everyone")), fusion)
    else:
        shared, fit = unpack(SharedModel, tables.model("shared")), tables.setting("fit")

        def model_of(view: Tables, own: Iterable[int]) -> PldaModel:
            if view.setting("fit") != fit:
                raise RefittedError(f"{view.path} was changed meanwhile; run the command again")
            models = [unpack(PersonModels, view.model(f"person {id}")) for id in own]
            return scorer.assemble(shared, models)

        @lru_cache(maxsize=128)
        def load(place: int) -> PldaModel:
            with database.reading() as view:
                return model_of(view, [ids[place]])

        cohort = model_of(tables, (ids[place] for place in templates.cohort))
        if len(templates.cohort) == len(people):
            scoring = Exhaustive(cohort, fusion)
        else:
            scoring = Shortlisted(cohort, load, fusion, templates)
    return recipe.matcher(list(people), scoring, templates, tables.setting("offset", 0.0))


def _stamp(recipe: Recipe) -> str:
    kinds = (SharedModel, PersonModels) if _separable(recipe) else (_model_type(recipe),)
    return f"{DESCRIPTION_VERSION}.{_FIT_VERSION}.{layout(Templates, *kinds)}"


def _model_type(recipe: Recipe) -> Any:
    return get_type_hints(recipe.scorer.fit)["return"]


def _separable(recipe: Recipe) -> Hplda | None:
    """The scorer, if it can fit and score one person at a time."""
    scorer = recipe.scorer
    return scorer if isinstance(scorer, Hplda) and scorer.shrinkage != 0 else None
