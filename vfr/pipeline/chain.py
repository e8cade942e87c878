"""The one chain that every frame passes through: detect, track, crop, describe."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from vfr.jobs import cores
from vfr.media import Clip, Pace, open_clip
from vfr.pipeline.accumulate import accumulate, thinned
from vfr.pipeline.cuts import Cuts, thumbnail_of
from vfr.pipeline.describe import FrontEnd
from vfr.pipeline.detect import Finder
from vfr.pipeline.segment import Segmenter
from vfr.pipeline.shots import on_exact_cuts
from vfr.pipeline.stitching import stitched
from vfr.pipeline.track import Tracker
from vfr.progress import Progress, ignore
from vfr.records import ALL, Detection, Footage, Frame, Span, Track, TrackChunk
from vfr.scorers.base import Scoring

_A_MOMENT = 0.004  # seconds: more than the rounding of a time, and less than a frame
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
    ) -> None:
        takes_all = stills or parts.exhaustive
        sparseness = 0 if takes_all else sparseness * pace.sparseness
        self._stills = stills
        self._cuts = Cuts()
        self._finder = Finder(parts.detector, pace, stills=stills, exhaustive=parts.exhaustive)
        self._tracker = Tracker(0 if takes_all else parts.detector.strong)
        self._segmenter = Segmenter(parts, stills=stills, sparseness=sparseness, live=live)
        self._newest_track = self.shot = 0
        self.time = -math.inf  # of the last frame that was not passed over

    def step(self, frame: Frame) -> list[TrackChunk]:
        thumbnail = thumbnail_of(frame.image)
        if not self._stills and self._cuts.is_flash(thumbnail, frame):
            return []
        is_cut = self._cuts.step(thumbnail, frame.time) or self._stills
        chunks = self.flush() if is_cut else self._expire(self.time)
        self.time = frame.time
        faces = self._finder.step(frame, thumbnail, self._tracker.expected(frame.time))
        for track, face in sorted(self._tracker.step(faces, frame.time).items()):
            earlier = self._finder.before(face) if track > self._newest_track else []
            self._newest_track = max(track, self._newest_track)
            for seen in [*earlier, (frame, face)]:
                chunks += self._segmenter.step(track, Detection(*seen), self.shot)
        return chunks

    def flush(self) -> list[TrackChunk]:
        """End the shot, and every track with it."""
        self.shot += 1
        self._finder.new_shot()
        return self._expire(math.inf)

    def resume(self, time: float) -> None:
        """The clip's frames before this time are another piece's."""
        self._segmenter.edge = time
        self._cuts.first_motion = 0.0  # what proves to be only motion is no cut in the end

    def hand_over(self, frame: Frame | None) -> list[TrackChunk]:
        """End a piece. `frame` is the next one's first, if it is at hand."""
        if frame and self._cuts.step(thumbnail_of(frame.image), frame.time):
            return self.flush()
        lost = self._tracker.expire()
        return [last for each in lost for last in self._segmenter.close(each, goes_on=True)]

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
    pieces: int = 1,
    progress: Progress = ignore,
) -> Footage:
    """Find the tracks of a video, a photo or a folder of frames.

    Each keeps up to `keep` samples, or its share by weight of `keep_in_all` if that is less.
    If the `span` is one of several `pieces`, the result is for `pieces.joined`.
    """
    clip, cuts, unsure = open_clip(path), list[Span](), list[Span]()
    if is_piece := pieces > 1:
        clip.threads = max(cores() // pieces, 1)
    stills = clip.is_photo or clip.stills
    every_frame |= parts.exhaustive
    chain = Chain(parts, pace, stills=stills, sparseness=0 if every_frame else sparseness)
    (start, end), is_skim = span, pace.is_skim and not (every_frame or stills)
    length = min(end, clip.expected_duration or math.inf) - start

    def chunks() -> Iterator[TrackChunk]:
        last_end, wanted = math.inf, (start, end + _A_MOMENT * is_piece)
        with closing(clip.frames(None if every_frame or stills else pace, wanted)) as frames:
            for frame in _held(frames, clip, end) if is_skim else frames:
                progress(path, min(max(frame.time - start, 0) / max(length, 1e-3), 0.99))
                if is_piece and start and not cuts:
                    chain.resume(frame.time)
                step, is_next = (chain.time, frame.time), frame.time > end - _A_MOMENT / 2
                yield from chain.hand_over(frame) if is_next else chain.step(frame)
                if chain.shot > len(cuts):
                    cuts.append(step)
                    if frame.time > last_end + 1e-3 and not frame.is_key:
                        unsure.append(step)
                last_end = frame.time + frame.duration
        yield from chain.hand_over(None) if is_piece and end < math.inf else chain.flush()

    tracks: list[Track] = []
    for track in accumulate(chunks(), scoring, keep):
        tracks.append(track)
        if keep_in_all and sum(len(each.samples) for each in tracks) > 2 * keep_in_all:
            tracks = thinned(tracks, keep_in_all)
    tracks = stitched(tracks, parts, scoring.fusion if scoring else "mean")
    footage = on_exact_cuts(clip, cuts, unsure, tracks)
    return replace(footage, info=replace(footage.info, shortest=None if stills else pace.shortest))


def _held(frames: Iterator[Frame], clip: Clip, end: float) -> Iterator[Frame]:
    """In a skim, each frame stands for all the time until the next."""
    frame = next(frames)
    for following in frames:
        yield replace(frame, duration=following.time - frame.time)
        frame = following
    yield replace(frame, duration=max(min(clip.duration, end) - frame.time, 0))
