"""The faces of an index that have no name, grouped across files."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from vfr.archive.answers import Answers
from vfr.archive.evidence import faces_to_enrol
from vfr.archive.grouping import Grouping
from vfr.archive.results import Stranger
from vfr.archive.search import Search
from vfr.errors import StoreError
from vfr.pipeline.join import Group
from vfr.pipeline.recipe import Recipe
from vfr.records import Floats, Snapshot
from vfr.store.database import DamageError
from vfr.store.gallery import Source
from vfr.store.index import Tables
from vfr.unknown import calibration_for
from vfr.vectors import evenly, unit

_PORTRAITS, _SOURCES_TO_ENROL = 24, 8


class Strangers:
    """`groups` are lists of presences. Both the groups and their members come longest first."""

    def __init__(self, tables: Tables, recipe: Recipe, search: Search | None) -> None:
        self._tables, self._recipe, self._search = tables, recipe, search
        self._roll = tables.roll()
        self._codes = {
            presence: code
            for ids, codes in tables.codes()
            for presence, code in zip(ids, codes, strict=True)
        }
        if self._codes.keys() != self._roll.keys():
            raise DamageError("its faces do not add up")
        nameless = list(self._roll)
        if search:
            best, evidence = search.best_matches(nameless)
            nameless = np.compress(evidence < search.sure_bars[best], nameless).tolist()
        groups = [
            sorted(own, key=lambda each: self._rank([each])) for own in self._grouped(nameless)
        ]
        self.groups = sorted(groups, key=self._rank)

    def find(self, key: str) -> list[int]:
        """An id is one face's key, so it finds that face's group however that has grown."""
        for group in self.groups:
            if any(self._roll[presence][0] == key for presence in group):
                return group
        raise StoreError(f"there is no group {key}; see 'vfr unknowns' for those without a name")

    def described(self, groups: Sequence[Sequence[int]]) -> list[Stranger]:
        answers = Answers(self._tables)
        return [self._stranger(group, answers) for group in groups]

    def sources(self, group: Sequence[int]) -> dict[Source, Sequence[Snapshot]]:
        """What to enrol a group from: its longest presences."""
        sources = {}
        for presence in group:
            key, _, clip = self._roll[presence]
            content, paths = self._tables.content(clip), self._tables.paths(clip)
            if paths and (faces := faces_to_enrol(self._tables.kept(presence), self._recipe)):
                shown = str(paths[0]).encode(errors="replace").decode()
                detector = self._recipe.name_of("detector")
                source = Source(f"{content.fingerprint}/{key}", shown, content.is_photo, detector)
                sources[source] = faces
            if len(sources) == _SOURCES_TO_ENROL:
                break
        if not sources:
            raise StoreError("the index holds no usable crop of this group; enrol from the footage")
        return sources

    def _grouped(self, presences: Sequence[int]) -> list[list[int]]:
        clips = [self._roll[presence][2] for presence in presences]

        @lru_cache(maxsize=4096)
        def tracks(face: int) -> Group:
            return Group(tuple(self._tables.tracks(presences[face])))

        def in_view_at_once(few: Sequence[int], is_member: Callable[[int], bool]) -> bool:
            return any(
                tracks(face).overlaps(tracks(other))
                for face in few
                for other in neighbours[clips[face]] - {face}
                if is_member(other)
            )

        neighbours: dict[int, set[int]] = {}
        for face, clip in enumerate(clips):
            neighbours.setdefault(clip, set()).add(face)
        grouping = Grouping(
            self._codes_of(presences),
            lambda faces: self._tables.looks(presences[face] for face in faces),
            in_view_at_once,
            calibration_for(self._recipe.look).pair,
        )
        return [[presences[face] for face in own] for own in grouping.groups()]

    def _stranger(self, group: Sequence[int], answers: Answers) -> Stranger:
        key = self._roll[group[0]][0]
        codes = unit(self._codes_of(group))
        by_likeness = np.argsort(-codes @ codes.mean(axis=0), kind="stable")
        shown = [group[n] for n in by_likeness[evenly(len(group), _PORTRAITS)]]
        portraits = [track.portrait for each in shown for track in self._tables.tracks(each)]
        return Stranger(
            key,
            self._seconds(group),
            self._resembled(group),
            tuple(answers.nameless(group, key)),
            tuple(portraits[n] for n in evenly(len(portraits), _PORTRAITS)),
        )

    def _resembled(self, group: Sequence[int]) -> str | None:
        if (search := self._search) is None:
            return None
        look = self._tables.looks(group[:100]).mean(axis=0)
        evidence = search.matcher.evidence(look[None])[0]
        evidence[[person for each in group for person in search.said.get(each, {})]] = -np.inf
        best = int(evidence.argmax())
        return search.matcher.names[best] if evidence[best] >= search.likely_bars[best] else None

    def _codes_of(self, presences: Sequence[int]) -> Floats:
        return np.array([self._codes[presence] for presence in presences], np.float32)

    def _seconds(self, group: Sequence[int]) -> float:
        return sum(self._roll[presence][1] for presence in group)

    def _rank(self, group: Sequence[int]) -> tuple[float, int, str]:
        """Photos last no time, so there the number of them decides."""
        return -self._seconds(group), -len(group), self._roll[group[0]][0]
