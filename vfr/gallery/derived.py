"""Everything that a gallery derives from its crops: vectors, models and templates."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_type_hints

from vfr.errors import StoreError, notify
from vfr.gallery.enrolment import EnrolledVectors, conditions_of, face_sets, vectors_of
from vfr.gallery.recipe import DESCRIPTION_VERSION, Recipe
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
from vfr.store.connection import DamageError
from vfr.store.database import Database
from vfr.store.gallery import Source, Tables
from vfr.store.packing import layout, pack, unpack
from vfr.vectors import evenly

# Stored with models. Raise it when the same vectors would be fitted otherwise.
_FIT_VERSION = 2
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
    if not tables.setting("fit", {"people": 0})["people"]:
        return [], None
    templates, ids = unpack(Templates, tables.model("templates")), list(tables.people().values())
    return [ids[place] for place in templates.owners], templates.models


def is_stale(tables: Tables, recipe: Recipe) -> bool:
    """Whether other code derived the models, or none has."""
    return not tables.has_model("templates", _stamp(recipe)) and bool(tables.people())


def refresh(tables: Tables, recipe: Recipe) -> None:
    if is_stale(tables, recipe):
        if len(tables.people()) > _BATCH:
            notify(f"fitting the models of {tables.path} for this release; stopping loses nothing")
        rederive(tables, recipe)


def rederive(tables: Tables, recipe: Recipe, progress: Progress = ignore) -> None:
    """Describe the sources whose vectors are stale or absent, and fit everybody."""
    sources = [
        (number, source)
        for person in tables.people().values()
        for number, source in tables.sources(person).items()
        if not tables.vectors(number, DESCRIPTION_VERSION)
    ]
    jobs = ((source, tables.snapshots(number), recipe) for number, source in sources)
    for place, vectors in enumerate(in_threads(lambda job: derive(*job), jobs)):
        progress(tables.path, place / len(sources))
        store_vectors(tables, sources[place][0], vectors)
    refit(tables, recipe)
    progress(tables.path, 1.0)


def refit(
    tables: Tables, recipe: Recipe, changed: Collection[int] | None = None, *, quick: bool = False
) -> None:
    """Bring the models up to date. A large gallery, or if `quick` any, fits only the `changed`."""
    ids, scorer, stamp = list(tables.people().values()), _separable(recipe), _stamp(recipe)

    def load(places: Iterable[int]) -> dict[int, list[EnrolledVectors]]:
        return {place: [*with_conditions(tables, ids[place], recipe).values()] for place in places}

    def save(key: str, model: object) -> None:
        tables.put("models", key, stamp, pack(model))

    fitted = tables.setting("fit", {"people": 0})["people"]
    if (
        scorer
        and changed is not None
        and (quick or len(ids) > _SMALL)
        and len(ids) <= _GROWTH * fitted
    ):
        shared = unpack(SharedModel, tables.model("shared"))
        templates = unpack(Templates, tables.model("templates"))
        places = [place for place, person in enumerate(ids) if person in changed]
    else:
        tables.execute("DELETE FROM models")
        tables.set("fit", {"people": len(ids), "token": secrets.token_hex(8)})
        if not (places := list(range(len(ids)))):
            return
        # Augmentations make a person's vectors ten times as many.
        most = _SMALL if recipe.options.variants else 10 * _SMALL
        sample = load(evenly(len(ids), most).tolist() if scorer else places)
        templates = Templates.fit(face_sets(sample, descriptors=True))
        sets = face_sets(sample)
        if isinstance(recipe.scorer, Hplda):
            save("shared", shared := recipe.scorer.fit_shared(sets))
        if scorer is None:
            part = recipe.scorer
            model = part.fit_freely(shared, sets) if isinstance(part, Hplda) else part.fit(sets)
            save("everyone", model)
            save("templates", templates)
            return
        del sample, sets
    for start in range(0, len(places), _BATCH):
        batch = load(places[start : start + _BATCH])
        templates = templates.updated(face_sets(batch, descriptors=True))
        for place, own in batch.items():
            save(f"person {ids[place]}", scorer.fit_person(shared, face_sets({place: own})))
    save("templates", templates)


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
