"""The rows of an index file."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from vfr.records import ClipInfo, Floats, Snapshot, Track
from vfr.store import formats
from vfr.store.connection import Connection, DamageError, checksum
from vfr.store.database import Format

_BATCH = 4096
# The stored names of a ClipInfo's fields, in their order.
_CLIP_KEYS = (
    *("is_photo", "size", "duration", "damage", "frame_rate", "start_timecode", "start_offset"),
    *("shots", "pictures"),
)
_TRACK_COLUMNS = "number, shot, until, weight, face_size, sharpness, trajectory, template, portrait"

# One person's tracks in one clip, each with the crops that are kept of it, if any.
Kept = dict[Track, tuple[Snapshot, ...]]


@dataclass(frozen=True, eq=False)
class Annotation:
    """What a user said of the face that moves along `trajectories` in some clip."""

    kind: Literal["is", "is not", "erased"]
    # The fingerprints of the person's enrolled sources, which outlast any change of name.
    person: Sequence[str]
    trajectories: Sequence[Floats]


class Tables(Connection):
    """Within one transaction. Clips, clusters and annotations go by their ids."""

    def file(self, path: Path) -> tuple[str | None, int | None]:
        """The stamp that a path had when it was read, and its clip."""
        query = "SELECT stamp, clip FROM files WHERE path = ?"
        return self.execute(query, [bytes(path)]).fetchone() or (None, None)

    def paths(self, clip: int | None = None) -> list[Path]:
        """Of one clip, or all."""
        where, values = ("", []) if clip is None else ("WHERE clip = ?", [clip])
        query = f"SELECT CAST(path AS BLOB) FROM files {where} ORDER BY path"
        return list(map(_path, self.column(query, *values)))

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

    def sweep(self) -> None:
        """Delete the clips that are no longer at any path. Their annotations stay."""
        self.execute("DELETE FROM clips WHERE NOT EXISTS (SELECT 1 FROM files WHERE clip = id)")

    def clips(self) -> list[int]:
        return self.column("SELECT id FROM clips ORDER BY id")

    def clip(self, fingerprint: str) -> int | None:
        return max(
            self.column("SELECT id FROM clips WHERE fingerprint = ?", fingerprint), default=None
        )

    def fingerprint(self, clip: int) -> str:
        return self.value("SELECT fingerprint FROM clips WHERE id = ?", clip)

    def fingerprints(self, size: int) -> list[str]:
        """Of the clips that are so many bytes long."""
        return self.column("SELECT fingerprint FROM clips WHERE bytes = ?", size)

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
        values = damage, checksum(fingerprint, size, damage, text), text
        if (clip := self.clip(fingerprint)) is None:
            return self.put("clips", None, fingerprint, size, *values)
        self.execute("UPDATE clips SET damage = ?, crc = ?, json = ? WHERE id = ?", [*values, clip])
        return clip

    def clusters(self, clip: int) -> list[int]:
        return self.column("SELECT id FROM clusters WHERE clip = ? ORDER BY id", clip)

    def count_clusters(self) -> int:
        return self.value("SELECT count(*) FROM clusters")

    def sample(self, count: int) -> list[int]:
        """Clusters as good as at random, since keys are hashes, yet the same each time."""
        return self.column("SELECT rowid FROM clusters ORDER BY key LIMIT ?", count)

    def clip_of(self, cluster: int) -> int:
        return self.value("SELECT clip FROM clusters WHERE id = ?", cluster)

    def summaries(self) -> dict[int, tuple[str, float, int]]:
        """Each cluster's key, seconds and clip, in an order that indexing has no say in."""
        columns = "rowid, CAST(key AS TEXT), CAST(seconds AS REAL), clip"
        rows = self.execute(f"SELECT {columns} FROM clusters ORDER BY key")
        return {cluster: (key, seconds, clip) for cluster, key, seconds, clip in rows}

    def sketches(self) -> Iterator[tuple[Sequence[int], Floats]]:
        """All clusters and their sketches, a batch at a time."""
        rows = self.execute("SELECT rowid, crc, CAST(sketch AS BLOB) FROM clusters")
        while batch := rows.fetchmany(_BATCH):
            ids, checksums, sketches = zip(*batch, strict=True)
            if None in sketches or tuple(map(zlib.crc32, sketches)) != checksums:
                raise DamageError("a checksum is wrong")
            yield ids, np.frombuffer(b"".join(sketches), "<f4").reshape(len(ids), -1)

    def templates(self, clusters: Iterable[int]) -> Floats:
        query = "SELECT crc, template FROM templates WHERE cluster = ?"
        blobs = (self.row(query, each)[0] for each in clusters)
        return np.array([np.frombuffer(blob, "<f2") for blob in blobs], np.float32)

    def tracks(self, cluster: int) -> dict[int, Track]:
        def track(values: list[Any]) -> Track:
            trajectory = np.frombuffer(values[6], "<f8").reshape(-1, 5)
            values[6:8] = trajectory, np.frombuffer(values[7], "<f2")
            return Track(*values)

        query = f"SELECT id, crc, {_TRACK_COLUMNS} FROM tracks WHERE cluster = ? ORDER BY id"
        if not (rows := self.rows(query, cluster, keys=1)):
            raise DamageError("a face has lost its tracks")
        return {number: track(values) for number, *values in rows}

    def kept(self, cluster: int) -> Kept:
        return {track: self.crops("track", id) for id, track in self.tracks(cluster).items()}

    def clear_clusters(self, clip: int) -> None:
        self.execute("DELETE FROM clusters WHERE clip = ?", [clip])

    def add_cluster(self, clip: int, key: str, template: Floats, sketch: Floats, kept: Kept) -> int:
        seconds = sum(max(track.end - track.start, 0.0) for track in kept)
        short, whole = sketch.astype("<f4").tobytes(), template.astype("<f2").tobytes()
        cluster = self.put("clusters", None, clip, key, seconds, checksum(short), short)
        self.put("templates", cluster, checksum(whole), whole)
        for track, crops in kept.items():
            numbers = map(float, (track.end, track.weight, track.face_size, track.sharpness))
            arrays = track.trajectory.astype("<f8"), track.template.astype("<f2")
            values = track.number, track.shot, *numbers, *map(bytes, arrays), track.portrait
            self.add_crops(self.put("tracks", None, cluster, checksum(*values), *values), crops)
        return cluster

    def annotations(self, fingerprint: str | None = None) -> dict[int, Annotation]:
        """On one clip's content, or all; oldest first."""
        where, values = ("WHERE fingerprint = ?", [fingerprint]) if fingerprint else ("", [])
        query = f"SELECT id, crc, json FROM annotations {where} ORDER BY id"
        return {number: _annotation(text) for number, text in self.rows(query, *values, keys=1)}

    def has_annotations(self) -> bool:
        return bool(self.column("SELECT 1 FROM annotations LIMIT 1"))

    def annotated(self) -> list[tuple[int, Annotation]]:
        """Each cluster that an annotation is about, with that annotation; oldest first."""
        query = "SELECT cluster, crc, json FROM annotated JOIN annotations ON annotation = id"
        return [(own, _annotation(text)) for own, text in self.rows(f"{query} ORDER BY id", keys=1)]

    def add_annotation(self, fingerprint: str, said: Annotation, *, once: bool = False) -> int:
        """With `once`, one that is there already is not said again."""
        fields = {"kind": said.kind, "person": said.person, "trajectories": said.trajectories}
        text = json.dumps(fields, default=np.ndarray.tolist)
        query = "SELECT id FROM annotations WHERE fingerprint = ? AND json = ?"
        if once and (found := self.column(query, fingerprint, text)):
            return found[0]
        return self.put("annotations", None, fingerprint, checksum(text), text)

    def attach(self, annotation: int, cluster: int) -> None:
        self.put("annotated", annotation, cluster)

    def remove_annotation(self, annotation: int) -> None:
        self.execute("DELETE FROM annotations WHERE id = ?", [annotation])


FORMAT = Format(
    "index",
    int.from_bytes(b"vfrX"),
    formats.INDEX_2,
    [formats.index_1_to_2],
    Tables,
    made_by="vfr index",
)


def _annotation(text: str) -> Annotation:
    fields = json.loads(text)
    return Annotation(fields["kind"], fields["person"], list(map(np.array, fields["trajectories"])))


def _path(stored: bytes | None) -> Path:
    if not stored or b"\0" in stored:
        raise DamageError("a path is not one")
    return Path(os.fsdecode(stored))
