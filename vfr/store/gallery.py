"""The rows of a gallery file."""

import io
import json
import re
import secrets
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from vfr.errors import StoreError
from vfr.records import Floats, Snapshot
from vfr.results import Person
from vfr.store import formats
from vfr.store.connection import Connection, DamageError, checksum
from vfr.store.database import Format
from vfr.store.packing import as_npy

_IN_USE = "sources JOIN people ON person = people.id WHERE NOT is_shelved"
Flag = Literal["is_shelved", "is_anchor"]
# A crop's time; how far right and down another face is from its own, and that one's size, in faces.
Bystander = tuple[float, ...]


class Identity(NamedTuple):
    """A person as they were enrolled, and as they are known now."""

    id: int
    key: str
    root: int
    name: str
    is_enrolled: bool  # with a source in use


@dataclass(frozen=True)
class Source:
    """A video, photo or folder of frames that somebody was enrolled from."""

    fingerprint: str
    path: str
    is_photo: bool
    detector: str  # the one that placed the faces in its crops
    bystanders: tuple[Bystander, ...] | None = None  # in their margins, if that is known


class Held(NamedTuple):
    """A source's place in the gallery."""

    id: int
    person: int  # whom it was enrolled as, whoever they have been merged into
    fingerprint: str
    change: str | None  # the token of the one that enrolled it
    is_shelved: bool  # out of use, until an undo or a redo brings it back

    @property
    def origin(self) -> str:
        """A file's fingerprint, or the token under which an index gave it."""
        return re.split("[/#]", self.fingerprint)[0]


@dataclass(frozen=True)
class Change:
    """An entry in the gallery's log. An index's history takes it in by its token."""

    kind: Literal["enrolled", "renamed", "joined", "erased"]
    token: str = field(default_factory=lambda: secrets.token_hex(6))
    time: float = field(default_factory=lambda: round(time.time()))
    names: Sequence[str] = ()  # the earlier and the later; of an enrolment, those whom it is of
    person: int | None = None  # who was renamed or joined
    into: int | None = None
    is_undone: bool = False


class Tables(Connection):
    """Within one transaction. People and sources go by their ids.

    A person's `root` is whoever they were merged into, or else themselves.
    """

    def people(self) -> dict[str, int]:
        """The id of each name with a source in use, in the order in which models number them."""
        query = f"SELECT id, crc, name FROM people WHERE id IN (SELECT root FROM {_IN_USE})"
        rows = self.rows(f"{query} ORDER BY id", keys=1)
        if len(people := {name: person for person, name in rows}) < len(rows):
            ((name, _),) = Counter(name for _, name in rows).most_common(1)
            raise StoreError(f"that would make two people {name}; rename the present one first")
        return people

    def names(self) -> dict[int, str]:
        """Of everybody, with or without a source, who has not been merged into another."""
        rows = self.rows("SELECT id, crc, name FROM people WHERE root = id", keys=1)
        return {row[0]: row[1] for row in rows}

    def summary(self) -> list[Person]:
        def person(name: str, sources: dict[int, Source]) -> Person:
            query = f"SELECT count(*) FROM {self.schema}.crops WHERE source = ?"
            paths = tuple(str(each.path) for each in sources.values())
            return Person(name, paths, sum(self.value(query, each) for each in sources))

        return [person(name, self.sources(id)) for name, id in sorted(self.people().items())]

    def add_person(self, name: str) -> int:
        """Somebody of this name whose enrolment was undone is the same person."""
        for person in self.column("SELECT id FROM people WHERE name = ? AND root = id", name):
            return person
        person = self.put("people", None, secrets.token_hex(8), checksum(name), name, None)
        self.set_root(person, person)
        return person

    def identities(self) -> dict[str, Identity]:
        """By each key that an index may know a person by, everybody's own key first."""
        rows = self.execute(
            f"""SELECT known.key, own.id, own.key, root.id, root.name,
            root.id IN (SELECT root FROM {_IN_USE}) FROM (
                SELECT key, id AS person, root != id AS later FROM people
                UNION ALL SELECT key, person, 2 FROM keys) known
            JOIN people own ON own.id = person JOIN people root ON root.id = own.root
            ORDER BY later"""
        )
        return {key: Identity(*rest) for key, *rest in rows}

    def rename(self, person: int, name: str) -> None:
        self.execute(
            "UPDATE people SET name = ?, crc = ? WHERE id = ?", [name, checksum(name), person]
        )

    def set_root(self, person: int, root: int) -> None:
        self.execute("UPDATE people SET root = ? WHERE id = ?", [root, person])

    def remove_source(self, fingerprint: str) -> None:
        self.execute("DELETE FROM sources WHERE fingerprint = ?", [fingerprint])

    def remove(self, person: int) -> None:
        self.execute("DELETE FROM people WHERE id = ?", [person])

    def owners(self) -> dict[str, str]:
        """The name under which each fingerprint is enrolled."""
        names = self.names()
        return {
            key: names[id] for key, id in self.execute(f"SELECT fingerprint, root FROM {_IN_USE}")
        }

    def sources(self, person: int | None = None) -> dict[int, Source]:
        """A person's that are in use, or else all that there are."""
        query = "SELECT sources.id, fingerprint, path, is_photo, detector, bystanders FROM "
        query += "sources" if person is None else f"{_IN_USE} AND root = {person:d}"
        rows = self.execute(f"{query} ORDER BY 1")
        return {id: replace(Source(*own), bystanders=_bystanders(text)) for id, *own, text in rows}

    def held(self) -> list[Held]:
        query = "SELECT id, person, fingerprint, change, is_shelved FROM sources ORDER BY id"
        return list(map(Held._make, self.execute(query)))

    def add_source(
        self, person: int, source: Source, snapshots: Sequence[Snapshot], change: str | None = None
    ) -> int:
        *columns, bystanders = astuple(source)
        number = self.put("sources", None, person, *columns, change, json.dumps(bystanders), 0, 0)
        self.add_crops(number, snapshots)
        return number

    def flag(self, column: Flag, sources: Iterable[int], value: bool = True) -> None:
        for each in sources:
            self.execute(f"UPDATE sources SET {column} = ? WHERE id = ?", [value, each])

    def flagged(self, column: Flag) -> list[int]:
        return self.column(f"SELECT id FROM sources WHERE {column}")

    def described(self) -> list[tuple[int, int, int]]:
        """Each source in use that has vectors, with its person and a checksum of those."""
        query = f"SELECT sources.id, root, vectors.crc FROM vectors, {_IN_USE}"
        return self.execute(f"{query} AND source = sources.id ORDER BY 1").fetchall()

    def holding(self, jpegs: Collection[object]) -> list[int]:
        """The sources that have any of these crops. Their lengths spare reading most."""
        lengths = json.dumps([len(each) for each in jpegs if isinstance(each, bytes)])
        query = f"SELECT source, jpeg FROM {self.schema}.crops WHERE length(jpeg) IN "
        rows = self.execute(f"{query} (SELECT value FROM json_each(?))", [lengths])
        return [source for source, jpeg in rows if jpeg in jpegs]

    def set_private(self, source: int, snapshots: Sequence[Snapshot]) -> None:
        """Replace its crops by these, which show nobody else."""
        self.execute("UPDATE sources SET bystanders = '[]' WHERE id = ?", [source])
        self.execute(f"DELETE FROM {self.schema}.crops WHERE source = ?", [source])
        self.add_crops(source, snapshots)

    def changes(self) -> list[Change]:
        """Oldest first."""
        query = "SELECT token, person, is_undone, crc, json FROM changes ORDER BY id"
        return [
            Change(token=token, person=person, is_undone=bool(is_undone), **json.loads(text))
            for token, person, is_undone, text in self.rows(query, keys=3)
        ]

    def add_change(self, change: Change) -> None:
        text = json.dumps({key: vars(change)[key] for key in ("kind", "time", "names", "into")})
        self.put("changes", None, change.token, change.person, False, checksum(text), text)

    def set_undone(self, token: str, is_undone: bool) -> None:
        self.execute("UPDATE changes SET is_undone = ? WHERE token = ?", [is_undone, token])

    def remove_change(self, token: str) -> None:
        self.execute("DELETE FROM changes WHERE token = ?", [token])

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
    formats.GALLERY_3,
    [formats.gallery_1_to_2, formats.gallery_2_to_3],
    Tables,
    made_by="vfr enroll",
)


def _bystanders(text: Any) -> tuple[Bystander, ...] | None:
    try:
        return _BYSTANDERS.decode(text)
    except (TypeError, msgspec.DecodeError) as error:
        raise DamageError("a source's bystanders cannot be read") from error


_BYSTANDERS = msgspec.json.Decoder(tuple[tuple[float, float, float, float], ...] | None)
