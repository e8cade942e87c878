"""Live sources: a webcam, a stream, or a file played in real time."""

import os
import re
import ssl
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

import av
import cv2
from av.container import InputContainer

from vfr.errors import MediaError, notify, require
from vfr.media.canvas import Canvas, resized
from vfr.media.clock import Clock
from vfr.media.container import format_of, frame_period, open_input
from vfr.media.convert import Converter
from vfr.media.limits import VIDEO_SIDE
from vfr.media.opening import open_clip
from vfr.media.paths import public_name
from vfr.media.streams import video_stream
from vfr.opencv import quiet_opencv
from vfr.records import Frame, Image
from vfr.watching.hls import Fetcher

# Seconds to wait for a connection, and for more of a stream before it counts as broken.
TIMEOUTS = (10.0, 5.0)
_SEGMENT_SECONDS = 30.0  # HLS is silent until its next segment is whole
_PERMISSION_SECONDS = 60.0 if sys.platform == "darwin" else 0.0
_FORMATS = "rtsp,mpjpeg,mjpeg,mpegts,mpeg,flv,live_flv,mov,matroska,avi,asf,ogg,h264,hevc"
_HLS_OPTIONS = {
    # Renditions of sound and subtitles must open too.
    "format_whitelist": "hls,mpegts,mov,aac,ac3,eac3,mp3,webvtt",
    "http_persistent": "0",
}
_STREAM_OPTIONS = {
    # No redirection can name a local file.
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp",
    "format_whitelist": _FORMATS,
    "rtsp_transport": "tcp",  # UDP loses packets, and smears the faces
    "tls_verify": "1",
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}


class Picture(NamedTuple):
    """Most pictures may be dropped, so only `develop` spends time on one."""

    develop: Callable[[float], Frame]  # takes the frame's time
    due: float | None = None  # seconds from the first, in a recording; a live picture is due now


class Source(ABC):
    name: str  # safe to print
    reconnects = True

    def prepare(self) -> None:  # noqa: B027
        """What has to be done in the caller's thread, before another reads the pictures."""

    @abstractmethod
    def pictures(self) -> Generator[Picture]:
        """One connection. It ends with a recording, and raises MediaError at a break."""


def live_source(source: str | int | os.PathLike[str]) -> Source:
    """A file that exists is a file, whatever its name looks like."""
    text = str(source) if isinstance(source, int) else os.fspath(source)
    exists = os.path.exists(text)  # noqa: PTH110 (Path.exists raises on a long address)
    if exists and not isinstance(source, int):
        device = re.fullmatch(r"/dev/video(\d+)", os.path.realpath(text))
        return _Webcam(int(device[1])) if device else _Recording(Path(text))
    if re.fullmatch(r"[0-9]{1,3}", text):
        return _Webcam(int(text))
    if text.lower().startswith(("rtsp://", "rtsps://", "http://", "https://")):
        return _Stream(text)
    require("://" not in text, "a stream's address starts with rtsp, rtsps, http or https")
    raise MediaError(f"{public_name(text)}: no such file, webcam or stream")


class _Recording(Source):
    reconnects = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path

    def pictures(self) -> Generator[Picture]:
        clip = open_clip(self._path)
        with closing(clip.frames()) as frames:
            for frame in frames:
                yield Picture(partial(Frame, frame.image, zoom=frame.zoom), frame.time)
        if clip.damage:
            raise MediaError(clip.damage)


class _Webcam(Source):
    def __init__(self, number: int) -> None:
        self.name, self._number = f"webcam {number}", number
        self._first: cv2.VideoCapture | None = None

    def prepare(self) -> None:
        """macOS asks for permission only from the main thread, and fails until it is given."""
        deadline = monotonic() + _PERMISSION_SECONDS
        while not (camera := self._open()).isOpened() and monotonic() < deadline:
            notify(f"waiting for permission to use {self.name}")
            sleep(0.5)
        self._first = camera

    def _open(self) -> cv2.VideoCapture:
        with quiet_opencv():
            return cv2.VideoCapture(self._number)

    def pictures(self) -> Generator[Picture]:
        camera, self._first = self._first or self._open(), None
        try:
            while (image := camera.read()[1]) is not None:
                yield Picture(partial(_fitted, image))
        finally:
            camera.release()
        raise MediaError("gives no picture; is it plugged in, allowed and not in use?")


def _fitted(image: Image, time: float) -> Frame:
    canvas = Canvas((image.shape[1], image.shape[0]), VIDEO_SIDE)
    return Frame(resized(image, canvas.size), time, zoom=canvas.zoom)


class _Stream(Source):
    def __init__(self, address: str) -> None:
        scheme, _, rest = address.partition(":")
        self.name, self._address = public_name(address), f"{scheme.lower()}:{rest}"

    def pictures(self) -> Generator[Picture]:
        try:
            with self._open() as container:
                yield from self._decoded(container)
                if _is_recording(container):
                    return
            problem = "the stream ended"
        except av.ExitError, TimeoutError:
            problem = "no answer in time"
        except av.FFmpegError as error:
            problem = error.strerror or "cannot be read"
        except UnicodeError:
            problem = "not a stream that vfr can read"
        # Raised out here, with no context: FFmpeg's errors quote the address.
        raise MediaError(problem)

    def _open(self) -> InputContainer:
        authorities = ssl.get_default_verify_paths().cafile
        options = _STREAM_OPTIONS | ({"ca_file": authorities} if authorities else {})
        try:
            return open_input(self._address, options, timeout=TIMEOUTS)
        except av.ArgumentError:  # a format that is not listed: HLS needs our own fetching
            if not self._address.startswith("http"):
                raise
        how = {"format": "hls", "io_open": Fetcher(TIMEOUTS[0]), "timeout": _SEGMENT_SECONDS}
        return open_input(self._address, options | _HLS_OPTIONS, **how)

    def _decoded(self, container: InputContainer) -> Generator[Picture]:
        stream = video_stream(container)
        stream.codec_context.thread_type = "SLICE"  # each frame thread would add a frame of delay
        converter, clock = Converter(stream), Clock(joinable=True)
        # Files and HLS segments arrive faster than they play.
        is_paced = _is_recording(container) or format_of(container) == "hls"
        for packet in container.demux(stream):
            try:
                pictures = packet.decode()
            except av.InvalidDataError:
                continue  # a stream is joined anywhere, and recovers at its next key frame
            for picture in pictures:
                stamp = None if format_of(container) == "avi" else picture.time
                due = clock.tick(stamp, frame_period(stream)) if is_paced else None
                converter.see(picture)
                yield Picture(partial(converter.convert, picture), due)


def _is_recording(container: InputContainer) -> bool:
    """Whether a stream states its end."""
    if format_of(container) in ("hls", "rtsp"):
        return bool(container.duration)
    return 0 < (container.size or 0) < 2**62 and format_of(container) != "mpjpeg"
