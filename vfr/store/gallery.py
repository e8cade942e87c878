"""The tables of a gallery file. docs/gallery.md describes them."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vfr.records import Box, Face, Snapshot
from vfr.results import Person
from vfr.store.database import Connection, DamageError, Format

FORMAT = Format(
    noun="gallery",
    application_id=int.from_bytes(b"vfrG"),
    version=1,
    made_by="vfr enroll",
    schema=(
        "CREATE TABLE settings (key TEXT PRIMARY KEY, json TEXT NOT NULL, crc INTEGER NOT NULL)",
        """CREATE TABLE people (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
            crc INTEGER NOT NULL)""",
        """CREATE TABLE sources (
            id INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            fingerprint TEXT NOT NULL UNIQUE, path TEXT NOT NULL, is_photo INTEGER NOT NULL,
            detector TEXT NOT NULL)""",
        """CREATE TABLE crops (
            source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
            face TEXT NOT NULL, crc INTEGER NOT NULL, jpeg BLOB NOT NULL)""",
        """CREATE TABLE vectors (
            source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE, data BLOB NOT NULL)""",
        "CREATE TABLE models (key TEXT PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE INDEX sources_by_person ON sources (person)",
        "CREATE INDEX crops_by_source ON crops (source)",
    ),
)


@dataclass(frozen=True)
class Source:
    """A video, photo or folder of frames that somebody was enrolled from."""

    fingerprint: str
    path: str
    is_photo: bool
    detector: str  # the one that placed the faces in its crops


class Tables:
    """A gallery's rows, within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._run, self._insert = connection.execute, connection.insert

    def setting(self, key: str, default: Any = None) -> Any:
        row = self._run("SELECT json, crc FROM settings WHERE key = ?", [key]).fetchone()
        return default if row is None else json.loads(_checked(*row))

    def set(self, key: str, value: Any) -> None:
        text = json.dumps(value)
        self._run("REPLACE INTO settings VALUES (?, ?, ?)", [key, text, _crc(text)])

    def people(self) -> dict[str, int]:
        """Each name's id, in the order in which the models number them."""
        rows = self._run("SELECT name, crc, id FROM people ORDER BY id")
        return {_checked(name, crc): person for name, crc, person in rows}

    def summary(self) -> list[Person]:
        query = """SELECT path, (SELECT count(*) FROM crops WHERE source = id)
            FROM sources WHERE person = ?"""
        rows = {
            name: self._run(query, [person]).fetchall() for name, person in self.people().items()
        }
        return [
            Person(name, tuple(str(path) for path, _ in own), sum(faces for _, faces in own))
            for name, own in sorted(rows.items())
        ]

    def add_person(self, name: str) -> int:
        return self._insert("people", None, name, _crc(name))

    def rename(self, person: int, name: str) -> None:
        self._run("UPDATE people SET name = ?, crc = ? WHERE id = ?", [name, _crc(name), person])

    def move_sources(self, person: int, to: int) -> None:
        self._run("UPDATE sources SET person = ? WHERE person = ?", [to, person])

    def remove(self, person: int) -> None:
        self._run("DELETE FROM people WHERE id = ?", [person])

    def owners(self) -> dict[str, str]:
        """The name under which each fingerprint is enrolled."""
        return dict(
            self._run("SELECT fingerprint, name FROM sources JOIN people ON person = people.id")
        )

    def sources(self, person: int) -> dict[int, Source]:
        query = """SELECT id, fingerprint, path, is_photo, detector
            FROM sources WHERE person = ? ORDER BY id"""
        return {
            number: Source(fingerprint, path, bool(is_photo), detector)
            for number, fingerprint, path, is_photo, detector in self._run(query, [person])
        }

    def add_source(self, person: int, source: Source, snapshots: Sequence[Snapshot]) -> int:
        number = self._insert("sources", None, person, *vars(source).values())
        for each in snapshots:
            landmarks = None if each.face.landmarks is None else each.face.landmarks.tolist()
            box = [float(value) for value in each.face.box]
            face = json.dumps(
                {
                    "time": each.time,
                    "box": box,
                    "certainty": each.face.certainty,
                    "landmarks": landmarks,
                }
            )
            self._insert("crops", number, face, _crc(face, each.jpeg), each.jpeg)
        return number

    def snapshots(self, source: int) -> list[Snapshot]:
        found = []
        for text, crc, jpeg in self._run(
            "SELECT face, crc, jpeg FROM crops WHERE source = ? ORDER BY rowid", [source]
        ):
            face = json.loads(_checked(text, crc, jpeg))
            landmarks = None if face["landmarks"] is None else np.array(face["landmarks"])
            found.append(
                Snapshot(jpeg, Face(Box(*face["box"]), face["certainty"], landmarks), face["time"])
            )
        if not found:
            raise DamageError("a source has lost its crops")
        return found

    def vectors(self, source: int) -> bytes | None:
        row = self._run("SELECT data FROM vectors WHERE source = ?", [source]).fetchone()
        return row and row[0]

    def set_vectors(self, source: int, data: bytes) -> None:
        self._run("REPLACE INTO vectors VALUES (?, ?)", [source, data])

    def clear_vectors(self) -> None:
        self._run("DELETE FROM vectors")

    def model(self, key: str) -> bytes | None:
        row = self._run("SELECT data FROM models WHERE key = ?", [key]).fetchone()
        return row and row[0]

    def set_model(self, key: str, data: bytes) -> None:
        self._run("REPLACE INTO models VALUES (?, ?)", [key, data])

    def clear_models(self) -> None:
        self._run("DELETE FROM models")


def _crc(text: str, data: bytes = b"") -> int:
    return zlib.crc32(text.encode() + data)


def _checked(text: Any, crc: Any, data: Any = b"") -> str:
    if not (isinstance(text, str) and isinstance(data, bytes) and _crc(text, data) == crc):
        raise DamageError("a checksum is wrong")
    return text
