"""Divide a data set into galleries and probes. One seed always gives the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath
from typing import Annotated

import numpy as np

from vfr.errors import require
from vfr.evaluation.data import Dataset, Split
from vfr.settings import Count, Range, Settings

_DEFAULT_FOLDS = 5
# Small galleries are drawn many times, and each draw meets a fresh sample of the strangers.
_STRANGERS_A_DRAW = 100
_Counts = Annotated[Sequence[int], Range(1)]
_Whole = Annotated[int, Range(0)]


@dataclass(frozen=True)
class Protocol(Settings):
    """How to divide the data. Each number in a sequence is one row of results."""

    # One of these three takes the place of the data set's own roles or trials.
    folds: Annotated[Sequence[int], Range(2)] = ()
    train: _Counts = ()  # random gallery items a person
    enrol: Sequence[str] = ()  # patterns of the gallery's files, one a trial
    by_subject: bool = False  # no subject is on both sides of a fold
    # These add rows beside the plain one.
    leave_out: _Whole = 0  # so many folds of people, each in turn strangers
    people: _Counts = ()  # galleries of so many people, drawn at random
    frames: _Counts = ()
    block: _Counts = ()  # the side of a black square, in pixels
    noise: Annotated[Sequence[float], Range(0, 1, above=True)] = ()  # the share of pixels
    # How many of each person's gallery items and probes get those. By default, every probe.
    spoil: Annotated[tuple[int, int] | None, Range(0)] = None
    trials: Count = 10  # of `train` and `people`
    seed: _Whole = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        ways = [self.folds or self.by_subject, self.train, self.enrol]
        require(sum(map(bool, ways)) <= 1, "choose one of `folds`, `train` and `enrol`")
        require(self.leave_out != 1, "`leave_out` must be 2 or more")
        require(all(self.enrol), "`enrol` needs a pattern, such as 'near*'")
        require(self.spoil is None or self.block or self.noise, "`spoil` needs `block` or `noise`")

    def splits(self, dataset: Dataset) -> list[Split]:
        plain = self._plain(dataset)
        for split in plain:
            require(split.gallery and split.probes, "a trial needs both a gallery and probes")
        splits = list(plain)
        for condition, trials in groupby(plain, lambda split: split.condition):
            own = list(trials)
            splits += [part for split in own for part in self._opened(dataset, split)]
            for size in dict.fromkeys(self.people):
                splits += self._drawn(dataset, own, size, self._rng(condition, size))
        return [each for split in splits for each in self._hardened(dataset, split)]

    def _rng(self, *purpose: object) -> np.random.Generator:
        """A stream for each purpose, so that asking for one more row changes no other."""
        return np.random.default_rng([self.seed, *repr(purpose).encode()])

    def _plain(self, dataset: Dataset) -> list[Split]:
        if self.train:
            return [each for k in dict.fromkeys(self.train) for each in self._sampled(dataset, k)]
        if self.enrol:
            return [_matching(dataset, pattern) for pattern in self.enrol]
        if not self.folds and not self.by_subject:
            if dataset.splits:
                strangers = dataset.places("stranger")
                own = dataset.splits(self._rng())
                return [replace(split, probes=split.probes + strangers) for split in own]
            if dataset.places("gallery") or dataset.places("probe"):
                return [dataset.split("", dataset.places("gallery"))]
        most = max(map(len, dataset.by_label().values()), default=0)
        require(most >= 2, "nobody has two clips or images, so there is nothing to test on")
        counts = dict.fromkeys(self.folds or [min(_DEFAULT_FOLDS, most)])
        return [split for k in counts for split in self._folded(dataset, k)]

    def _folded(self, dataset: Dataset, count: int) -> Iterator[Split]:
        rng, people = self._rng("folds", count), dataset.by_label()
        everyone = [place for own in people.values() for place in own]
        if self.by_subject:
            subjects: dict[str, list[int]] = {}
            for place in everyone:
                subjects.setdefault(dataset.items[place].subject, []).append(place)
            require(
                "" not in subjects,
                "`by_subject` needs a 'subject' column, or file names such as SUBJECT_1.png",
            )
            cards = [subjects[name] for name in rng.permutation(sorted(subjects))]
        else:
            # Dealt in turn, a person's items lie in different folds. A lone item is never tested.
            tested = (own for own in people.values() if len(own) > 1)
            cards = [[place] for own in tested for place in rng.permutation(own).tolist()]
        require(len(cards) >= count, f"{count} folds are more than the {len(cards)} to divide")
        for fold in range(count):
            probes = {place for card in cards[fold::count] for place in card}
            yield dataset.split(f"{count} folds", set(everyone) - probes)

    def _sampled(self, dataset: Dataset, count: int) -> Iterator[Split]:
        rng, people = self._rng("train", count), dataset.by_label()
        for label, own in people.items():
            require(len(own) >= count, f"`train` {count} is more than the {len(own)} of {label}")
        for _ in range(self.trials):
            chosen = (rng.choice(own, count, replace=False).tolist() for own in people.values())
            yield dataset.split(f"train {count}", (place for own in chosen for place in own))

    def _opened(self, dataset: Dataset, split: Split) -> Iterator[Split]:
        """Fold k leaves out every person at position k, whose gallery items are probes too."""
        people = dataset.by_label(split.gallery)
        require(self.leave_out <= len(people), "`leave_out` is more than the number of people")
        for fold in range(self.leave_out):
            out = [p for label in sorted(people)[fold :: self.leave_out] for p in people[label]]
            gallery = tuple(sorted(set(split.gallery) - set(out)))
            yield Split(_and(split.condition, "open set"), gallery, (*split.probes, *out))

    def _drawn(
        self, dataset: Dataset, splits: list[Split], size: int, rng: np.random.Generator
    ) -> Iterator[Split]:
        for draw in range(self.trials):
            split = splits[draw % len(splits)]
            people, probes = dataset.by_label(split.gallery), dataset.by_label(split.probes)
            require(
                size <= len(people), f"`people` {size} is more than the {len(people)} there are"
            )
            chosen = sorted(rng.choice(list(people), size, replace=False).tolist())
            known = [place for label in chosen for place in probes.get(label, ())]
            strangers = rng.permutation(sorted(set(split.probes) - set(known))).tolist()
            yield Split(
                _and(split.condition, f"gallery of {size}"),
                tuple(place for label in chosen for place in people[label]),
                (*known, *sorted(strangers[:_STRANGERS_A_DRAW])),
            )

    def _hardened(self, dataset: Dataset, split: Split) -> Iterator[Split]:
        """The split as it is, then with fewer frames, blocks and noise."""
        name, limits = split.condition, dict.fromkeys(self.frames or dataset.frames)
        for limit in limits:
            yield replace(split, condition=_and(name, f"{limit} frames"), frames=limit)
        yield replace(split, condition=_and(name, "all frames" if limits else "") or "all")
        spoiled = frozenset(split.probes)
        if self.spoil:
            rng = self._rng("spoil", split.gallery)
            spoiled = frozenset(
                place
                for side, count in zip((split.gallery, split.probes), self.spoil, strict=True)
                for own in dataset.by_label(side).values()
                for place in rng.permutation(own)[:count].tolist()
            )
        for side in dict.fromkeys(self.block):
            yield replace(split, condition=_and(name, f"block {side}"), block=side, spoiled=spoiled)
        for share in dict.fromkeys(self.noise):
            condition = _and(name, f"noise {share:g}")
            yield replace(split, condition=condition, noise=share, spoiled=spoiled)


def _matching(dataset: Dataset, pattern: str) -> Split:
    places = (place for own in dataset.by_label().values() for place in own)
    gallery = [place for place in places if PurePath(dataset.items[place].name).match(pattern)]
    require(gallery, f"`enrol` {pattern!r} matches no name, such as {dataset.items[0].name}")
    return dataset.split("", gallery)


def _and(*conditions: str) -> str:
    return ", ".join(filter(None, conditions))
