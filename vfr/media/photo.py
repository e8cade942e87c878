"""Photos, read with Pillow. It is imported late: video needs none of it."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfr.errors import MediaError
from vfr.media.canvas import Canvas, Size, resized
from vfr.media.clip import Clip
from vfr.media.files import check_file
from vfr.media.limits import MAX_PHOTO_PIXELS, PHOTO_SIDE, check_size
from vfr.records import Frame, Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

# Not all that Pillow knows: for EPS it would start another program.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP", "GIF", "AVIF", "JPEG2000", "HEIF")
_EXIF_ORIENTATION = 0x0112


class Photo(Clip):
    is_photo = True

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.size = photo_size(path)

    def frames(self, rate: float | None = None) -> Generator[Frame, None, None]:
        canvas = Canvas(self.size, PHOTO_SIDE)
        yield Frame(read_photo(self.path, canvas), 0.0, 0.0, canvas.zoom)


def photo_size(path: Path) -> Size:
    """The upright size, from the header."""
    with _opened(path) as picture:
        return _upright_size(picture)


def read_photo(path: Path, canvas: Canvas) -> Image:
    """The photo as upright BGR on `canvas`."""
    from PIL import ImageOps

    with _opened(path) as picture:
        size = canvas.room_for(_upright_size(picture))
        ImageOps.exif_transpose(picture, in_place=True)
        image = cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)
        return canvas.letterbox(resized(image, size))


def _upright_size(picture: "Picture") -> Size:
    sideways = picture.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8)
    return picture.size[::-1] if sideways else picture.size


@contextmanager
def _opened(path: Path) -> Iterator["Picture"]:
    import PIL.Image
    import pillow_heif

    check_file(path)
    pillow_heif.register_heif_opener()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(path, "r", _FORMATS) as picture,
        ):
            check_size(*picture.size, MAX_PHOTO_PIXELS)
            yield picture
    except MediaError:
        raise
    except Exception as error:
        raise MediaError(f"not a photo that vfr can read, or damaged: {error}") from error
