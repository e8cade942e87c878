"""Cluster templates by person without comparing every pair.

In each round the clusters are dealt into overlapping cells by their sketches, and each is offered
to its nearest neighbour in each of its cells. With about √n cells, a round costs n^1.5. Two merge
only if their mean templates match, so a chain of lookalikes does not draw two people together.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from vfr.matching.calibration import Calibrator
from vfr.matching.linking import FALSE_LINKS
from vfr.records import Floats, Ints
from vfr.vectors import evenly, unit

_ROUNDS = 12
_CELLS_OF_A_CLUSTER, _LARGEST_CELL = 3, 3000
# Sketches are approximate, so pairs this many of the calibrator's tails short are compared too.
_SLACK = 4
_BATCH = 4096
_SKETCH_LENGTH = 128


class Clustering:
    """Faces go by their rows in `sketches`.

    `are_two` tells if any of some faces cannot be one person with those that pass a test.
    """

    def __init__(
        self,
        sketches: Floats,
        templates_of: Callable[[Sequence[int]], Floats],
        are_two: Callable[[Sequence[int], Callable[[int], bool]], bool],
        calibrator: Calibrator,
    ) -> None:
        self._templates_of, self._are_two, self._calibrator = templates_of, are_two, calibrator
        self._threshold = calibrator.threshold(FALSE_LINKS / max(len(sketches) - 1, 1))
        # A cluster goes by its leader, under whom its mean sketch and template are kept.
        self._members = {face: [face] for face in range(len(sketches))}
        self._leader, self._sketches = np.arange(len(sketches)), sketches.copy()
        self._templates: dict[int, Floats] = {}
        self._offsets = np.zeros(len(sketches))

    def clusters(self) -> list[list[int]]:
        changed = list(self._members)
        for _ in range(_ROUNDS):
            if changed and len(self._members) > 1:
                self._set_offsets(changed)
                merged = {self._merge(*pair) for pair in self._offers(changed)}
                changed = [leader for leader in self._members if leader in merged]
        return list(self._members.values())

    def _set_offsets(self, leaders: Sequence[int]) -> None:
        """Some features add up a property of each template that its sketch has lost."""
        for start in range(0, len(leaders), _BATCH):
            batch = leaders[start : start + _BATCH]
            templates, sketches = self._mean_templates(batch), self._sketches[batch]
            if templates.shape == sketches.shape:
                return
            self._offsets[batch] = (
                self._scores(templates, templates) - self._scores(sketches, sketches)
            ) / 2

    def _mean_templates(self, leaders: Sequence[int]) -> Floats:
        return np.stack(
            [
                self._templates[g] if g in self._templates else self._templates_of([g])[0]
                for g in leaders
            ]
        )

    def _scores(self, ours: Floats, theirs: Floats) -> Floats:
        """Row by row."""
        blocks = (slice(start, start + 32) for start in range(0, len(ours), 32))
        found = [self._calibrator.compare(ours[b], theirs[b]).diagonal() for b in blocks]
        return np.concatenate([[], *found])

    def _offers(self, changed: Sequence[int]) -> list[list[int]]:
        """Pairs of clusters that may be one person, the likeliest first."""
        leaders = np.array(list(self._members))
        directions, asking = unit(self._sketches[leaders]), np.isin(leaders, changed)
        nearest = [np.empty((0, 2), int)]
        for cell in _cells(directions):
            askers = np.flatnonzero(asking[cell])
            cosines = directions[cell[askers]] @ directions[cell].T
            cosines[np.arange(len(askers)), askers] = -np.inf
            nearest.append(cell[np.stack([askers, cosines.argmax(axis=1)], axis=1)])
        pairs = np.unique(np.sort(leaders[np.concatenate(nearest)], axis=1), axis=0)
        scores = self._offsets[pairs].sum(axis=1)
        for start in range(0, len(pairs), _BATCH):
            batch = slice(start, start + _BATCH)
            scores[batch] += self._scores(*self._sketches[pairs[batch].T])
        order = np.argsort(-scores, kind="stable")
        return pairs[
            order[scores[order] >= self._threshold - _SLACK * self._calibrator.tail]
        ].tolist()

    def _merge(self, one: int, other: int) -> int | None:
        """The leader of the merged cluster, if the clusters of these two faces are one person's."""
        pair = self._leader[[one, other]].tolist()
        small, large = sorted(pair, key=lambda leader: len(self._members[leader]))
        if small == large:
            return None
        templates = self._mean_templates([small, large])
        joining, members = self._members[small], self._members[large]
        alike = self._scores(templates[:1], templates[1:])[0] >= self._threshold
        if not alike or self._are_two(joining, lambda face: self._leader[face] == large):
            return None
        shares = np.array([len(joining), len(members)], np.float32) / (len(joining) + len(members))
        self._templates.pop(small, None)
        self._templates[large], self._sketches[large] = (
            shares @ templates,
            shares @ self._sketches[[small, large]],
        )
        self._leader[joining] = large
        members += self._members.pop(small)
        return large


def sketches_of(templates: Floats) -> Floats:
    """Templates in few values, with their lengths and nearly their angles, by random projection."""
    if templates.shape[-1] <= _SKETCH_LENGTH:
        return templates
    return unit(templates @ _signs(templates.shape[-1])) * np.linalg.norm(
        templates, axis=-1, keepdims=True
    )


@cache
def _signs(rows: int) -> Floats:
    """From a hash, because NumPy does not promise the same random numbers in every version."""
    noise = hashlib.shake_128(b"vfr").digest(rows * _SKETCH_LENGTH // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8))
    return bits.reshape(rows, _SKETCH_LENGTH).astype(np.float32) * 2 - 1


def _cells(directions: Floats) -> Iterator[Ints]:
    """Overlapping sets of rows that point the same way."""
    if len(directions) <= _LARGEST_CELL:
        yield np.arange(len(directions))
        return
    centred = directions - directions.mean(axis=0)
    centres = _centres(centred, round(2 * math.sqrt(len(directions))))
    homes = np.concatenate(
        [
            np.argpartition(-centred[start : start + _BATCH] @ centres.T, _CELLS_OF_A_CLUSTER)[
                :, :_CELLS_OF_A_CLUSTER
            ].copy()
            for start in range(0, len(centred), _BATCH)
        ]
    ).ravel()
    rows = np.argsort(homes, kind="stable") // _CELLS_OF_A_CLUSTER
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
