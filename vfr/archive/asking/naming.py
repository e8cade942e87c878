"""Gather from an index what the verdict on a group needs, and no more."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import batched

import numpy as np

from vfr.matching.assignment import Decision, Policy, by_themselves
from vfr.matching.clustering import sketches_of
from vfr.matching.linking import Cluster
from vfr.matching.matcher import Matcher
from vfr.matching.said import Said, Statements
from vfr.matching.verdicts import (
    Match,
    Verdict,
    best_matches,
    candidate,
    discoveries,
    judged,
    preferred,
    verdict,
)
from vfr.records import Floats, Track
from vfr.store.connection import DamageError
from vfr.store.index import GroupRow, Tables
from vfr.vectors import unit

# Among likely matches, strangers may be this many times as common as among sure ones.
_LIKELY = 1000
# Groups are compared exactly so many at a time, the most alike first, until a batch has no match.
_SHORTLIST = 256
# A batch's templates, and its scores against the gallery's, each stay under this many values.
_MOST_VALUES = 1_000_000
# However poor a face is, somebody who is in view for so many seconds is worth a name.
_NOTICED = 3.0
_NOTHING, _NAMINGS = Said(), ("is", "kept", "kept alone")


class Naming:
    """Within one transaction. With no `matcher` nobody is enrolled."""

    def __init__(
        self,
        tables: Tables,
        matcher: Matcher | None,
        statements: Statements,
        false_accept: float = 0.01,
        vector_length: float | None = None,
    ) -> None:
        self._tables, self.matcher, self.statements = tables, matcher, statements
        self._rate, self._vector_length = Policy(false_accept).false_accept, vector_length
        self.names = matcher.names if matcher else ()
        self._matches: dict[str, Match] = {}
        self._found: dict[int, tuple[list[GroupRow], float]] = {}
        self._verdicts: dict[str, Verdict] = {}
        self.said = cache(partial(Said.of, statements=statements))
        self._said: dict[str, Said] = {}
        self._everybody: dict[int, list[GroupRow]] | None = None  # by whom they may show

    def said_of(self, group: str) -> Said:
        if group in self._corrected and group not in self._said:
            self._said[group] = Said.of_group(self._corrected[group], self.statements)
        return self._said.get(group, _NOTHING)

    def kept(self, said: Said) -> str | None:
        return None if said.kept is None or said.person is not None else self.names[said.kept]

    def row(self, key: str) -> GroupRow:
        if (row := self._tables.group(key)) is None:
            raise DamageError("a group is missing")
        return row

    def matches(self, groups: Sequence[GroupRow]) -> list[Match]:
        assert self.matcher is not None
        if missing := [each for each in groups if each.key not in self._matches]:
            step = max(_MOST_VALUES // max(self._taught.templates.models.means.shape), 1)
            for own in batched(missing, step, strict=False):
                self._match(own, self.matcher)
        return [self._matches[each.key] for each in groups]

    def verdict(self, group: GroupRow) -> Verdict:
        if self.matcher and group.key not in self._verdicts:
            self._verdicts[group.key] = verdict(
                self._decided(group, self.matcher),
                group.tracks,
                is_likely=self.is_sure(group, _LIKELY),
                beside=lambda name: self._beside(group, name),
                kept=self.kept(self.said_of(group.key)),
            )
        return self._verdicts.get(group.key) or Verdict()

    def shown(self, groups: Sequence[GroupRow]) -> set[int]:
        """The people whom any of these may show."""
        return set().union(*self.each_shown(groups))

    def each_shown(self, groups: Sequence[GroupRow]) -> list[set[int]]:
        if self.matcher is None:
            return [set() for _ in groups]
        return [
            {*e.enrolled, *[e.person] * (e.rate <= self._rate), *self._named.get(group.key, ())}
            for group, e in zip(groups, self.matches(groups), strict=True)
        ]

    def is_listed(self, group: GroupRow) -> bool:
        """A poor face is not worth a group, unless it stays or a user has made it one."""
        return not group.is_poor or group.seconds >= _NOTICED or self.said_of(group.key).is_placed

    def is_sure(self, group: GroupRow, times: float = 1) -> bool:
        """Whether its match passes, if wrong results may be so many `times` as common."""
        (match,) = self.matches([group])
        if match.rate > self._rate:
            return False
        alone = self._allowed(match.person, times * group.tracks, match.is_taught)
        return match.rate <= alone or match.rate <= self._allowed(
            match.person, times * self._search(match.person)[1], match.is_taught
        )

    def match_all(self) -> list[GroupRow]:
        """Every group, longest first. For many people, this is quicker than their searches."""
        groups, self._everybody = list(self._tables.groups()), defaultdict(list)
        for group, people in zip(groups, self.each_shown(groups), strict=True):
            for person in people:
                self._everybody[person].append(group)
        return groups

    def candidates(self, person: int) -> list[GroupRow]:
        """The groups in which the person may be."""
        return self._search(person)[0]

    def nearest(self, groups: Collection[str]) -> list[GroupRow]:
        """The groups that are most like any of these."""
        keys, directions = self._directions
        own = directions[[at for at, key in enumerate(keys) if key in groups][:_SHORTLIST]]
        order = np.argsort(-(directions @ own.T).max(axis=1), kind="stable")
        return [self.row(keys[at]) for at in order[:_SHORTLIST]]

    def by_itself(self, cluster: Cluster, person: int) -> Decision:
        """On some tracks of a group that look like `person`, whoever the group is."""
        assert self.matcher is not None
        results = max(self._search(person)[1], len(cluster.tracks))
        return self._judged(cluster, self.matcher, Policy(self._allowed(person, results, False)))

    def of_face(self, track: Track) -> Decision:
        """On a face from outside the index."""
        if self.matcher is None:
            return Decision()
        return self._judged(Cluster((track,)), self.matcher, Policy(self._rate))

    def enrolled(self, tracks: Sequence[Track]) -> list[int | None]:
        """Whom each track by itself matches best in the gallery, if it matches anybody."""
        if self.matcher is None:
            return [None] * len(tracks)
        found = by_themselves(tracks, self.matcher, self._rate)
        return [None if person < 0 else person for person in found]

    def _judged(self, cluster: Cluster, matcher: Matcher, policy: Policy) -> Decision:
        # The scorer has not seen what was confirmed.
        length = self._vector_length if matcher is self.matcher else None
        return judged(cluster, matcher, policy, length)

    def _beside(self, group: GroupRow, name: str) -> int:
        """Its tracks in the clips where it is seen with a surer group of this name."""
        rows = [self.row(key) for key in self._tables.companions(group.key)]
        own, *others = self.matches([group, *rows])
        surer = [row for row, match in zip(rows, others, strict=True) if match.score > own.score]
        holders = [row.key for row in surer if self.verdict(row).name == name]
        return self._tables.tracks_beside(group.key, holders) if holders else 0

    def _decided(self, group: GroupRow, gallery: Matcher) -> Decision:
        (match,), said = self.matches([group]), self.said_of(group.key)
        if match.rate > self._rate:  # as most are, so they are spared the scorer
            return Decision((candidate(match, gallery),) * math.isfinite(match.score))
        cover = self._tables.cover(group)
        pooled = replace(cover, template=self._tables.templates([group.key])[0])
        if said.person is not None:
            others: Iterable[int] = set(range(len(self.names))) - {said.person}
            policy = Policy(closed_set=True)
        else:
            sure = self._allowed(match.person, group.tracks, match.is_taught)
            others, policy = said.others, Policy(self._rate if self.is_sure(group) else sure)
        cluster = Cluster((pooled,), dict.fromkeys(others, False))
        return self._judged(cluster, self._taught if match.is_taught else gallery, policy)

    def _allowed(self, person: int, results: float, is_taught: bool) -> float:
        """The rate at which an answer with so many tracks holds its share of wrong ones.

        A person's templates draw their share of the strangers who match anybody.
        """
        chances = self._shares[is_taught][person] * self._tracks
        return float(self._rate * min(results / chances, 1))

    def _search(self, person: int) -> tuple[list[GroupRow], float]:
        """The groups that may show a person, and how many tracks the sure ones have."""
        if person not in self._found:
            groups = self._shortlist(person)
            pairs = zip(self.matches(groups), groups, strict=True)
            own = [
                (match.rate * self._shares[match.is_taught][person], group.tracks)
                for match, group in pairs
                if match.person == person and match.rate <= self._rate
            ]
            self._found[person] = groups, discoveries(own, self._tracks, self._rate)
        return self._found[person]

    def _shortlist(self, person: int) -> list[GroupRow]:
        if self._everybody is not None:
            return self._everybody[person]
        (keys, directions), templates = self._directions, self._taught.templates
        found = {key: self.row(key) for key, people in self._named.items() if person in people}
        if keys:
            own = unit(sketches_of(templates.means[templates.owners == person]))
            queue = np.argsort(-(directions @ own.T).max(axis=1))
        for start in range(0, len(keys), _SHORTLIST):
            batch = [self.row(keys[at]) for at in queue[start : start + _SHORTLIST]]
            passed = np.flatnonzero([person in each for each in self.each_shown(batch)])
            found |= {batch[at].key: batch[at] for at in passed}
            if not len(passed):
                break
        return list(found.values())

    def _match(self, groups: Sequence[GroupRow], gallery: Matcher) -> None:
        templates = self._tables.templates(each.key for each in groups)
        said = [self.said_of(each.key) for each in groups]
        denied = [each.others for each in said]
        enrolled = taught = best_matches(templates, denied, gallery, self._rate, is_taught=False)
        if self._taught is not gallery:
            taught = best_matches(templates, denied, self._taught, self._rate, is_taught=True)
        for group, own, match, other in zip(groups, said, enrolled, taught, strict=True):
            self._matches[group.key] = preferred(match, other, own.person)

    @cached_property
    def _corrected(self) -> dict[str, list[tuple[int, ...]]]:
        """By group, the different corrections that its tracks have."""
        groups = defaultdict(list)
        for group, _, corrections in self._tables.corrected():
            groups[group].append(corrections)
        return groups

    @cached_property
    def _named(self) -> dict[str, set[int]]:
        """By group, whose names corrections have left on any of its faces."""
        namings = {n for n, (kind, _) in self.statements.items() if kind in _NAMINGS}
        groups = defaultdict[str, set[int]](set)
        for group, tracks in self._corrected.items():
            for said in (self.said(each) for each in tracks if not namings.isdisjoint(each)):
                groups[group] |= {each for each in (said.person, said.kept) if each is not None}
        return groups

    @cached_property
    def _taught(self) -> Matcher:
        """The gallery, with one more template for each confirmed group that is not poor."""
        assert self.matcher is not None
        teachers = {
            key: said.person
            for key in self._named
            if (said := self.said_of(key)).person is not None
            and not said.hidden
            and not self.row(key).is_poor
        }
        if not teachers:
            return self.matcher
        return self.matcher.extended([*teachers.values()], self._tables.templates(teachers))

    @cached_property
    def _shares(self) -> list[Floats]:
        """Each person's share of the templates, without the taught ones and with them."""
        assert self.matcher is not None
        owners = (each.templates.owners for each in (self.matcher, self._taught))
        return [np.bincount(each) / len(each) for each in owners]

    @cached_property
    def _tracks(self) -> int:
        return max(self._tables.count_tracks(), 1)

    @cached_property
    def _directions(self) -> tuple[list[str], Floats]:
        keys, sketches = self._tables.sketches()
        sketches /= np.sqrt(np.vecdot(sketches, sketches))[:, None]
        return keys, sketches
