"""The faces of an index that have no name, grouped across files."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from vfr.archive.condense import faces_to_enrol
from vfr.archive.search import Search, by_file, stored_cluster
from vfr.errors import NotFoundError, StoreError
from vfr.gallery.intake import source_of
from vfr.gallery.recipe import Recipe
from vfr.matching.assignment import Assignment, Decision
from vfr.matching.clustering import Clustering
from vfr.matching.linking import Cluster
from vfr.records import Floats, Snapshot
from vfr.results import Identification, Stranger
from vfr.store.connection import DamageError
from vfr.store.gallery import Source
from vfr.store.index import Tables
from vfr.vectors import evenly, unit

_PORTRAITS, _SOURCES_TO_ENROL = 24, 8


def nameless(tables: Tables, rows: Iterable[int], label: str) -> list[Identification]:
    clusters = (stored_cluster(tables, row, {}) for row in rows)
    hits = (Assignment(track, each, Decision()) for each in clusters for track in each.tracks)
    return list(by_file(tables, hits, label))


class Strangers:
    """`groups` are lists of clusters' ids. Both the groups and their members come longest first."""

    def __init__(self, tables: Tables, recipe: Recipe, search: Search | None) -> None:
        self._tables, self._recipe, self._search = tables, recipe, search
        self._summaries = tables.summaries()
        batches = (zip(*batch, strict=True) for batch in tables.sketches())
        self._sketches = {row: sketch for batch in batches for row, sketch in batch}
        if self._sketches.keys() != self._summaries.keys():
            raise DamageError("its faces do not add up")
        rows = list(self._summaries)
        if search:
            best, scores = search.best_matches(rows)
            rows = np.compress(scores < search.sure_thresholds[best], rows).tolist()
        groups = [sorted(own, key=lambda row: self._rank([row])) for own in self._grouped(rows)]
        self.groups = sorted(groups, key=self._rank)

    def find(self, key: str) -> list[int]:
        """An id is one face's key, so it finds that face's group however that has grown."""
        for group in self.groups:
            if any(self._summaries[row][0] == key for row in group):
                return group
        raise NotFoundError(f"there is no group {key}; see 'vfr unknowns' for those without a name")

    def sources(self, group: Sequence[int]) -> dict[Source, Sequence[Snapshot]]:
        """What to enrol a group from: its longest clusters."""
        tables, recipe, sources = self._tables, self._recipe, {}
        for row in group:
            key, _, clip = self._summaries[row]
            if (paths := tables.paths(clip)) and (
                faces := faces_to_enrol(tables.kept(row), recipe)
            ):
                content = f"{tables.fingerprint(clip)}/{key}"
                sources[source_of(content, paths[0], tables.info(clip).is_photo, recipe)] = faces
            if len(sources) == _SOURCES_TO_ENROL:
                break
        if not sources:
            raise StoreError("the index holds no usable crop of this group; enrol from the footage")
        return sources

    def described(self, group: Sequence[int]) -> Stranger:
        key, sketches = self._summaries[group[0]][0], unit(self._sketches_of(group))
        by_likeness = np.argsort(-sketches @ sketches.mean(axis=0), kind="stable")
        shown = (self._tables.tracks(group[n]) for n in by_likeness[evenly(len(group), _PORTRAITS)])
        portraits = [track.portrait for tracks in shown for track in tracks.values()]
        few = tuple(portraits[n] for n in evenly(len(portraits), _PORTRAITS))
        files = tuple(nameless(self._tables, group, key))
        return Stranger(key, -self._rank(group)[0], self._resembled(group), files, few)

    def _grouped(self, rows: Sequence[int]) -> list[list[int]]:
        clips = [self._summaries[row][2] for row in rows]
        neighbours: dict[int, set[int]] = {}
        for face, clip in enumerate(clips):
            neighbours.setdefault(clip, set()).add(face)

        @lru_cache(maxsize=4096)
        def cluster(face: int) -> Cluster:
            return stored_cluster(self._tables, rows[face], {})

        def in_view_at_once(few: Sequence[int], is_member: Callable[[int], bool]) -> bool:
            pairs = ((face, other) for face in few for other in neighbours[clips[face]] - {face})
            return any(is_member(b) and cluster(a).overlaps(cluster(b)) for a, b in pairs)

        clustering = Clustering(
            self._sketches_of(rows),
            lambda faces: self._tables.templates(rows[face] for face in faces),
            in_view_at_once,
            self._recipe.linker.calibrator,
        )
        return [[rows[face] for face in own] for own in clustering.clusters()]

    def _resembled(self, group: Sequence[int]) -> str | None:
        if (search := self._search) is None:
            return None
        scores = search.matcher.calibrated(self._tables.templates(group[:100]).mean(0)[None])[0]
        scores[[person for row in group for person in search.labels.get(row, {})]] = -np.inf
        best = int(scores.argmax())
        return (
            search.matcher.names[best] if scores[best] >= search.likely_thresholds[best] else None
        )

    def _sketches_of(self, rows: Sequence[int]) -> Floats:
        return np.array([self._sketches[row] for row in rows], np.float32)

    def _rank(self, group: Sequence[int]) -> tuple[float, int, str]:
        """By seconds in view. Photos last no time, so there the number of them decides."""
        seconds = sum(self._summaries[row][1] for row in group)
        return -seconds, -len(group), self._summaries[group[0]][0]
