"""Cluster templates by person without comparing every pair.

In each round every changed cluster is offered to its nearest neighbours. Two merge only if their
mean templates match, so a chain of lookalikes does not draw two people together.
"""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec

import numpy as np

from vfr.matching.calibration import Calibrator
from vfr.records import Floats, Ints
from vfr.vectors import evenly, unit

_ROUNDS, _NEIGHBOURS = 12, 4
# Up to this many pairs are all compared. Beyond it, an inverted file searches so many cells.
_EXACT_PAIRS, _CELLS_SEARCHED = 10**9, 16
_LAXEST = 0.001  # false match rate, however few the faces
_BATCH = 32
_SKETCH_LENGTH = 128


class Clustering:
    """Faces go by their rows in `sketches` and `weights`.

    `are_two` tells if two lists of faces are known to be different people.
    """

    def __init__(
        self,
        sketches: Floats,
        weights: Floats,
        template_of: Callable[[int], Floats],
        are_two: Callable[[list[int], list[int]], bool],
        calibrator: Calibrator,
    ) -> None:
        self._template_of, self._are_two, self._calibrator = template_of, are_two, calibrator
        rate = calibrator.grouping_rate / max(len(sketches) - 1, 1)
        self._threshold = calibrator.threshold(min(rate, _LAXEST))
        # A cluster goes by its leader, under whom its sketch, weight and template are kept.
        self._members = {face: [face] for face in range(len(sketches))}
        self._leader = np.arange(len(sketches))
        self._sketches, self._weights = sketches.copy(), weights.copy()
        self._templates: dict[int, Floats] = {}

    def clusters(self, new: Iterable[int]) -> list[list[int]]:
        """All faces by person. Those that are not `new` have been compared with each other."""
        changed = list(new)
        for _ in range(_ROUNDS):
            if changed and len(self._members) > 1:
                merged = {self._merge(*pair) for pair in self._offers(changed)}
                changed = [leader for leader in self._members if leader in merged]
        return list(self._members.values())

    def _offers(self, changed: Sequence[int]) -> list[list[int]]:
        """Pairs of clusters that match, the likeliest first."""
        leaders = np.array(list(self._members))
        found = _nearest(unit(self._sketches[changed]), unit(self._sketches[leaders]))
        # In typed steps: as one expression, NumPy's overloads cost mypy two minutes.
        pairs: Ints = np.column_stack([np.repeat(changed, found.shape[1]), leaders[found.ravel()]])
        distinct: Ints = pairs[pairs[:, 0] != pairs[:, 1]]
        distinct.sort(axis=1)
        pairs = np.unique(distinct, axis=0)
        scores: Floats = np.concatenate([[], *self._scores(pairs)])
        order = np.argsort(-scores, kind="stable")
        return pairs[order[scores[order] >= self._threshold]].tolist()

    def _scores(self, pairs: Ints) -> Iterator[Floats]:
        for start in range(0, len(pairs), _BATCH):
            ours, theirs = pairs[start : start + _BATCH].T
            weights = self._weights[ours], self._weights[theirs]
            one, other = (np.array([*map(self._mean_template, own)]) for own in (ours, theirs))
            yield self._calibrator.compare(one, other, weights).diagonal()

    def _mean_template(self, leader: int) -> Floats:
        return self._templates[leader] if leader in self._templates else self._template_of(leader)

    def _merge(self, one: int, other: int) -> int | None:
        """The leader of the merged cluster, if the clusters of these two faces are one person's."""
        pair = self._leader[[one, other]].tolist()
        small, large = pair = sorted(pair, key=lambda leader: len(self._members[leader]))
        if small == large or next(self._scores(np.array([pair])))[0] < self._threshold:
            return None
        if self._are_two(self._members[small], self._members[large]):
            return None
        shares = self._weights[pair] / self._weights[pair].sum()
        self._templates[large] = shares @ np.stack([*map(self._mean_template, pair)])
        self._templates.pop(small, None)
        self._sketches[large] = shares @ self._sketches[pair]
        self._weights[large] += self._weights[small]
        self._leader[self._members[small]] = large
        self._members[large] += self._members.pop(small)
        return large


def _nearest(queries: Floats, directions: Floats) -> Ints:
    """For each query, the rows of the most similar directions."""
    count = min(_NEIGHBOURS + 1, len(directions))
    if find_spec("faiss") is None:  # it has no build for Python 3.15 on Windows
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors(algorithm="brute").fit(directions).kneighbors(queries, count)[1]
    import faiss

    is_small = len(queries) * len(directions) <= _EXACT_PAIRS
    cells = round(math.sqrt(len(directions)))
    index = faiss.index_factory(directions.shape[1], "Flat" if is_small else f"IVF{cells},Flat")
    if not is_small:
        index.train(directions[evenly(len(directions), 40 * cells)])
        faiss.extract_index_ivf(index).nprobe = _CELLS_SEARCHED
    index.add(directions)
    return index.search(queries, count)[1]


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
