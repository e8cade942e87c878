"""Opening a video file so that its content can lead to no other file or address."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer

from vfr.errors import MediaError
from vfr.media.clock import DEFAULT_RATE
from vfr.media.files import check_file
from vfr.media.limits import MAX_VIDEO_PIXELS
from vfr.media.sections import WHOLE, Section
from vfr.media.splice import Extent, Splice

JOINABLE_FORMATS = ("mpeg", "mpegts")  # their files can be joined, and split, at any byte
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
PIXEL_LIMIT = {"max_pixels": str(MAX_VIDEO_PIXELS)}
_SPLICE_BUFFER = 2**18


def open_input(address: str | Splice, options: dict[str, str], **how: Any) -> InputContainer:
    """FFmpeg's reader for a file or a stream, within our limits."""
    # The format is not known yet, so the options are those of all formats.
    warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)
    return av.open(address, "r", options=PIXEL_LIMIT, container_options=options, **how)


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


def open_extents(extents: Sequence[Extent]) -> InputContainer:
    """Stretches of program or transport streams, as one. Raises MediaError."""
    options = _FILE_OPTIONS | {"format_whitelist": ",".join(JOINABLE_FORMATS)}
    try:
        return open_input(Splice(extents), options, buffer_size=_SPLICE_BUFFER)
    except av.FFmpegError as error:
        raise MediaError("damaged where it joins another part of its recording") from error


def container_of(stream: av.VideoStream) -> InputContainer:
    return cast(InputContainer, stream.container)


def format_of(container: InputContainer) -> str:
    """FFmpeg's first name for the format: "mov" also for MP4, "matroska" also for WebM."""
    return container.format.name.split(",")[0]


def frame_period(stream: av.VideoStream) -> float:
    """The usual seconds from one frame to the next."""
    return 1 / abs(float(stream.guessed_rate or DEFAULT_RATE))


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "cut short or damaged: its index is missing or broken, so no frame can be read"
    return "not a video or photo that vfr can read, or damaged at its start"
