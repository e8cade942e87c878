"""Opening a video file so that nothing but that file is ever read."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from vfr.errors import MediaError
from vfr.media.clock import DEFAULT_RATE
from vfr.media.files import check_file
from vfr.media.limits import MAX_VIDEO_PIXELS, check_size
from vfr.media.sections import WHOLE, Section

# Only formats that hold their own pictures. Playlists, scripts and image patterns name other
# files or addresses, and FFmpeg would also draw any text file as a video.
_VIDEO_FORMATS = (
    "mov,matroska,avi,flv,live_flv,mpeg,mpegts,asf,ogg,mxf,nut,rm,dv,wtv,dhav,ivf,gif,"
    "yuv4mpegpipe,h264,hevc,vvc,av1,obu,m4v,h263,vc1,mpegvideo,mjpeg,mpjpeg,jpeg_pipe"
)
_SOUND_FORMATS = "mp3,wav,w64,flac,aac,ac3,aiff,caf,amr"  # opened only to say what they are
_FILE_OPTIONS = {
    "protocol_whitelist": "file,subfile",
    "format_whitelist": f"{_VIDEO_FORMATS},{_SOUND_FORMATS}",
}
_PIXEL_LIMIT = {"max_pixels": str(MAX_VIDEO_PIXELS)}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails
_UHD_PIXELS = 4096 * 2304
# PyAV 18, the last for Python 3.11, would refuse a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


class SoundOnlyError(MediaError):
    """A sound recording."""


def open_input(address: str, options: dict[str, str], **how: Any) -> InputContainer:
    """FFmpeg's reader for a file or a stream, within our limits."""
    # The format is not known yet, so the options are those of all formats.
    warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)
    return av.open(
        address, "r", options=_PIXEL_LIMIT, container_options=options, **_ANY_TAGS, **how
    )


def open_container(path: Path, section: Section = WHOLE) -> InputContainer:
    """The file at `path`, whatever its name looks like. Raises MediaError."""
    check_file(path)
    part = "" if section == WHOLE else "subfile,,start,{},end,{},,:".format(*section)
    address = f"{part}file:{path.absolute()}"
    with suppress(av.FFmpegError):
        return open_input(address, _FILE_OPTIONS)
    # FFmpeg refuses an MP4 for one broken fragment, unless it has to take them as they come.
    with suppress(av.FFmpegError):
        return open_input(address, _FILE_OPTIONS | {"seekable": "0"})
    raise MediaError(_why_unreadable(path))


def video_stream(container: InputContainer) -> av.VideoStream:
    """The main picture stream, never cover art, set up for decoding. Raises MediaError."""
    streams = [s for s in container.streams.video if not s.disposition & _NOT_FOOTAGE]
    if not streams:
        if container.streams.audio:
            raise SoundOnlyError("sound only, no video")
        raise MediaError("no video in it")
    streams = [stream for stream in streams if stream.codec_context]
    if not streams:
        raise MediaError("its video codec is unknown")
    stream = max(streams, key=lambda s: (Disposition.default in s.disposition, _pixels(s)))
    codec = stream.codec_context
    check_size(codec.width, codec.height, MAX_VIDEO_PIXELS)
    codec.options = dict(_PIXEL_LIMIT)
    codec.thread_type = "AUTO"
    # Each thread holds pictures of its own.
    codec.thread_count = 2 if _pixels(stream) > _UHD_PIXELS else 0
    return stream


def format_of(container: InputContainer) -> str:
    """FFmpeg's first name for the format: "mov" also for MP4, "matroska" also for WebM."""
    return container.format.name.split(",")[0]


def frame_period(stream: av.VideoStream) -> float:
    """The usual seconds from one frame to the next."""
    return 1 / abs(float(stream.guessed_rate or DEFAULT_RATE))


def _pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "cut short or damaged: its index is missing or broken, so no frame can be read"
    return "not a video or photo that vfr can read, or damaged at its start"
