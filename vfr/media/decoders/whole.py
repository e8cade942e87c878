"""Photos that a library decodes in one go, and what that costs."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vfr.errors import is_out_of_memory
from vfr.media.canvas import Canvas, Size, Turn
from vfr.media.decoders import deep
from vfr.media.decoders.base import Decoder, bands_of, shrinking_bytes, shrunk
from vfr.media.decoders.png import turn_of_header
from vfr.media.limits import PHOTO_BYTES
from vfr.records import Image

_JPEGS = ("JPEG", "MPO")
_READ_FROM_THE_TOP = (*_JPEGS, "PNG", "BMP", "GIF")
# Bytes a pixel that a format's library needs beside Pillow's own copy, measured at their worst.
_WORKING_BYTES = {"WEBP": 12, "AVIF": 16, "HEIF": 16, "JPEG2000": 21, "TIFF": 8, "GIF": 1}
_PLAIN_HEIF_BYTES = 3.2  # with 8 bits and halved colour, as phones write it
_SCAN_MARKER = 0xDA


class Whole(Decoder):
    def __init__(self, picture: Any, path: Path, side: int) -> None:
        super().__init__(picture, path, side)
        self._depth, self._working = deep.sample_bytes(picture), self._working_bytes()
        self._rows: Image | None = None  # of a colour JPEG, with a spare byte to each pixel
        if picture.format in _JPEGS:
            self._draft()

    @property
    def memory(self) -> int:
        return self._bytes_at(self.picture.size)

    def turn(self) -> Turn:
        # Tags may follow a PNG's pixels, and the libraries make a TIFF upright as they decode it.
        if self._samples is None:
            self._give_canvas()
            self.is_whole = _load(self.picture)
        elif self.picture.format == "PNG":
            return turn_of_header(self.picture, self.path)
        return Turn() if self.picture.format == "TIFF" else super().turn()

    def decode(self, size: Size) -> Image:
        if self._rows is not None and size == self.picture.size:
            return cv2.cvtColor(self._rows, cv2.COLOR_RGBA2BGR)
        if (samples := self._samples) is None:
            return shrunk(bands_of(self.picture), self.picture.height, size)
        return shrunk(deep.in_8_bits(lambda: deep.bands_of(samples)), len(samples), size)

    @cached_property
    def _samples(self) -> np.ndarray | None:
        return deep.samples_of(self.path.read_bytes()) if self._depth > 1 else None

    def _give_canvas(self) -> None:
        """After a failure Pillow keeps the rows so far only in a canvas that it was given."""
        import PIL.Image

        (width, height), picture = self.picture.size, self.picture
        if picture.format not in _READ_FROM_THE_TOP or not picture.tile:
            return
        if picture.format in _JPEGS and picture.mode == "RGB":
            # One that is an array already, as copying out of Pillow takes as long as decoding.
            self._rows = rows = np.zeros((height, width, 4), np.uint8)
            mapped = PIL.Image.core.map_buffer  # type: ignore[attr-defined]
            picture.im = mapped(rows, picture.size, "raw", 0, ("RGB", 0, 1))
        else:
            picture.im = PIL.Image.new(picture.mode, picture.size).im

    def _draft(self) -> None:
        """A JPEG can be decoded smaller: no smaller than is wanted, unless that takes too much."""
        (width, height), wanted = self.size, Canvas(self.size, self.side).size
        most = min(width // wanted[0], height // wanted[1])
        scale = max(each for each in (1, 2, 4, 8) if each <= most)
        if self._bytes_at((-(-width // scale), -(-height // scale))) > PHOTO_BYTES:
            scale *= 2
        self.picture.draft(None, (max(width // scale, 1), max(height // scale, 1)))

    def _bytes_at(self, size: Size) -> int:
        shrinking = shrinking_bytes(size, self.side)
        if self._depth > 1:  # OpenCV makes a second copy
            kept = math.prod(size) * self._depth * len(self.picture.getbands())
            return kept + max(kept + self.path.stat().st_size + self._working, shrinking)
        kept = math.prod(size) * (1 if self.picture.mode in ("1", "L", "P") else 4)
        return kept + max(self._working, shrinking)

    def _working_bytes(self) -> int:
        picture, pixels = self.picture, math.prod(self.size)
        if picture.format in _JPEGS:
            # Of a JPEG in several scans, every coefficient is kept until the last, in two bytes.
            samples = [across * down for _, across, down, _ in picture.layer]
            is_kept = "progressive" in picture.info or _in_first_scan(self.path) < len(samples)
            return is_kept * 2 * pixels * sum(samples) // max(samples)
        each: float = _WORKING_BYTES.get(picture.format, 0)
        layout = picture.mode, picture.info.get("bit_depth"), picture.info.get("chroma")
        if picture.format == "HEIF" and layout == ("RGB", 8, 420):
            each = _PLAIN_HEIF_BYTES
        return round(each * pixels) + bool(each) * self.path.stat().st_size


class HalfJpeg2000(Decoder):
    """Its finest detail is stored apart, and can be left out."""

    @property
    def memory(self) -> int:
        each = 4 + 6 * len(self.picture.getbands())
        half = -(-self.size[0] // 2), -(-self.size[1] // 2)
        decoding = each * math.prod(half) + self.path.stat().st_size
        return max(decoding, 4 * math.prod(half) + shrinking_bytes(half, self.side))

    def decode(self, size: Size) -> Image:
        self.picture.reduce = 1
        self.picture.load()
        self.picture.reduce = 0  # or each later call would halve its size again
        return shrunk(bands_of(self.picture), self.picture.height, size)


def _in_first_scan(path: Path) -> float:
    """How many of a JPEG's colours it holds."""
    with path.open("rb") as file:
        file.seek(2)
        while len(head := file.read(5)) == 5:
            if head[0] != 0xFF or head[1] in (0, 0xFF):  # padding between segments
                file.seek(-4, 1)
            elif head[1] == _SCAN_MARKER:
                return head[4]
            else:
                file.seek(int.from_bytes(head[2:4]) - 3, 1)
    return math.inf


def _load(picture: Any) -> bool:
    """Decode what can be decoded, and say whether that was everything."""
    try:
        picture.load()
    except (OSError, SyntaxError) as error:
        if picture.format not in _READ_FROM_THE_TOP or is_out_of_memory(error):
            raise
        picture.tile = []  # nothing more to load: keep the rows so far
        return False
    return True
