"""A video file as a clip."""

import math
from bisect import bisect
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import av

from vfr.errors import MediaError
from vfr.media.background import read_ahead
from vfr.media.clip import Clip
from vfr.media.clock import LEAP
from vfr.media.container import JOINABLE_FORMATS, container_of, open_container
from vfr.media.convert import Converter
from vfr.media.damage import Faults
from vfr.media.decode import Decoded, Decoder, pictures_near
from vfr.media.fields import Packet
from vfr.media.packets import frame_rate, key_near, listed_times
from vfr.media.parts import UNSPLIT
from vfr.media.recording import Opened, Recording
from vfr.media.sampling import Pace, Sampler, is_before, is_over
from vfr.media.sections import WHOLE
from vfr.media.skim import Skim, UnskimmableError
from vfr.media.stereo import FLAT, Packing
from vfr.media.streams import video_stream
from vfr.records import ALL, Frame, Span
from vfr.timecode import TIMECODE
from vfr.wording import clock

type Pictures = Generator[tuple[Converter, Decoded]]
type Skimming = Callable[[], Skim[list[Packet]]] | None

_ROUNDING = 2e-3  # of a time, in seconds
# Seconds before its goal at which to aim a seek, in turn. A file with no index lands only near it.
_RUN_UPS = -_ROUNDING, 1, 4, 16, 64


class Video(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._keys: list[float] = []  # the times of the key frames read
        with open_container(path) as container:
            self.recording = Recording(path, container)
            stream = video_stream(container, self.recording.counts)
            if rate := frame_rate(stream):
                self.frame_rate = f"{rate.numerator}/{rate.denominator}"
            # MOV has it on a track, MXF on the file, and Matroska in capitals.
            tags = [stream.metadata, container.metadata, *(s.metadata for s in container.streams)]
            timecodes = (own.get("timecode") or own.get("TIMECODE") or "" for own in tags)
            self.start_timecode = next(filter(TIMECODE.fullmatch, timecodes), None)
            if stream.duration and stream.time_base:
                self.expected_duration = float(stream.duration * stream.time_base)
            elif container.duration:
                self.expected_duration = container.duration / av.time_base

    @cached_property
    def _beginning(self) -> tuple[float, Packing]:
        """The first picture's stamp and packing."""
        with closing(self._decoded(Sampler(None), Faults())) as pictures:
            return next(((each.stamp or 0.0, own.packing) for own, each in pictures), (0.0, FLAT))

    @property
    def first_stamp(self) -> float:
        """The file's own time for the frame that vfr calls 0."""
        return self._beginning[0]

    @property
    def is_plain(self) -> bool:
        """Whether any player would show the pictures that vfr reads: one stream, and not 3D."""
        return not self.recording.counts and self._beginning[1] == FLAT

    @cached_property
    def is_seekable(self) -> bool:
        """Whether a frame's stamp tells its time. In joined recordings it does not."""
        if self.recording.format not in JOINABLE_FORMATS:
            return bool(self.expected_duration)
        return self.recording.runs_on

    @property
    def start_offset(self) -> float:
        with open_container(self.path, next(iter(self.recording.sections))) as container:
            start = max(container.start_time or 0, 0) / av.time_base
            return max(self.first_stamp - start, 0.0) if container.streams.audio else 0.0

    def frames(self, pace: Pace | None = None, span: Span = ALL) -> Generator[Frame]:
        frames = self._read(Sampler(pace), span)
        return frames if self.threads == 1 else read_ahead(frames)

    def frames_within(self, spans: Sequence[Span]) -> Iterator[tuple[Span, list[Frame]]]:
        """A span is left out if its frames are not where their times say, as in joined files."""
        if not spans:
            return
        with self.recording.opened() as (stream, *_), suppress(av.FFmpegError):
            container, time = container_of(stream), -math.inf
            converter = Converter(stream, packing=self._beginning[1], side=self.side)
            # A stream with no index lands only near the time sought.
            early = 1.0 if self.recording.format in JOINABLE_FORMATS else -_ROUNDING
            stamps = [(self.first_stamp + start, self.first_stamp + end) for start, end in spans]
            for start, end in spans:
                key = self._keys[max(bisect(self._keys, start) - 1, 0)] if self._keys else 0.0
                if not key <= time < start:
                    stamp = (self.first_stamp + key - early) / (stream.time_base or 1)
                    container.seek(max(int(stamp), 0), stream=stream)
                    pictures = pictures_near(stream, stamps)
                frames = []
                for picture in pictures:
                    converter.see(picture)
                    time = math.inf if picture.time is None else picture.time - self.first_stamp
                    if start - _ROUNDING < time < end + _ROUNDING:
                        frames.append(converter.convert(picture, min(time, end)))
                    if not key - early - LEAP < time < end - _ROUNDING:
                        break
                if len(frames) > 1 and frames[-1].time - frames[0].time > end - start - _ROUNDING:
                    yield (start, end), frames

    def times(self) -> list[float]:
        with self.recording.opened(alone=True) as (stream, *_):
            times = listed_times(stream)
        return times or [decoded.time for _, decoded in self._decoded(Sampler(None), Faults())]

    def keys_near(self, times: Sequence[float]) -> list[float]:
        if not times or not self.is_seekable:
            return []
        with self.recording.opened(alone=True) as (stream, *_):
            stamps = (key_near(stream, self.first_stamp + time) for time in times)
            keys = {each - self.first_stamp for each in stamps if each is not None}
        return sorted(each for each in keys if is_before(0, each))

    def _skims(self, sampler: Sampler) -> bool:
        """Not in formats that stamp only some packets, or only in decoding order, nor at seams."""
        if not (sampler.pace and sampler.pace.is_skim) or self.recording.format in ("avi", "mpeg"):
            return False
        return self.is_seekable and self.recording.seams == UNSPLIT

    def _decoder(
        self,
        opened: Opened,
        sampler: Sampler,
        faults: Faults,
        skim: Skimming,
        origin: float | None = None,
    ) -> Decoder:
        stream, seams, has_more_video = opened
        faults.has_more_video |= has_more_video
        decoder = partial(Decoder, self.path, stream, sampler, faults, origin)
        return decoder(skim=skim() if skim else None, seams=seams, threads=self.threads)

    def _decoded(self, sampler: Sampler, faults: Faults, skim: Skimming = None) -> Pictures:
        canvas = None
        for section in self.recording.sections:
            try:
                with self.recording.opened(section) as opened:
                    converter = Converter(opened.stream, canvas, side=self.side)
                    yield from _seen(converter, self._decoder(opened, sampler, faults, skim))
                    canvas = converter.canvas
            except MediaError:
                if section == WHOLE:
                    raise
                faults.note_damage()

    def _decoded_from(
        self, time: float, sampler: Sampler, faults: Faults, skim: Skimming = None
    ) -> Pictures:
        """From that time, or from some earlier one."""
        for early in _RUN_UPS if time and self.is_seekable else ():
            with self.recording.opened() as opened:
                decoder = self._decoder(opened, sampler, faults, skim, self.first_stamp)
                stream, pictures, first = opened.stream, iter(decoder), None
                with suppress(av.FFmpegError, UnskimmableError):
                    goal = (self.first_stamp + time - early) / (stream.time_base or 1)
                    container_of(stream).seek(int(goal), stream=stream)
                    first = next(pictures, None)
                if first and first.stamp is not None and not is_before(time, first.time):
                    converter = Converter(stream, packing=self._beginning[1], side=self.side)
                    yield from _seen(converter, chain([first], pictures))
                    return
            faults.clear()
        yield from self._decoded(sampler, faults, skim)

    def _skimmed_from(self, time: float, sampler: Sampler, faults: Faults) -> Pictures:
        """A skim, for as long as the stream bears it out, and from there on a full reading."""
        assert sampler.pace
        skim, done = partial(Skim, sampler.pace, self.first_stamp + time), -math.inf
        canvas = None
        with (
            suppress(UnskimmableError),
            closing(self._decoded_from(time, sampler, faults, skim)) as pictures,
        ):
            for converter, decoded in pictures:
                yield converter, decoded
                canvas, done = converter.canvas, decoded.time
            return
        damaged_at = faults.damaged_at
        faults.clear()
        with closing(self._decoded_from(max(time, done), sampler, faults)) as pictures:
            for converter, decoded in pictures:
                converter.canvas = converter.canvas or canvas
                if is_before(done, decoded.time):
                    yield converter, decoded
        if damaged_at is not None:
            faults.damaged_at = damaged_at

    def _read(self, sampler: Sampler, span: Span) -> Generator[Frame]:
        frame, faults, self._keys = None, Faults(), []
        lead_in: tuple[Frame, ...] = ()
        source = self._skimmed_from if self._skims(sampler) else self._decoded_from
        with closing(source(span[0], sampler, faults)) as pictures:
            for converter, decoded in pictures:
                if is_over(decoded.time, decoded.duration, span[0]):
                    faults.damaged_at = None
                    continue
                if not is_before(decoded.time, span[1]):
                    break
                end = decoded.time + decoded.duration + decoded.skimmed
                if frame is None and not decoded.time:
                    self._beginning = decoded.stamp or 0.0, converter.packing
                is_key = is_anchor = decoded.picture.key_frame
                if is_key:
                    # Sampling starts afresh here, so a piece sees the frames that one pass does.
                    is_anchor = decoded.time - (self._keys or [0])[-1] >= sampler.anchors
                    self._keys.append(decoded.time)
                    is_key = _is_out_of_turn(self._keys)
                is_last = not is_before(decoded.following or 0, span[1])
                is_kept = sampler.keeps(
                    decoded.time, decoded.following, anyway=is_key or is_anchor or is_last
                )
                timed = decoded.picture, decoded.time, decoded.duration
                # Sketches help only if they run unbroken from one frame that is kept to the next.
                runs_on = not is_before(end, decoded.following or 0)
                try:
                    if lead_in or (is_kept and runs_on and sampler.follows_faces):
                        lead_in = (*lead_in, converter.sketch(*timed))
                    if is_kept:
                        frame = converter.convert(*timed)
                except av.FFmpegError:
                    faults.note_damage()
                    continue
                if is_kept and frame:
                    self.size = converter.size
                    yield replace(frame, is_key=is_key, lead_in=lead_in)
                    lead_in = lead_in[-1:]
                if not runs_on:
                    lead_in = ()
        if frame is None and span != ALL:
            raise MediaError(f"it has no frame from {clock(span[0])} on, or none in that range")
        if frame is None:
            raise MediaError("damaged or empty: no frame of its video can be decoded")
        self.duration = end
        self.damage = faults.report(self.duration)


def _seen(converter: Converter, pictures: Iterable[Decoded]) -> Pictures:
    for decoded in pictures:
        converter.see(decoded.picture)
        yield converter, decoded


def _is_out_of_turn(keys: Sequence[float]) -> bool:
    """Whether the last key frame did not simply come after the usual interval."""
    if len(keys) < 3:
        return False
    return abs(keys[-1] - 2 * keys[-2] + keys[-3]) > _ROUNDING
