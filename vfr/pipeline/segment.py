"""Cut what the tracker follows into tracks of one person, and pass those on in bounded chunks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from vfr.pipeline.continuity import Continuity
from vfr.pipeline.describe import Describer, FrontEnd
from vfr.pipeline.schedule import Schedule
from vfr.records import Detection, Sample, TrackChunk

_MOST_SAMPLES, _MOST_DETECTIONS = 32, 512  # of a chunk
GAP = 0.6  # seconds unseen, after which anybody may be in a face's place
# A face seen for fewer seconds, beside one that lasts, is a second box or a blend of two shots.
_SLIVER = 0.15


@dataclass
class _Open:
    """A track that is still in view."""

    number: int
    shot: int
    start: float
    schedule: Schedule
    describer: Describer
    continuity: Continuity
    seen: float = math.inf  # when last
    end: float = 0.0
    steps: tuple[float, float] = (0.0, 0.0)  # how long its last two frames last
    confirmed: bool = False  # as a face
    trajectory: list[tuple[float, ...]] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    outliers: list[Sample] = field(default_factory=list)  # the latest, if unlike those before

    @property
    def is_sparse(self) -> bool:
        """Whether frames are so far apart that each must show by itself whose it is."""
        return max(self.steps) > GAP

    @property
    def is_somebody_else(self) -> bool:
        """Whether outliers have lasted longer than a grimace or a passing hand does."""
        times = [each.time for each in self.outliers]
        return bool(times) and (self.is_sparse or times[-1] - times[0] >= GAP / 2)

    @property
    def is_full(self) -> bool:
        return len(self.samples) >= _MOST_SAMPLES or len(self.trajectory) >= _MOST_DETECTIONS


class Segmenter:
    """Its methods take the tracker's numbers; one of those may become several tracks."""

    def __init__(self, front_end: FrontEnd, *, stills: bool, sparseness: float, live: bool) -> None:
        self._front_end, self._stills, self._sparseness = front_end, stills, sparseness
        self._batch = 1 if live else _MOST_SAMPLES
        self._open: dict[int, _Open] = {}
        self._numbers = count(1)
        self._lasting = -math.inf  # when a track that is no sliver was last seen
        self.edge: float | None = None  # the first frame's time, if the clip began in another piece

    def step(self, number: int, detection: Detection, shot: int) -> Iterator[TrackChunk]:
        frame = detection.frame
        if number not in self._open:
            self._open[number] = self._new(shot, frame.time)
        track = self._open[number]
        seen = track.continuity.see(detection)
        # Anybody may have taken a face's place at a jump, or while it was out of sight.
        if is_break := frame.time - track.seen > GAP or track.continuity.has_jumped:
            self._sample(track)
        track.trajectory.append((frame.time, *(value * frame.zoom for value in detection.face.box)))
        track.seen, track.end = frame.time, frame.time + frame.duration
        track.steps = track.steps[1], frame.duration
        if track.confirmed and track.end - track.start >= _SLIVER:
            self._lasting = track.end
        # A piece must know whose face it is handed before anybody can take its place.
        is_urgent = is_break or bool(track.outliers) or frame.time == self.edge
        if track.schedule.is_due(detection, seen, urgent=is_urgent):
            self._sample(track)
        if track.is_somebody_else:
            yield from self._split(number)
        elif track.is_full or (len(track.samples) >= self._batch and not track.outliers):
            track.outliers.clear()
            yield from self._pass_on(track, is_last=False)

    def close(self, number: int, *, goes_on: bool = False) -> Iterator[TrackChunk]:
        """If the clip `goes_on` in another piece, that may yet confirm the track."""
        if (own := self._open[number]).schedule.has_news or own.outliers or not own.confirmed:
            self._sample(own)
        if self._open[number].outliers:
            yield from self._split(number)
        yield from self._pass_on(self._open.pop(number), is_last=True, goes_on=goes_on)

    def _new(self, shot: int, start: float) -> _Open:
        front_end, sparseness = self._front_end, self._sparseness
        schedule = Schedule(start, front_end.pause, sparseness)
        describer = Describer(front_end, self._stills, not (sparseness or front_end.exhaustive))
        continuity = Continuity(front_end.verifier)
        return _Open(next(self._numbers), shot, start, schedule, describer, continuity)

    def _sample(self, track: _Open) -> None:
        if (detection := track.schedule.take()) and (sample := track.describer.sample(detection)):
            # A small face scores lower when it is enlarged to be measured.
            self._offer(track, sample, max(sample.crop.face.score, detection.face.score))

    def _offer(self, track: _Open, sample: Sample, score: float) -> None:
        # What was usual for this track is known only to the piece before.
        is_resumed = track.start == self.edge and sample.time - track.start < 2 * GAP
        is_same = self._front_end.exhaustive or track.continuity.admit(
            sample, strict=is_resumed, is_sparse=track.is_sparse
        )
        if is_same:
            # One outlier between two usual samples was only a bad picture.
            track.outliers.clear()
            track.samples.append(sample)
            track.confirmed |= score >= self._front_end.detector.sure
        elif is_same is not None:
            track.outliers.append(sample)

    def _split(self, number: int) -> Iterator[TrackChunk]:
        """Another person has taken over. Frames that could show either belong to neither."""
        old = self._open[number]
        end, start = old.continuity.handover(old.outliers[0])
        new = self._open[number] = self._new(old.shot, start)
        new.trajectory = [row for row in old.trajectory if row[0] >= start]
        new.seen, new.end, new.steps = old.seen, old.end, old.steps
        for sample in old.outliers:
            self._offer(new, sample, sample.crop.face.score)
        old.trajectory = [row for row in old.trajectory if row[0] < end]
        old.end = min(end, old.trajectory[-1][0] + old.steps[0]) if old.trajectory else end
        yield from self._pass_on(old, is_last=True)

    def _pass_on(
        self, track: _Open, *, is_last: bool, goes_on: bool = False
    ) -> Iterator[TrackChunk]:
        is_sliver = track.end - track.start < _SLIVER
        is_sliver &= abs(track.start - self._lasting) < 2 * _SLIVER
        is_face = track.confirmed and (track.is_full or not is_sliver)
        is_at_edge = is_last and bool(track.samples) and (goes_on or track.start == self.edge)
        if not (is_face or is_at_edge or track.is_full):
            return  # it may yet prove to be a face
        # What came after the latest sample may yet prove to be somebody else.
        until = track.samples[-1].time if track.samples and not is_last else math.inf
        if is_face or is_at_edge:
            rows = np.array([row for row in track.trajectory if row[0] <= until]).reshape(-1, 5)
            end = min(track.end, until)
            yield TrackChunk(
                track.number, track.shot, rows, end, tuple(track.samples), is_last, is_face
            )
        track.trajectory, track.samples = [row for row in track.trajectory if row[0] > until], []
        if not track.trajectory:
            track.schedule.best = None
