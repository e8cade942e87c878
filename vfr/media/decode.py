"""From a file's packets to timed pictures, sparing the decoder what sampling will not use."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import av
from av.container import InputContainer

from vfr.media.clock import DEFAULT_RATE, Clock
from vfr.media.container import video_stream
from vfr.media.damage import Inspector
from vfr.media.sampling import Sampler


@dataclass
class Decoded:
    picture: av.VideoFrame
    time: float
    duration: float
    following: float | None = None  # the time of the next picture decoded


class Decoder:
    """Decodes a container's main stream as far as it can. `inspector` learns of each fault."""

    def __init__(self, container: InputContainer, sampler: Sampler) -> None:
        self.stream = video_stream(container)
        self.inspector = Inspector(container, self.stream)
        self._container = container
        self._sampler = sampler
        self._tick = float(self.stream.time_base or 0)
        self._period = 1 / float(self.stream.guessed_rate or DEFAULT_RATE)
        self._clock = Clock(joinable=container.format.name in ("mpeg", "mpegts"))
        # AVI stamps packets in decoding order only; FFmpeg's guess at the other order is unsound.
        self._has_pts = container.format.name != "avi"
        self._time = 0.0
        self._anchors = (-inf, -inf)
        self._spared: deque[float] = deque(maxlen=64)

    def __iter__(self) -> Iterator[Decoded]:
        """Each picture, once the next one has told how long it lasts."""
        held, held_stamp = None, None
        for picture in self._pictures():
            stamp = self._seconds(picture.pts if self._has_pts else picture.dts)
            length = max(picture.duration, 0) * self._tick or self._period
            self._time = self._clock.tick(stamp, length)
            if held:
                held.following = self._time
                held.duration = min(self._time - held.time, self._to_spared(held_stamp))
                yield held
            held, held_stamp = Decoded(picture, self._time, length), stamp
        if held:
            yield held

    def _pictures(self) -> Iterator[av.VideoFrame]:
        codec = self.stream.codec_context
        for packet in self._packets():
            codec.skip_frame = "NONREF" if packet and self._can_spare(packet) else "DEFAULT"
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self.inspector.note("damaged")
                continue
            for picture in pictures:
                if picture.is_corrupt:
                    self.inspector.note("damaged")
                yield picture

    def _packets(self) -> Iterator[av.Packet | None]:
        """The stream's packets, then None to drain the decoder."""
        try:
            for packet in self._container.demux():
                if packet.size:
                    self.inspector.see(packet)
                    if packet.stream_index == self.stream.index:
                        yield packet
        except av.FFmpegError:
            self.inspector.note("damaged")
        yield None

    def _can_spare(self, packet: av.Packet) -> bool:
        """Whether this packet is shown between two earlier ones that lie close together."""
        stamp = self._seconds(packet.pts)
        if stamp is None or not self._has_pts:
            return False
        before, after = self._anchors
        if not before < stamp < after:
            self._anchors = (after if stamp > after else -inf, stamp)
            return False
        if not self._sampler.can_bridge(self._time, after - before):
            return False
        self._spared.append(stamp)
        return True

    def _to_spared(self, stamp: float | None) -> float:
        """Seconds from `stamp` to the next frame that may not have been decoded."""
        if stamp is None:
            return inf
        return min((spared - stamp for spared in self._spared if spared > stamp), default=inf)

    def _seconds(self, ticks: int | None) -> float | None:
        return None if ticks is None else ticks * self._tick
