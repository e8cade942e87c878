"""Find one person among an index's faces, at a false-accept rate that holds for the whole query."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfr.archive.evidence import codes_of
from vfr.errors import StoreError, require
from vfr.pipeline.join import Group
from vfr.pipeline.match import Matcher, Policy
from vfr.records import Floats, Track
from vfr.results import Candidate, Reason
from vfr.store.index import Tables
from vfr.vectors import unit

# Among likely matches, strangers may be this many times as common as among sure ones.
_LIKELY = 1000
# Faces are judged exactly so many at a time, the most alike first, until a batch holds no match.
_SHORTLIST = 1024
# A batch times the roster stays under this many values.
_MOST_PAIRS = 2_000_000
# A time that a user types may be rounded by this many seconds.
_NEARBY = 0.01


@dataclass(frozen=True, eq=False)
class Hit:
    presence: int
    tracks: Sequence[Track]
    candidates: tuple[Candidate, ...]  # the person first, with the evidence as score
    doubt: Reason | None  # None for a sure match

    @property
    def rank(self) -> tuple[bool, float]:
        return self.doubt is not None, -self.candidates[0].score


class Search:
    """Compares an index's presences with a matcher's people, heeding what users have said."""

    def __init__(
        self,
        tables: Tables,
        matcher: Matcher,
        false_accept: float,
        said: Mapping[int, Mapping[int, bool]],
    ) -> None:
        require(not matcher.recipe.options.categories, "categories are not people to search for")
        self._tables, self.matcher, self.said = tables, matcher, said
        self._rate = Policy(false_accept).false_accept
        # The gauge is for a stranger's best match in the whole roster, and a person's rows draw
        # their share of those matches. Every presence is one more chance for that.
        shares = np.bincount(matcher.roster.owners) / len(matcher.roster.owners)
        rates = false_accept / (shares * max(tables.count_presences(), 1))
        self._sure_rates = np.minimum(rates, false_accept)
        self.sure_bars = self._bars(self._sure_rates)
        self.likely_bars = self._bars(np.minimum(_LIKELY * rates, false_accept))

    def hits(self, person: int, *, likely: bool, exhaustive: bool = False) -> list[Hit]:
        """The person's presences, surest first."""
        bar = (self.likely_bars if likely else self.sure_bars)[person]
        found = {each for each, said in self.said.items() if said.get(person)}
        queue = self._by_resemblance(person)
        for start in range(0, len(queue), _SHORTLIST):
            batch = queue[start : start + _SHORTLIST]
            best, evidence = self.best_matches(batch)
            passed = np.compress((best == person) & (evidence >= bar), batch).tolist()
            found.update(passed)
            if not (passed or exhaustive):
                break
        hits = sorted((self._judged(each, person) for each in found), key=lambda hit: hit.rank)
        return [
            hit for hit in self._one_at_a_time(hits) if hit.tracks and (likely or not hit.doubt)
        ]

    def best_matches(self, presences: Sequence[int]) -> tuple[Floats, Floats]:
        """Whom each is most like, and the evidence: infinite if a user has said so."""
        step = int(np.clip(_MOST_PAIRS // len(self.matcher.roster.owners), 1, _SHORTLIST))
        best, strength = np.empty(len(presences), int), np.empty(len(presences))
        for start in range(0, len(presences), step):
            batch, rows = presences[start : start + step], slice(start, start + step)
            evidence = self.matcher.evidence(self._tables.looks(batch))
            for row, presence in enumerate(batch):
                for person, same in self.said.get(presence, {}).items():
                    evidence[row, person] = np.inf if same else -np.inf
            best[rows], strength[rows] = evidence.argmax(axis=1), evidence.max(axis=1)
        return best, strength

    def meant(self, person: int, clip: int, at: float | None) -> list[int]:
        """A clip's likely matches, or its face most like the person of those in view `at`."""
        tables, presences = self._tables, self._tables.presences(clip)
        if at is not None:
            presences = [
                each
                for each in presences
                if any(t.start - _NEARBY <= at <= t.end + _NEARBY for t in tables.tracks(each))
            ]
        if not presences:
            raise StoreError(f"the index has no face in that file{'' if at is None else ' then'}")
        evidence = self.matcher.evidence(tables.looks(presences))
        if at is not None or len(presences) == 1:
            return [presences[evidence[:, person].argmax()]]
        alike = (evidence.argmax(axis=1) == person) & (evidence.max(1) >= self.likely_bars[person])
        confirmed = [self.said.get(each, {}).get(person, False) for each in presences]
        if not (found := np.compress(alike | confirmed, presences).tolist()):
            raise StoreError("nobody in that file is a likely match; say when with --at")
        return found

    def _bars(self, rates: Floats) -> Floats:
        distinct, places = np.unique(rates, return_inverse=True)
        return np.array([self.matcher.gauge.bar(rate) for rate in distinct])[places]

    def _by_resemblance(self, person: int) -> list[int]:
        roster = self.matcher.roster
        own = unit(codes_of(roster.looks[roster.owners == person]))
        ids: list[int] = []
        cosines = [np.empty(0)]
        for batch, codes in self._tables.codes():
            ids += batch
            cosines.append((codes @ own.T).max(axis=1) / np.sqrt(np.vecdot(codes, codes)))
        return np.array(ids, int)[np.argsort(-np.concatenate(cosines))].tolist()

    def _judged(self, presence: int, person: int) -> Hit:
        matcher, tracks = self.matcher, self._tables.tracks(presence)
        name, looks = matcher.names[person], [Group(tuple(tracks)).look, *(t.look for t in tracks)]
        whole, *each = matcher.evidence(np.array(looks, np.float32))
        if self.said.get(presence, {}).get(person):
            return Hit(presence, tracks, (Candidate(name, float(whole[person]), 1.0),), None)
        group = Group(tuple(replace(track, scores=whole) for track in tracks))
        verdict = matcher.verdict(group, Policy(float(self._sure_rates[person])))
        ours = [c for c in verdict.candidates if c.name == name]
        candidates = ours or [Candidate(name, float(whole[person]), None)]
        candidates += [c for c in verdict.candidates if c.name not in (name, "")]
        # A join can be wrong, and a track that by itself is somebody else stays theirs.
        bar, denied = matcher.gauge.bar(self._rate), self.said.get(presence, {})
        own = [
            track
            for track, evidence in zip(tracks, each, strict=True)
            if evidence.argmax() in (person, *denied) or evidence.max() < bar
        ]
        doubt = None if verdict.name == name else verdict.reason or Reason.TOO_CLOSE
        return Hit(presence, own, tuple(candidates), doubt)

    def _one_at_a_time(self, hits: Sequence[Hit]) -> Iterator[Hit]:
        """Of two faces in view at once, only the more alike can be sure. A user's word stands."""
        sure: dict[int, list[Track]] = {}
        for hit in sorted(hits, key=lambda hit: not self._is_confirmed(hit)):
            taken = sure.setdefault(self._tables.clip_of(hit.presence), [])
            if not hit.doubt:
                clash = Group(tuple(hit.tracks)).overlaps(Group(tuple(taken)))
                if clash and not self._is_confirmed(hit):
                    hit = replace(hit, doubt=Reason.TOO_CLOSE)
                else:
                    taken += hit.tracks
            yield hit

    def _is_confirmed(self, hit: Hit) -> bool:
        return any(self.said.get(hit.presence, {}).values())
