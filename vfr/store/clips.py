"""The rows of an index that tell of files and their content."""

import json
import math
import os
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

from vfr.records import ClipInfo
from vfr.results import Content
from vfr.store.connection import Connection, DamageError, checksum

# The stored names of a ClipInfo's fields, in their order.
_CLIP_KEYS = (
    *("is_photo", "size", "duration", "damage", "frame_rate", "start_timecode", "start_offset"),
    *("shots", "pictures", "shortest"),
)
# It starts the stamp of a file that is not its clip's content, but a small copy of that.
_PROXY = "proxy "


class Place(NamedTuple):
    """A path that a clip is at."""

    path: Path
    content: Content
    problem: str | None

    @property
    def is_proxy(self) -> bool:
        return (self.content.stamp or "").startswith(_PROXY)


class ClipTables(Connection):
    """Within one transaction. Clips go by their ids."""

    def file(self, path: Path) -> tuple[str | None, int | None]:
        """The stamp that a path had when it was read, and its clip."""
        query = "SELECT stamp, clip FROM files WHERE path = ?"
        return self.execute(query, [bytes(path)]).fetchone() or (None, None)

    def paths(self, clip: int | None = None) -> list[Path]:
        """Of one clip, or all."""
        where, values = ("", []) if clip is None else ("WHERE clip = ?", [clip])
        query = f"SELECT CAST(path AS BLOB) FROM files {where} ORDER BY path"
        return list(map(_path, self.column(query, *values)))

    def places(self, clip: int) -> list[Place]:
        query = "SELECT CAST(path AS BLOB), CAST(stamp AS TEXT), CAST(problem AS TEXT) FROM files"
        rows = self.execute(f"{query} WHERE clip = ? ORDER BY path", [clip])
        info, facts = self.info(clip), (self.fingerprint(clip), self.size(clip))
        pixels = info.pictures if info.is_photo else ()
        return [Place(_path(path), Content(*facts, own, pixels), why) for path, own, why in rows]

    def proxy(self, path: Path) -> tuple[str | None, int | None]:
        """As `file`, if it is filed as a proxy."""
        stamp, clip = self.file(path)
        is_proxy = str(stamp).startswith(_PROXY)
        return (str(stamp).removeprefix(_PROXY), clip) if is_proxy else (None, None)

    def set_proxy(self, path: Path, clip: int, stamp: str) -> None:
        self.set_file(path, clip, stamp=_PROXY + stamp)

    def orphan_proxies(self, problem: str) -> list[Path]:
        """Those whose original has left the index become files with a problem. Gives them."""
        paths = self.column(
            """SELECT CAST(path AS BLOB) FROM files WHERE stamp GLOB ?1 AND clip NOT IN
            (SELECT clip FROM files WHERE clip NOT NULL AND ifnull(stamp, '') NOT GLOB ?1)""",
            f"{_PROXY}*",
        )
        for path in map(_path, paths):
            self.set_file(path, self.file(path)[1], problem=problem)
        return list(map(_path, paths))

    def problem(self, path: Path) -> str | None:
        return self.value("SELECT CAST(problem AS TEXT) FROM files WHERE path = ?", bytes(path))

    def problems(self) -> dict[Path, tuple[int | None, str]]:
        """For each file that is not known whole, its clip if it has one, and what is wrong."""
        rows = self.execute(
            """SELECT CAST(path AS BLOB), clip, coalesce(problem, damage) AS why
            FROM files LEFT JOIN clips ON clip = id WHERE why NOT NULL ORDER BY path"""
        )
        return {_path(path): (clip, str(why)) for path, clip, why in rows}

    def set_file(
        self, path: Path, clip: int | None, *, stamp: str | None = None, problem: str | None = None
    ) -> None:
        self.put("files", bytes(path), stamp, problem, clip)

    def remove_file(self, path: Path) -> None:
        self.execute("DELETE FROM files WHERE path = ?", [bytes(path)])
        self.drop_pieces(path)

    def strays(self) -> list[int]:
        """The clips that are no longer at any path."""
        return self.column(
            "SELECT id FROM clips WHERE id NOT IN (SELECT ifnull(clip, 0) FROM files)"
        )

    def remove_clip(self, clip: int) -> None:
        self.execute("DELETE FROM clips WHERE id = ?", [clip])

    def clips(self) -> list[int]:
        return self.column("SELECT id FROM clips ORDER BY id")

    def files_under(self, place: Path) -> dict[Path, int | None]:
        """Those at this path or in this folder, however it spells accents, with their clips."""
        query = "SELECT CAST(path AS BLOB), clip FROM files"
        if str(place).isascii():
            query += " WHERE path = ?1 OR substr(path, 1, length(?2)) = ?2"
            rows = self.execute(query, [bytes(place), bytes(place / "x")[:-1]])
            return {_path(path): clip for path, clip in rows}
        files, place = ((_path(path), clip) for path, clip in self.execute(query)), _composed(place)
        return {path: clip for path, clip in files if _composed(path).is_relative_to(place)}

    def clip_at(self, path: Path) -> int | None:
        """Of a path that a user has typed."""
        files = self.files_under(path)
        alike = (clip for each, clip in files.items() if _composed(each) == _composed(path))
        return files.get(path) or next(alike, None)

    def clip(self, fingerprint: str) -> int | None:
        return max(
            self.column("SELECT id FROM clips WHERE fingerprint = ?", fingerprint), default=None
        )

    def clip_starting(self, start: str) -> int | None:
        query = "SELECT id FROM clips WHERE fingerprint BETWEEN ?1 AND ?1 || '~' LIMIT 1"
        return max(self.column(query, start), default=None)

    def listing(self) -> list[tuple[Path, int | None, str | None]]:
        """Each file with its clip, and what is wrong with it."""
        rows = self.execute(
            """SELECT CAST(path AS BLOB), clip, CAST(coalesce(problem, damage) AS TEXT)
            FROM files LEFT JOIN clips ON clip = id ORDER BY path"""
        )
        return [(_path(path), clip, why) for path, clip, why in rows]

    def fingerprint(self, clip: int) -> str:
        return self.value("SELECT fingerprint FROM clips WHERE id = ?", clip)

    def fingerprints(self, size: int, shortest: float = math.inf) -> list[str]:
        """Of the clips that are so many bytes long, and were read at least so finely."""
        query = "SELECT fingerprint FROM clips WHERE bytes = ? AND shortest <= ?"
        return self.column(query, size, shortest)

    def is_as_fine(self, clip: int, shortest: float) -> bool:
        return bool(self.value("SELECT shortest <= ? FROM clips WHERE id = ?", shortest, clip))

    def coarser(self, shortest: float) -> dict[int, float]:
        """The clips that were read less finely, and how finely."""
        return dict(self.execute("SELECT id, shortest FROM clips WHERE shortest > ?", [shortest]))

    def piece(self, path: Path, stamp: str) -> bytes | None:
        query = "SELECT data FROM pieces WHERE path = ? AND stamp = ?"
        return next(iter(self.column(query, bytes(path), stamp)), None)

    def add_piece(self, path: Path, stamp: str, data: bytes) -> None:
        self.put("pieces", stamp, bytes(path), data)

    def drop_pieces(self, path: Path | None = None) -> None:
        """Of one file, or all."""
        where, values = ("", []) if path is None else ("WHERE path = ?", [bytes(path)])
        self.execute(f"DELETE FROM pieces {where}", values)

    def size(self, clip: int) -> int:
        return self.value("SELECT bytes FROM clips WHERE id = ?", clip)

    def info(self, clip: int) -> ClipInfo:
        query = "SELECT crc, fingerprint, bytes, damage, json FROM clips WHERE id = ?"
        *_, damage, text = self.row(query, clip)
        stored = {"damage": damage, "pictures": []} | json.loads(text)
        values: Any = (tuple(v) if isinstance(v, list) else v for v in map(stored.get, _CLIP_KEYS))
        return ClipInfo(*values)

    def set_clip(self, fingerprint: str, size: int, info: ClipInfo) -> int:
        """A clip that is there already keeps its id and its files."""
        fields = dict(zip(_CLIP_KEYS, vars(info).values(), strict=True))
        damage, text = fields.pop("damage"), json.dumps(fields)
        values = damage, checksum(fingerprint, size, damage, text), text, info.shortest or 0
        if (clip := self.clip(fingerprint)) is None:
            return self.put("clips", None, fingerprint, size, *values)
        query = "UPDATE clips SET damage = ?, crc = ?, json = ?, shortest = ? WHERE id = ?"
        self.execute(query, [*values, clip])
        return clip


def _composed(path: Path) -> Path:
    return Path(unicodedata.normalize("NFC", str(path)))


def _path(stored: bytes | None) -> Path:
    if not stored or b"\0" in stored:
        raise DamageError("a path is not one")
    return Path(os.fsdecode(stored))
