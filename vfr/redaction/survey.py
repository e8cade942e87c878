"""Look at every frame, and note everything that may be a face."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vfr.detectors import Detector, distinct
from vfr.errors import MediaError
from vfr.media import Pace, open_clip
from vfr.pipeline.chain import examine
from vfr.pipeline.describe import FrontEnd
from vfr.pipeline.detect import Finder
from vfr.pipeline.pieces import are_whole, joined, plan
from vfr.pipeline.runner import Piece, Plan, in_pieces
from vfr.progress import Progress, ignore
from vfr.records import (
    ALL,
    Box,
    Detection,
    Face,
    Floats,
    Footage,
    Frame,
    Image,
    Ints,
    Sample,
    Span,
    Template,
)
from vfr.scorers.base import Scoring

ROUNDING = 1e-3  # of a time, in seconds
# Seconds between searches at the picture's full size, in its shadows, and turned.
_CLOSE_LOOKS = 0.25
_LIFT = np.round(255 * np.linspace(0, 1, 256) ** 0.55).astype(np.uint8)  # a gamma curve
_FINEST = 12  # pixels: the smallest face that is sought
# Of the usual pauses between descriptions of a face. Whoever takes its place is found sooner.
_SPARSENESS = 0.25


class Reading(NamedTuple):
    """One description of a face, which its track has pooled with the rest."""

    time: float
    box: Box  # in source pixels
    template: Template


@dataclass(frozen=True)
class _Noting(FrontEnd):
    readings: list[Reading]

    def sample(self, detection: Detection, *, stills: bool) -> Sample | None:
        if sample := super().sample(detection, stills=stills):
            box = detection.face.mapped(detection.frame.zoom, (0, 0)).box
            self.readings.append(Reading(sample.time, box, sample.template))
        return sample


@dataclass(frozen=True, eq=False)
class Survey:
    footage: Footage
    times: Floats  # of every frame
    # In order, a row for each face in each frame: time, x, y, width, height and score.
    sightings: Floats
    readings: Sequence[Reading] = ()  # in order

    def frames_at(self, times: Floats | float) -> Ints:
        """The number of the frame that shows at each time."""
        return np.maximum(np.searchsorted(self.times, np.add(times, ROUNDING)) - 1, 0)

    def shot_at(self, frame: Ints | int) -> range:
        """The frames of the shot that this one is in."""
        at = np.searchsorted(self._cuts, frame, side="right")
        return range(self._cuts[at - 1], self._cuts[at])

    @cached_property
    def _cuts(self) -> Ints:
        return np.r_[0, self.frames_at(np.array(self.footage.info.shots or ())), len(self.times)]


class Lookout(Finder):
    """A finder that scans every frame, follows weak faces too, and keeps a log."""

    def __init__(self, detector: Detector, *, stills: bool) -> None:
        super().__init__(detector, 0.0, stills=stills)
        self._memory, self._last_close_look = math.inf, -math.inf
        self._aside: list[Face] = []  # of this frame: those that the chain has no use for
        self.times, self.sightings = array("d"), array("d")

    def new_shot(self) -> None:
        # Nothing later could find a face that came in after the last close look.
        if self._recent and (frame := self._recent[-1][0]).time > self._last_close_look:
            for face in self._detector.scan(frame.image, _FINEST, thorough=True):
                self._log(frame, face)
        super().new_shot()
        self._last_close_look = -math.inf

    def step(self, frame: Frame, expected: Sequence[Box]) -> list[Face]:
        last = [face.box for face in self._recent[-1][1]] if self._recent else []
        untracked = [box for box in last if not any(map(box.coincides, expected))]
        faces = super().step(frame, [*expected, *untracked])
        others = (new for new in self._aside if not any(new.box.coincides(f.box) for f in faces))
        self.times.append(frame.time)
        for face in [*faces, *distinct(others)]:
            self._log(frame, face)
        return faces

    def before(self, face: Face) -> list[Detection]:
        for each in (found := super().before(face)):
            self._log(each.frame, each.face)
        return found

    def _log(self, frame: Frame, face: Face) -> None:
        self.sightings.extend([frame.time, *(each * frame.zoom for each in face.box), face.score])

    def _scan(self, frame: Frame) -> list[Face]:
        faces, others = super()._scan(frame), list[Face]()
        if frame.time + frame.duration - self._last_close_look > _CLOSE_LOOKS:
            self._last_close_look, image = frame.time, frame.image
            finest = _FINEST / (2 if self._stills else 1)
            faces = distinct(faces + self._detector.scan(image, finest, thorough=True))
            others = [face for turns in (1, 2, 3) for face in self._turned(image, turns)]
            others += self._checked(cv2.LUT(image, _LIFT), 1, self._detector.strong)
        self._aside = faces + others
        return faces

    def _turned(self, image: Image, turns: int) -> list[Face]:
        """The faces that are upright after so many quarter turns anticlockwise."""
        image, found = np.rot90(image, turns).copy(), []
        # Upside down, many a neck is nearly a face.
        for face in self._checked(image, 2, self._detector.sure):
            box, (height, width) = face.box, image.shape[:2]
            for _ in range(turns):
                box = Box(height - box.y - box.height, box.x, box.height, box.width)
                height, width = width, height
            found.append(Face(box, face.score))
        return found

    def _checked(self, image: Image, coarseness: float, least: float) -> list[Face]:
        """The faces of a quick scan that score so much on a closer look."""
        detector, (height, width) = self._detector, image.shape[:2]
        hints = detector.scan(
            image, coarseness * detector.smallest_face(height, width, self._stills)
        )
        faces = (detector.measure(image, each.box) for each in hints)
        return [face for face in faces if face and face.score >= least]


def survey(
    path: Path, parts: FrontEnd, scoring: Scoring | None, progress: Progress = ignore
) -> Survey:
    """On all cores. With no `scoring`, nobody is to be told apart. Raises unless it is whole."""
    clip = open_clip(path)

    def look(piece: Piece[None], progress: Progress) -> Survey | MediaError:
        lookout = Lookout(parts.detector, stills=clip.is_photo or clip.stills)
        noting = _Noting(**vars(parts), readings=[])
        try:
            footage = examine(
                path,
                noting if scoring else parts,
                scoring=scoring,
                sparseness=_SPARSENESS if scoring else math.inf,
                span=piece.span or ALL,
                threads=piece.threads,
                progress=progress,
                finder=lookout,
            )
        except MediaError as error:
            return error
        sightings = np.reshape(lookout.sightings, (-1, 6))
        return Survey(footage, np.array(lookout.times), sightings, noting.readings)

    def looked(spans: list[Span]) -> list[Survey]:
        ((_, done),) = in_pieces([Plan[None, Survey](None, path, [*spans])], look, None, progress)
        found = [done.found[span] for span in spans]
        pieces = [each for each in found if isinstance(each, Survey)]
        if len(spans) > 1 and not are_whole(spans, [each.footage for each in pieces]):
            return looked([ALL])
        if isinstance(found[0], MediaError):
            raise found[0]
        return pieces

    pieces = looked(plan(path, Pace()))
    footage = joined([each.footage for each in pieces], parts, scoring)
    if footage.info.damage:
        raise MediaError(footage.info.damage)
    times = np.sort(np.concatenate([each.times for each in pieces]))
    sightings = np.concatenate([each.sightings for each in pieces])
    is_new = np.diff(times, prepend=-1) > ROUNDING  # pieces overlap
    sightings = sightings[np.argsort(sightings[:, 0], kind="stable")]
    readings = sorted((each for own in pieces for each in own.readings), key=lambda e: e.time)
    return Survey(footage, times[is_new], sightings, readings)
