"""Decode a photo of any size in bounded memory.

Libraries decode a photo whole, at up to 30 bytes a pixel. Where that is too much, its format's own
decoder takes it a part at a time or at a smaller size.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from vfr.errors import MediaError
from vfr.media.decoders.base import Decoder
from vfr.media.decoders.coded import Heif, Webp
from vfr.media.decoders.png import Png
from vfr.media.decoders.pnm import Pnm
from vfr.media.decoders.tiff import Tiff
from vfr.media.decoders.whole import HalfJpeg2000, Whole
from vfr.media.limits import PHOTO_BYTES

# By Pillow's name for the format.
_FRUGAL: dict[str, Callable[[Any, Path, int], Decoder]] = {
    "PNG": Png,
    "TIFF": Tiff,
    "PPM": Pnm,
    "HEIF": Heif,
    "AVIF": Heif,
    "WEBP": Webp,
    "JPEG2000": HalfJpeg2000,
}
_WHOLE_BYTES = 380_000_000


def decoder_for(picture: Any, path: Path, side: int) -> Decoder:
    """For an opened file that is wanted at most `side` pixels long. Nothing is decoded yet."""
    (width, height), decoder = picture.size, Whole(picture, path, side)
    chosen: Decoder = decoder
    if decoder.memory > _WHOLE_BYTES and picture.format in _FRUGAL:
        frugal = _FRUGAL[picture.format](picture, path, side)
        if frugal.is_possible and frugal.memory <= max(decoder.memory, PHOTO_BYTES):
            chosen = frugal
    if chosen.memory > PHOTO_BYTES:
        raise MediaError(
            f"too large: {width}×{height} is over the limit for this kind of {picture.format} "
            f"file, as it would take {chosen.memory / 1e6:,.0f} MB to decode; make it smaller, "
            "or save it as a JPEG that is not progressive"
        )
    return chosen
