"""Image files, read with Pillow. It is imported late, because video needs none of it."""

import logging
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from vfr.errors import OUT_OF_MEMORY, MediaError, is_out_of_memory
from vfr.media.canvas import Canvas, Size, Turn
from vfr.media.decoders import decoder_for
from vfr.media.decoders.base import ORIENTATION_TAG, bands_of, shrunk, turn_of
from vfr.media.decoders.tiff import DeepTiff
from vfr.media.files import check_file
from vfr.media.limits import MAX_PHOTO_PIXELS, PHOTO_BYTES, check_size
from vfr.memory import Allowance
from vfr.records import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

# Not all that Pillow knows: for EPS it would start another program.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000")
_KIND_TAG, _CAMERA_TAG, _DNG_TAG = 0x00FE, 0x0110, 0xC612
# What finding faces takes: for each pixel of a picture, and of the tile that the detector is on.
_PIXEL_BYTES, _TILE_PIXEL_BYTES, _TILE_PIXELS = 12, 110, 640 * 640
_ALLOWANCE = Allowance(PHOTO_BYTES)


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
    except Exception as error:  # Pillow's readers raise nearly every kind on a broken file
        if is_out_of_memory(error):
            raise MediaError(OUT_OF_MEMORY) from error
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
        with self.holding(path) as found:
            return found

    @contextmanager
    def holding(self, path: Path) -> Iterator[tuple[Image, bool]]:
        """The same, for a block that looks for faces. Other threads' photos wait for the memory."""
        with ExitStack() as held:
            yield self._decoded(path, held)

    def draw(self, picture: Picture) -> Image:
        """One that is loaded."""
        turn = turn_of(picture.getexif().get(ORIENTATION_TAG))
        return self._upright(picture.size, turn, partial(shrunk, bands_of(picture), picture.height))

    def _decoded(self, path: Path, held: ExitStack) -> tuple[Image, bool]:
        with open_image(path) as picture:
            pixels = math.prod(Canvas(picture.size, self._side).size)
            looking = _PIXEL_BYTES * pixels + _TILE_PIXEL_BYTES * min(pixels, _TILE_PIXELS)
            decoder = decoder_for(picture, path, self._side)
            held.enter_context(_ALLOWANCE.holding(max(decoder.memory, looking)))
            image = self._upright(decoder.size, decoder.turn(), decoder.decode)
            return image, decoder.is_whole

    def _upright(self, stored: Size, turn: Turn, decode: Callable[[Size], Image]) -> Image:
        size = turn.size(stored)
        if self._blank:
            self.canvas, self._blank = Canvas(size, self._side), False
        return self.canvas.letterbox(turn.image(decode(turn.size(self.canvas.room_for(size)))))


def _opened(path: Path) -> Picture:
    import PIL.Image

    try:
        return PIL.Image.open(path, formats=_FORMATS)
    except PIL.UnidentifiedImageError:
        if picture := DeepTiff.at(path):
            return cast("Picture", picture)
        raise


def _refuse_raw(tags: Mapping[int, Any]) -> None:
    if _DNG_TAG in tags or tags.get(_KIND_TAG) == 1:  # 1: a smaller copy of another image
        raise MediaError("vfr cannot read a camera's RAW files; export it as JPEG or TIFF")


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
