"""Which of a file's video streams is the film, and not its cover or a preview."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

import av
from av.container import InputContainer
from av.stream import Disposition

from vfr.errors import MediaError
from vfr.media.container import PIXEL_LIMIT, format_of
from vfr.media.limits import MAX_VIDEO_PIXELS, check_size

_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.dependent
_UHD_PIXELS = 4096 * 2304
_PACKETS_COUNTED = 2000
_RIVAL = 1 / 8  # of the most pictures: slow motion may have eight to another camera's one


class SoundOnlyError(MediaError):
    """A sound recording."""


def footage_streams(container: InputContainer) -> list[av.VideoStream]:
    """The video streams that are not marked as cover art, thumbnails or a layer of another."""
    return [each for each in container.streams.video if not each.disposition & _NOT_FOOTAGE]


def count_pictures(container: InputContainer) -> dict[int, int]:
    """By index, if there are several streams: as stated, or else near the file's start."""
    if len(streams := footage_streams(container)) < 2:
        return {}
    if format_of(container) == "mov" and all(each.frames for each in streams):
        return {each.index: each.frames for each in streams}
    counts = Counter[int]()
    with suppress(av.FFmpegError):
        for packet in islice(container.demux(*streams), _PACKETS_COUNTED):
            counts[packet.stream_index] += bool(packet.size)
    return counts


def has_several_films(counts: Mapping[int, int]) -> bool:
    """One picture beside a film is its cover."""
    fewest = max(min(max(counts.values(), default=0), 2), 1)
    return sum(count >= fewest for count in counts.values()) > 1


def video_stream(
    container: InputContainer, counts: Mapping[int, int] | None = None
) -> av.VideoStream:
    """The largest stream, or of equal ones the default, set up for decoding. Raises MediaError.

    With the `counts` of their pictures, stills and far shorter streams are passed over.
    """
    if not (streams := footage_streams(container)):
        if container.streams.audio:
            raise SoundOnlyError("sound only, no video")
        raise MediaError("no video in it")
    if counts:
        most = max(counts.values())
        fewest = max(most * _RIVAL, min(most, 2))
        streams = [each for each in streams if counts.get(each.index, 0) >= fewest]
    if not (streams := [each for each in streams if each.codec_context]):
        raise MediaError("its video codec is unknown")
    stream = max(streams, key=lambda each: (_pixels(each), Disposition.default in each.disposition))
    codec = stream.codec_context
    check_size(codec.width, codec.height, MAX_VIDEO_PIXELS)
    codec.options = dict(PIXEL_LIMIT)
    codec.thread_type = "AUTO"
    # Each thread holds pictures of its own.
    codec.thread_count = 2 if _pixels(stream) > _UHD_PIXELS else 0
    return stream


def _pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height
