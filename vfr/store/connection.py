"""What galleries and indexes share: patient queries, checksummed rows, settings and crops."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np

from vfr.errors import notify
from vfr.records import Box, Face, Snapshot

_WAIT_SECONDS, _TURN_SECONDS, _SILENT_TURNS = 600, 0.02, 100


class DamageError(Exception):
    """Raised inside a transaction when stored bytes are not what was written."""


class Connection:
    """Waits for other programs in a way that Ctrl-C can end, and closes its cursors too.

    A half-read cursor that a traceback holds would keep the file locked. With a `host`, this is a
    file that is attached to that one's connection.
    """

    is_trial = False  # if set, its transaction is rolled back

    def __init__(self, host: sqlite3.Connection | Connection, path: Path) -> None:
        self.path, self.schema = path, "attached" if isinstance(host, Connection) else "main"
        self.sqlite: sqlite3.Connection = host.sqlite if isinstance(host, Connection) else host
        self._cursors: WeakSet[sqlite3.Cursor] = getattr(host, "_cursors", WeakSet())

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        turns = 0
        while True:
            try:
                self._cursors.add(cursor := self.sqlite.execute(sql, parameters))
                return cursor
            except sqlite3.OperationalError as error:
                turns += 1
                is_busy = error_code(error) == sqlite3.SQLITE_BUSY
                if not is_busy or turns * _TURN_SECONDS > _WAIT_SECONDS:
                    raise
            if turns == _SILENT_TURNS:
                notify(f"waiting for another program that is using {self.path}")
            time.sleep(_TURN_SECONDS)

    def close(self) -> None:
        for cursor in self._cursors:
            cursor.close()
        self.sqlite.close()

    def column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self.execute(query, values).fetchall()]

    def value(self, query: str, *values: object) -> Any:
        return _first(self.column(query, *values))

    def rows(self, query: str, *values: object, keys: int = 0) -> list[list[Any]]:
        """Selects so many keys, a checksum and what it covers. Gives the rows without it."""
        found = [list(row) for row in self.execute(query, values).fetchall()]
        if any(row.pop(keys) != checksum(*row[keys:]) for row in found):
            raise DamageError("a checksum is wrong")
        return found

    def row(self, query: str, *values: object) -> list[Any]:
        return _first(self.rows(query, *values))

    def put(self, table: str, *values: object) -> int:
        """Set the row with this key or, if that is None, add one and give its id."""
        verb, marks = "INSERT" if values[0] is None else "REPLACE", ", ".join("?" * len(values))
        query = f"{verb} INTO {self.schema}.{table} VALUES ({marks})"
        return self.execute(query, values).lastrowid or 0

    def setting(self, key: str, default: Any = None) -> Any:
        rows = self.rows(f"SELECT crc, json FROM {self.schema}.settings WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def set(self, key: str, value: Any) -> None:
        self.put("settings", key, text := json.dumps(value), checksum(text))

    def add_crops(self, owner: int, snapshots: Iterable[Snapshot]) -> None:
        for each in snapshots:
            points = None if each.face.landmarks is None else each.face.landmarks.tolist()
            box, score = list(map(float, each.face.box)), each.face.score
            face = json.dumps(
                {"time": each.time, "box": box, "certainty": score, "landmarks": points}
            )
            self.put("crops", owner, face, checksum(face, each.jpeg), each.jpeg)

    def crops(self, column: str, owner: int) -> tuple[Snapshot, ...]:
        def snapshot(text: str, jpeg: bytes) -> Snapshot:
            face = json.loads(text)
            points = None if face["landmarks"] is None else np.array(face["landmarks"])
            return Snapshot(jpeg, Face(Box(*face["box"]), face["certainty"], points), face["time"])

        query = f"SELECT crc, face, jpeg FROM {self.schema}.crops WHERE {column} = ? ORDER BY rowid"
        return tuple(snapshot(*row) for row in self.rows(query, owner))


def checksum(*values: object) -> int:
    """The CRC-32 of blobs as they are, and of other values as text."""
    crc = 0
    for value in values:
        crc = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), crc)
    return crc


def error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _first(rows: list[Any]) -> Any:
    if not rows:
        raise DamageError("a row is missing")
    return rows[0]
