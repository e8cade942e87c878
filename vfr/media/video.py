"""A video file as a clip."""

import math
from bisect import bisect
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from vfr.errors import MediaError
from vfr.media.background import read_ahead
from vfr.media.clip import Clip
from vfr.media.clock import LEAP
from vfr.media.container import format_of, open_container, video_stream
from vfr.media.convert import Converter
from vfr.media.damage import Faults
from vfr.media.decode import JOINABLE_FORMATS, Decoded, Decoder, key_near, listed_times, runs_on
from vfr.media.files import reading, stamp
from vfr.media.sampling import Pace, Sampler, is_before, is_over
from vfr.media.sections import WHOLE, Section, transport_sections
from vfr.records import ALL, Frame, Span
from vfr.timecode import TIMECODE
from vfr.wording import clock

_ROUNDING = 2e-3  # of a time, in seconds
# Seconds before its goal at which to aim a seek, in turn. A file with no index lands only near it.
_RUN_UPS = -_ROUNDING, 1, 4, 16, 64


class Video(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._keys: list[float] = []  # the times of the key frames read
        with open_container(path) as container:
            stream = video_stream(container)
            self._format = format_of(container)
            if rate := stream.guessed_rate:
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
    def sections(self) -> list[Section]:
        return _sections(self.path, stamp(self.path)) if self._format == "mpegts" else [WHOLE]

    @cached_property
    def first_stamp(self) -> float:
        """The file's own time for the frame that vfr calls 0."""
        with closing(self._decoded(Sampler(None), Faults())) as pictures:
            return next((decoded.stamp or 0.0 for _, decoded in pictures), 0.0)

    @cached_property
    def is_seekable(self) -> bool:
        """Whether a frame's stamp tells its time. In joined recordings it does not."""
        if self._format not in JOINABLE_FORMATS:
            return bool(self.expected_duration)
        return self.sections == [WHOLE] and _runs_on(self.path, stamp(self.path))

    @property
    def start_offset(self) -> float:
        with open_container(self.path, self.sections[0]) as container:
            start = max(container.start_time or 0, 0) / av.time_base
            return max(self.first_stamp - start, 0.0) if container.streams.audio else 0.0

    def frames(self, pace: Pace | None = None, span: Span = ALL) -> Generator[Frame]:
        return read_ahead(self._read(Sampler(pace), span))

    def frames_within(self, spans: Sequence[Span]) -> Iterator[tuple[Span, list[Frame]]]:
        """A span is left out if its frames are not where their times say, as in joined files."""
        if not spans:
            return
        with (
            suppress(av.FFmpegError, IndexError),
            reading(),
            open_container(self.path) as container,
        ):
            converter, time = Converter(stream := video_stream(container)), -math.inf
            # A stream with no index lands only near the time sought.
            early = 1.0 if format_of(container) in JOINABLE_FORMATS else -_ROUNDING
            for start, end in spans:
                key = self._keys[max(bisect(self._keys, start) - 1, 0)] if self._keys else 0.0
                if not key <= time < start:
                    stamp = (self.first_stamp + key - early) / (stream.time_base or 1)
                    container.seek(max(int(stamp), 0), stream=stream)
                    pictures = container.decode(stream)
                frames = []
                for picture in pictures:
                    time = math.inf if picture.time is None else picture.time - self.first_stamp
                    if start - _ROUNDING < time < end + _ROUNDING:
                        frames.append(converter.convert(picture, min(time, end)))
                    if not key - early - LEAP < time < end - _ROUNDING:
                        break
                if len(frames) > 1 and frames[-1].time - frames[0].time > end - start - _ROUNDING:
                    yield (start, end), frames

    def times(self) -> list[float]:
        with reading(), open_container(self.path) as container:
            times = listed_times(container)
        return times or [decoded.time for _, decoded in self._decoded(Sampler(None), Faults())]

    def keys_near(self, times: Sequence[float]) -> list[float]:
        if not times or not self.is_seekable:
            return []
        with reading(), open_container(self.path) as container:
            stamps = (key_near(container, self.first_stamp + time) for time in times)
            keys = {each - self.first_stamp for each in stamps if each is not None}
        return sorted(each for each in keys if is_before(0, each))

    def _decoder(
        self,
        container: InputContainer,
        sampler: Sampler,
        faults: Faults,
        origin: float | None = None,
    ) -> Decoder:
        skim = sampler.pace if self._skims(sampler) else None
        return Decoder(
            self.path, container, sampler, faults, origin, skim=skim, threads=self.threads
        )

    def _skims(self, sampler: Sampler) -> bool:
        """Not in formats that stamp only some packets, or only in decoding order."""
        is_stamped = self._format not in ("avi", "mpeg")
        return bool(sampler.pace and sampler.pace.is_skim and is_stamped and self.is_seekable)

    def _decoded(self, sampler: Sampler, faults: Faults) -> Generator[tuple[Converter, Decoded]]:
        canvas = None
        for section in self.sections:
            try:
                with reading(), open_container(self.path, section) as container:
                    decoder = self._decoder(container, sampler, faults)
                    converter = Converter(decoder.stream, canvas)
                    yield from ((converter, decoded) for decoded in decoder)
                    canvas = converter.canvas
            except MediaError:
                if section == WHOLE:
                    raise
                faults.note_damage()

    def _decoded_from(
        self, time: float, sampler: Sampler, faults: Faults
    ) -> Generator[tuple[Converter, Decoded]]:
        """From that time, or from some earlier one."""
        for early in _RUN_UPS if time and self.is_seekable else ():
            with reading(), open_container(self.path) as container:
                decoder = self._decoder(container, sampler, faults, self.first_stamp)
                stream, pictures, first = decoder.stream, iter(decoder), None
                with suppress(av.FFmpegError):
                    goal = (self.first_stamp + time - early) / (stream.time_base or 1)
                    container.seek(int(goal), stream=stream)
                    first = next(pictures, None)
                if first and first.stamp is not None and not is_before(time, first.time):
                    converter = Converter(stream)
                    yield from ((converter, each) for each in chain([first], pictures))
                    return
            faults.clear()
        yield from self._decoded(sampler, faults)

    def _read(self, sampler: Sampler, span: Span) -> Generator[Frame]:
        frame, faults, self._keys = None, Faults(), []
        with closing(self._decoded_from(span[0], sampler, faults)) as pictures:
            for converter, decoded in pictures:
                if is_over(decoded.time, decoded.duration, span[0]):
                    faults.damaged_at = None
                    continue
                if not is_before(decoded.time, span[1]):
                    break
                end = decoded.time + decoded.duration
                if frame is None and not decoded.time:
                    self.first_stamp = decoded.stamp or 0.0
                is_key = is_anchor = decoded.picture.key_frame
                if is_key:
                    # Sampling starts afresh here, so a piece sees the frames that one pass does.
                    is_anchor = decoded.time - (self._keys or [0])[-1] >= sampler.anchors
                    self._keys.append(decoded.time)
                    is_key = _is_out_of_turn(self._keys)
                is_last = not is_before(decoded.following or 0, span[1])
                if sampler.keeps(
                    decoded.time, decoded.following, anyway=is_key or is_anchor or is_last
                ):
                    try:
                        frame = converter.convert(decoded.picture, decoded.time, decoded.duration)
                    except av.FFmpegError:
                        faults.note_damage()
                        continue
                    self.size = converter.size
                    yield replace(frame, is_key=is_key)
        if frame is None and span != ALL:
            raise MediaError(f"it has no frame from {clock(span[0])} on, or none in that range")
        if frame is None:
            raise MediaError("damaged or empty: no frame of its video can be decoded")
        self.duration = end
        self.damage = faults.report(self.duration)


# These two read the whole file, and each of its pieces asks.
@lru_cache(maxsize=256)
def _sections(path: Path, _stamp: object) -> list[Section]:
    with reading():
        return transport_sections(path)


@lru_cache(maxsize=256)
def _runs_on(path: Path, _stamp: object) -> bool:
    with suppress(av.FFmpegError), reading(), open_container(path) as container:
        return runs_on(container)
    return False


def _is_out_of_turn(keys: Sequence[float]) -> bool:
    """Whether the last key frame did not simply come after the usual interval."""
    if len(keys) < 3:
        return False
    return abs(keys[-1] - 2 * keys[-2] + keys[-3]) > _ROUNDING
