"""The one chain that every frame passes through: detect, track, crop, describe."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from vfr.media import Clip, Pace, open_clip
from vfr.pipeline.accumulate import accumulate, thinned
from vfr.pipeline.crop import glimpsed
from vfr.pipeline.cuts import Cuts, Thumbnail
from vfr.pipeline.describe import FrontEnd
from vfr.pipeline.detect import Finder
from vfr.pipeline.segment import Segmenter
from vfr.pipeline.shots import Shots
from vfr.pipeline.stitching import finished
from vfr.pipeline.track import Tracker
from vfr.progress import Progress, ignore
from vfr.records import ALL, Footage, Frame, Span, Track, TrackChunk
from vfr.scorers.base import Scoring

_USUAL = Pace()


class Chain:
    """Frames in, chunks of tracks out, holding a bounded state.

    With `stills` each frame is a shot of its own. With `live` each sample is passed on at once.
    `sparseness` scales the pauses between samples; at 0 every detection is one.
    """

    def __init__(
        self,
        parts: FrontEnd,
        pace: Pace = _USUAL,
        *,
        stills: bool = False,
        sparseness: float = 1.0,
        live: bool = False,
        finder: Finder | None = None,
    ) -> None:
        takes_all = stills or parts.exhaustive
        sparseness = 0 if takes_all else sparseness * pace.sparseness
        self._stills, self._cuts = stills, Cuts()
        pause = None if takes_all else pace.scan
        self._finder = finder or Finder(parts.detector, pause, stills=stills)
        self._tracker = Tracker(0 if takes_all else parts.detector.strong)
        self._segmenter = Segmenter(parts, stills=stills, sparseness=sparseness, live=live)
        self._newest_track, self._time = 0, -math.inf
        self.picture: Thumbnail | None = None  # of the latest frame
        self.is_cut = False  # whether one is suspected just before it

    def step(self, frame: Frame) -> list[TrackChunk]:
        # If the cut is false, the faces are still where they were.
        expected = self._tracker.expected(frame.time)
        before, self.picture = self.picture, Thumbnail.of(frame.image)
        self.is_cut = self._stills or self._cuts.step(before or self.picture, self.picture)
        chunks = self.flush() if self.is_cut else self._expire(self._time)
        self._time, faces = frame.time, self._finder.step(frame, expected)
        for track, now in sorted(self._tracker.step([glimpsed(frame, f) for f in faces]).items()):
            earlier = self._finder.before(now.face) if track > self._newest_track else []
            self._newest_track = max(track, self._newest_track)
            for seen in [*earlier, now]:
                chunks += self._segmenter.step(track, seen)
        return chunks

    def flush(self) -> list[TrackChunk]:
        """End every track."""
        self._finder.new_shot()
        return self._expire(math.inf)

    def _expire(self, time: float) -> list[TrackChunk]:
        return [last for lost in self._tracker.expire(time) for last in self._segmenter.close(lost)]


def examine(
    path: Path,
    parts: FrontEnd,
    *,
    scoring: Scoring | None = None,
    keep: int = 0,
    keep_in_all: int | None = None,
    every_frame: bool = False,
    sparseness: float = 1.0,
    pace: Pace = _USUAL,
    span: Span = ALL,
    threads: int = 0,
    progress: Progress = ignore,
    finder: Finder | None = None,
) -> Footage:
    """Find the tracks of a video, a photo or a folder of frames.

    Each keeps up to `keep` samples, or its share by weight of `keep_in_all` if that is less.
    A `finder` takes the place of the usual one, and is shown every frame.
    """
    clip = open_clip(path)
    clip.threads, stills = threads, clip.is_photo or clip.stills
    every_frame |= parts.exhaustive
    sparseness, reads_all = 0 if every_frame else sparseness, every_frame or stills or finder
    chain = Chain(parts, pace, stills=stills, sparseness=sparseness, finder=finder)
    (start, end), is_skim = span, pace.is_skim and not reads_all
    length, shots = min(end, clip.expected_duration or math.inf) - start, Shots(stills or is_skim)

    def chunks() -> Iterator[TrackChunk]:
        with closing(clip.frames(None if reads_all else pace, span)) as frames:
            for frame in _held(frames, clip, end) if is_skim else frames:
                progress(path, min(max(frame.time - start, 0) / max(length, 1e-3), 0.99))
                yield from chain.step(frame)
                assert chain.picture is not None
                shots.step(frame, chain.picture, is_cut=chain.is_cut)
        yield from chain.flush()

    tracks: list[Track] = []
    for track in accumulate(chunks(), scoring, keep):
        tracks.append(track)
        if keep_in_all and sum(len(each.samples) for each in tracks) > 2 * keep_in_all:
            tracks = thinned(tracks, keep_in_all)
    starts, false_cuts, tracks = shots.exact(clip, tracks)
    info = replace(clip.info(starts), shortest=None if stills else pace.shortest)
    return finished(info, tracks, parts, scoring, false_cuts)


def _held(frames: Iterator[Frame], clip: Clip, end: float) -> Iterator[Frame]:
    """In a skim, each frame stands for all the time until the next."""
    frame = next(frames)
    for following in frames:
        yield replace(frame, duration=following.time - frame.time)
        frame = following
    yield replace(frame, duration=max(min(clip.duration, end) - frame.time, 0))
