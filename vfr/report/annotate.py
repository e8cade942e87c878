"""A probe with its boxes and names, as H.264 that any browser plays."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from vfr.errors import MediaError, VfrError, require
from vfr.media import Clip, open_clip, open_container
from vfr.media.video import Video
from vfr.progress import Progress, ignore
from vfr.records import Frame, Image
from vfr.report.files import Kind, replacing
from vfr.report.lettering import lacks_font
from vfr.report.painter import Painter
from vfr.report.sound import Soundtrack
from vfr.report.subjects import PHOTO_SECONDS
from vfr.results import Identification

_SUFFIXES = (".mp4", ".m4v")
_SIGNATURE = "Annotated by vfr"
_MP4 = {"movflags": "faststart"}
_TICKS = 120_000  # a second; every usual frame period is a whole number of them
# Without B-frames, MP4 keeps uneven frame lengths exactly.
_X264 = {"preset": "veryfast", "crf": "20", "bf": "0", "g": "60"}


MP4 = Kind("an MP4 video", rb"(?s)....ftyp", is_video=True)


def check_video_output(path: Path) -> None:
    """Footage is replaced only if vfr made it: `--annotate *.mp4` must not cost the first video."""
    require(path.suffix.lower() in _SUFFIXES, f"{path} must end in .mp4: `annotate` writes H.264")
    try:
        with open_container(path) as container:
            is_ours = container.metadata.get("comment") == _SIGNATURE
    except MediaError:
        is_ours = not (path.is_file() and path.stat().st_size)
    require(is_ours, f"{path} is a file that vfr did not make; remove it or choose another output")


def write_annotated(result: Identification, path: Path, progress: Progress = ignore) -> list[str]:
    """Returns warnings about what could not be carried over."""
    try:
        with (
            replacing(path, private=True) as draft,
            av.open(f"file:{draft}", "w", "mp4", container_options=_MP4) as output,
            ExitStack() as stack,
        ):
            output.metadata["comment"] = _SIGNATURE
            clip, painter = open_clip(result.source), Painter(result)
            frames = stack.enter_context(closing(_frames(clip)))
            film = _Film(output, first := next(frames))
            sound = _soundtrack(clip, result.duration, output)
            for frame in chain([first], frames):
                if sound:
                    sound.write_until(frame.time)
                film.write(painter.paint(frame), frame.time, frame.duration)
                if result.duration:
                    progress(result.source, min(frame.time / result.duration, 1))
            film.finish()
            if sound:
                sound.finish()
    except av.FFmpegError as error:
        raise VfrError(f"cannot write {path}: {error.strerror}") from error
    except MediaError as error:
        raise MediaError(f"{result.source}: {error}") from error
    warnings = [
        f"no font on this machine has the letters of {label}; install the Noto fonts"
        for label in result.screen_time
        if lacks_font(label)
    ]
    if sound and sound.is_damaged:
        warnings.append("some of the source's sound could not be decoded, and is silent")
    return warnings


def _frames(clip: Clip) -> Generator[Frame, None, None]:
    if clip.is_photo:
        [photo] = clip.frames()
        yield from (replace(photo, time=time, duration=1) for time in range(PHOTO_SECONDS))
    else:
        yield from clip.frames()


def _soundtrack(clip: Clip, end: float, output: OutputContainer) -> Soundtrack | None:
    if not isinstance(clip, Video):
        return None
    with open_container(clip.path) as source:
        return Soundtrack(clip, end, output) if source.streams.audio else None


class _Film:
    """The picture stream, with each frame at its own time."""

    def __init__(self, output: OutputContainer, first: Frame) -> None:
        self._output, self._reformatter = output, VideoReformatter()
        self._lengths: dict[int | None, int] = {}
        self._stamp = -1
        # The rate only guides the encoder.
        rate = min(max(round(1 / max(first.duration, 1e-3)), 10), 60)
        self._stream = output.add_stream("libx264", rate, _X264, time_base=Fraction(1, _TICKS))
        codec = self._stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in first.image.shape[:2])
        codec.pix_fmt, codec.thread_type = "yuv420p", "FRAME"
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    def write(self, image: Image, time: float, duration: float) -> None:
        below, beside = (side % 2 for side in image.shape[:2])
        if below or beside:  # yuv420p has even sides
            image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(image, "bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._stamp = max(round(time * _TICKS), self._stamp + 1)
        self._lengths[self._stamp] = max(round(duration * _TICKS), 1)
        picture.pts, picture.time_base = self._stamp, Fraction(1, _TICKS)
        self._encode(picture)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._lengths.pop(packet.pts)
            self._output.mux(packet)
