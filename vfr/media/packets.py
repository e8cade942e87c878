"""What a stream's packets tell with no decoding."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from statistics import median

import av

from vfr.media.clock import LEAP
from vfr.media.container import container_of, format_of
from vfr.media.fields import Fields, Packet

_FARTHEST_KEY = 30  # seconds
_PROGRESSIVE = 1  # FFmpeg's field order
_FRAMES_TIMED = 15


def coded_frames(stream: av.VideoStream, packets: Iterable[Packet]) -> Iterator[list[Packet]]:
    """The packets of each frame. The first has its stamps and its duration."""
    return fields.paired(packets) if (fields := _fields(stream)) else ([each] for each in packets)


def frame_rate(stream: av.VideoStream) -> Fraction | None:
    """FFmpeg's guess, unless that counts fields."""
    if not (guess := stream.guessed_rate):
        return None
    rate, lengths = Fraction(guess.numerator, guess.denominator), []
    if (fields := _fields(stream)) and fields.are_possible:
        with suppress(av.FFmpegError):
            lengths = [each.duration or 0 for each in islice(_heads(stream), _FRAMES_TIMED)]
    periods = median(lengths or [0]) * float(stream.time_base or 0) * rate
    return rate / 2 if round(periods) == 2 else rate


def listed_times(stream: av.VideoStream) -> list[float] | None:
    """Frame times, if each frame plainly has a stamp of its own."""
    codec = stream.codec_context
    if format_of(container_of(stream)) not in ("mov", "matroska") or codec.name not in (
        "h264",
        "hevc",
    ):
        return None
    try:
        packets = [(p.pts, p.is_keyframe, p.is_discard) for p in _heads(stream)]
    except av.FFmpegError:
        return None
    stamps = sorted({pts for pts, _, discarded in packets if pts is not None and not discarded})
    starts_cleanly = stamps and packets[0] == (stamps[0], True, False)
    if not starts_cleanly or len(stamps) < len(packets) or codec.field_order > _PROGRESSIVE:
        return None
    return [(stamp - stamps[0]) * float(stream.time_base or 0) for stamp in stamps]


def runs_on(stream: av.VideoStream) -> bool:
    """Whether a stream that could be joined from several has stamps that tell the time."""
    last = None
    for packet in container_of(stream).demux(stream):
        if packet.dts is not None:
            if last is not None and not 0 <= (packet.dts - last) * packet.time_base <= LEAP:
                return False
            last = packet.dts
    return last is not None


def key_near(stream: av.VideoStream, stamp: float) -> float | None:
    """The stamp of the key frame that is nearest to this one."""
    container, keys = container_of(stream), []
    with suppress(av.FFmpegError):
        container.seek(int(stamp / (stream.time_base or 1)), stream=stream)
        for packet in _heads(stream):
            if (ticks := packet.dts if format_of(container) == "avi" else packet.pts) is not None:
                own = float(ticks * packet.time_base)
                keys += [own] * packet.is_keyframe
                if own - stamp > min([_FARTHEST_KEY, *(abs(each - stamp) for each in keys)]):
                    break
    return min(keys, key=lambda each: abs(each - stamp), default=None)


def _heads(stream: av.VideoStream) -> Iterator[Packet]:
    """Each frame's first packet."""
    packets = (each for each in container_of(stream).demux(stream) if each.size)
    return (head for head, *_ in coded_frames(stream, packets))


def _fields(stream: av.VideoStream) -> Fields | None:
    """FFmpeg itself keeps the two fields of an MPEG-2 frame in one packet."""
    codec = stream.codec_context
    return Fields(codec.extradata or b"") if codec.name == "h264" else None
