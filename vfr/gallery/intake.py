"""Read the clips of an enrolment. This is the slow part, so it holds no lock on the gallery."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from vfr.errors import MediaError, StoreError
from vfr.gallery.derived import derive
from vfr.media import fingerprint
from vfr.media.names import plain_name
from vfr.paths import Progress
from vfr.pipeline.enrol import Described, examine_to_enrol, subject_of
from vfr.pipeline.recipe import Recipe
from vfr.records import Snapshot
from vfr.results import Enrolment
from vfr.store.gallery import Source
from vfr.store.packing import pack, unpack
from vfr.workers import in_threads

_IN_MEMORY = 10_000_000


@dataclass(frozen=True, eq=False)
class Entry:
    """A source that is ready to be stored."""

    name: str
    source: Source
    snapshots: tuple[Snapshot, ...]
    vectors: Described | None

    @classmethod
    def of(
        cls, name: str, source: Source, snapshots: Sequence[Snapshot], recipe: Recipe
    ) -> "Entry":
        return cls(name, source, tuple(snapshots), derive(source, snapshots, recipe))


class Intake:
    """Entries wait in a nameless temporary file, so that memory does not grow with their number."""

    def __init__(
        self, recipe: Recipe, owners: Mapping[str, str], progress: Progress | None
    ) -> None:
        self._recipe, self._owners, self._progress = recipe, owners, progress
        self._file: IO[bytes] = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._sizes: dict[int, int] = {}
        self.results: list[Enrolment] = []

    def read(self, clips: Sequence[tuple[str, Path]]) -> None:
        for result, entry in in_threads(lambda clip: self._read_one(*clip), clips):
            if entry is not None:
                try:
                    self._sizes[len(self.results)] = self._file.write(pack(entry))
                except OSError as error:
                    raise StoreError(f"cannot write a temporary file: {error.strerror}") from error
            self.results.append(result)
            if self._progress:
                self._progress(result.source, 1.0)

    def entries(self) -> Iterator[tuple[int, Entry]]:
        """Each entry, with its place in `results`."""
        self._file.seek(0)
        for place, size in self._sizes.items():
            yield place, unpack(Entry, self._file.read(size))

    def __bool__(self) -> bool:
        return bool(self._sizes)

    def close(self) -> None:
        self._file.close()

    def _read_one(self, name: str, path: Path) -> tuple[Enrolment, Entry | None]:
        try:
            content = fingerprint(path)
            if content in self._owners:
                return already_enrolled(Enrolment(name, path, "known"), self._owners[content]), None
            footage = examine_to_enrol(path, self._recipe, self._progress)
        except MediaError as error:
            return Enrolment(name, path, "error", str(error)), None
        snapshots, bystanders = subject_of(footage, self._recipe)
        if not snapshots:
            if footage.damage:
                return Enrolment(name, path, "error", f"no face found; {footage.damage}"), None
            return Enrolment(
                name, path, "no_face", "no face found; use a clip that shows one from the front"
            ), None
        shown = str(path).encode(errors="replace").decode()
        source = Source(content, shown, footage.is_photo, self._recipe.name_of("detector"))
        result = Enrolment(
            name,
            path,
            "partial" if footage.damage else "added",
            footage.damage,
            len(snapshots),
            bystanders,
        )
        return result, Entry.of(name, source, snapshots, self._recipe)


def already_enrolled(result: Enrolment, owner: str) -> Enrolment:
    result = replace(result, faces=0, bystanders=0)
    if plain_name(owner) == result.name:
        return replace(result, status="known", message="already enrolled")
    return replace(
        result, status="error", message=f"the same content is already enrolled as {owner}"
    )
