"""From a file's packets to timed pictures, sparing the decoder what sampling will not use."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from pathlib import Path

import av

from vfr.media.clock import Clock
from vfr.media.container import JOINABLE_FORMATS, container_of, format_of, frame_period
from vfr.media.damage import Faults, FrameCount, Inspector
from vfr.media.fields import Packet
from vfr.media.packets import coded_frames
from vfr.media.parts import UNSPLIT, Seams
from vfr.media.sampling import Sampler, Sparer, is_before
from vfr.media.skim import Coded, Skim, UnskimmableError, until_replaced
from vfr.records import Span

_STANDALONE_CODECS = ("mjpeg", "prores", "dnxhd", "dvvideo")
_REORDERING_CODECS = ("h264", "hevc", "mpeg1video", "mpeg2video")
_REORDERING = 0.3  # seconds by which a muxer that stamps in decoding order may be out
_NEAR_A_SEAM = 1.0  # seconds in which no frame is spared, so that a part has its true ends


@dataclass
class Decoded:
    picture: av.VideoFrame
    stamp: float | None
    time: float
    duration: float
    following: float | None = None  # the time of the next picture decoded
    skimmed: float = 0.0  # seconds after its end that a skim passes over


class Decoder:
    """Decodes a stream as far as it can, and records its `faults`."""

    def __init__(
        self,
        path: Path,
        stream: av.VideoStream,
        sampler: Sampler,
        faults: Faults | None = None,
        origin: float | None = None,
        *,
        skim: Skim[list[Packet]] | None = None,
        seams: Seams = UNSPLIT,
        threads: int = 0,
    ) -> None:
        """With the `faults` of a file's earlier sections, it goes on from where those ended.

        A container that has been sought needs the `origin`: the stamp of the file's first frame.
        One whose stamps tell the time can `skim`, which may raise UnskimmableError.
        """
        self._origin, self._skim, self._end = origin, skim, -inf
        self.stream, container = stream, container_of(stream)
        self._seams, self._size = seams, path.stat().st_size
        self.faults = faults or Faults()
        self._start = self.faults.time
        self._inspector = Inspector(path, stream, self.faults, seams)
        self._frame_count = FrameCount(self.faults)
        self._container = container
        self._codec = self.stream.codec_context
        self._codec.thread_count = threads or self._codec.thread_count
        self._sampler, self._has_ended = sampler, False
        self._sparer = Sparer()
        self._tick = float(self.stream.time_base or 0)
        self._period = frame_period(self.stream)
        self._clock = Clock(joinable=format_of(container) in JOINABLE_FORMATS)
        # AVI stamps packets in decoding order only; FFmpeg's guess at the other order is unsound.
        self._has_pts = format_of(container) != "avi"

    def __iter__(self) -> Iterator[Decoded]:
        """Each picture, once the next one has told how long it lasts."""
        held = None
        for picture in self._own_pictures():
            stamp = self._seconds(picture.pts if self._has_pts else picture.dts)
            length = max(picture.duration, 0) * self._tick or self._period
            if self._skim:
                length = self._skim.end_of(stamp, picture.key_frame) - (stamp or 0)
            if stamp is not None:
                self._frame_count.settle(stamp)
                if held is None and self._origin is not None:
                    self._start = stamp - self._origin
            time = self._start + self._clock.tick(stamp, length, self._inspector.rewound)
            self.faults.time = time
            if held:
                yield self._lasting(held, time)
            held = Decoded(picture, stamp, time, length)
        if self._skim:
            self._skim.check_drained()
        if held and held.stamp is not None:
            if not self._seams.after.extents:
                self._frame_count.settle(inf)
            held.skimmed = max(self._end - held.stamp - held.duration, 0)
        if held:
            self.faults.time += held.duration + held.skimmed
            yield held

    def _lasting(self, held: Decoded, following: float) -> Decoded:
        # In a damaged file, a long wait is a hole and not a picture held on screen.
        is_known = self._skim or self.faults.damaged_at is not None
        longest = held.duration if is_known else self._sparer.until_spared(held.stamp)
        held.following, held.duration = following, min(following - held.time, longest)
        held.skimmed = following - held.time - held.duration if self._skim else 0.0
        return held

    def _own_pictures(self) -> Iterator[av.VideoFrame]:
        """Not those of the neighbouring parts of a split recording."""
        before, after = self._seams

        def is_past(picture: av.VideoFrame, byte: int, stamp: float) -> bool:
            own = self._seconds(picture.pts)
            # Stamps may start again, so they count only once the seam's bytes have been read.
            has_come = self._inspector.position >= byte or self._has_ended
            return has_come and own is not None and not is_before(own, stamp)

        is_own = before == UNSPLIT.before
        for picture in self._pictures():
            if not is_own and (is_own := is_past(picture, 0, before.stamp)):
                self.faults.damaged_at = None
            if after.extents and is_past(picture, self._size, after.stamp):
                return
            if is_own:
                if picture.is_corrupt:
                    self._note_damage()
                yield picture

    def _pictures(self) -> Iterator[av.VideoFrame]:
        # A broadcast recording starts anywhere, as a seek does, so first packets may be useless.
        begun = not self._clock.joinable and self._origin is None
        for packet in chain(self._wanted_packets(), [None]):
            try:
                pictures = self._codec.decode(packet)
            except av.FFmpegError:
                if begun:
                    self._note_damage()
                continue
            finally:
                if packet is None:
                    self._codec.flush_buffers()
            begun |= bool(pictures)
            yield from pictures

    def _note_damage(self) -> None:
        if self._skim:  # the fault may be the skim's own
            raise UnskimmableError
        self.faults.note_damage()

    def _wanted_packets(self) -> Iterator[Packet | None]:
        """None drains the decoder, and starts it afresh."""
        if self._skim:
            return self._skimmed(self._skim)
        if self._codec.name in _STANDALONE_CODECS:
            return self._without_spared_frames()
        if self._codec.name in _REORDERING_CODECS and self._has_pts:
            return self._with_skips_allowed()
        return self._packets()

    def _skimmed(self, skim: Skim[list[Packet]]) -> Iterator[Packet | None]:
        def stamped() -> Iterator[Coded[list[Packet]]]:
            for packets in coded_frames(self.stream, self._packets()):
                if (stamp := self._seconds((head := packets[0]).pts)) is None:
                    raise UnskimmableError
                end = stamp + ((head.duration or 0) * self._tick or self._period)
                yield Coded(stamp, end, head.is_keyframe, packets)

        def shown() -> Iterator[Coded[list[Packet]]]:
            for frame in until_replaced(stamped()):
                if frame.data[0].is_discard:  # by an edit list
                    yield frame._replace(end=-inf)
                else:
                    self._end = max(self._end, frame.end)
                    yield frame

        for frame, follows_on, is_needed in skim.steps(shown()):
            if not follows_on:
                yield None
                skim.check_drained(but=frame)
            self._codec.skip_frame = "DEFAULT" if is_needed else "NONREF"
            yield from frame.data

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
        """Every packet, but the decoder may skip a spared frame that no other refers to."""
        for packets in coded_frames(self.stream, self._packets()):
            stamp = self._seconds(packets[0].pts)
            spared = stamp is not None and self._sparer.spares_reordered(stamp, self._widest(stamp))
            self._codec.skip_frame = "NONREF" if spared else "DEFAULT"
            # Some muxers stamp B-frames in decoding order, and then stamps prove nothing.
            in_order = self._sparer.saw_reordering or not self._codec.has_b_frames
            if stamp is not None and in_order and not spared and not packets[0].is_discard:
                self._frame_count.expect(stamp)
            yield from packets

    def _widest(self, stamp: float) -> float:
        """The most seconds between two anchors for the frames between them to be spared."""
        if any(abs(stamp - seam.stamp) < _NEAR_A_SEAM for seam in self._seams):
            return 0.0
        return min(1.5 * self._spacing, self._sampler.longest_gap)

    @property
    def _spacing(self) -> float:
        return self._sampler.spacing

    def _packets(self) -> Iterator[Packet]:
        in_error = False
        try:
            for packet in self._container.demux():
                if packet.size:
                    self._inspector.see(packet)
                    # A decoder that fails on a file's last packet drops the frames that it holds.
                    is_cut_off = packet.is_corrupt and (packet.pos or 0) + packet.size >= self._size
                    if packet.stream_index == self.stream.index and not is_cut_off:
                        yield packet
        except av.FFmpegError:
            in_error = True
        self._has_ended = True
        self._inspector.finish(in_error)

    def _seconds(self, ticks: int | None) -> float | None:
        return None if ticks is None else ticks * self._tick


def pictures_near(stream: av.VideoStream, spans: Sequence[Span]) -> Iterator[av.VideoFrame]:
    """From where the container is: all in these sorted spans of stamps, and few others."""
    codec, packets = stream.codec_context, container_of(stream).demux(stream)
    for frame in coded_frames(stream, (each for each in packets if each.size)):
        is_far = False
        if codec.name in _REORDERING_CODECS and frame[0].pts is not None:
            stamp = float(frame[0].pts * (stream.time_base or 0))
            begun = bisect(spans, (stamp + _REORDERING, inf))
            is_far = not begun or stamp > spans[begun - 1][1] + _REORDERING
        codec.skip_frame = "NONREF" if is_far else "DEFAULT"
        for packet in frame:
            yield from stream.decode(packet)
    yield from stream.decode(None)
