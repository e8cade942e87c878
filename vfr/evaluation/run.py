"""Run every method on every split."""

import os
import platform
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from vfr.errors import require
from vfr.evaluation.cache import Cache, code_digest, digest, versions
from vfr.evaluation.data import Dataset, Split
from vfr.evaluation.doubts import doubts
from vfr.evaluation.figures import Scored, figures_of
from vfr.evaluation.loaders import load_dataset
from vfr.evaluation.methods import Method, methods_of
from vfr.evaluation.protocols import Protocol
from vfr.evaluation.published import published
from vfr.evaluation.results import Evaluation, Row
from vfr.evaluation.schedule import Outcomes, run_trials
from vfr.evaluation.supply import Filmed, Given, Stages, Supply, Workshop, way_of_seeing
from vfr.paths import AnyPath
from vfr.pipeline.match import Policy
from vfr.pipeline.recipe import Recipe
from vfr.scorers import Scorer
from vfr.wording import some


def evaluate(
    data: Dataset | AnyPath,
    protocol: Protocol | None = None,
    *,
    recipes: Sequence[str | Recipe] = (),
    scorers: Sequence[str | Scorer] = (),
    detector: str | None = None,
    feature: str | None = None,
    settings: Mapping[str, Any] | None = None,
    models: AnyPath | None = None,
    closed_set: bool = False,
    false_accept: float = 0.01,
    cache: bool = True,
    scheduler: str | None = None,
    stages: Stages | None = None,
) -> Evaluation:
    """Each of `recipes` with each of `scorers`, on the same splits of `data`.

    `closed_set` leaves out vfr's own open-set answer. A file that cannot be read is a failure of
    every method, and is listed among the result's `problems`.
    """
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    require(dataset.items, "the data set is empty")
    protocol, policy = protocol or Protocol(), Policy(false_accept)
    models = models or os.environ.get("VFR_MODELS")
    methods = methods_of(
        recipes or [dataset.recipe],
        scorers or dataset.scorers,
        settings or {},
        detector=detector,
        feature=feature,
        models=Path(models) if models else None,
    )
    require(
        not (dataset.is_footage and (protocol.block or protocol.noise)),
        "--block and --noise need cropped faces: rows of pixels, or images with --cropped",
    )
    splits = protocol.splits(dataset)
    stages = stages or (lambda *_: nullcontext())
    shop = Workshop(dataset, Cache(enabled=cache), scheduler, stages, protocol.seed)
    shop.notes += [*dataset.notes, *doubts(dataset, splits, shop.fingerprints)]
    alike = defaultdict(list)
    for method in methods:
        alike[way_of_seeing(method.recipe)].append(method)
    describe = bool(feature) or not dataset.is_features
    outcomes: Outcomes = {}
    for group in alike.values():
        supply, usable = _supply(shop, group[0].recipe, splits, describe=describe)
        deciding = policy if supply.can_decide and not closed_set else None
        outcomes |= run_trials(shop, supply, group, usable, deciding)
    rows = tuple(_rows(shop, splits, methods, outcomes, false_accept))
    return Evaluation(
        dataset.name,
        rows,
        false_accept,
        tuple(dict.fromkeys(filter(None, [*shop.notes, shop.cache.fault]))),
        shop.problems,
        _record(shop, protocol, methods, describe=describe),
        tuple(dataset.inputs),
    )


def _supply(
    shop: Workshop, recipe: Recipe, splits: Sequence[Split], *, describe: bool
) -> tuple[Supply, dict[int, Split]]:
    """A recipe's vectors, and by their places the splits that it can run."""
    dataset, usable = shop.dataset, dict(enumerate(splits))
    if dataset.is_footage and not recipe.options.as_published:
        usable = {place: split for place, split in usable.items() if split.frames is None}
    if len(usable) < len(splits):
        shop.notes.append(f"{recipe.name} chooses its own frames, so it runs at full length only.")
    supply = (
        Filmed(shop, recipe, list(usable.values()))
        if dataset.is_footage
        else Given(shop, recipe, describe=describe)
    )
    enrolled = {place: split for split in usable.values() for place in split.gallery}
    if faceless := [at for at, split in enrolled.items() if not supply.enrolled(at, split)]:
        names = some(dataset.items[place].name for place in faceless)
        shop.notes.append(f"{recipe.name} found no face to enrol in {names}.")
    return supply, usable


def _rows(
    shop: Workshop,
    splits: Sequence[Split],
    methods: Sequence[Method],
    outcomes: Outcomes,
    false_accept: float,
) -> Iterator[Row]:
    dataset = shop.dataset
    for condition, method in product(dict.fromkeys(split.condition for split in splits), methods):
        trials = tuple(
            Scored(
                tuple(dataset.by_label(split.gallery)),
                tuple(dataset.items[probe] for probe in split.probes),
                outcomes[method, place],
            )
            for place, split in enumerate(splits)
            if split.condition == condition and (method, place) in outcomes
        )
        if trials:
            figures = figures_of(trials, false_accept)
            share, source = published(dataset, condition, method.kind) or (None, "")
            shop.notes += [*figures.notes, source]
            yield Row(condition, method.name, figures, share, trials)


def _record(
    shop: Workshop, protocol: Protocol, methods: Sequence[Method], *, describe: bool
) -> dict[str, Any]:
    dataset = shop.dataset
    return {
        "seed": protocol.seed,
        "data": {
            "items": len(dataset.items),
            "labels": len(dataset.by_label()),
            "sha256": digest(shop.fingerprints, [item.label for item in dataset.items]),
            "uses_detector": dataset.is_footage,
            "uses_feature": describe,
        },
        "protocol": asdict(protocol),
        "methods": {method.name: method.to_json() for method in methods},
        "versions": {"python": platform.python_version(), **versions()},
        "code": code_digest(matching=True),
    }
