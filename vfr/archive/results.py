"""What an index answers with, besides identifications."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from vfr.results import Identification


@dataclass(frozen=True)
class Indexed:
    """What came of one file. A `message` says why it was not read whole."""

    source: Path
    status: Literal["added", "known", "moved", "partial", "error"]
    message: str | None = None
    tracks: int = 0  # stored by this run

    @property
    def is_whole(self) -> bool:
        return self.message is None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"source": str(self.source)}


@dataclass(frozen=True)
class Headway:
    """How far indexing has come, among the files that need reading."""

    done: int
    files: int
    share: float  # of their bytes
    seconds_left: float | None


@dataclass(frozen=True)
class Stranger:
    """Somebody who is not in the gallery, across files."""

    id: str
    seconds: float
    resembles: str | None  # an enrolled person who is a likely match
    files: tuple[Identification, ...]  # longest in view first
    # Small JPEGs from the most typical face to the least, which is where a mistake would show.
    portraits: tuple[bytes, ...] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        def intervals(file: Identification) -> list[dict[str, float]]:
            return [
                {"start": round(each.start, 3), "end": round(each.end, 3)}
                for each in file.appearances
            ]

        return {
            "id": self.id,
            "screen_time": round(self.seconds, 3),
            "resembles": self.resembles,
            "files": [
                {"source": str(file.source), "appearances": intervals(file)} for file in self.files
            ],
        }


@dataclass(frozen=True)
class Erasure:
    tracks: int
    files: tuple[Path, ...]
