"""A source's sound as AAC, placed on vfr's clock, which starts at the first frame."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from vfr.errors import MediaError
from vfr.media import Clock, open_container
from vfr.media.clock import LEAP
from vfr.media.video import Video
from vfr.records import Floats

_RATE = 48_000
# Stamps are rounded, so sound is moved only when it is further than this from its place.
_SLACK_SECONDS = 0.02


class Soundtrack:
    """Adds the main sound of `video` to `output`, a little at a time."""

    def __init__(self, video: Video, end: float, output: OutputContainer) -> None:
        """`end` is the time at which the pictures end."""
        with open_container(video.path) as source:
            main = _main_stream(source)
            self._layout = "mono" if main and main.codec_context.channels == 1 else "stereo"
            clock = Clock(joinable=source.format.name in ("mpeg", "mpegts"))
        self.is_damaged = False
        self._output = output
        self._written = 0
        self._pieces = self._placed(self._decoded(video), clock, video.first_stamp, end)
        self._stream = output.add_stream("aac", _RATE, {"aac_coder": "fast"}, layout=self._layout)
        self._channels = self._stream.codec_context.channels
        self._stream.codec_context.bit_rate = 80_000 * self._channels

    def write_until(self, time: float) -> None:
        while self._written < time * _RATE and (piece := next(self._pieces, None)) is not None:
            sound = av.AudioFrame.from_ndarray(np.ascontiguousarray(piece), "fltp", self._layout)
            sound.sample_rate, sound.time_base = _RATE, Fraction(1, _RATE)
            sound.pts = self._written
            self._written += sound.samples
            self._output.mux(self._stream.encode(sound))

    def finish(self) -> None:
        self.write_until(np.inf)
        self._output.mux(self._stream.encode(None))

    def _placed(
        self, sounds: Iterator[av.AudioFrame], clock: Clock, origin: float, end: float
    ) -> Iterator[Floats]:
        """Unbroken samples from time 0: gaps become silence, and what comes too early is cut."""
        start = shape = None
        for sound in sounds:
            if start is None:
                start = 0.0 if sound.time is None else sound.time - origin
            # Broadcasts switch between stereo and surround.
            if shape != (shape := (sound.format.name, sound.layout.name, sound.sample_rate)):
                resampler = av.AudioResampler("fltp", self._layout, _RATE)
            time = start + clock.tick(sound.time, sound.samples / sound.sample_rate)
            gap = round(time * _RATE) - self._written
            if self._written and abs(gap) < _SLACK_SECONDS * _RATE:
                gap = 0
            if time > end and gap > LEAP * _RATE:  # a broken stamp could ask for years of silence
                self.is_damaged = True
                return
            for done in range(0, gap, _RATE):
                yield np.zeros((self._channels, min(gap - done, _RATE)), np.float32)
            sound.pts = None
            for part in resampler.resample(sound):
                if (piece := part.to_ndarray()[:, max(-gap, 0) :]).size:
                    yield np.nan_to_num(piece).clip(-1, 1)
                gap += part.samples

    def _decoded(self, video: Video) -> Iterator[av.AudioFrame]:
        for section in video.sections:
            try:
                # The IndexError ends a file with a late stream, as in `Decoder`.
                with open_container(video.path, section) as source, suppress(IndexError):
                    stream = _main_stream(source)
                    self.is_damaged |= stream is None
                    for packet in source.demux(stream) if stream else ():
                        try:
                            yield from packet.decode()
                        except av.FFmpegError:
                            self.is_damaged = True
            except (av.FFmpegError, MediaError):
                self.is_damaged = True


def _main_stream(source: InputContainer) -> av.AudioStream | None:
    streams = [stream for stream in source.streams.audio if stream.codec_context]
    return max(streams, key=lambda stream: Disposition.default in stream.disposition, default=None)
