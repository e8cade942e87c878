"""A video file as a clip."""

from collections.abc import Generator
from pathlib import Path

import av

from vfr.errors import MediaError
from vfr.media.background import read_ahead
from vfr.media.clip import Clip
from vfr.media.container import open_container, video_stream
from vfr.media.convert import Converter
from vfr.media.decode import Decoder, listed_times
from vfr.media.files import reading
from vfr.media.sampling import Sampler
from vfr.records import Frame


class Video(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with open_container(path) as container:
            stream = video_stream(container)
            if stream.duration and stream.time_base:
                self.expected_duration = float(stream.duration * stream.time_base)
            elif container.duration:
                self.expected_duration = container.duration / av.time_base

    def frames(self, rate: float | None = None) -> Generator[Frame, None, None]:
        return read_ahead(self._read(Sampler(rate)))

    def times(self) -> list[float]:
        with reading(), open_container(self.path) as container:
            times = listed_times(container)
        if times:
            return times
        with reading(), open_container(self.path) as container:
            return [decoded.time for decoded in Decoder(self.path, container, Sampler(None))]

    def _read(self, sampler: Sampler) -> Generator[Frame, None, None]:
        with reading(), open_container(self.path) as container:
            decoder = Decoder(self.path, container, sampler)
            converter = Converter(decoder.stream)
            frame = None
            for decoded in decoder:
                if sampler.keeps(decoded.time, decoded.following):
                    try:
                        frame = converter.convert(decoded.picture, decoded.time, decoded.duration)
                    except av.FFmpegError:
                        decoder.faults.note_damage()
                        continue
                    self.size = converter.size
                    yield frame
            if frame is None:
                raise MediaError("damaged or empty: no frame of its video can be decoded")
            self.duration = frame.time + frame.duration
            self.damage = decoder.faults.report(self.duration)
