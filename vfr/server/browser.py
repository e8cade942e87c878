"""An index at a glance, for pages that must show at once however large it is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from vfr.archive.catalogue import APPEARANCE, FILE_ID, Entry
from vfr.archive.index import Index
from vfr.archive.intake import WAITING
from vfr.archive.places import at_hand
from vfr.errors import NotFoundError
from vfr.matching.verdicts import candidate
from vfr.media.names import bare
from vfr.records import ClipInfo, Track
from vfr.results import Identification
from vfr.store.index import GroupRow, Tables
from vfr.vectors import evenly

# A match is worth a look if at most this share of strangers reach it, until it is this sure.
_WORTH_A_LOOK, _BEYOND_DOUBT = 0.1, 0.95
_FACES_SHOWN = 6
_A_GLANCE = 1.0  # seconds that a track is worth beside its own, so that photos count


@dataclass(frozen=True)
class Tile:
    """A person with all their groups, or a group that has no name."""

    name: str | None
    group: str | None  # the largest
    seconds: float
    tracks: int
    cover: str | None  # an appearance that shows them well
    hidden_by: int | None = None  # a correction
    likely: str | None = None  # whom it may show, if it has no name


@dataclass(frozen=True)
class Doubt:
    group: str  # or an appearance, if the doubt is of that alone
    name: str
    confidence: float
    seconds: float
    tracks: int
    appearances: list[str]  # a few, the best first


@dataclass(frozen=True)
class File:
    source: str
    id: str | None  # None if it has not been read
    problem: str | None
    is_waiting: bool  # to be read
    duration: float | None = None
    cover: str | None = None


@dataclass(frozen=True)
class Browser:
    """An index that does not exist yet is empty."""

    index: Index

    def tiles(self) -> list[Tile]:
        """Longest in view first. Names are judged by group, so a stray face counts with its own."""
        gallery, tiles = self.index.gallery, []
        people = defaultdict[str, list[GroupRow]](list)
        if self.index.exists():
            with self.index.file.catalogue() as catalogue:
                naming = catalogue.naming
                for row in naming.match_all():
                    if hidden := naming.said_of(row.key).hidden:
                        tiles.append(replace(_tile(None, [row]), hidden_by=hidden))
                    elif (verdict := naming.verdict(row)).name:
                        people[verdict.name].append(row)
                    elif naming.is_listed(row):
                        tiles.append(replace(_tile(None, [row]), likely=verdict.likely))
        names = {*people, *gallery.names()}
        tiles += [_tile(name, people[name]) for name in sorted(names)]
        return sorted(tiles, key=lambda each: (-each.seconds, -each.tracks))

    def doubts(self, limit: int) -> list[Doubt]:
        """First those that a correction caused, then by the screen time likely to be put right."""
        if not self.index.exists():
            return []
        with self.index.file.catalogue() as catalogue:
            naming, found = catalogue.naming, []
            if naming.matcher is None:
                return []
            for row, match in zip(rows := naming.match_all(), naming.matches(rows), strict=True):
                said, size = naming.said_of(row.key), row.seconds + _A_GLANCE * row.tracks
                if said.hidden or (match.rate > _WORTH_A_LOOK and not naming.shown([row])):
                    continue
                verdict, best = naming.verdict(row), candidate(match, naming.matcher)
                if said.is_alone and not verdict.is_doubted:
                    found += [
                        (-inf, _alone(e)) for e in catalogue.of_groups([row.key]) if e.is_doubted
                    ]
                own = verdict.decision.candidates[0] if verdict.is_doubted else best
                name, chance = verdict.name or verdict.likely or best.name, own.confidence or 0.0
                doubt = Doubt(
                    row.key, name, chance, row.seconds, row.tracks, [APPEARANCE + row.cover]
                )
                # A name that only confirmed faces give is as sure as those were right.
                is_taught = said.person is None and match.person not in match.enrolled
                if verdict.is_doubted:
                    found.append((-inf, doubt))
                elif verdict.name and (chance < _BEYOND_DOUBT or is_taught):
                    found.append((-size * (1 - chance), doubt))
                elif not verdict.name and match.rate <= _WORTH_A_LOOK:
                    found.append((-size * chance, doubt))
            found.sort(key=lambda each: (each[0], each[1].group))
            return [_with_more_faces(catalogue.tables, each) for _, each in found[:limit]]

    def files(self, window: slice, text: str = "") -> tuple[int, list[File]]:
        """How many files have `text` in their path, and some of them. Those with a problem lead."""
        if not self.index.exists():
            return 0, []
        with self.index.file.database.reading() as tables:
            rows = [row for row in tables.listing() if not text or bare(text) in bare(str(row[0]))]
            rows.sort(key=lambda row: (row[2] is None) + 2 * (row[2] in WAITING))
            return len(rows), [_file(tables, *row) for row in rows[window]]

    def file(self, id: str) -> Identification:
        """Everybody in it, under a path that is at hand if one is."""
        with self.index.file.catalogue() as catalogue:
            clip = _clip(catalogue.tables, id)
            entries = [each.as_likely() for each in catalogue.of_clip(clip) if not each.is_hidden]
            for result in catalogue.files(clip, entries):
                return result
        raise NotFoundError(f"the index has no file {id}")

    def footage(self, id: str) -> tuple[Path, ClipInfo]:
        """Where a file is now. The error says why it is nowhere, and what to do."""
        with self.index.file.database.reading() as tables:
            clip = _clip(tables, id)
            places, info = tables.places(clip), tables.info(clip)
        return at_hand(places), info

    def track(self, appearance: str) -> Track:
        """The one that starts an appearance, or that a tile or a doubt shows."""
        with self.index.file.database.reading() as tables:
            for member in tables.members("key", appearance.removeprefix(APPEARANCE)):
                return tables.track(member)
        raise NotFoundError(f"there is no appearance {appearance}")


def _tile(name: str | None, rows: Sequence[GroupRow]) -> Tile:
    if not rows:
        return Tile(name, None, 0.0, 0, None)
    seconds, tracks = sum(each.seconds for each in rows), sum(each.tracks for each in rows)
    return Tile(name, rows[0].key, seconds, tracks, APPEARANCE + rows[0].cover)


def _alone(entry: Entry) -> Doubt:
    own, id = entry.appearance, entry.appearance.id or ""
    return Doubt(
        id, own.label, own.confidence or 0.0, own.end - own.start, len(entry.members), [id]
    )


def _with_more_faces(tables: Tables, doubt: Doubt) -> Doubt:
    others = [APPEARANCE + each.key for each in tables.members("grp", doubt.group)]
    others = [each for each in others if each not in doubt.appearances]
    more = (others[at] for at in evenly(len(others), _FACES_SHOWN - 1))
    return replace(doubt, appearances=[*doubt.appearances, *more])


def _file(tables: Tables, path: Path, clip: int | None, problem: str | None) -> File:
    if clip is None:
        return File(str(path), None, problem, problem in WAITING)
    cover = tables.longest_track(clip)
    id, duration = tables.fingerprint(clip)[:FILE_ID], tables.info(clip).duration
    return File(str(path), id, problem, problem in WAITING, duration, cover and APPEARANCE + cover)


def _clip(tables: Tables, id: str) -> int:
    if len(id) != FILE_ID or (clip := tables.clip_starting(id)) is None:
        raise NotFoundError(f"the index has no file {id}")
    return clip
