"""Run every method on every split."""

import os
import platform
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from vfr.errors import require
from vfr.evaluation.cache import Cache, code_digest, digest, versions
from vfr.evaluation.context import Context
from vfr.evaluation.data import Dataset, Split
from vfr.evaluation.figures import Evaluation, Row, Scored, figures_of, paired
from vfr.evaluation.inputs import ArrayInputs, ClipInputs, front_end_key
from vfr.evaluation.loaders import load_dataset
from vfr.evaluation.methods import Method, ablation_of, methods_of
from vfr.evaluation.protocols import Protocol
from vfr.evaluation.published import published
from vfr.evaluation.trial import Outcome, Trial
from vfr.gallery.enrolment import EnrolledVectors
from vfr.gallery.recipe import Recipe
from vfr.matching.assignment import Policy
from vfr.media.kinds import PHOTOS, suffix
from vfr.media.paths import AnyPath
from vfr.progress import Progress, ignore
from vfr.scorers import Scorer
from vfr.wording import some

Outcomes = dict[tuple[Method, Split], Outcome]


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
    ablation: bool = False,
    closed_set: bool = False,
    false_accept: float = 0.01,
    cache: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Each of `recipes` with each of `scorers`, on the same splits of `data`.

    `ablation` takes the place of `scorers` with the steps from standard to heteroscedastic PLDA.
    `closed_set` leaves out vfr's own open-set answer. A file that cannot be read is a failure of
    every method, and is listed among the result's `problems`.
    """
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    require(dataset.items, "the data set is empty")
    protocol, policy = protocol or Protocol(), Policy(false_accept)
    models = models or os.environ.get("VFR_MODELS")
    methods_for = partial(
        methods_of,
        recipes or [dataset.recipe],
        settings=settings or {},
        detector=detector,
        feature=feature,
        models=Path(models) if models else None,
    )
    splits = protocol.splits(dataset)
    if ablation:
        require(not scorers and len(recipes) <= 1, "`ablation` takes one recipe and no scorer")
        enrolled = (dataset.items[at].content for split in splits for at in split.gallery)
        of_videos = dataset.is_footage and any(
            isinstance(path, Path) and suffix(path) not in PHOTOS for path in enrolled
        )
        scorers = ablation_of(methods_for(["hplda"])[0].recipe, of_videos=of_videos)
    methods = methods_for(scorers or dataset.scorers)
    require(
        not (dataset.is_footage and (protocol.block or protocol.noise)),
        "`block` and `noise` need cropped faces: rows of pixels, or images with `cropped`",
    )
    context = Context(dataset, Cache(enabled=cache), scheduler, progress or ignore, protocol.seed)
    context.notes += [*dataset.notes, *_caveats(dataset, splits, context.fingerprints)]
    describe = bool(feature) or not dataset.is_features
    alike, outcomes = defaultdict(list), Outcomes()
    for method in methods:
        alike[front_end_key(method.recipe)].append(method)
    for group in alike.values():
        outcomes |= _outcomes(context, group, splits, None if closed_set else policy, describe)
    rows = tuple(_rows(context, splits, methods, outcomes, false_accept))
    notes = tuple(dict.fromkeys(filter(None, [*context.notes, context.cache.fault])))
    run = {
        "seed": protocol.seed,
        "data": {
            "items": len(dataset.items),
            "labels": len(dataset.by_label()),
            "sha256": digest(context.fingerprints, [item.label for item in dataset.items]),
            "uses_detector": dataset.is_footage,
            "uses_feature": describe,
        },
        "protocol": asdict(protocol),
        "methods": {method.name: method.to_json() for method in methods},
        "versions": {"python": platform.python_version(), **versions()},
        "code": code_digest(trials=True),
    }
    inputs = tuple(dataset.inputs)
    return Evaluation(dataset.name, rows, false_accept, notes, context.problems, run, inputs)


def _caveats(dataset: Dataset, splits: Sequence[Split], contents: Sequence[str]) -> Iterator[str]:
    """What about a data set would make its figures mean something else than they seem to."""
    items = dataset.items
    strangers = {items[place].label for place in dataset.places("stranger")}
    both = sorted(strangers & set(dataset.by_label()))
    require(not both, f"{some(both)} cannot be a stranger and also enrolled or a probe")
    enrolled = {items[place].label for split in splits for place in split.gallery}
    if never := [label for label in dataset.by_label() if label not in enrolled]:
        yield f"Never in a gallery, so counted as strangers: {some(never)}."
    copies: set[str] = set()
    for split in splits:
        gallery = {contents[place] for place in split.gallery}
        copies.update(items[place].name for place in split.probes if contents[place] in gallery)
    if copies:
        yield f"These probes are copies of gallery items, which flatters: {some(sorted(copies))}."


def _outcomes(
    context: Context,
    methods: Sequence[Method],
    splits: Sequence[Split],
    policy: Policy | None,
    describe: bool,
) -> Outcomes:
    """Of methods that share their vectors."""
    dataset, recipe = context.dataset, methods[0].recipe
    if dataset.is_footage:
        if not recipe.options.as_published and any(split.frames for split in splits):
            context.notes.append(
                f"{recipe.name} chooses its own frames, so it runs at full length only."
            )
            splits = [split for split in splits if not split.frames]
        inputs: ClipInputs | ArrayInputs = ClipInputs(context, recipe, splits)
    else:
        inputs = ArrayInputs(context, recipe, describe=describe)
    policy = policy if inputs.can_decide else None

    def faces(place: int, split: Split, *, to_enrol: bool = False) -> Any:
        own = inputs.faces(place, split, to_enrol=to_enrol)
        if isinstance(own, EnrolledVectors):
            return replace(own, vectors=own.vectors[: split.frames])
        return own

    def trial(method: Method, split: Split) -> Trial:
        gallery = {
            label: [each for place in own if (each := faces(place, split, to_enrol=True))]
            for label, own in dataset.by_label(split.gallery).items()
        }
        return Trial(method, gallery, [faces(place, split) for place in split.probes], policy)

    enrolled = {place: split for split in splits for place in split.gallery}
    if faceless := [at for at, split in enrolled.items() if not faces(at, split, to_enrol=True)]:
        names = some(dataset.items[place].name for place in faceless)
        context.notes.append(f"{recipe.name} found no face to enrol in {names}.")
    way = digest(
        code_digest(trials=True), dataset.is_footage, inputs.key, policy, context.fingerprints
    )
    # A file that failed to be read this once must not spoil later runs.
    way = digest(way, [item.label for item in dataset.items], sorted(context.problems.values()))
    keys = {
        (each, split): digest(
            way, each.own and each.name, each.recipe.scorer, each.recipe.options, split
        )
        for each, split in product(methods, splits)
    }
    # The user's code may have changed in ways that no key could see.
    own = {key for (method, _), key in keys.items() if method.own}
    found = context.compute(
        Outcome, {key: partial(trial, *pair) for pair, key in keys.items()}, own
    )
    return {pair: found[key] for pair, key in keys.items()}


def _rows(
    context: Context,
    splits: Sequence[Split],
    methods: Sequence[Method],
    outcomes: Outcomes,
    false_accept: float,
) -> Iterator[Row]:
    dataset, firsts = context.dataset, dict[tuple[str, str], Row]()
    for condition, method in product(dict.fromkeys(split.condition for split in splits), methods):
        trials = tuple(
            Scored(
                tuple(dataset.by_label(split.gallery)),
                tuple(dataset.items[probe] for probe in split.probes),
                outcomes[method, split],
            )
            for split in splits
            if split.condition == condition and (method, split) in outcomes
        )
        if trials:
            figures = figures_of(trials, false_accept)
            share, source = published(dataset, condition, method.kind) or (None, "")
            context.notes += [*figures.notes, source]
            row = Row(condition, method.name, figures, share, trials)
            first = firsts.setdefault((condition, front_end_key(method.recipe)), row)
            yield row if first is row else replace(row, paired=paired(row, first))
