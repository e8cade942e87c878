"""An image file as a clip: a photo, or an animated GIF, PNG or WebP."""

import hashlib
from collections.abc import Generator
from pathlib import Path

from vfr.errors import MediaError
from vfr.media.clip import Clip
from vfr.media.imaging import ImageReader, open_image
from vfr.media.limits import MAX_VIDEO_PIXELS, PHOTO_SIDE, VIDEO_SIDE, check_size
from vfr.media.sampling import Pace, Sampler, is_before, is_over
from vfr.records import ALL, Frame, Span

_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")  # in others, more images are pages or previews


def open_photo(path: Path) -> Clip:
    with open_image(path) as picture:
        if picture.format in _ANIMATED_FORMATS and getattr(picture, "is_animated", False):
            check_size(*picture.size, MAX_VIDEO_PIXELS)
            return Animation(path)
    return Photo(path)


class Photo(Clip):
    is_photo = True

    def frames(self, pace: Pace | None = None, span: Span = ALL) -> Generator[Frame]:
        reader = ImageReader(self.side or PHOTO_SIDE)
        with reader.holding(self.path) as (image, whole):
            self.size = reader.canvas.source
            # Indexes keep erasures under this, so a photo must go on giving the very same pixels.
            self.pictures = (hashlib.sha1(image.data, usedforsecurity=False).hexdigest(),)
            self.damage = None if whole else "cut short or damaged: read only part of the photo"
            yield Frame(image, 0.0, 0.0, reader.canvas.zoom)


class Animation(Clip):
    def frames(self, pace: Pace | None = None, span: Span = ALL) -> Generator[Frame]:
        sampler = Sampler(pace)
        held = None
        try:
            for frame in self._every_frame():
                if is_over(frame.time, frame.duration, span[0]) or not is_before(
                    frame.time, span[1]
                ):
                    continue
                if held and sampler.keeps(held.time, frame.time):
                    yield held
                held = frame
                self.duration = frame.time + frame.duration
        except MediaError:
            if held is None:
                raise
            self.damage = f"cut short or damaged: read as far as {self.duration:.1f} s"
        if held:
            yield held

    def _every_frame(self) -> Generator[Frame]:
        from PIL import ImageSequence

        reader = ImageReader(self.side or VIDEO_SIDE)
        elapsed = 0
        with open_image(self.path) as file:
            for picture in ImageSequence.Iterator(file):
                check_size(*picture.size, MAX_VIDEO_PIXELS)
                picture.load()
                image = reader.draw(picture)
                self.size = reader.canvas.source
                delay = picture.info.get("duration", 0)
                delay = delay if delay > 10 else 100  # milliseconds, as browsers play it
                yield Frame(image, elapsed / 1000, delay / 1000, reader.canvas.zoom)
                elapsed += delay
