"""Images of more than 8 bits, as scanners and laboratories save them.

Pillow keeps only the top 8 bits of 16-bit colour, and does not open colour in floats.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from vfr.errors import MediaError
from vfr.media.limits import MAX_PHOTO_PIXELS, check_size
from vfr.opencv import quiet_opencv

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

_WIDTH, _HEIGHT, _BITS = 256, 257, 258  # TIFF tags


def is_deep(picture: Any) -> bool:
    """Whether it may use only the low bits of its samples. Ask before it is loaded."""
    if picture.format == "TIFF":
        return bool(np.max(picture.tag_v2.get(_BITS, 8)) > 8) and picture.mode != "CMYK"
    if picture.format in ("PNG", "PPM", "JPEG2000"):
        _, _, _, layout = picture.tile[0]
        return picture.mode.startswith("I") or ";16" in layout or 65535 in list(layout)
    return False


def deep_tiff_size(path: Path) -> tuple[int, int] | None:
    """The size of a deep TIFF that Pillow does not open, if this is one."""
    from PIL import TiffImagePlugin

    with path.open("rb") as file:
        if (head := file.read(8))[:4] not in (b"II*\0", b"MM\0*"):
            return None
        tags = TiffImagePlugin.ImageFileDirectory_v2(head)
        file.seek(tags.next)
        tags.load(file)
        if np.max(tags.get(_BITS, 8)) <= 8 or not {_WIDTH, _HEIGHT} <= tags.keys():
            return None
        check_size(tags[_WIDTH], tags[_HEIGHT], MAX_PHOTO_PIXELS)
        return tags[_WIDTH], tags[_HEIGHT]


def in_8_bits(path: Path) -> Picture | None:
    """With the range that it really uses as black to white. A TIFF comes upright."""
    import PIL.Image

    with quiet_opencv():
        samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        return None
    colour = np.atleast_3d(samples)[..., :3]
    pixels = cv2.convertScaleAbs(np.fmax(colour, 0), alpha=255 / _white(colour))
    picture = PIL.Image.fromarray(pixels[..., ::-1] if pixels.ndim == 3 else pixels)
    if samples.shape[2:] == (4,):
        alpha = samples[..., 3]
        picture.putalpha(PIL.Image.fromarray(cv2.convertScaleAbs(alpha, alpha=255 / _white(alpha))))
    return picture


def _white(samples: np.ndarray) -> float:
    """1 for floats that keep about to it; else the top of the fewest bits that hold the samples."""
    few = samples[:: max(len(samples) // 512, 1)]
    few = few[np.isfinite(few)]
    if not few.size:
        raise MediaError("damaged: its samples are not numbers")
    brightest = float(np.quantile(few, 0.999))  # past any hot pixels
    if samples.dtype.kind == "f" and brightest < 16:
        return max(brightest, 1.0)
    return 2.0 ** max(int(brightest).bit_length(), 8) - 1
