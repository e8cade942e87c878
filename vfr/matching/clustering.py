"""Cluster templates by person, for a clip and for an index alike, without comparing every pair.

In each round every cluster joins its best match, as in Borůvka's algorithm, if their pooled
templates match and nobody else's is nearly as good. Poor faces go first, so that by the time
two look-alikes meet, each holds the glimpse that shows them side by side.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import batched

import numpy as np

from vfr.features.templates import pooled
from vfr.matching.calibration import Calibrator
from vfr.matching.models import Models
from vfr.records import Floats, Ints, Template
from vfr.vectors import evenly, unit

_NEIGHBOURS, _COHORT = 4, 64
# Up to this many pairs are all compared. Beyond it, an inverted file searches so many cells.
_EXACT_PAIRS, _CELLS_SEARCHED = 10**8, 16
_BATCH, _SKETCH_LENGTH = 64, 128
# The evidence, in nats, that two faces in view at once are two people. Only a mirror outweighs it.
TOGETHER = -15.0
# In nats: a match must lead the next by the first, unless it passes the threshold by the second.
_LEAD, _BEYOND_DOUBT = math.log(10), 5.0
_RESEMBLANCE = 0.2  # a false match rate

# What is known of two lists of faces beside their templates: the log odds that it adds for one
# person. Minus infinity is a cannot-link.
Evidence = Callable[[list[int], list[int]], float]


@dataclass(eq=False)
class Merged:
    faces: list[int]
    template: Template | None = None  # None while it is a single face's


class Clustering:
    """Faces go by their rows in `sketches`. `rate` is the chance that one joins a stranger.

    That is shared among the other clusters, which count as `fewest` or more.
    """

    def __init__(
        self,
        sketches: Floats,
        template_of: Callable[[int], Template],
        evidence: Evidence,
        calibrator: Calibrator,
        rate: float,
        fewest: int = _NEIGHBOURS,
    ) -> None:
        self._template_of, self._evidence = template_of, evidence
        self._calibrator, self._rate, self._fewest = calibrator, rate, fewest
        # A cluster goes by its leader, under whom its sketch is kept.
        self._clusters = {face: Merged([face]) for face in range(len(sketches))}
        self._leader, self._sketches = np.arange(len(sketches)), sketches.copy()
        # For each face, the chance that the weakest link to its leader is right.
        self.links = np.ones(len(sketches))

    def clusters(self, new: Iterable[int], hints: Ints | None = None) -> list[list[int]]:
        """All faces by person. Those that are not `new` have been compared with each other.

        `hints` are pairs of faces to compare, even if they are not each other's neighbours.
        """
        changed, hints = list(new), np.empty((0, 2), int) if hints is None else hints
        offered, size = set(changed), len(self._clusters)
        while changed and len(self._clusters) > 1:
            merged, waiting = self._round(changed, self._leader[hints])
            offered |= merged
            changed = [*merged, *waiting] if merged else []
            # With far fewer clusters the threshold is lower, so all get another turn.
            if not changed and len(self._clusters) < 0.9 * size:
                changed, size = list(offered), len(self._clusters)
            changed = sorted(self._clusters.keys() & changed)
        return [each.faces for each in self._clusters.values()]

    def _round(self, changed: Sequence[int], hints: Ints) -> tuple[set[int], set[int]]:
        """The leaders of the clusters that have grown, and of those that had to wait."""
        leaders, tail = np.array(list(self._clusters)), self._calibrator.tail
        cohort = self._models(leaders[evenly(len(leaders), _COHORT)])
        # Each other cluster is one more chance for a stranger.
        threshold = self._calibrator.threshold(self._rate / max(len(leaders) - 1, self._fewest))
        pairs = np.vstack([self._neighbours(changed, leaders), hints])
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
        offers: dict[int, list[tuple[float, int]]] = defaultdict(list)
        for batch in batched(pairs.tolist(), _BATCH, strict=False):
            for (one, other), score in zip(batch, self._scores(batch, cohort), strict=True):
                if (margin := (score - threshold) / tail) > -_LEAD:
                    offers[one].append((margin, other))
                    offers[other].append((margin, one))
        merged, waiting = set[int](), set[int]()
        turns = {
            one: (self._template(one).weight >= 1, -max(own)[0]) for one, own in offers.items()
        }
        for one in sorted(turns, key=turns.__getitem__):
            (margin, other), *rest = sorted(offers[one], reverse=True)
            if one in merged or one not in self._clusters or margin < 0:
                continue
            other = int(self._leader[other])
            rivals = ((own, int(self._leader[each])) for own, each in rest)
            rival, third = next((each for each in rivals if each[1] != other), (-np.inf, other))
            if other in merged:
                margin = (self._scores([(one, other)], cohort)[0] - threshold) / tail
            # Two matches beyond doubt are one person, unless they are known to be two.
            are_two = third != other and self._known(other, third) <= TOGETHER
            least = max(min(rival + _LEAD, np.inf if are_two else _BEYOND_DOUBT), 0)
            if margin >= least and other not in waiting:
                merged.add(self._merge(one, other, margin))
            else:
                waiting.add(one)
        return merged, waiting

    def _neighbours(self, changed: Sequence[int], leaders: Ints) -> Ints:
        found = _nearest(unit(self._sketches[changed]), unit(self._sketches[leaders]))
        return np.column_stack([np.repeat(changed, found.shape[1]), leaders[found.ravel()]])

    def _scores(self, pairs: Sequence[Sequence[int]], cohort: Models) -> Floats:
        ours, theirs = map(self._models, zip(*pairs, strict=True))
        faces = self._calibrator.compare(ours, theirs, cohort).diagonal()
        rest = [self._known(*pair) for pair in pairs]
        # Nothing else links two faces that do not resemble each other.
        most = np.where(faces < self._calibrator.threshold(_RESEMBLANCE), 0, np.inf)
        return faces + self._calibrator.tail * np.minimum(rest, most)

    def _known(self, one: int, other: int) -> float:
        return self._evidence(self._clusters[one].faces, self._clusters[other].faces)

    def _models(self, leaders: Iterable[int]) -> Models:
        return Models.of(list(map(self._template, leaders)))

    def _template(self, leader: int) -> Template:
        return self._clusters[leader].template or self._template_of(leader)

    def _merge(self, one: int, other: int, margin: float) -> int:
        """Gives the leader of both."""
        light, heavy = pair = sorted((one, other), key=lambda each: self._template(each).weight)
        templates = list(map(self._template, pair))
        weights = np.array([each.weight for each in templates])
        self._sketches[heavy] = weights @ self._sketches[pair] / weights.sum()
        faces = self._clusters.pop(light).faces
        self._clusters[heavy].faces += faces
        self._clusters[heavy].template, self._leader[faces] = pooled(templates), heavy
        # A mate's odds are about e times less than a non-mate's rarity.
        doubt = math.e * self._rate * math.exp(-margin)
        self.links[faces] = np.minimum(self.links[faces], 1 / (1 + doubt))
        return heavy


def _nearest(queries: Floats, directions: Floats) -> Ints:
    """For each query, the rows of the most similar directions."""
    count = min(_NEIGHBOURS + 1, len(directions))
    if len(queries) * len(directions) <= _EXACT_PAIRS or not find_spec("faiss"):
        blocks = (queries[at : at + _BATCH] @ directions.T for at in range(0, len(queries), _BATCH))
        return np.vstack([np.argpartition(-own, count - 1)[:, :count].copy() for own in blocks])
    import faiss

    cells = round(math.sqrt(len(directions)))
    index = faiss.index_factory(directions.shape[1], f"IVF{cells},Flat")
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
