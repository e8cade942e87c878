"""Sample what the tracker follows, cut it into tracks of one person, and pass on chunks of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from vfr.pipeline.continuity import Continuity
from vfr.pipeline.crop import glimpsed, quality
from vfr.pipeline.describe import FrontEnd
from vfr.records import Detection, Face, Floats, Sample, TrackChunk

_MOST_SAMPLES, _MOST_DETECTIONS = 32, 512  # of a chunk
_LONGEST_PAUSE = 2.0  # seconds between samples
_ENOUGH = 4.0  # a total quality
_BETTER = 1.5  # times the quality of any face before it, which makes one worth a sample
_GAP = 0.6  # seconds unseen, after which anybody may be in a face's place
# A strong detection is a face once its place has correlated less than this with how it began, for
# so many seconds.
_STILL, _LASTING = 0.95, 2.0


@dataclass
class _Open:
    """A track that is still in view."""

    number: int
    start: float
    continuity: Continuity
    first: tuple[Face, Floats]  # where it began, and the glimpse there
    latest: Detection
    sampled: float = -math.inf  # when last
    best: float = 0.0  # the quality of the best detection that was sampled
    last_sure: float = -math.inf  # when the detector last was
    certainty: float = 0.0  # from 1, it is a face
    rows: list[tuple[float, ...]] = field(default_factory=list)  # a trajectory, and each one's end
    samples: list[Sample] = field(default_factory=list)


class Segmenter:
    """Its methods take the tracker's numbers; one of those may become several tracks.

    `sparseness` scales the pauses between samples; at 0 every detection is one.
    """

    def __init__(self, parts: FrontEnd, *, stills: bool, sparseness: float, live: bool) -> None:
        self._parts, self._stills, self._sparseness = parts, stills, sparseness
        self._batch = 1 if live else _MOST_SAMPLES
        self._open: dict[int, _Open] = {}
        self._numbers = count(1)

    def step(self, number: int, now: Detection) -> Iterator[TrackChunk]:
        frame = now.frame
        track = self._open.get(number) or self._open.setdefault(number, self._new(now, frame.time))
        elapsed, track.latest = frame.time - track.latest.frame.time, now
        box = (value * frame.zoom for value in now.face.box)
        track.rows.append((frame.time, *box, frame.time + frame.duration))
        self._confirm(track, min(elapsed, _GAP))
        is_back, has_jumped = elapsed > _GAP, track.continuity.see(now)
        if has_jumped and track.continuity.doubted:
            # What comes now may be a third face, and cannot settle who the second was.
            yield from self._split(number)
            track = self._open[number]
        track.continuity.is_broken |= has_jumped
        if has_jumped or is_back or self._is_due(track):
            self._sample(track, is_back=is_back)
        batch = self._batch if track.certainty >= 1 else _MOST_SAMPLES
        if track.continuity.is_alarmed or (track.continuity.doubted and is_back):
            yield from self._split(number)
        elif len(track.samples) >= batch or len(track.rows) >= _MOST_DETECTIONS:
            yield from self._pass_on(track, is_last=False)

    def close(self, number: int) -> Iterator[TrackChunk]:
        track = self._open[number]
        if track.latest.frame.time - track.sampled > _GAP / 2:
            self._sample(track)
        if track.continuity.doubted:
            yield from self._split(number)
        yield from self._pass_on(self._open.pop(number), is_last=True)

    def _new(self, now: Detection, start: float, earlier: Continuity | None = None) -> _Open:
        continuity = Continuity(self._parts.verifier, earlier)
        return _Open(next(self._numbers), start, continuity, (now.face, now.glimpse), now)

    def _confirm(self, track: _Open, seconds: float) -> None:
        """The detector is never sure of a dark profile or of a vase, but only one of them stirs."""
        detector, now, (place, glimpse) = self._parts.detector, track.latest, track.first
        if now.face.score >= detector.sure:
            track.certainty, track.last_sure = 1.0, now.frame.time
        elif track.certainty < 1 and now.face.score >= detector.strong > 0:
            has_stirred = glimpsed(now.frame, place).glimpse @ glimpse < _STILL
            track.certainty += has_stirred * seconds / _LASTING

    def _is_due(self, track: _Open) -> bool:
        """New faces tell most, so a track waits about as long as it has lasted."""
        template, frame, face = track.continuity.template, track.latest.frame, track.latest.face
        if template is None or track.continuity.doubted or quality(face) > _BETTER * track.best:
            return True
        # What may be no face is worth few samples. Poor faces need more, if samples are cheap.
        least = self._parts.pause if track.certainty >= 1 or not self._parts.pause else _GAP
        share = min(max(template.weight / _ENOUGH, 2 * least / _GAP), 1)
        pause = min(max(share * (track.sampled - track.start), least), _LONGEST_PAUSE)
        return frame.time + frame.duration - track.sampled >= self._sparseness * pause

    def _sample(self, track: _Open, *, is_back: bool = False) -> None:
        track.sampled = track.latest.frame.time
        track.best = max(track.best, quality(track.latest.face))
        if sample := self._parts.sample(track.latest, stills=self._stills):
            self._offer(track, sample, is_back=is_back)

    def _offer(self, track: _Open, sample: Sample, *, is_back: bool = False) -> None:
        if self._parts.exhaustive:
            track.samples.append(sample)
        else:
            track.samples += track.continuity.admit(sample, is_back=is_back)
        # A network that is told where to look finds a face more readily than it should.
        is_told = sample.crop.face.landmarks is not None and not self._stills
        track.certainty += sample.crop.face.score >= self._parts.detector.sure and not is_told

    def _split(self, number: int) -> Iterator[TrackChunk]:
        """Another person has taken over. Only the latest sample is surely no blend of the two."""
        old = self._open[number]
        new = self._new(old.latest, old.continuity.change_point(), old.continuity)
        self._open[number] = new
        before = sum(row[0] < new.start for row in old.rows)
        old.rows, new.rows, new.sampled = old.rows[:before], old.rows[before:], old.sampled
        new.continuity.see(new.latest)
        new.certainty = float(old.last_sure >= new.start)
        self._offer(new, old.continuity.doubted[-1])
        yield from self._pass_on(old, is_last=True)

    def _pass_on(self, track: _Open, *, is_last: bool) -> Iterator[TrackChunk]:
        # What came after the latest sample may yet prove to be somebody else.
        until = track.samples[-1].time if track.samples and not is_last else math.inf
        rows = np.array([row for row in track.rows if row[0] <= until]).reshape(-1, 6)
        is_face, end = track.certainty >= 1, float(rows[:, 5].max(initial=0))
        yield TrackChunk(track.number, rows[:, :5], end, tuple(track.samples), is_last, is_face)
        track.rows, track.samples = track.rows[len(rows) :], []
