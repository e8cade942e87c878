"""Group looks by person without comparing every pair.

In each round the groups are dealt into overlapping cells by their codes, and each is offered to its
nearest neighbour in each of its cells. With about √n cells, a round costs n^1.5. Two groups merge
only if their mean looks match, so a chain of lookalikes does not draw two people together.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from vfr.records import Floats, Ints
from vfr.unknown import Gauge, pair_cues
from vfr.vectors import evenly, unit

# The chance that a face is grouped with somebody else's.
_FALSE_JOINS = 0.01
_ROUNDS = 12
_CELLS_OF_A_GROUP, _LARGEST_CELL = 3, 3000
# Codes only approximate looks, so pairs this many of the gauge's tails short get an exact look too.
_SLACK = 4
_BATCH = 4096


class Grouping:
    """Faces go by their rows in `codes`.

    `are_two` tells if any of some faces cannot be one person with those that pass a test.
    """

    def __init__(
        self,
        codes: Floats,
        looks_of: Callable[[Sequence[int]], Floats],
        are_two: Callable[[Sequence[int], Callable[[int], bool]], bool],
        gauge: Gauge,
    ) -> None:
        self._looks_of, self._are_two, self._gauge = looks_of, are_two, gauge
        self._bar = gauge.bar(_FALSE_JOINS / max(len(codes) - 1, 1))
        # A group goes by its leader, under whom its mean code and look are kept.
        self._members = {face: [face] for face in range(len(codes))}
        self._leader, self._codes = np.arange(len(codes)), codes.copy()
        self._looks: dict[int, Floats] = {}
        self._offsets = np.zeros(len(codes))

    def groups(self) -> list[list[int]]:
        changed = list(self._members)
        for _ in range(_ROUNDS):
            if changed and len(self._members) > 1:
                self._set_offsets(changed)
                merged = {self._merge(*pair) for pair in self._offers(changed)}
                changed = [leader for leader in self._members if leader in merged]
        return list(self._members.values())

    def _set_offsets(self, leaders: Sequence[int]) -> None:
        """Some cues add up a property of each look that its code has lost. This puts that back."""
        for start in range(0, len(leaders), _BATCH):
            batch = leaders[start : start + _BATCH]
            looks, codes = self._mean_looks(batch), self._codes[batch]
            if looks.shape == codes.shape:
                return
            self._offsets[batch] = (self._evidence(looks, looks) - self._evidence(codes, codes)) / 2

    def _mean_looks(self, leaders: Sequence[int]) -> Floats:
        return np.stack(
            [self._looks[g] if g in self._looks else self._looks_of([g])[0] for g in leaders]
        )

    def _evidence(self, ours: Floats, theirs: Floats) -> Floats:
        """Row by row."""
        blocks = (slice(start, start + 32) for start in range(0, len(ours), 32))
        found = [self._gauge.evidence(pair_cues(ours[b], theirs[b])).diagonal() for b in blocks]
        return np.concatenate([[], *found])

    def _offers(self, changed: Sequence[int]) -> list[list[int]]:
        """Pairs of groups that may be one person, the likeliest first."""
        leaders = np.array(list(self._members))
        directions, asking = unit(self._codes[leaders]), np.isin(leaders, changed)
        nearest = [np.empty((0, 2), int)]
        for cell in _cells(directions):
            askers = np.flatnonzero(asking[cell])
            cosines = directions[cell[askers]] @ directions[cell].T
            cosines[np.arange(len(askers)), askers] = -np.inf
            nearest.append(cell[np.stack([askers, cosines.argmax(axis=1)], axis=1)])
        pairs = np.unique(np.sort(leaders[np.concatenate(nearest)], axis=1), axis=0)
        evidence = self._offsets[pairs].sum(axis=1)
        for start in range(0, len(pairs), _BATCH):
            batch = slice(start, start + _BATCH)
            evidence[batch] += self._evidence(*self._codes[pairs[batch].T])
        order = np.argsort(-evidence, kind="stable")
        return pairs[order[evidence[order] >= self._bar - _SLACK * self._gauge.tail]].tolist()

    def _merge(self, one: int, other: int) -> int | None:
        """The leader of the merged group, if the groups of these two faces are one person's."""
        pair = self._leader[[one, other]].tolist()
        small, large = sorted(pair, key=lambda leader: len(self._members[leader]))
        if small == large:
            return None
        looks = self._mean_looks([small, large])
        joining, members = self._members[small], self._members[large]
        alike = self._evidence(looks[:1], looks[1:])[0] >= self._bar
        if not alike or self._are_two(joining, lambda face: self._leader[face] == large):
            return None
        shares = np.array([len(joining), len(members)], np.float32) / (len(joining) + len(members))
        self._looks.pop(small, None)
        self._looks[large], self._codes[large] = (
            shares @ looks,
            shares @ self._codes[[small, large]],
        )
        self._leader[joining] = large
        members += self._members.pop(small)
        return large


def _cells(directions: Floats) -> Iterator[Ints]:
    """Overlapping sets of rows that point the same way."""
    if len(directions) <= _LARGEST_CELL:
        yield np.arange(len(directions))
        return
    centred = directions - directions.mean(axis=0)
    centres = _centres(centred, round(2 * math.sqrt(len(directions))))
    homes = np.concatenate(
        [
            np.argpartition(-centred[start : start + _BATCH] @ centres.T, _CELLS_OF_A_GROUP)[
                :, :_CELLS_OF_A_GROUP
            ].copy()
            for start in range(0, len(centred), _BATCH)
        ]
    ).ravel()
    rows = np.argsort(homes, kind="stable") // _CELLS_OF_A_GROUP
    for cell in np.split(rows, np.cumsum(np.bincount(homes))[:-1]):
        if len(cell) > 1:
            # Thousands of copies of one face share a cell; its parts meet in a later round.
            yield from np.array_split(cell, math.ceil(len(cell) / _LARGEST_CELL))


def _centres(rows: Floats, count: int) -> Floats:
    """A few steps of spherical k-means on a sample."""
    sample = rows[evenly(len(rows), 30 * count)]
    centres = unit(sample[evenly(len(sample), count)])
    for _ in range(3):
        np.add.at(sums := np.zeros_like(centres), (sample @ centres.T).argmax(axis=1), sample)
        centres = unit(sums)
    return centres
