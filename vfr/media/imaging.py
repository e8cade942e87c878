"""Image files, read with Pillow. It is imported late, because video needs none of it."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from vfr.errors import MediaError
from vfr.media import deep
from vfr.media.canvas import Canvas, Size, Turn
from vfr.media.files import check_file
from vfr.media.limits import MAX_PHOTO_PIXELS, check_size
from vfr.records import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

# Not all that Pillow knows: for EPS it would start another program.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000")
_READ_FROM_THE_TOP = ("JPEG", "MPO", "PNG", "BMP", "GIF")
_KIND_TAG, _CAMERA_TAG, _ORIENTATION_TAG, _DNG_TAG = 0x00FE, 0x0110, 0x0112, 0xC612
_TURNS = {
    2: Turn(mirror_x=True),
    3: Turn(mirror_x=True, mirror_y=True),
    4: Turn(mirror_y=True),
    5: Turn(swap=True),
    6: Turn(swap=True, mirror_x=True),
    7: Turn(swap=True, mirror_x=True, mirror_y=True),
    8: Turn(swap=True, mirror_y=True),
}


class NotAnImageError(MediaError):
    """The file does not begin as any image format does."""


@contextmanager
def open_image(path: Path) -> Iterator[Picture]:
    """The image with only its header read. Whatever then fails is raised as a MediaError."""
    import PIL.Image

    check_file(path)
    _set_up_pillow()
    try:
        with _opened(path) as picture:
            check_size(*picture.size, MAX_PHOTO_PIXELS)
            if picture.format == "TIFF":
                _refuse_raw(picture.getexif())
            yield picture
    except MediaError:
        raise
    except PIL.UnidentifiedImageError as error:
        raise NotAnImageError("not a photo that vfr can read, or damaged at its start") from error
    except PIL.Image.DecompressionBombError as error:
        raise MediaError(f"too large: over {MAX_PHOTO_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise MediaError("too large for the memory available") from error
    except Exception as error:  # Pillow's readers raise nearly every kind on a broken file
        raise MediaError(f"cut short or damaged ({' '.join(str(error).split())})") from error


def is_from_a_camera(path: Path) -> bool:
    """Whether its tags name a camera, as those of a video's frames do not."""
    with open_image(path) as picture:
        # In a PNG, looking for tags would decode it.
        return picture.format != "PNG" and _CAMERA_TAG in picture.getexif()


class ImageReader:
    """Draws images upright in BGR, all on the canvas that the first one sets."""

    def __init__(self, side: int) -> None:
        self._side = side
        self.canvas = Canvas((1, 1), side)
        self._blank = True

    def read(self, path: Path) -> tuple[Image, bool]:
        """The file's image, and whether it is whole."""
        with open_image(path) as picture:
            size = picture.size
            picture.draft(None, Canvas(size, self._side).size)  # JPEG can decode smaller
            if deep.is_deep(picture) and (shallow := deep.in_8_bits(path)):
                if picture.format != "TIFF":
                    shallow.info = picture.info
                return self.draw(shallow, shallow.size), True
            whole = _load(picture)
            return self.draw(picture, size), whole

    def draw(self, picture: Picture, stored: Size) -> Image:
        turn = _TURNS.get(picture.getexif().get(_ORIENTATION_TAG, 1), Turn())
        size = turn.size(stored)
        if self._blank:
            self.canvas, self._blank = Canvas(size, self._side), False
        room = turn.size(self.canvas.room_for(size))
        return self.canvas.letterbox(turn.image(_bgr(picture, room)))


def _opened(path: Path) -> Picture:
    import PIL.Image

    try:
        return PIL.Image.open(path, formats=_FORMATS)
    except PIL.UnidentifiedImageError:
        if picture := deep.deep_tiff_size(path) and deep.in_8_bits(path):
            return picture
        raise


def _refuse_raw(tags: Mapping[int, Any]) -> None:
    if _DNG_TAG in tags or tags.get(_KIND_TAG) == 1:  # 1: a smaller copy of another image
        raise MediaError("vfr cannot read a camera's RAW files; export it as JPEG or TIFF")


def _load(picture: Any) -> bool:
    """Decode what can be decoded, and say whether that was everything."""
    import PIL.Image

    if picture.format in _READ_FROM_THE_TOP and picture.tile:
        # After a failure Pillow keeps the rows so far only in a canvas that it was given.
        picture.im = PIL.Image.new(picture.mode, picture.size).im
    try:
        picture.load()
    except OSError, SyntaxError:
        if picture.format not in _READ_FROM_THE_TOP:
            raise
        picture.tile = []  # nothing more to load: keep the rows so far
        return False
    return True


def _bgr(picture: Picture, size: Size) -> Image:
    import PIL.Image

    if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        picture = PIL.Image.fromarray(cv2.convertScaleAbs(np.asarray(picture), alpha=1 / 257))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    if picture.size != size:
        picture = picture.resize(size, PIL.Image.Resampling.BILINEAR, reducing_gap=2)
    if mode == "RGBA":  # whatever lies under transparent pixels was not meant to be seen
        picture = PIL.Image.alpha_composite(PIL.Image.new(mode, size, "white"), picture)
    return cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR)


@cache
def _set_up_pillow() -> None:
    import PIL.Image
    import pillow_heif

    pillow_heif.register_heif_opener()
    # It refuses twice this many, and by default a phone's 200 megapixels.
    if PIL.Image.MAX_IMAGE_PIXELS:
        PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS // 2)
    # It warns of odd metadata, and of sizes that our own limit allows.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    logging.getLogger("PIL").addHandler(logging.NullHandler())
