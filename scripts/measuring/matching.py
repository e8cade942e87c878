"""What each part of matching gains on edited footage. The tracks are found once."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

import vfr
from measuring.bench import Bench, table
from measuring.edited import Case, cases_of, seconds_named, summary
from vfr.matching.assignment import Policy
from vfr.matching.likelihood import LikelihoodRatio
from vfr.matching.models import Models
from vfr.matching.templates import Templates
from vfr.matching.timeline import decide
from vfr.pipeline.chain import examine
from vfr.records import Floats, Footage

_GRID = {"kinship": (1.0, 1.25, 1.8), "linking": (0.3, 1.0, 3.0), "context": (3.0, 6.0)}
_MOST_WRONG = 0.015
_PROGRAMMES = {"club": "terrace", "call": "canteen"}  # the others go by their names' first words


class OneMean(LikelihoodRatio):
    """A template is its mean alone."""

    def _standard(self, ours: Models, theirs: Models) -> Floats:
        wholes = [np.repeat(each.firsts, each.sizes) for each in (ours, theirs)]
        return super()._standard(ours, theirs)[np.ix_(*wholes)]


class OneVariance(LikelihoodRatio):
    """A profile or a blur is scored as any face is."""

    def _nuisance(self, models: Models) -> Floats:
        return np.zeros((len(models.means), 1))


class Plain(OneMean, OneVariance):
    pass


_STEPS = {
    "One mean template": (Plain, {"linking": 0}),
    "Local models": (OneVariance, {"linking": 0}),
    "with their own variances": (LikelihoodRatio, {"linking": 0}),
    "and other tracks": (LikelihoodRatio, {"context": 0}),
    "**and context: the default**": (LikelihoodRatio, {}),
    "The default, with one mean template": (OneMean, {}),
    "The default, with one variance": (OneVariance, {}),
}


def section(bench: Bench) -> str:
    cases = {case.name: case for case in cases_of(bench) if case.labels["photos"]}

    @cache
    def tracks(name: str) -> Footage:
        _, recipe, matcher = vfr.Gallery(cases[name].gallery).fitted()
        return examine(cases[name].clip, recipe.front_end, scoring=matcher.scoring)

    def seconds(case: Case, kind: type, settings: dict, without: int | None = None) -> tuple:
        _, recipe, matcher = vfr.Gallery(case.gallery).fitted()
        recipe, footage = recipe.customised(settings=settings), tracks(case.name)
        calibrator = kind(recipe.feature, recipe.options.kinship)
        matcher = replace(matcher, linker=replace(recipe.linker, calibrator=calibrator))
        if without is not None:
            own, names = matcher.templates, np.delete(matcher.names, without).tolist()
            kept = np.flatnonzero(own.owners != without)
            owners = own.owners[kept] - (own.owners[kept] > without)
            others = Templates(own.whitening, owners, own.models.take(kept), own.whitened[kept])
            matcher = replace(matcher, names=names, templates=others)
        return seconds_named(
            bench.data, case.labels, [decide(case.clip, footage, matcher, Policy())]
        )

    def cells(found: list) -> list[str]:
        return [f"{share:.1%}" for share in summary(found)]

    absences = [
        (case, person)
        for case in cases.values()
        if (cast := len(vfr.Gallery(case.gallery).people())) > 1
        for person in range(cast)
    ]
    rows = [
        [
            step,
            *cells([seconds(case, *how) for case in cases.values()]),
            cells([seconds(case, *how, person) for case, person in absences])[1],
        ]
        for step, how in _STEPS.items()
    ]
    # Each programme in turn gets the settings that do best on all the others.
    grid = [dict(zip(_GRID, values, strict=True)) for values in product(*_GRID.values())]
    tried = np.array([[seconds(c, LikelihoodRatio, each) for c in cases.values()] for each in grid])
    programmes = np.array([_PROGRAMMES.get(name, name.partition("_")[0]) for name in cases])
    held_out = []
    for programme in dict.fromkeys(programmes):
        merits = [summary(own[programmes != programme]) for own in tried]
        best = np.argmax([named * (wrong <= _MOST_WRONG) for named, wrong in merits])
        held_out += list(tried[best, programmes == programme])
    rows.append(["Settings chosen on the other programmes", *cells(held_out), ""])
    return table(["", "Named", "Wrongly", "Wrongly, with one of the cast not enrolled"], rows)
