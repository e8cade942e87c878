"""Run the trials that the cache does not hold yet, and keep each as soon as it is done."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vfr.evaluation.cache import code_digest, digest
from vfr.evaluation.data import Split
from vfr.evaluation.methods import Method
from vfr.evaluation.supply import Supply, Workshop
from vfr.evaluation.trial import Outcome, Trial, run_trial
from vfr.jobs import run_jobs
from vfr.pipeline.match import Policy

Outcomes = dict[tuple[Method, int], Outcome]  # by method and place among the splits


def run_trials(
    shop: Workshop,
    supply: Supply,
    methods: Sequence[Method],
    splits: Mapping[int, Split],
    policy: Policy | None,
) -> Outcomes:
    dataset, outcomes = shop.dataset, Outcomes()
    way = digest(code_digest(matching=True), supply.key, policy, shop.fingerprints)
    # A file that failed to be read this once must not spoil later runs.
    way = digest(way, [item.label for item in dataset.items], sorted(shop.problems.values()))
    keys: dict[tuple[Method, int], str] = {}
    for method in methods:
        for place, split in splits.items():
            key = digest(way, method.recipe.scorer, method.recipe.options.fusion, split)
            # The user's code may have changed in ways that no key could see.
            if method.own is None and (outcome := shop.cache.get(Outcome, key)):
                outcomes[method, place] = outcome
            else:
                keys[method, place] = key
    waiting = list(keys)

    def jobs() -> Iterator[tuple[int, Trial]]:
        for number, (method, place) in enumerate(waiting):
            split = splits[place]
            gallery = {
                label: [each for item in own if (each := supply.enrolled(item, split))]
                for label, own in dataset.by_label(split.gallery).items()
            }
            probes = [supply.probe(item, split) for item in split.probes]
            yield number, Trial(method, gallery, probes, policy)

    with shop.stages("Running trials", len(waiting)) as progress:
        for (number, _), outcome in run_jobs(_run_numbered, jobs(), scheduler=shop.scheduler):
            outcomes[waiting[number]] = outcome
            if waiting[number][0].own is None:
                shop.cache.put(keys[waiting[number]], outcome)
            if progress:
                progress(Path(str(number)), 1.0)
    return outcomes


def _run_numbered(job: tuple[int, Trial]) -> Outcome:
    return run_trial(job[1])
