"""Find one person among an index's faces, at a false-accept rate that holds for the whole query.

This only shortlists faces and sets the rate. Whether one gets the name is for `matching`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vfr.archive.annotations import labels_of
from vfr.errors import NotFoundError, require
from vfr.gallery.recipe import Recipe
from vfr.matching.assignment import Assignment, Policy, assign, unlinked
from vfr.matching.clustering import sketches_of
from vfr.matching.linking import Cluster
from vfr.matching.matcher import Matcher
from vfr.matching.timeline import appearances, identification
from vfr.records import Floats
from vfr.results import Identification
from vfr.store.index import Tables
from vfr.vectors import unit

# Among likely matches, strangers may be this many times as common as among sure ones.
_LIKELY = 1000
# Faces are compared exactly so many at a time, the most alike first, until a batch holds no match.
_SHORTLIST = 1024
# A batch times the gallery's templates stays under this many values.
_MOST_PAIRS = 2_000_000
# A time that a user types may be rounded by this many seconds.
_NEARBY = 0.01


class Search:
    """An index holds no names. It knows a person by the fingerprints of their enrolled sources."""

    def __init__(
        self,
        tables: Tables,
        recipe: Recipe,
        matcher: Matcher,
        owners: Mapping[str, str],
        false_accept: float = 0.01,
    ) -> None:
        require(not matcher.categories, "categories are not people to search for")
        self._tables, self.matcher, self._owners = tables, matcher, owners
        self._vector_length = recipe.vector_length
        self.places = {name: place for place, name in enumerate(matcher.names)}
        people = {each: self.places[name] for each, name in owners.items() if name in self.places}
        self.labels = labels_of(tables, people)
        # The calibration is for a stranger's best match in the whole gallery, and a person's
        # templates draw their share of those matches. Every cluster is one more chance for that.
        shares = np.bincount(matcher.templates.owners) / len(matcher.templates.owners)
        rates = Policy(false_accept).false_accept / (shares * max(tables.count_clusters(), 1))
        self.rates = np.minimum(rates, false_accept)
        self.sure_thresholds = self._thresholds(self.rates)
        self.likely_thresholds = self._thresholds(np.minimum(_LIKELY * rates, false_accept))

    def sources(self, name: str) -> list[str]:
        return [source for source, owner in self._owners.items() if owner == name]

    def hits(self, name: str, *, likely: bool, exhaustive: bool = False) -> list[Assignment]:
        """The person's tracks, surest first, with calibrated scores in place of the scorer's."""
        person = self.places[name]
        policy, threshold = Policy(float(self.rates[person])), self.likely_thresholds[person]
        lenient = self.matcher.calibrator.threshold(policy.lenient.false_accept)
        shortlist = self._shortlist(
            person, min(lenient, threshold) if likely else lenient, exhaustive
        )
        by_clip: dict[int, list[int]] = {}
        for row in shortlist:
            by_clip.setdefault(self._tables.clip_of(row), []).append(row)
        hits = []
        for clip, rows in by_clip.items():
            for each in self._assigned(clip, rows, policy):
                matches = tuple(match for match in each.decision.matches if match.name)
                is_likely = matches and matches[0].name == name and matches[0].score >= threshold
                if each.decision.name == name or (likely and is_likely):
                    hits.append(replace(each, decision=replace(each.decision, candidates=matches)))
        return sorted(hits, key=lambda hit: (not hit.decision.name, -hit.decision.matches[0].score))

    def best_matches(self, rows: Sequence[int]) -> tuple[Floats, Floats]:
        """Whom each cluster is most like, and the score: infinite if a user has said so."""
        step = int(np.clip(_MOST_PAIRS // len(self.matcher.templates.owners), 1, _SHORTLIST))
        best, strength = np.empty(len(rows), int), np.empty(len(rows))
        for start in range(0, len(rows), step):
            batch = slice(start, start + step)
            scores = self.matcher.calibrated(self._tables.templates(rows[batch]))
            for place, row in enumerate(rows[batch]):
                for person, same in self.labels.get(row, {}).items():
                    scores[place, person] = np.inf if same else -np.inf
            best[batch], strength[batch] = scores.argmax(axis=1), scores.max(axis=1)
        return best, strength

    def meant(self, name: str, clip: int, at: float | None) -> list[int]:
        """A clip's likely matches, or its face most like the person of those in view `at`."""
        tables, rows, person = self._tables, self._tables.clusters(clip), self.places[name]
        if at is not None:
            tracks = {row: tables.tracks(row).values() for row in rows}
            rows = [
                r
                for r in rows
                if any(t.start - _NEARBY <= at <= t.end + _NEARBY for t in tracks[r])
            ]
        if not rows:
            raise NotFoundError(
                f"the index has no face in that file{'' if at is None else ' then'}"
            )
        scores = self.matcher.calibrated(tables.templates(rows))
        if at is not None or len(rows) == 1:
            return [rows[scores[:, person].argmax()]]
        alike = (scores.argmax(1) == person) & (scores.max(1) >= self.likely_thresholds[person])
        confirmed = [self.labels.get(row, {}).get(person, False) for row in rows]
        if not (found := np.compress(alike | confirmed, rows).tolist()):
            raise NotFoundError("nobody in that file is a likely match; say when with `at`")
        return found

    def _thresholds(self, rates: Floats) -> Floats:
        distinct, places = np.unique(rates, return_inverse=True)
        return np.array([self.matcher.calibrator.threshold(rate) for rate in distinct])[places]

    def _shortlist(self, person: int, threshold: float, exhaustive: bool) -> list[int]:
        templates = self.matcher.templates
        own = unit(sketches_of(templates.means[templates.owners == person]))
        ids: list[int] = []
        cosines = [np.empty(0)]
        for rows, sketches in self._tables.sketches():
            ids += rows
            cosines.append((sketches @ own.T).max(axis=1) / np.sqrt(np.vecdot(sketches, sketches)))
        queue = np.array(ids, int)[np.argsort(-np.concatenate(cosines))].tolist()
        found = {row for row, said in self.labels.items() if said.get(person)}
        for start in range(0, len(queue), _SHORTLIST):
            best, scores = self.best_matches(batch := queue[start : start + _SHORTLIST])
            found.update(
                passed := np.compress((best == person) & (scores >= threshold), batch).tolist()
            )
            if not (passed or exhaustive):
                break
        return sorted(found)

    def _assigned(self, clip: int, rows: Sequence[int], policy: Policy) -> list[Assignment]:
        clusters = self._clusters(rows)
        _, assignments = assign(list(map(self._scored, clusters)), [], self.matcher, policy)
        if all(each.decision.name for each in assignments):
            return assignments
        # A face in doubt may be a piece of the main subject, and only then is the rest read.
        clusters += self._clusters(set(self._tables.clusters(clip)) - set(rows))
        subject = self.matcher.linker.main_subject(clusters, self._tables.info(clip).size)
        scored = {own: self._scored(own) for own in clusters if own.row in rows or own in subject}
        return assign([*scored.values()], [scored[own] for own in subject], self.matcher, policy)[1]

    def _clusters(self, rows: Iterable[int]) -> list[Cluster]:
        stored = (stored_cluster(self._tables, row, self.labels) for row in sorted(rows))
        return list(unlinked(stored, self.matcher))

    def _scored(self, cluster: Cluster) -> Cluster:
        """An index keeps no vectors, so the template stands in for them, where it can."""
        template = cluster.template.astype(np.float32)
        if length := self._vector_length:
            scores = self.matcher.scoring.score(length * template[None], np.ones(1), template)
        else:
            scores = self.matcher.calibrated(template[None])[0]
        return replace(cluster, tracks=tuple(replace(t, scores=scores) for t in cluster.tracks))


def stored_cluster(tables: Tables, row: int, labels: Mapping[int, Mapping[int, bool]]) -> Cluster:
    return Cluster(tuple(tables.tracks(row).values()), labels.get(row, {}), row)


def by_file(tables: Tables, hits: Iterable[Assignment], label: str) -> Iterator[Identification]:
    """A result a file, in the order of its first hit. `label` is for the hits with no name."""
    by_clip: dict[int, list[Assignment]] = {}
    for hit in hits:
        by_clip.setdefault(tables.clip_of(hit.cluster.row), []).append(hit)
    for clip, own in by_clip.items():
        info, found = tables.info(clip), tuple(appearances(own, lambda _: label))
        for path in tables.paths(clip):
            damage = tables.problem(path) or info.damage
            yield identification(path, replace(info, damage=damage), own[0].decision, found)


def answer(search: Search, tables: Tables, name: str, *, likely: bool) -> list[Identification]:
    """The files with hits, then the others in which the person may be all the same."""
    found = list(by_file(tables, search.hits(name, likely=likely), f"{name}?"))
    listed = {result.source for result in found}
    return found + [
        Identification(path, "error" if clip is None else "partial", problem)
        for path, (clip, problem) in tables.problems().items()
        if path not in listed
    ]
