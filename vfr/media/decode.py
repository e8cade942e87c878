"""From a file's packets to timed pictures, sparing the decoder what sampling will not use."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from vfr.media.clock import LEAP, Clock
from vfr.media.container import format_of, frame_period, video_stream
from vfr.media.damage import Faults, FrameCount, Inspector
from vfr.media.sampling import Pace, Sampler, Sparer, skimmed

type Packet = av.Packet[Any]

JOINABLE_FORMATS = ("mpeg", "mpegts")
_STANDALONE_CODECS = ("mjpeg", "prores", "dnxhd", "dvvideo")
_REORDERING_CODECS = ("h264", "hevc", "mpeg1video", "mpeg2video")
_FARTHEST_KEY = 30  # seconds
_PROGRESSIVE = 1  # FFmpeg's field order


@dataclass
class Decoded:
    picture: av.VideoFrame
    stamp: float | None
    time: float
    duration: float
    following: float | None = None  # the time of the next picture decoded


class Decoder:
    """Decodes a container's main stream as far as it can, and records its `faults`."""

    def __init__(
        self,
        path: Path,
        container: InputContainer,
        sampler: Sampler,
        faults: Faults | None = None,
        origin: float | None = None,
        *,
        skim: Pace | None = None,
        threads: int = 0,
    ) -> None:
        """With the `faults` of a file's earlier sections, it goes on from where those ended.

        A container that has been sought needs the `origin`: the stamp of the file's first frame.
        One whose stamps tell the time can `skim`.
        """
        self._origin, self._skim, self._end = origin, skim, -inf
        self.stream = video_stream(container)
        self.faults = faults or Faults()
        self._start = self.faults.time
        self._inspector = Inspector(path, container, self.stream, self.faults)
        self._frame_count = FrameCount(self.faults)
        self._container = container
        self._codec = self.stream.codec_context
        self._codec.thread_count = threads or self._codec.thread_count
        self._sampler = sampler
        self._sparer = Sparer()
        self._tick = float(self.stream.time_base or 0)
        self._period = frame_period(self.stream)
        self._clock = Clock(joinable=format_of(container) in JOINABLE_FORMATS)
        # AVI stamps packets in decoding order only; FFmpeg's guess at the other order is unsound.
        self._has_pts = format_of(container) != "avi"

    def __iter__(self) -> Iterator[Decoded]:
        """Each picture, once the next one has told how long it lasts."""
        held = None
        for picture in self._pictures():
            stamp = self._seconds(picture.pts if self._has_pts else picture.dts)
            if stamp is not None:
                self._frame_count.settle(stamp)
                if held is None and self._origin is not None:
                    self._start = stamp - self._origin
            length = max(picture.duration, 0) * self._tick or self._period
            time = self._start + self._clock.tick(stamp, length, self._inspector.rewound)
            self.faults.time = time
            if held:
                # In a damaged file, a long wait is a hole and not a picture held on screen.
                longest = inf if self.faults.damaged_at is None else held.duration
                until_spared = self._sparer.until_spared(held.stamp)
                held.following, held.duration = time, min(time - held.time, until_spared, longest)
                yield held
            held = Decoded(picture, stamp, time, length)
        if held and held.stamp is not None:
            self._frame_count.settle(inf)
            held.duration = max(held.duration, self._end - held.stamp)
        if held:
            self.faults.time += held.duration
            yield held

    def _pictures(self) -> Iterator[av.VideoFrame]:
        # A broadcast recording starts anywhere, as a seek does, so first packets may be useless.
        begun = not self._clock.joinable and self._origin is None
        for packet in chain(self._wanted_packets(), [None]):
            try:
                pictures = self._codec.decode(packet)
            except av.FFmpegError:
                if begun:
                    self.faults.note_damage()
                continue
            finally:
                if packet is None:
                    self._codec.flush_buffers()
            for picture in pictures:
                begun = True
                if picture.is_corrupt:
                    self.faults.note_damage()
                yield picture

    def _wanted_packets(self) -> Iterator[Packet | None]:
        """None drains the decoder, and starts it afresh."""
        if self._skim:
            return self._skimmed(self._skim)
        if self._codec.name in _STANDALONE_CODECS:
            return self._without_spared_frames()
        if self._codec.name in _REORDERING_CODECS and self._has_pts:
            return self._with_skips_allowed()
        return self._packets()

    def _skimmed(self, pace: Pace) -> Iterator[Packet | None]:
        def stamped() -> Iterator[tuple[float, bool, Packet]]:
            stamp = -inf
            for packet in self._packets():
                stamp = stamp if packet.pts is None else packet.pts * self._tick
                self._end = max(
                    self._end, stamp + ((packet.duration or 0) * self._tick or self._period)
                )
                yield stamp, packet.is_keyframe, packet

        self._codec.skip_frame = "NONREF"
        for follows_on, packet in skimmed(stamped(), pace):
            yield from [packet] if follows_on else [None, packet]

    def _without_spared_frames(self) -> Iterator[Packet]:
        held = None
        for packet in self._packets():
            stamp, following = self._seconds(held.pts if held else None), self._seconds(packet.pts)
            if held and not self._sparer.spares_standalone(stamp, following, self._spacing):
                yield held
            held = packet
        if held:
            yield held

    def _with_skips_allowed(self) -> Iterator[Packet]:
        """Every packet, but the decoder may skip a spared one that no other frame refers to."""
        for packet in self._packets():
            stamp = self._seconds(packet.pts)
            spared = stamp is not None and self._sparer.spares_reordered(stamp, self._spacing)
            self._codec.skip_frame = "NONREF" if spared else "DEFAULT"
            # Some muxers stamp B-frames in decoding order, and then stamps prove nothing.
            in_order = self._sparer.saw_reordering or not self._codec.has_b_frames
            if stamp is not None and in_order and not spared and not packet.is_discard:
                self._frame_count.expect(stamp)
            yield packet

    @property
    def _spacing(self) -> float:
        return self._sampler.spacing(self.faults.time)

    def _packets(self) -> Iterator[Packet]:
        in_error = False
        try:
            for packet in self._container.demux():
                if packet.size:
                    self._inspector.see(packet)
                    if packet.stream_index == self.stream.index:
                        yield packet
        except av.FFmpegError:
            in_error = True
        except IndexError:
            pass  # PyAV's way to end a file in which a new stream appeared after the header
        self._inspector.finish(in_error)

    def _seconds(self, ticks: int | None) -> float | None:
        return None if ticks is None else ticks * self._tick


def listed_times(container: InputContainer) -> list[float] | None:
    """Frame times with no decoding, if each packet is plainly one stamped frame."""
    stream = video_stream(container)
    codec = stream.codec_context
    if format_of(container) not in ("mov", "matroska") or codec.name not in ("h264", "hevc"):
        return None
    try:
        packets = [(p.pts, p.is_keyframe, p.is_discard) for p in container.demux(stream) if p.size]
    except av.FFmpegError:
        return None
    stamps = sorted({pts for pts, _, discarded in packets if pts is not None and not discarded})
    starts_cleanly = stamps and packets[0] == (stamps[0], True, False)
    if not starts_cleanly or len(stamps) < len(packets) or codec.field_order > _PROGRESSIVE:
        return None
    return [(stamp - stamps[0]) * float(stream.time_base or 0) for stamp in stamps]


def runs_on(container: InputContainer) -> bool:
    """Whether a stream that could be joined from several has stamps that tell the time."""
    stream, last = video_stream(container), None
    with suppress(IndexError):
        for packet in container.demux(stream):
            if packet.dts is not None:
                if last is not None and not 0 <= (packet.dts - last) * packet.time_base <= LEAP:
                    return False
                last = packet.dts
    return last is not None


def key_near(container: InputContainer, stamp: float) -> float | None:
    """The stamp of the key frame that is nearest to this one."""
    stream, keys = video_stream(container), []
    with suppress(av.FFmpegError, IndexError):
        container.seek(int(stamp / (stream.time_base or 1)), stream=stream)
        for packet in container.demux(stream):
            if (ticks := packet.dts if format_of(container) == "avi" else packet.pts) is not None:
                own = float(ticks * packet.time_base)
                keys += [own] * packet.is_keyframe
                if own - stamp > min([_FARTHEST_KEY, *(abs(each - stamp) for each in keys)]):
                    break
    return min(keys, key=lambda each: abs(each - stamp), default=None)
