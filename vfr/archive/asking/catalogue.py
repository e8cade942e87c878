"""An index's appearances with their names: by file, by person and by group."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, compress, groupby
from typing import Any, NamedTuple

import numpy as np

from vfr.archive.asking.naming import Naming
from vfr.archive.intake.places import placed
from vfr.errors import NotFoundError
from vfr.matching.assignment import Assignment, Decision, exclusive, flaw, shared
from vfr.matching.linking import Cluster
from vfr.matching.said import Said
from vfr.matching.timeline import appearance, identification, runs
from vfr.matching.verdicts import Verdict, confirmed, keeping
from vfr.records import Track
from vfr.results import Appearance, Group, Identification, Reason
from vfr.store.index import GroupRow, Member, Tables
from vfr.vectors import evenly, unit

APPEARANCE = "a-"  # starts an appearance's id, which is otherwise the key of its first track
FILE_ID = 16  # characters of its fingerprint
_PORTRAITS, _CLIPS_AT_ONCE = 24, 16


@dataclass(frozen=True, eq=False)
class Entry:
    """An appearance as the index has it."""

    members: tuple[Member, ...]
    appearance: Appearance
    decision: Decision
    likely: str | None  # whose it may be, if it has no name
    is_hidden: bool
    is_doubted: bool  # it only keeps a name that it had before some correction

    @property
    def clip(self) -> int:
        return self.members[0].clip

    @property
    def group(self) -> str:
        return self.members[0].group

    def as_likely(self) -> Entry:
        """Labelled with a question mark, if it is a likely match."""
        shown = replace(self.appearance, label=f"{self.likely}?", likely=self.likely)
        return replace(self, appearance=shown) if self.likely else self

    def as_said(self, name: str | None) -> Entry:
        """As a correction leaves it."""
        fields: Any = {"name": name, "confirmed": bool(name), "confidence": name and 1.0}
        reason = None if name else Reason.NO_MATCH
        shown = replace(self.appearance, label=name or "unknown", reason=reason, **fields)
        return replace(self, appearance=shown)


class _Part(NamedTuple):
    """What the tracks of one appearance have in common."""

    clip: int
    group: str
    said: Said
    stray: int | None  # the person whom they match, if that is not their group's


class Catalogue:
    """Within one transaction."""

    def __init__(self, tables: Tables, naming: Naming) -> None:
        self.tables, self.naming = tables, naming

    def entries(self, members: Iterable[Member], *, named: bool = True) -> Iterator[Entry]:
        """The appearances of these tracks, clip by clip. Without `named` nothing is searched."""
        naming, ordered = self.naming, sorted(members, key=lambda each: each.clip)
        tracks = self.tables.tracks(ordered)
        rows = list(map(naming.row, {each.group for each in ordered}))
        shown = {row.key for row in compress(rows, naming.each_shown(rows))}
        tried = [track for e, track in zip(ordered, tracks, strict=True) if e.group in shown]
        matched = dict(zip(tried, naming.enrolled(tried), strict=True))
        faces, parts = dict(zip(tracks, ordered, strict=True)), defaultdict(list)
        for track, member in faces.items():
            said, own = naming.said(member.said), matched.get(track)
            is_stray = own is not None and self._is_stray(own, said, naming.row(member.group))
            parts[_Part(member.clip, member.group, said, own if is_stray else None)].append(track)
        clusters = {Cluster(tuple(tracks)): part for part, tracks in parts.items()}
        decisions = self._decisions(clusters) if named else dict.fromkeys(clusters, Decision())
        for _, pairs in groupby(clusters.items(), key=lambda pair: pair[1].clip):
            yield from self._entries(dict(pairs), decisions, faces, matched, named)

    def of_clip(self, clip: int) -> list[Entry]:
        return list(self.entries(self.tables.members("clip", clip)))

    def of_clips(self, clips: Iterable[int]) -> Iterator[tuple[int, list[Entry]]]:
        for own in batched(clips, _CLIPS_AT_ONCE, strict=False):
            found = list(self.entries(e for clip in own for e in self.tables.members("clip", clip)))
            by_clip = {clip: list(entries) for clip, entries in groupby(found, lambda e: e.clip)}
            yield from ((clip, by_clip.get(clip, [])) for clip in own)

    def of_groups(
        self, keys: Iterable[str], *, named: bool = True, clip: int | None = None
    ) -> list[Entry]:
        """Other groups that compete with them for a name have their say, as in a whole clip."""
        naming, tables, rows = self.naming, self.tables, list(map(self.naming.row, keys))
        own = [each for row in rows for each in tables.members("grp", row.key)]
        own, wanted = [each for each in own if clip in (None, each.clip)], {e.key for e in rows}
        people = naming.shown(rows) if named else ()
        if rivals := {row.key for each in people for row in naming.candidates(each)} - wanted:
            own += tables.members_among({each.clip for each in own}, rivals)
        return [each for each in self.entries(own, named=named) if each.group in wanted]

    def of_person(self, person: int, *, likely: bool) -> list[Entry]:
        """The surest first."""
        name, rows = self.naming.names[person], self.naming.candidates(person)
        found = [
            each.as_likely()
            for each in self.of_groups(row.key for row in rows)
            if each.appearance.name == name or (likely and each.likely == name)
            if not each.is_hidden
        ]
        shown = {each: each.appearance for each in found}
        return sorted(found, key=lambda e: (not shown[e].name, -shown[e].score, shown[e].id))

    def of_id(self, id: str, *, named: bool = True) -> list[Entry]:
        """One appearance, or all of a group's."""
        if not id.startswith(APPEARANCE):
            return self.of_groups([self.group(id).key], named=named)
        for member in self.tables.members("key", id.removeprefix(APPEARANCE)):
            found = self.of_groups([member.group], named=named, clip=member.clip)
            return [each for each in found if member in each.members]
        raise NotFoundError(f"there is no appearance {id}; see 'vfr search' for their ids")

    def group(self, id: str) -> GroupRow:
        """The id of a group that has been merged finds the group that its faces are in now."""
        key = id.encode(errors="replace").decode()
        if row := self.tables.group(key):
            return row
        for member in self.tables.members("home", key) or self.tables.members("key", key):
            return self.naming.row(member.group)
        raise NotFoundError(f"there is no group {id}; see 'vfr unknowns' for their ids")

    def groups(self, *, named: bool) -> Iterator[Group]:
        """Longest in view first. Without `named`, only the appearances that have no name."""
        for row in self.tables.groups():
            if not self.naming.is_listed(row) or self.naming.said_of(row.key).hidden:
                continue
            name = self.naming.verdict(row).name
            if named or not name:
                own = [e for e in self.of_groups([row.key]) if named or not e.appearance.name]
                if files := self.by_file(own):
                    yield self._described(row, name, own, files)

    def by_file(self, entries: Iterable[Entry], query: str | None = None) -> list[Identification]:
        """A result a file, in the order of its first entry."""
        by_clip: dict[int, list[Entry]] = defaultdict(list)
        for each in entries:
            by_clip[each.clip].append(each)
        return [result for clip, own in by_clip.items() for result in self.files(clip, own, query)]

    def files(
        self, clip: int, entries: Sequence[Entry], query: str | None = None
    ) -> Iterator[Identification]:
        """A clip's one result, unless it is at no path. The first entry gives its headline."""
        info, headline = self.tables.info(clip), entries[0].decision if entries else Decision()
        found = sorted(
            (each.appearance for each in entries), key=lambda each: (each.start, each.id)
        )
        id = self.tables.fingerprint(clip)[:FILE_ID]
        if paths := self.tables.paths(clip):
            result = replace(identification(paths[0], info, headline, found), query=query, id=id)
            yield placed(result, self.tables, clip)

    def _entries(
        self,
        clusters: Mapping[Cluster, _Part],
        decisions: Mapping[Cluster, Decision],
        members: Mapping[Track, Member],
        matched: Mapping[Track, int | None],
        named: bool,
    ) -> Iterator[Entry]:
        """Of one clip. A track has `matched` somebody if it does so by itself."""
        naming, claims, rest = self.naming, list[Assignment](), list[Assignment]()
        kept = {each: naming.kept(part.said) if named else None for each, part in clusters.items()}
        for cluster, name in kept.items():
            decision = keeping(decisions[cluster], name)
            for track in cluster.tracks:
                own = None if (at := matched.get(track)) is None else naming.names[at]
                each = Assignment(track, cluster, shared(decision, track, own))
                (claims if decision.name else rest).append(each)
        if naming.matcher:
            claims.sort(key=lambda each: (-each.decision.log_odds, -each.track.weight))
            rest += exclusive(claims, naming.matcher)
        for run in runs(rest, by_cluster=True):
            name, row = kept[cluster := run[0].cluster], naming.row(clusters[cluster].group)
            verdict = naming.verdict(row) if named else Verdict()
            if name and {decisions[cluster].name, *(e.decision.name for e in run)} != {name}:
                run = [replace(each, decision=keeping(each.decision, name)) for each in run]
                verdict = replace(verdict, is_doubted=True)
            yield self._entry(run, tuple(members[each.track] for each in run), row, verdict)

    def _is_stray(self, person: int, said: Said, group: GroupRow) -> bool:
        """A group can hold a wrong face: one that by itself is somebody else."""
        if said != Said() or group.tracks == 1 or person in self.naming.said_of(group.key).others:
            return False
        (match,) = self.naming.matches([group])
        if self.naming.said_of(group.key).person is not None:
            return person != match.person and person not in match.enrolled
        return person != match.person or not match.is_clear

    def _decisions(self, clusters: Mapping[Cluster, _Part]) -> dict[Cluster, Decision]:
        if (matcher := self.naming.matcher) is None:
            return dict.fromkeys(clusters, Decision())
        people = {e: at for e, part in clusters.items() if (at := part.said.person) is not None}
        known = confirmed(people, matcher)
        return {e: known.get(e) or self._decision(e, part) for e, part in clusters.items()}

    def _decision(self, cluster: Cluster, part: _Part) -> Decision:
        naming, group = self.naming, self.naming.row(part.group)
        if part.stray is not None:
            others = dict.fromkeys(naming.said_of(group.key).others, False)
            decision = naming.by_itself(replace(cluster, labels=others), part.stray)
            # A search by name goes by groups, and would not find it in any other.
            is_found = part.stray in naming.shown([group])
            return decision if is_found else replace(decision, reason=Reason.TOO_CLOSE)
        decision = naming.verdict(group).decision
        if decision.reason is Reason.NO_MATCH:
            return replace(decision, reason=fault) if (fault := flaw(cluster, 1)) else decision
        is_denied = decision.name in {naming.names[each] for each in part.said.others}
        return Decision() if is_denied else decision

    def _entry(
        self,
        run: Sequence[Assignment],
        members: tuple[Member, ...],
        row: GroupRow,
        verdict: Verdict,
    ) -> Entry:
        decision = (max(run, key=lambda each: each.track.weight) if run[1:] else run[0]).decision
        group = row.key if self.naming.is_listed(row) else None
        # A mirror image is in its person's group, and must not make a stranger of them.
        is_twin = decision.reason is Reason.TOO_CLOSE and bool(verdict.name)
        stranger = APPEARANCE + members[0].key if is_twin else row.key
        shown = appearance(run, decision.name or f"unknown {stranger}")
        shown = shown.indexed(APPEARANCE + members[0].key, group, decision.log_odds == np.inf)
        is_likely = decision.candidates and not decision.name and (verdict.name or verdict.likely)
        likely = decision.candidates[0].name if is_likely else None
        is_hidden = bool(self.naming.said_of(row.key).hidden)
        return Entry(members, shown, decision, likely, is_hidden, verdict.is_doubted)

    def _described(
        self, row: GroupRow, name: str | None, own: Sequence[Entry], files: list[Identification]
    ) -> Group:
        templates = unit(np.stack([each.appearance.template for each in own]))
        by_likeness = np.argsort(-templates @ templates.mean(axis=0), kind="stable")
        portraits = (
            own[at].appearance.portrait for at in by_likeness[evenly(len(own), _PORTRAITS)]
        )
        files.sort(key=lambda file: (-sum(file.screen_time.values()), file.source))
        return Group(row.key, name, self.naming.verdict(row).likely, tuple(files), tuple(portraits))
