"""A video file as a clip."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import av

from vfr.errors import MediaError
from vfr.media.background import read_ahead
from vfr.media.clip import Clip
from vfr.media.container import format_of, open_container, video_stream
from vfr.media.convert import Converter
from vfr.media.damage import Faults
from vfr.media.decode import Decoded, Decoder, listed_times
from vfr.media.files import reading
from vfr.media.sampling import Sampler
from vfr.media.sections import WHOLE, Section, transport_sections
from vfr.records import Frame

_TIMECODE = re.compile(r"(\d\d:){2}\d\d[:;]\d{2,3}")


class Video(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with open_container(path) as container:
            stream = video_stream(container)
            self._is_transport = format_of(container) == "mpegts"
            if rate := stream.guessed_rate:
                self.frame_rate = f"{rate.numerator}/{rate.denominator}"
            # MOV has it on a track, MXF on the file, and Matroska in capitals.
            tags = [stream.metadata, container.metadata, *(s.metadata for s in container.streams)]
            timecodes = (own.get("timecode") or own.get("TIMECODE") or "" for own in tags)
            self.start_timecode = next(filter(_TIMECODE.fullmatch, timecodes), None)
            if stream.duration and stream.time_base:
                self.expected_duration = float(stream.duration * stream.time_base)
            elif container.duration:
                self.expected_duration = container.duration / av.time_base

    @cached_property
    def sections(self) -> list[Section]:
        with reading():
            return transport_sections(self.path) if self._is_transport else [WHOLE]

    @cached_property
    def first_stamp(self) -> float:
        """The file's own time for the frame that vfr calls 0."""
        with closing(self._decoded(Sampler(None), Faults())) as pictures:
            return next((decoded.stamp or 0.0 for _, decoded in pictures), 0.0)

    @property
    def start_offset(self) -> float:
        with open_container(self.path, self.sections[0]) as container:
            start = max(container.start_time or 0, 0) / av.time_base
            return max(self.first_stamp - start, 0.0) if container.streams.audio else 0.0

    def frames(self, rate: float | None = None) -> Generator[Frame, None, None]:
        return read_ahead(self._read(Sampler(rate)))

    def times(self) -> list[float]:
        with reading(), open_container(self.path) as container:
            times = listed_times(container)
        return times or [decoded.time for _, decoded in self._decoded(Sampler(None), Faults())]

    def _decoded(
        self, sampler: Sampler, faults: Faults
    ) -> Generator[tuple[Converter, Decoded], None, None]:
        canvas = None
        for section in self.sections:
            try:
                with reading(), open_container(self.path, section) as container:
                    decoder = Decoder(self.path, container, sampler, faults)
                    converter = Converter(decoder.stream, canvas)
                    yield from ((converter, decoded) for decoded in decoder)
                    canvas = converter.canvas
            except MediaError:
                if section == WHOLE:
                    raise
                faults.note_damage()

    def _read(self, sampler: Sampler) -> Generator[Frame, None, None]:
        frame, faults, was_key = None, Faults(), True
        with closing(self._decoded(sampler, faults)) as pictures:
            for converter, decoded in pictures:
                if frame is None:
                    self.first_stamp = decoded.stamp or 0.0
                is_key, was_key = (
                    decoded.picture.key_frame and not was_key,
                    decoded.picture.key_frame,
                )
                if sampler.keeps(decoded.time, decoded.following, anyway=is_key):
                    try:
                        frame = converter.convert(decoded.picture, decoded.time, decoded.duration)
                    except av.FFmpegError:
                        faults.note_damage()
                        continue
                    self.size = converter.size
                    yield replace(frame, is_key=is_key)
        if frame is None:
            raise MediaError("damaged or empty: no frame of its video can be decoded")
        self.duration = frame.time + frame.duration
        self.damage = faults.report(self.duration)
