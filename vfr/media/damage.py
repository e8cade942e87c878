"""Telling a whole video from one that is cut short or damaged.

Odd timing alone proves nothing: rates vary, and sound outlasts pictures. So a hole in the
timestamps, or an end that comes early, counts only if the file's bytes are broken too.
"""

import os
from collections import Counter
from dataclasses import dataclass
from heapq import heappop, heappush
from math import inf
from pathlib import Path
from typing import Any

import av

from vfr.media.clock import LEAP
from vfr.media.container import container_of, format_of, frame_period
from vfr.media.layout import ELEMENTS, Layout
from vfr.media.parts import Seams
from vfr.media.streams import footage_streams

_TRANSPORT_PACKETS = ((188, 188), (192, 188), (204, 204))  # length, and from sync byte to end
_SOUND_TAIL = 0.25  # seconds by which sound commonly outlasts the picture
_NEARBY = 4  # video packets that a parser may put between a break and its hole
_MORE_VIDEO = "only one of its video streams was read (save the others as files of their own)"


@dataclass
class Faults:
    """What went wrong with one reading of a clip."""

    time: float = 0.0  # how far the reading has got
    damaged_at: float | None = None
    cut: bool = False
    has_more_video: bool = False  # in streams other than the one that is read

    def clear(self) -> None:
        self.time, self.damaged_at, self.cut = 0.0, None, False

    def note_damage(self) -> None:
        if self.damaged_at is None:
            self.damaged_at = self.time

    def report(self, duration: float) -> str | None:
        faults = [_MORE_VIDEO] * self.has_more_video
        if self.cut:  # a garbled length field looks just like a missing end
            faults.insert(0, "cut short or damaged")
        elif self.damaged_at is not None:
            faults.insert(0, f"damaged near {self.damaged_at:.1f} s")
        return read_as_far(", and ".join(faults), duration) if faults else None


def read_as_far(fault: str, duration: float) -> str:
    """`fault` may be an earlier such message."""
    return f"{fault.partition(':')[0]}: read as far as {duration:.1f} s"


class FrameCount:
    """Finds frames that went into the decoder and never came out. HEVC's drops them silently."""

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._owed: list[float] = []
        self._shown = inf  # frames before the first picture may refer to what was never recorded

    def expect(self, stamp: float) -> None:
        heappush(self._owed, stamp)

    def settle(self, stamp: float) -> None:
        """The decoder has got as far as `stamp`."""
        lost = 0
        while self._owed and self._owed[0] <= stamp:
            lost += self._shown < heappop(self._owed) < stamp
        self._shown = stamp
        if lost > 1:  # one may be the second field of a frame
            self._faults.note_damage()


class Inspector:
    """Watches the packets of all a file's streams for signs of lost data."""

    def __init__(self, path: Path, stream: av.VideoStream, faults: Faults, seams: Seams) -> None:
        self._path = path
        self._container = container = container_of(stream)
        self._lead_in, self._goes_on = seams.before.size, bool(seams.after.extents)
        self._others = Counter({each.index: 0 for each in footage_streams(container)})
        self._stream = stream
        self._faults = faults
        self._format = format_of(container)
        self._period = frame_period(stream)
        self._ticks = [float(each.time_base or 0) for each in container.streams]
        # An ordinary MP4 counts its frames and has an index, which says more than its layout.
        self._indexed = self._format == "mov" and stream.frames > 0
        walkable = self._format in ELEMENTS and not self._indexed
        self._layout = Layout(path, self._format) if walkable else None
        self._end = -inf  # of any stream, in seconds
        self._video_end = -inf
        self._longest_hole = LEAP if self._format == "mpegts" else inf
        self._last_dts = -inf
        self.rewound = False  # whether the packets' stamps have ever gone back
        self.position = -self._lead_in  # in bytes from the start of the file
        self._count = 0
        self._last_hole = self._last_break = -inf

    def see(self, packet: av.Packet[Any]) -> None:
        self.position = packet.pos - self._lead_in if packet.pos else self.position
        stamp = packet.pts if packet.dts is None else packet.dts
        if stamp is not None:
            tick = self._ticks[packet.stream_index]
            length = (packet.duration or 0) * tick
            self._end = max(self._end, (packet.pts or stamp) * tick + length)
        if packet.stream_index != self._stream.index:
            if packet.stream_index in self._others:
                self._others[packet.stream_index] += 1
                self._faults.has_more_video |= self._others[packet.stream_index] > 1  # no cover
            return
        self._count += 1
        if stamp is not None:
            if self._period / 2 < stamp * tick - self._video_end <= self._longest_hole:
                self._last_hole = self._count
            self._video_end = stamp * tick + (length or self._period)
        else:  # such as a frame's second field
            self._video_end += (packet.duration or 0) * self._ticks[packet.stream_index]
        if packet.dts is not None:
            self.rewound |= packet.dts < self._last_dts
            self._last_dts = packet.dts
        if packet.is_corrupt:
            self._last_break = self._count
        if self._faults.damaged_at is None and self._shows_loss(packet):
            self._faults.note_damage()

    def finish(self, in_error: bool) -> None:
        """Judge the file's ending, once the demuxer has stopped, perhaps `in_error`."""
        if in_error and not self._reached_stated_end():
            self._faults.note_damage()
        if self._goes_on:
            return
        size = (self._container.size or 0) - self._lead_in
        if self._indexed:
            entries = self._stream.index_entries
            self._faults.cut = any(entry.pos + entry.size > size for entry in entries)
        elif self._format == "mpegts":
            self._faults.cut = not self._ends_on_a_transport_packet()
        elif self._layout and not self._reached_stated_end():
            unbroken = self._layout.reaches(size)
            self._faults.cut = self._layout.claims_more_than(size)
            if not unbroken:
                self._faults.note_damage()
        elif self._end - self._video_end > _SOUND_TAIL and self._is_broken_so_far():
            self._faults.note_damage()

    def _is_broken_so_far(self) -> bool:
        return self._layout is not None and not self._layout.reaches(self.position)

    def _shows_loss(self, packet: av.Packet[Any]) -> bool:
        if self._format == "mpegts":  # its packet counters also break at a harmless join
            return self._count - min(self._last_hole, self._last_break) <= _NEARBY
        return packet.is_corrupt or (self._last_hole == self._count and self._is_broken_so_far())

    def _reached_stated_end(self) -> bool:
        if self._format == "avi":  # FFmpeg scales a short AVI's duration to what is left
            stated = float(self._stream.frames * (self._stream.time_base or 0))
            return 0 < stated < self._video_end + self._period / 2
        if self._format == "mov":  # fragments state only themselves
            return False
        # Most muxers count a duration from zero, but some from the first stamp.
        start, duration = self._container.start_time or 0, self._container.duration or inf
        stated = (duration if duration > start else start + duration) / av.time_base
        return stated < self._end + self._period / 2

    def _ends_on_a_transport_packet(self) -> bool:
        with self._path.open("rb") as file:
            file.seek(max(0, (size := file.seek(0, os.SEEK_END)) - 204))
            tail = file.read()
        return any(
            size % length == 0 or tail[-sync:].startswith(b"G")
            for length, sync in _TRANSPORT_PACKETS
        )
