"""Everything that a gallery derives from its crops: vectors, models and the roster."""

import secrets
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, get_type_hints

from vfr.errors import StoreError
from vfr.pipeline.crop import from_snapshot, measured
from vfr.pipeline.enrol import Described, all_face_sets, describe_source, face_sets
from vfr.pipeline.match import Matcher
from vfr.pipeline.recipe import Recipe
from vfr.plda import Plda
from vfr.records import Crop, Snapshot
from vfr.scorers import Hplda, Model
from vfr.scorers.plda import PersonModels
from vfr.store.database import DamageError, Database
from vfr.store.gallery import Source, Tables
from vfr.store.packing import pack, unpack
from vfr.unknown import Roster
from vfr.vectors import evenly
from vfr.workers import in_threads

# Up to this many people, or once it has grown by half, a gallery refits everyone.
_SMALL, _GROWTH = 100, 1.5
# Up to this many people, every model is loaded and scored.
_LOADED_WHOLE = 40
_BATCH = 50


class RefittedError(StoreError):
    """Another program refitted the gallery while its models were being read one by one."""


def crops_of(source: Source, snapshots: Sequence[Snapshot], recipe: Recipe) -> list[Crop]:
    """A source's crops with each face placed by the recipe's detector; it may not see them all."""
    crops = [from_snapshot(snapshot) for snapshot in snapshots]
    if source.detector == recipe.name_of("detector"):
        return crops
    return [exact for crop in crops if (exact := measured(crop, recipe.detector))]


def derive(source: Source, snapshots: Sequence[Snapshot], recipe: Recipe) -> Described | None:
    crops = crops_of(source, snapshots, recipe)
    return describe_source(crops, recipe, is_photo=source.is_photo) if crops else None


def described(tables: Tables, recipe: Recipe, person: int) -> dict[int, Described]:
    """A person's vectors by source: as stored, or else from the crops."""
    found = {}
    for number, source in tables.sources(person).items():
        data = tables.vectors(number)
        vectors = (
            unpack(Described, data) if data else derive(source, tables.snapshots(number), recipe)
        )
        if vectors is not None:
            found[number] = vectors
    if not found:
        name = next(name for name, each in tables.people().items() if each == person)
        raise StoreError(
            f"this recipe sees no face in the crops of {name}; enrol more of them, or remove them"
        )
    return found


def redescribe(tables: Tables, recipe: Recipe) -> None:
    tables.clear_vectors()
    sources = (
        item for person in tables.people().values() for item in tables.sources(person).items()
    )
    jobs = ((number, source, tables.snapshots(number)) for number, source in sources)
    for number, vectors in in_threads(lambda job: (job[0], derive(job[1], job[2], recipe)), jobs):
        if vectors is not None:
            tables.set_vectors(number, pack(vectors))


def refit(tables: Tables, recipe: Recipe, changed: Collection[int] | None = None) -> None:
    """Bring the models up to date. A large gallery fits only the `changed` people, if given."""
    ids, scorer = list(tables.people().values()), _separable(recipe)

    def load(places: Iterable[int]) -> dict[int, list[Described]]:
        return {place: list(described(tables, recipe, ids[place]).values()) for place in places}

    fitted = tables.setting("fit", {"people": 0})["people"]
    if (
        scorer
        and changed is not None
        and _SMALL < len(ids) <= _GROWTH * fitted
        and tables.model("roster")
    ):
        shared, roster = (
            unpack(Plda, tables.model("shared")),
            unpack(Roster, tables.model("roster")),
        )
        places = [place for place, person in enumerate(ids) if person in changed]
    else:
        tables.clear_models()
        tables.set("fit", {"people": len(ids), "token": secrets.token_hex(8)})
        if not ids:
            return
        if scorer is None:
            matcher = Matcher.fit(
                recipe, {str(place): own for place, own in load(range(len(ids))).items()}
            )
            tables.set_model("everyone", pack(matcher.model))
            tables.set_model("roster", pack(matcher.roster))
            return
        # Variants make a person's vectors ten times as many.
        sample = load(evenly(len(ids), _SMALL if recipe.options.variants else 10 * _SMALL).tolist())
        shared, roster = (
            scorer.fit_shared(all_face_sets(sample)),
            Roster.fit(all_face_sets(sample, looks=True)),
        )
        del sample
        tables.set_model("shared", pack(shared))
        places = list(range(len(ids)))
    for start in range(0, len(places), _BATCH):
        batch = load(places[start : start + _BATCH])
        roster = roster.updated(all_face_sets(batch, looks=True))
        for place, own in batch.items():
            tables.set_model(
                f"person {ids[place]}", pack(scorer.fit_person(shared, face_sets(place, own)))
            )
    tables.set_model("roster", pack(roster))


def load_matcher(database: Database, tables: Tables, recipe: Recipe) -> Matcher:
    people, scorer = tables.people(), _separable(recipe)
    if not people:
        raise StoreError(f"nobody is enrolled in {database.path}; add people with 'vfr enroll'")
    if (packed := tables.model("roster")) is None:
        return Matcher.fit(
            recipe,
            {name: list(described(tables, recipe, id).values()) for name, id in people.items()},
        )
    roster = unpack(Roster, packed)
    if roster.people != len(people):
        raise DamageError("its models are not of its people")
    model: Model | Callable[[int], Model]
    if scorer is None:
        kind: Any = get_type_hints(recipe.scorer.fit)["return"]
        model = unpack(kind, tables.model("everyone"))
    elif len(people) <= _LOADED_WHOLE:
        model = scorer.assemble(
            unpack(Plda, tables.model("shared")), [_person(tables, id) for id in people.values()]
        )
    else:
        model = _loader(database, tables, scorer, list(people.values()))
    return Matcher(recipe, list(people), roster, model, tables.setting("tightening", 0.0))


def _loader(
    database: Database, tables: Tables, scorer: Hplda, ids: Sequence[int]
) -> Callable[[int], Model]:
    shared, fit = unpack(Plda, tables.model("shared")), tables.setting("fit")

    @lru_cache(maxsize=128)
    def load(place: int) -> Model:
        with database.reading() as connection:
            if Tables(connection).setting("fit") != fit:
                raise RefittedError(f"{database.path} was changed meanwhile; run the command again")
            return scorer.assemble(shared, [_person(Tables(connection), ids[place])])

    return load


def _person(tables: Tables, person: int) -> PersonModels:
    return unpack(PersonModels, tables.model(f"person {person}"))


def _separable(recipe: Recipe) -> Hplda | None:
    """The scorer, if it can fit and score one person at a time."""
    return recipe.scorer if isinstance(recipe.scorer, Hplda) and recipe.scorer.shrinkage else None
