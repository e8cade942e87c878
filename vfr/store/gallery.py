"""The rows of a gallery file."""

import io
import secrets
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from vfr.records import Floats, Snapshot
from vfr.results import Person
from vfr.store import formats
from vfr.store.connection import Connection, DamageError, checksum
from vfr.store.database import Format
from vfr.store.packing import as_npy


@dataclass(frozen=True)
class Source:
    """A video, photo or folder of frames that somebody was enrolled from."""

    fingerprint: str
    path: str
    is_photo: bool
    detector: str  # the one that placed the faces in its crops


class Tables(Connection):
    """Within one transaction. People and sources go by their ids."""

    def people(self) -> dict[str, int]:
        """Each name's id, in the order in which the models number them."""
        rows = self.rows("SELECT id, crc, name FROM people ORDER BY id", keys=1)
        return {name: person for person, name in rows}

    def summary(self) -> list[Person]:
        query = """SELECT path, (SELECT count(*) FROM crops WHERE source = id)
            FROM sources WHERE person = ?"""
        rows = {name: self.execute(query, [id]).fetchall() for name, id in self.people().items()}
        return [
            Person(name, tuple(str(path) for path, _ in own), sum(faces for _, faces in own))
            for name, own in sorted(rows.items())
        ]

    def add_person(self, name: str) -> int:
        person = self.put("people", None, name, checksum(name))
        self.add_key(secrets.token_hex(8), person)
        return person

    def add_key(self, key: str, person: int) -> None:
        """It stays its first owner's."""
        self.execute("INSERT OR IGNORE INTO keys VALUES (?, ?)", [key, person])

    def keys(self) -> dict[str, str]:
        """The name of each key, by which an index knows a person."""
        return dict(self.execute("SELECT key, name FROM keys JOIN people ON person = people.id"))

    def rename(self, person: int, name: str) -> None:
        self.execute(
            "UPDATE people SET name = ?, crc = ? WHERE id = ?", [name, checksum(name), person]
        )

    def move_sources(self, person: int, to: int) -> None:
        for table in ("sources", "keys"):
            self.execute(f"UPDATE {table} SET person = ? WHERE person = ?", [to, person])

    def remove_source(self, fingerprint: str) -> None:
        self.execute("DELETE FROM sources WHERE fingerprint = ?", [fingerprint])

    def remove_the_faceless(self) -> None:
        self.execute("DELETE FROM people WHERE id NOT IN (SELECT person FROM sources)")

    def remove(self, person: int) -> None:
        self.execute("DELETE FROM people WHERE id = ?", [person])

    def owners(self) -> dict[str, str]:
        """The name under which each fingerprint is enrolled."""
        query = "SELECT fingerprint, name FROM sources JOIN people ON person = people.id"
        return dict(self.execute(query))

    def sources(self, person: int) -> dict[int, Source]:
        query = "SELECT id, fingerprint, path, is_photo, detector FROM sources WHERE person = ?"
        rows = self.execute(f"{query} ORDER BY id", [person])
        return {number: Source(*columns) for number, *columns in rows}

    def add_source(self, person: int, source: Source, snapshots: Sequence[Snapshot]) -> int:
        self.add_crops(number := self.put("sources", None, person, *astuple(source)), snapshots)
        return number

    def snapshots(self, source: int) -> tuple[Snapshot, ...]:
        if not (found := self.crops("source", source)):
            raise DamageError("a source has lost its crops")
        return found

    def vectors(self, source: int, stamp: int) -> list[Any]:
        """A source's vectors and its descriptors or None; nothing unless they have this stamp."""
        query = "SELECT crc, vectors, descriptors FROM vectors WHERE source = ? AND stamp = ?"
        rows = self.rows(query, source, stamp)
        return [blob and np.load(io.BytesIO(blob)) for row in rows for blob in row]

    def set_vectors(self, source: int, stamp: int, *arrays: Floats | None) -> None:
        blobs = list(map(as_npy, arrays))
        self.put("vectors", source, stamp, checksum(*blobs), *blobs)

    def model(self, key: str) -> bytes:
        return self.value("SELECT data FROM models WHERE key = ?", key)

    def has_model(self, key: str, stamp: str) -> bool:
        query = "SELECT 1 FROM models, vectors WHERE key = ? AND models.stamp = ? LIMIT 1"
        return bool(self.column(query, key, stamp))


FORMAT = Format(
    "gallery",
    int.from_bytes(b"vfrG"),
    formats.GALLERY_2,
    [formats.gallery_1_to_2],
    Tables,
    made_by="vfr enroll",
)
