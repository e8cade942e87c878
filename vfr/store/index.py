"""The tables of an index file. docs/archive.md describes them."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from vfr.records import Floats, Snapshot, Track
from vfr.store.database import Connection, DamageError, Format
from vfr.store.packing import Packed, pack, unpack

FORMAT = Format(
    noun="index",
    application_id=int.from_bytes(b"vfrX"),
    version=1,
    made_by="vfr index",
    schema=(
        "CREATE TABLE recipe (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        """CREATE TABLE clips (
            id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, bytes INTEGER NOT NULL,
            damage TEXT, data BLOB NOT NULL)""",
        """CREATE TABLE files (
            path BLOB PRIMARY KEY, stamp TEXT, problem TEXT,
            clip INTEGER REFERENCES clips ON DELETE SET NULL)""",
        # Every search reads all of this table, so it holds nothing large.
        """CREATE TABLE presences (
            id INTEGER PRIMARY KEY, clip INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
            key TEXT NOT NULL, seconds REAL NOT NULL, crc INTEGER NOT NULL, code BLOB NOT NULL)""",
        """CREATE TABLE looks (
            presence INTEGER PRIMARY KEY REFERENCES presences ON DELETE CASCADE,
            data BLOB NOT NULL)""",
        """CREATE TABLE tracks (
            presence INTEGER NOT NULL REFERENCES presences ON DELETE CASCADE,
            data BLOB NOT NULL, crops BLOB NOT NULL)""",
        """CREATE TABLE marks (
            id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL, data BLOB NOT NULL)""",
        """CREATE TABLE marked (
            mark INTEGER NOT NULL REFERENCES marks ON DELETE CASCADE,
            presence INTEGER NOT NULL REFERENCES presences ON DELETE CASCADE)""",
        "CREATE INDEX clips_by_bytes ON clips (bytes)",
        "CREATE INDEX files_by_clip ON files (clip)",
        "CREATE INDEX presences_by_clip ON presences (clip)",
        "CREATE INDEX tracks_by_presence ON tracks (presence)",
        "CREATE INDEX marks_by_fingerprint ON marks (fingerprint)",
        "CREATE INDEX marked_by_mark ON marked (mark)",
        "CREATE INDEX marked_by_presence ON marked (presence)",
    ),
)
_BATCH = 4096


@dataclass(frozen=True)
class Content:
    """A video, photo or folder of frames, wherever it lies."""

    fingerprint: str
    is_photo: bool
    size: tuple[int, int]
    duration: float
    damage: str | None
    start_offset: float | None = None
    # What each picture is known by elsewhere: a folder's frames' fingerprints, or a photo's pixels.
    pictures: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Kept:
    """A track with the crops that are kept of it, if any."""

    track: Track
    crops: tuple[Snapshot, ...]


@dataclass(frozen=True, eq=False)
class Presence:
    """One person in one clip."""

    key: str
    seconds: float
    look: Floats
    code: Floats  # a short stand-in for the look
    tracks: tuple[Kept, ...]


@dataclass(frozen=True, eq=False)
class Mark:
    """What a user said of the face that moves along `trails` in some clip."""

    kind: Literal["is", "is not", "erased"]
    # The fingerprints of the person's enrolled sources, which outlast any change of name.
    person: tuple[str, ...]
    trails: tuple[Floats, ...]


class Tables:
    """An index's rows, within one transaction. Clips, presences and marks go by their ids."""

    def __init__(self, connection: Connection) -> None:
        self._run, self._insert = connection.execute, connection.insert

    def recipe(self) -> Any:
        return json.loads(self._one(str, "SELECT data FROM recipe"))

    def set_recipe(self, recipe: Mapping[str, Any]) -> None:
        self._run("REPLACE INTO recipe VALUES (1, ?)", [pack(json.dumps(recipe))])

    def file(self, path: Path) -> tuple[str | None, int | None]:
        """The stamp that a path had when it was read, and its clip."""
        query = "SELECT stamp, clip FROM files WHERE path = ?"
        return self._run(query, [bytes(path)]).fetchone() or (None, None)

    def paths(self, clip: int | None = None) -> list[Path]:
        """Of one clip, or all."""
        where, values = ("", []) if clip is None else ("WHERE clip = ?", [clip])
        rows = self._run(f"SELECT CAST(path AS BLOB) FROM files {where} ORDER BY path", values)
        return [_path(path) for (path,) in rows]

    def problems(self) -> dict[Path, tuple[int | None, str]]:
        """For each file that is not known whole, its clip if it has one, and what is wrong."""
        rows = self._run(
            """SELECT CAST(path AS BLOB), clip, coalesce(problem, damage) AS why
            FROM files LEFT JOIN clips ON clip = id WHERE why NOT NULL ORDER BY path"""
        )
        return {_path(path): (clip, str(why)) for path, clip, why in rows}

    def set_file(
        self, path: Path, clip: int | None, *, stamp: str | None = None, problem: str | None = None
    ) -> None:
        self._run("REPLACE INTO files VALUES (?, ?, ?, ?)", [bytes(path), stamp, problem, clip])

    def remove_file(self, path: Path) -> None:
        self._run("DELETE FROM files WHERE path = ?", [bytes(path)])

    def sweep(self) -> None:
        """Delete the clips that are no longer at any path. Their marks stay."""
        self._run("DELETE FROM clips WHERE NOT EXISTS (SELECT 1 FROM files WHERE clip = clips.id)")

    def clips(self) -> list[int]:
        return self._column("SELECT id FROM clips ORDER BY id")

    def clip(self, fingerprint: str) -> int | None:
        found = self._column("SELECT id FROM clips WHERE fingerprint = ?", fingerprint)
        return found[0] if found else None

    def fingerprints(self, size: int) -> list[str]:
        """Of the clips that are so many bytes long."""
        return self._column("SELECT fingerprint FROM clips WHERE bytes = ?", size)

    def size(self, clip: int) -> int:
        return self._value("SELECT bytes FROM clips WHERE id = ?", clip)

    def content(self, clip: int) -> Content:
        return self._one(Content, "SELECT data FROM clips WHERE id = ?", clip)

    def set_content(self, content: Content, size: int) -> int:
        values = content.damage, pack(content)
        if (clip := self.clip(content.fingerprint)) is None:
            return self._insert("clips", None, content.fingerprint, size, *values)
        self._run("UPDATE clips SET damage = ?, data = ? WHERE id = ?", [*values, clip])
        return clip

    def presences(self, clip: int) -> list[int]:
        return self._column("SELECT id FROM presences WHERE clip = ? ORDER BY id", clip)

    def count_presences(self) -> int:
        return self._value("SELECT count(*) FROM presences")

    def sample(self, count: int) -> list[int]:
        """Presences as good as at random, since keys are hashes, yet the same each time."""
        return self._column("SELECT rowid FROM presences ORDER BY key LIMIT ?", count)

    def clip_of(self, presence: int) -> int:
        return self._value("SELECT clip FROM presences WHERE id = ?", presence)

    def roll(self) -> dict[int, tuple[str, float, int]]:
        """Each presence's key, seconds and clip, in an order that indexing has no say in."""
        columns = "rowid, CAST(key AS TEXT), CAST(seconds AS REAL), clip"
        rows = self._run(f"SELECT {columns} FROM presences ORDER BY key")
        return {presence: (key, seconds, clip) for presence, key, seconds, clip in rows}

    def codes(self) -> Iterator[tuple[Sequence[int], Floats]]:
        """All presences and their codes, a batch at a time."""
        rows = self._run("SELECT rowid, crc, CAST(code AS BLOB) FROM presences")
        while batch := rows.fetchmany(_BATCH):
            ids, checksums, codes = zip(*batch, strict=True)
            if None in codes or tuple(map(zlib.crc32, codes)) != checksums:
                raise DamageError("a checksum is wrong")
            yield ids, np.frombuffer(b"".join(codes), "<f4").reshape(len(ids), -1)

    def looks(self, presences: Iterable[int]) -> Floats:
        query = "SELECT data FROM looks WHERE presence = ?"
        return np.array([self._one(np.ndarray, query, each) for each in presences], np.float32)

    def tracks(self, presence: int) -> list[Track]:
        query = "SELECT data FROM tracks WHERE presence = ? ORDER BY rowid"
        if not (rows := self._column(query, presence)):
            raise DamageError("a face has lost its tracks")
        return [unpack(Track, data) for data in rows]

    def kept(self, presence: int) -> list[Kept]:
        rows = self._column("SELECT crops FROM tracks WHERE presence = ? ORDER BY rowid", presence)
        pairs = zip(self.tracks(presence), rows, strict=True)
        return [Kept(track, unpack(_Crops, data).snapshots) for track, data in pairs]

    def clear_presences(self, clip: int) -> None:
        self._run("DELETE FROM presences WHERE clip = ?", [clip])

    def add_presence(self, clip: int, presence: Presence) -> int:
        code = presence.code.astype("<f4").tobytes()
        values = clip, presence.key, presence.seconds, zlib.crc32(code), code
        number = self._insert("presences", None, *values)
        self._run("INSERT INTO looks VALUES (?, ?)", [number, pack(presence.look.astype("<f2"))])
        for each in presence.tracks:
            self._insert("tracks", number, pack(each.track), pack(_Crops(each.crops)))
        return number

    def marks(self, fingerprint: str | None = None) -> dict[int, Mark]:
        """On one clip's content, or all; oldest first."""
        where, values = (
            ("", []) if fingerprint is None else ("WHERE fingerprint = ?", [fingerprint])
        )
        rows = self._run(f"SELECT id, data FROM marks {where} ORDER BY id", values)
        return {number: unpack(Mark, data) for number, data in rows}

    def has_marks(self) -> bool:
        return bool(self._column("SELECT 1 FROM marks LIMIT 1"))

    def has_mark(self, fingerprint: str, mark: Mark) -> bool:
        query = "SELECT 1 FROM marks WHERE fingerprint = ? AND data = ?"
        return bool(self._column(query, fingerprint, pack(mark)))

    def marked(self) -> Iterator[tuple[int, Mark]]:
        """Each presence that a mark is about, with that mark; oldest first."""
        rows = self._run("SELECT presence, data FROM marked JOIN marks ON mark = id ORDER BY id")
        return ((presence, unpack(Mark, data)) for presence, data in rows)

    def add_mark(self, fingerprint: str, mark: Mark) -> int:
        return self._insert("marks", None, fingerprint, pack(mark))

    def attach(self, mark: int, presence: int) -> None:
        self._run("INSERT INTO marked VALUES (?, ?)", [mark, presence])

    def remove_mark(self, mark: int) -> None:
        self._run("DELETE FROM marks WHERE id = ?", [mark])

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(query, values).fetchall()]

    def _value(self, query: str, *values: object) -> Any:
        if not (rows := self._column(query, *values)):
            raise DamageError("a row is missing")
        return rows[0]

    def _one(self, kind: type[Packed], query: str, *values: object) -> Packed:
        return unpack(kind, self._value(query, *values))


@dataclass(frozen=True, eq=False)
class _Crops:
    snapshots: tuple[Snapshot, ...]


def _path(stored: bytes | None) -> Path:
    if not stored or b"\0" in stored:
        raise DamageError("a path is not one")
    return Path(os.fsdecode(stored))
