"""From a file's packets to timed pictures, sparing the decoder what sampling will not use."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from math import inf
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer

from vfr.media.clock import Clock
from vfr.media.container import format_of, frame_period, video_stream
from vfr.media.damage import Faults, Inspector
from vfr.media.sampling import Sampler, Sparer

Packet: TypeAlias = "av.Packet[Any]"

_JOINABLE_FORMATS = ("mpeg", "mpegts")
_STANDALONE_CODECS = ("mjpeg", "prores", "dnxhd", "dvvideo")
_REORDERING_CODECS = ("h264", "hevc", "mpeg1video", "mpeg2video")


@dataclass
class Decoded:
    picture: av.VideoFrame
    stamp: float | None
    time: float
    duration: float
    following: float | None = None  # the time of the next picture decoded


class Decoder:
    """Decodes a container's main stream as far as it can, and records its `faults`."""

    def __init__(self, path: Path, container: InputContainer, sampler: Sampler) -> None:
        self.stream = video_stream(container)
        self.faults = Faults()
        self._inspector = Inspector(path, container, self.stream, self.faults)
        self._container = container
        self._codec = self.stream.codec_context
        self._sampler = sampler
        self._sparer = Sparer()
        self._tick = float(self.stream.time_base or 0)
        self._period = frame_period(self.stream)
        self._clock = Clock(joinable=format_of(container) in _JOINABLE_FORMATS)
        # AVI stamps packets in decoding order only; FFmpeg's guess at the other order is unsound.
        self._has_pts = format_of(container) != "avi"

    def __iter__(self) -> Iterator[Decoded]:
        """Each picture, once the next one has told how long it lasts."""
        held = None
        for picture in self._pictures():
            stamp = self._seconds(picture.pts if self._has_pts else picture.dts)
            length = max(picture.duration, 0) * self._tick or self._period
            time = self.faults.time = self._clock.tick(stamp, length)
            if held:
                # In a damaged file, a long wait is a hole and not a picture held on screen.
                longest = inf if self.faults.damaged_at is None else held.duration
                until_spared = self._sparer.until_spared(held.stamp)
                held.following, held.duration = time, min(time - held.time, until_spared, longest)
                yield held
            held = Decoded(picture, stamp, time, length)
        if held:
            yield held

    def _pictures(self) -> Iterator[av.VideoFrame]:
        # A broadcast recording starts anywhere, so its first packets may well be of no use.
        begun = not self._clock.joinable
        for packet in chain(self._wanted_packets(), [None]):
            try:
                pictures = self._codec.decode(packet)
            except av.FFmpegError:
                if begun:
                    self.faults.note_damage()
                continue
            for picture in pictures:
                begun = True
                if picture.is_corrupt:
                    self.faults.note_damage()
                yield picture

    def _wanted_packets(self) -> Iterator[Packet]:
        """Packets to decode. The decoder may skip those spared, if no other frame needs them."""
        for packet, following in pairwise(chain(self._packets(), [None])):
            assert packet
            stamp = self._seconds(packet.pts)
            spacing = self._sampler.spacing(self.faults.time)
            skip = False
            if stamp is not None and self._codec.name in _STANDALONE_CODECS:
                after = self._seconds(following.pts) if following else None
                if self._sparer.spares_standalone(stamp, after or inf, spacing):
                    continue
            elif stamp is not None and self._has_pts and self._codec.name in _REORDERING_CODECS:
                skip = self._sparer.spares_reordered(stamp, spacing)
            self._codec.skip_frame = "NONREF" if skip else "DEFAULT"
            yield packet

    def _packets(self) -> Iterator[Packet]:
        try:
            for packet in self._container.demux():
                if packet.size:
                    self._inspector.see(packet)
                    if packet.stream_index == self.stream.index:
                        yield packet
        except av.FFmpegError:
            self.faults.note_damage()
        self._inspector.finish()

    def _seconds(self, ticks: int | None) -> float | None:
        return None if ticks is None else ticks * self._tick
