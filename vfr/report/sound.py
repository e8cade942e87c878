"""A source's sound as AAC, placed on vfr's clock, which starts at the first frame."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from vfr.errors import MediaError
from vfr.media import Clock, open_container
from vfr.media.clock import LEAP
from vfr.media.decode import Decoder
from vfr.media.sampling import Sampler
from vfr.records import Floats

_RATE = 48_000
# Stamps are rounded, so sound is moved only when it is further than this from its place.
_SLACK_SECONDS = 0.02


def first_stamp(path: Path) -> float:
    """The file's own time for the frame that vfr calls 0."""
    with suppress(MediaError), open_container(path) as container:
        for decoded in Decoder(path, container, Sampler(None)):
            return decoded.stamp or 0.0
    return 0.0


class Soundtrack:
    """Adds the main sound of `source` to `output`, a little at a time."""

    def __init__(
        self, source: InputContainer, origin: float, end: float, output: OutputContainer
    ) -> None:
        """`origin` is the first frame's stamp, and `end` the time at which the pictures end."""
        streams = [stream for stream in source.streams.audio if stream.codec_context]
        self.is_damaged = not streams
        self._output = output
        self._written = 0
        self._pieces: Iterator[Floats] = iter(())
        self._layout = "stereo"
        if streams:
            main = max(streams, key=lambda stream: Disposition.default in stream.disposition)
            self._layout = "mono" if main.codec_context.channels == 1 else "stereo"
            self._pieces = self._placed(source, main, origin, end)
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
        self, source: InputContainer, stream: av.AudioStream, origin: float, end: float
    ) -> Iterator[Floats]:
        """Unbroken samples from time 0: gaps become silence, and what comes too early is cut."""
        clock = Clock(joinable=source.format.name in ("mpeg", "mpegts"))
        start = shape = None
        for sound in self._decoded(source, stream):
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

    def _decoded(self, source: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        try:
            with suppress(IndexError):  # the end of a file with a late stream, as in `Decoder`
                for packet in source.demux(stream):
                    try:
                        yield from packet.decode()
                    except av.FFmpegError:
                        self.is_damaged = True
        except av.FFmpegError:
            self.is_damaged = True
