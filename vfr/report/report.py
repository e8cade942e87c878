"""The report: a page with each probe's video, timeline and matches."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import cv2

from vfr.errors import MediaError, NotFoundError, StoreError
from vfr.gallery import Gallery
from vfr.gallery.inspection import EnrolledFace
from vfr.media import open_clip
from vfr.media.canvas import Canvas, resized
from vfr.media.video import Video
from vfr.report.pages import write_page
from vfr.report.painter import Painter
from vfr.report.subjects import subjects_of
from vfr.results import Appearance, Identification

_STILL_SIDE = 960


@dataclass(frozen=True)
class _Screen:
    """What the page shows of a probe: a video, a picture, or neither if the file is gone."""

    url: str | None = None
    origin: float = 0.0  # the player's time at the first frame
    still: bytes | None = None


def write_report(
    results: Sequence[Identification],
    path: Path,
    gallery: Gallery | None = None,
    videos: Mapping[Path, Path] | None = None,
) -> None:
    """`videos` maps a source to its annotated copy, which the page then plays instead."""
    write_page(
        path,
        "report.html",
        results=results,
        subjects_of=subjects_of,
        screen_of=lambda result: _screen(result, path, (videos or {}).get(result.source)),
        match_of=_matcher(gallery),
    )


def _screen(result: Identification, page: Path, annotated: Path | None) -> _Screen:
    with suppress(MediaError):
        clip = open_clip(result.source)
        if annotated and not clip.is_photo:
            return _Screen(_relative_url(annotated, page))
        if isinstance(clip, Video):
            return _Screen(_relative_url(clip.path, page), clip.first_stamp)
        with closing(clip.frames()) as frames:
            frame = next(frames)
        canvas = Canvas((frame.image.shape[1], frame.image.shape[0]), _STILL_SIDE)
        small = replace(
            frame, image=resized(frame.image, canvas.size), zoom=frame.zoom * canvas.zoom
        )
        picture = Painter(result).paint(small)
        return _Screen(
            still=cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        )
    return _Screen()


def _relative_url(video: Path, page: Path) -> str:
    try:
        relative = Path(os.path.relpath(video, page.parent))
    except ValueError:  # on another Windows drive
        return video.absolute().as_uri()
    return quote(os.fsencode(relative.as_posix()))


def _matcher(gallery: Gallery | None) -> Callable[[Appearance], EnrolledFace | None]:
    """Finds the named person's enrolled face that is most like an appearance."""

    @lru_cache(maxsize=64)
    def faces(name: str | None) -> list[EnrolledFace]:
        # A search by photo names somebody who is not enrolled.
        with suppress(NotFoundError, StoreError):
            return gallery.faces(name) if gallery and name else []
        return []

    def match(appearance: Appearance) -> EnrolledFace | None:
        template = appearance.template
        comparable = (
            face for face in faces(appearance.name) if face.descriptor.shape == template.shape
        )
        return max(comparable, key=lambda face: float(face.descriptor @ template), default=None)

    return match
