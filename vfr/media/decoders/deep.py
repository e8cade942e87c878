"""Images of more than 8 bits, as scanners and laboratories save them.

Pillow keeps only the top 8 bits of 16-bit colour, and does not open colour in floats.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from vfr.errors import MediaError
from vfr.media.decoders.base import band_rows
from vfr.opencv import quiet_opencv

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

BITS_TAG = 258


def sample_bytes(picture: Any) -> int:
    """Over 1 if it may use only the low bits of its samples. Ask before it is loaded."""
    if picture.format == "TIFF" and picture.mode != "CMYK":
        return -(-int(np.max(picture.tag_v2.get(BITS_TAG, 8))) // 8)
    if picture.format in ("PNG", "PPM", "JPEG2000"):
        _, _, _, layout = picture.tile[0]
        return 1 + (picture.mode.startswith("I") or ";16" in layout or 65535 in list(layout))
    return 1


def samples_of(file: bytes) -> np.ndarray | None:
    """Grey, BGR or BGRA, if OpenCV can read it. A TIFF comes upright."""
    with quiet_opencv():
        return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)


def bands_of(samples: np.ndarray) -> list[np.ndarray]:
    rows = band_rows(samples.shape[1])
    return np.split(samples, range(rows, len(samples), rows))


def in_8_bits(bands: Callable[[], Iterable[np.ndarray]]) -> Iterator[Picture]:
    """With the range that they really use as black to white. It takes a pass to learn that."""
    import PIL.Image

    white = opaque = 0.0
    for samples in map(np.atleast_3d, bands()):
        white = max(white, _white(samples[..., :3]))
        opaque = max(opaque, _white(samples[..., 3]) if samples.shape[2] == 4 else white)
        if samples.dtype == np.uint16 and white == opaque == 65535:
            break
    for samples in map(np.atleast_3d, bands()):
        if not white:
            raise MediaError("damaged: its samples are not numbers")
        pixels = cv2.convertScaleAbs(np.fmax(samples[..., :3], 0), alpha=255 / white)
        picture = PIL.Image.fromarray(pixels[..., ::-1] if pixels.ndim == 3 else pixels)
        if samples.shape[2] == 4 and opaque:
            alpha = cv2.convertScaleAbs(samples[..., 3], alpha=255 / opaque)
            picture.putalpha(PIL.Image.fromarray(alpha))
        yield picture


def _white(samples: np.ndarray) -> float:
    """1 for floats that keep about to it; else the top of the fewest bits that hold the samples."""
    few = samples[:: max(samples.size // 500_000, 1)]
    few = few[np.isfinite(few)]
    if not few.size:
        return 0.0
    brightest = float(np.quantile(few, 0.999))  # past any hot pixels
    if samples.dtype.kind == "f" and brightest < 16:
        return max(brightest, 1.0)
    return 2.0 ** max(int(brightest).bit_length(), 8) - 1
