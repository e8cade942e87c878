"""What an evaluation answers with: the trials of each method and condition, summed up."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vfr.evaluation import metrics
from vfr.evaluation.data import Item
from vfr.evaluation.trial import Outcome
from vfr.records import Floats, Ints

_FEWEST_FOR_EER = 10
_ROC_POINTS = 200


@dataclass(frozen=True, eq=False)
class Scored:
    """A trial's outcome beside the truth."""

    people: tuple[str, ...]  # the columns of the scores
    probes: tuple[Item, ...]  # the rows
    outcome: Outcome

    @cached_property
    def truth(self) -> Ints:
        columns = {person: column for column, person in enumerate(self.people)}
        return np.array([columns.get(probe.label, -1) for probe in self.probes], int)

    @cached_property
    def ranks(self) -> Floats:
        return metrics.ranks(self.outcome.scores, self.truth)

    @cached_property
    def best(self) -> list[str | None]:
        """Each probe's first candidate, if it has a face."""
        rows = self.outcome.scores
        return [self.people[row.argmax()] if np.isfinite(row.max()) else None for row in rows]


@dataclass(frozen=True)
class Naming:
    """Counts of vfr's own answers, whose threshold has seen no probe."""

    right: int
    wrong: int
    strangers_named: int
    any_wrong: int  # probes, strangers' too, in which any appearance got another's name


@dataclass(frozen=True)
class Figures:
    """Shares are from 0 to 1, and None where `notes` says that there is too little to go on."""

    trials: int
    probes: int  # of enrolled people, over all trials
    strangers: int
    no_face: int  # among both
    right: int
    rank1: float | None  # the mean over trials
    deviation: float | None  # the sample standard deviation over trials
    interval: tuple[float, float] | None  # 95%
    eer: float | None
    identification_rate: float | None  # at the false-accept rate, with hindsight
    naming: Naming | None
    fit_seconds: float  # a trial
    match_seconds: float  # a probe
    cmc: tuple[float, ...]
    roc: tuple[tuple[float, float], ...]  # false-accept and true-accept rates
    confusion: tuple[tuple[str, str | None, int], ...]  # truth, first candidate, count
    notes: tuple[str, ...]


def figures_of(trials: Sequence[Scored], false_accept: float) -> Figures:
    probes = [probe for trial in trials for probe in trial.probes]
    best = [name for trial in trials for name in trial.best]
    known = np.concatenate([trial.truth >= 0 for trial in trials])
    ranks = np.concatenate([trial.ranks for trial in trials])
    tops = np.concatenate([trial.outcome.scores.max(axis=1) for trial in trials])
    shares = [float(np.mean(t.ranks[t.truth >= 0] == 1)) for t in trials if (t.truth >= 0).any()]
    # A probe that comes back in another trial is no new evidence.
    distinct, distinct_strangers = (
        len({probes[place] for place in np.flatnonzero(which)}) for which in (known, ~known)
    )
    notes = []
    if not shares:
        notes.append("No probe shows an enrolled person, so there is no rank-1.")
    elif len(shares) == 1:
        notes.append("One trial is too few for a deviation.")
    curve = _roc(trials) if distinct >= _FEWEST_FOR_EER else None
    if curve is None:
        notes.append(f"An ROC and an EER need two people and {_FEWEST_FOR_EER} different probes.")
    rate, needed = None, math.ceil(1 / false_accept - 1e-9)
    if shares and distinct_strangers >= needed:
        right = np.where(ranks == 1, tops, -np.inf)[known]
        rate = metrics.identification_rate(right, tops[~known], false_accept)
    elif shares and distinct_strangers:
        notes.append(
            f"Too few strangers for a DIR at {false_accept * 100:g}%, "
            f"which needs {needed} different ones."
        )
    rank1 = float(np.mean(shares)) if shares else None
    longest = max(len(trial.people) for trial in trials)
    confusion = Counter((probes[place].label, best[place]) for place in np.flatnonzero(known))
    return Figures(
        trials=len(trials),
        probes=int(known.sum()),
        strangers=int((~known).sum()),
        no_face=best.count(None),
        right=int((ranks == 1).sum()),
        rank1=rank1,
        deviation=float(np.std(shares, ddof=1)) if len(shares) > 1 else None,
        interval=None if rank1 is None else metrics.wilson(rank1, distinct),
        eer=metrics.equal_error_rate(*curve) if curve else None,
        identification_rate=rate,
        naming=_naming(trials),
        fit_seconds=float(np.mean([trial.outcome.fit_seconds for trial in trials])),
        match_seconds=sum(trial.outcome.match_seconds for trial in trials) / len(probes),
        cmc=tuple(metrics.cmc(ranks[known], longest).tolist()) if shares else (),
        roc=_thinned(*curve) if curve else (),
        confusion=tuple((truth, name, count) for (truth, name), count in confusion.items()),
        notes=tuple(notes),
    )


def _roc(trials: Sequence[Scored]) -> tuple[Floats, Floats] | None:
    scores = np.concatenate([trial.outcome.scores.ravel() for trial in trials])
    own = np.concatenate([(t.truth[:, None] == np.arange(len(t.people))).ravel() for t in trials])
    return None if own.all() else metrics.roc(scores[own], scores[~own])


def _thinned(false: Floats, true: Floats) -> tuple[tuple[float, float], ...]:
    """The curve's best point at rates spaced as a logarithmic axis would have them."""
    rates = np.append(0, np.geomspace(1e-6, 1, _ROC_POINTS))
    kept = np.unique(np.searchsorted(false, rates, "right") - 1)
    return tuple(zip(false[kept].tolist(), true[kept].tolist(), strict=True))


def _naming(trials: Sequence[Scored]) -> Naming | None:
    answered = [
        (probe.label if column >= 0 else None, answer)
        for trial in trials
        if trial.outcome.answers is not None
        for probe, column, answer in zip(
            trial.probes, trial.truth, trial.outcome.answers, strict=True
        )
    ]
    if not answered:
        return None
    named = [(truth, answer.name) for truth, answer in answered if answer.name]
    return Naming(
        right=sum(name == truth for truth, name in named),
        wrong=sum(truth not in (None, name) for truth, name in named),
        strangers_named=sum(truth is None for truth, _ in named),
        any_wrong=sum(bool({a.name, *a.names} - {truth, None}) for truth, a in answered),
    )


@dataclass(frozen=True)
class Paired:
    """A method beside the first one that has the same faces, probe by probe."""

    baseline: str
    wins: int
    losses: int
    p: float  # two-sided, by McNemar's exact test


@dataclass(frozen=True, eq=False)
class Row:
    """One method under one condition."""

    condition: str
    method: str
    figures: Figures
    published: float | None  # the paper's rank-1
    trials: tuple[Scored, ...] = field(repr=False)
    paired: Paired | None = None

    def to_json(self) -> dict[str, Any]:
        named = {"condition": self.condition, "method": self.method, "published": self.published}
        return named | asdict(self.figures) | {"paired": self.paired and asdict(self.paired)}


def paired(row: Row, baseline: Row) -> Paired:
    """A probe that comes back in several trials counts once, for whichever got it right more."""
    leads = Counter[Item]()
    for sign, trials in ((1, row.trials), (-1, baseline.trials)):
        for trial in trials:
            for place in np.flatnonzero(trial.ranks == 1):
                leads[trial.probes[place]] += sign
    wins, losses = len(+leads), len(-leads)
    return Paired(baseline.method, wins, losses, metrics.sign_test(wins, losses))


@dataclass(frozen=True, eq=False)
class Evaluation:
    dataset: str
    rows: tuple[Row, ...]
    false_accept: float
    notes: tuple[str, ...]
    problems: Mapping[str, str]  # by item, why it was not read whole
    run: Mapping[str, Any]  # the seed, protocol, methods and versions: enough to do it again
    inputs: tuple[Path, ...] = field(repr=False)  # which no output may replace

    def to_json(self) -> dict[str, Any]:
        return {
            "dataset": self.dataset,
            "false_accept": self.false_accept,
            "rows": [row.to_json() for row in self.rows],
            "notes": list(self.notes),
            "problems": dict(self.problems),
            "run": dict(self.run),
        }
