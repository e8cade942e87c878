"""What vfr answers with."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from vfr.records import Box, Floats, boxes_at

Status = Literal["ok", "no_face", "partial", "error"]


class Reason(StrEnum):
    """Why a face got no name."""

    NO_MATCH = "no match"
    TOO_CLOSE = "too close to call"
    TOO_SMALL = "face too small"
    BLURRED = "face blurred"


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float  # the scorer's own; higher is better
    # The chance that this is the person, if half of all faces are strangers'. None for categories.
    confidence: float | None

    def to_json(self) -> dict[str, Any]:
        confidence = None if self.confidence is None else round(self.confidence, 4)
        return {"name": self.name, "score": round(self.score, 4), "confidence": confidence}


@dataclass(frozen=True)
class Appearance:
    """An unbroken time in which one face is in view."""

    track: int
    name: str | None
    label: str  # the name, or "unknown 1", "unknown 2"... for the same stranger throughout a probe
    start: float
    end: float
    score: float
    confidence: float | None  # of `name`, or for a stranger of the best candidate
    reason: Reason | None
    candidates: tuple[Candidate, ...]
    # A row for each frame examined: time, then x, y, width and height in upright source pixels.
    trajectory: Floats = field(repr=False, compare=False)
    portrait: bytes = field(repr=False, compare=False)  # a small JPEG
    template: Floats = field(repr=False, compare=False)  # the mean descriptor

    def box_at(self, time: float) -> Box:
        """Where the face is at `time`, interpolated between the frames examined."""
        return Box(*boxes_at(self.trajectory, time).tolist())

    def to_json(self) -> dict[str, Any]:
        return {
            "track": self.track,
            **Candidate(self.label, self.score, self.confidence).to_json(),
            "name": self.name,
            "label": self.label,
            **self.times(),
            "reason": self.reason,
        }

    def times(self) -> dict[str, float]:
        return {"start": round(self.start, 3), "end": round(self.end, 3)}


@dataclass(frozen=True)
class Identification:
    """Who is in one probe, and when. `name`, `reason` and `candidates` are the main subject's."""

    source: Path
    status: Status
    message: str | None = None
    duration: float = 0.0
    size: tuple[int, int] = (0, 0)
    name: str | None = None
    reason: Reason | None = None
    candidates: tuple[Candidate, ...] = ()
    appearances: tuple[Appearance, ...] = ()
    # A player's time at the first frame, from which all times here count. None if it is not known.
    start_offset: float | None = None

    @property
    def is_whole(self) -> bool:
        """Whether all of the probe was read, so that who is not listed is absent."""
        return self.status in ("ok", "no_face")

    @property
    def screen_time(self) -> dict[str, float]:
        """Seconds in view by label, longest first."""
        seconds: dict[str, float] = defaultdict(float)
        for appearance in self.appearances:
            seconds[appearance.label] += appearance.end - appearance.start
        return dict(sorted(seconds.items(), key=lambda item: -item[1]))

    def to_json(self) -> dict[str, Any]:
        return {
            "source": str(self.source),
            "status": self.status,
            **({"message": self.message} if self.message else {}),
            "duration": round(self.duration, 3),
            "start_offset": self.start_offset and round(self.start_offset, 3),
            "name": self.name,
            "reason": self.reason,
            "candidates": [candidate.to_json() for candidate in self.candidates],
            "appearances": [appearance.to_json() for appearance in self.appearances],
            "screen_time": {label: round(time, 3) for label, time in self.screen_time.items()},
        }


@dataclass(frozen=True)
class Enrolment:
    """What came of one file given to `enroll`."""

    name: str
    source: Path
    status: Literal["added", "known", "no_face", "partial", "error"]
    message: str | None = None
    faces: int = 0
    bystanders: int = 0  # other people in it, who were left out
    warnings: tuple[str, ...] = ()

    @property
    def is_whole(self) -> bool:
        return self.status in ("added", "known")

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"source": str(self.source)}


@dataclass(frozen=True)
class Person:
    name: str
    sources: tuple[str, ...]
    faces: int


@dataclass(frozen=True)
class Event:
    """A change in who is in view of a live source."""

    event: Literal["enter", "identified", "revised", "leave"]
    track: int
    time: float
    box: Box
    name: str | None = None
    confidence: float | None = None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "time": round(self.time, 3),
            "box": [round(value) for value in self.box],
            "confidence": None if self.confidence is None else round(self.confidence, 4),
        }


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
class Stranger:
    """Somebody who is not in the gallery, across files."""

    id: str
    seconds: float
    resembles: str | None  # an enrolled person who is a likely match
    files: tuple[Identification, ...]  # longest in view first
    # Small JPEGs from the most typical face to the least, which is where a mistake would show.
    portraits: tuple[bytes, ...] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "screen_time": round(self.seconds, 3),
            "resembles": self.resembles,
            "files": [
                {
                    "source": str(file.source),
                    "appearances": [each.times() for each in file.appearances],
                }
                for file in self.files
            ],
        }


@dataclass(frozen=True)
class Erasure:
    tracks: int
    files: tuple[Path, ...]
