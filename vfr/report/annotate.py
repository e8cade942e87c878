"""A probe with its boxes and names."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from math import inf
from pathlib import Path

from vfr.errors import MediaError
from vfr.media import Clip, open_clip
from vfr.media.content import unchanged
from vfr.media.sound import Sound
from vfr.media.video import Video
from vfr.progress import Progress, ignore
from vfr.records import Frame
from vfr.report.film import Film, Soundtrack, writing_video
from vfr.report.lettering import lacks_font
from vfr.report.painter import Painter
from vfr.report.subjects import PHOTO_SECONDS
from vfr.results import Identification


def write_annotated(result: Identification, path: Path, progress: Progress = ignore) -> list[str]:
    """Returns warnings about what could not be carried over."""
    try:
        with writing_video(path) as output, ExitStack() as stack:
            clip, painter = open_clip(unchanged(result.source, result.content)), Painter(result)
            first = next(frames := stack.enter_context(closing(_frames(clip))))
            film = Film(output, first.image.shape[1::-1], 1 / max(first.duration, 1e-3))
            sound, track = Sound(clip) if isinstance(clip, Video) else None, None
            if sound and sound.is_there:
                track = Soundtrack(output, sound.channels or 2)
                pieces = stack.enter_context(
                    closing(sound.samples((0, result.duration), track.channels))
                )
            for frame in chain([first], frames):
                if track:
                    track.write_until(frame.time, pieces)
                film.write(painter.paint(frame), frame.time, frame.duration)
                if result.duration:
                    progress(result.source, min(frame.time / result.duration, 1))
            film.finish()
            if track:
                track.write_until(inf, pieces)
                track.finish()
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


def _frames(clip: Clip) -> Generator[Frame]:
    if clip.is_photo:
        [photo] = clip.frames()
        yield from (replace(photo, time=time, duration=1) for time in range(PHOTO_SECONDS))
    else:
        yield from clip.frames()
