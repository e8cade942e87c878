"""A TIFF a band at a time. Its strips or tiles stand alone, so a few of them make a small TIFF."""

import io
import struct
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vfr.errors import MediaError
from vfr.media.canvas import Size, Turn
from vfr.media.decoders import deep
from vfr.media.decoders.base import (
    BAND_PIXELS,
    ORIENTATION_TAG,
    Decoder,
    band_rows,
    bands_of,
    shrinking_bytes,
    shrunk,
    turn_of,
)
from vfr.records import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

_WIDTH, _HEIGHT, _COMPRESSION, _COLOURS, _SAMPLES, _PLANAR = 256, 257, 259, 262, 277, 284
# The tags for the rows of each, for where each is, and for its bytes.
_STRIPS, _TILES = (278, 273, 279), (323, 324, 325)
_TILE_WIDTH = 322
# All the other tags that say how pixels are stored.
_LAYOUT = {256, 258, 259, 262, 266, 277, 284, 292, 293, 317, 320, 322, 338, 339, 347, 529, 530, 532}
_UNCOMPRESSED, _OLD_JPEG, _YCBCR, _LONG = 1, 6, 6, 4


class DeepTiff(AbstractContextManager["DeepTiff"]):
    """Stands in for Pillow's picture of a TIFF that it does not open, such as colour in floats."""

    format, mode = "TIFF", "RGB"

    def __init__(self, tags: Any) -> None:
        self.tag_v2, self.info = tags, dict[str, Any]()
        self.size = turn_of(tags.get(ORIENTATION_TAG)).size((tags[_WIDTH], tags[_HEIGHT]))

    def __exit__(self, *_: object) -> None:
        pass

    @classmethod
    def at(cls, path: Path) -> DeepTiff | None:
        from PIL import TiffImagePlugin

        with path.open("rb") as file:
            if (head := file.read(16))[:4] not in (b"II*\0", b"MM\0*", b"II+\0"):
                return None
            tags = TiffImagePlugin.ImageFileDirectory_v2(head if b"+" in head[:4] else head[:8])
            file.seek(tags.next)
            tags.load(file)
            dict(tags)  # Pillow reads each value when it is first asked for
        is_deep = np.max(tags.get(deep.BITS_TAG, 8)) > 8
        return cls(tags) if is_deep and {_WIDTH, _HEIGHT} <= tags.keys() else None

    def getexif(self) -> Any:
        return self.tag_v2

    def getbands(self) -> str:
        return "RGBA"

    def load(self) -> None:
        raise MediaError("damaged, or a kind of TIFF that vfr cannot read")


class Tiff(Decoder):
    def __init__(self, picture: Any, path: Path, side: int) -> None:
        super().__init__(picture, path, side)
        self._tags = tags = picture.tag_v2
        self.size = width, height = tags[_WIDTH], tags[_HEIGHT]
        self._kind = _TILES if _TILE_WIDTH in tags else _STRIPS
        self._across = -(-width // tags.get(_TILE_WIDTH, width))
        self._planes = tags.get(_SAMPLES, 1) if tags.get(_PLANAR) == 2 else 1
        self._bits = int(np.max(tags.get(deep.BITS_TAG, 1))) * tags.get(_SAMPLES, 1)
        self._rows = min(
            tags.get(self._kind[0], height), height if self._kind == _STRIPS else 2**32
        )
        self._parts = list(zip(*(tags.get(tag, ()) for tag in self._kind[1:]), strict=False))
        compression = tags.get(_COMPRESSION, _UNCOMPRESSED)
        count = self._planes * self._across * -(-height // self._rows)
        self.is_possible = len(self._parts) == count and compression != _OLD_JPEG
        is_plain = compression == _UNCOMPRESSED and tags.get(_COLOURS) != _YCBCR
        if self.is_possible and is_plain and self._kind == _STRIPS:
            self._split_into_rows()

    @property
    def memory(self) -> int:
        excess = max(self._rows * self.size[0] - BAND_PIXELS, 0)
        return shrinking_bytes(self.size, self.side) + excess * (4 + self._bits // 2)

    def turn(self) -> Turn:
        return turn_of(self._tags.get(ORIENTATION_TAG))

    def decode(self, size: Size) -> Image:
        is_deep = deep.sample_bytes(self.picture) > 1 and self._is_for_opencv()
        bands = deep.in_8_bits(self._samples) if is_deep else self._pictures()
        return shrunk(bands, self.size[1], size)

    def _is_for_opencv(self) -> bool:
        return deep.samples_of(next(self._files())) is not None

    def _pictures(self) -> Iterator[Picture]:
        import PIL.Image

        for file in self._files():
            yield from bands_of(PIL.Image.open(io.BytesIO(file), formats=["TIFF"]))

    def _samples(self) -> Iterator[np.ndarray]:
        for samples in map(deep.samples_of, self._files()):
            if samples is None:
                raise MediaError("cut short or damaged (some of its rows cannot be decoded)")
            yield from deep.bands_of(samples)

    def _split_into_rows(self) -> None:
        """Programs often write a picture that is not compressed as one strip."""
        (width, height), rows = self.size, self._rows
        stride, strips = -(-width * self._bits // self._planes // 8), -(-height // rows)
        self._rows, self._parts = (
            1,
            [
                (self._parts[plane * strips + row // rows][0] + row % rows * stride, stride)
                for plane in range(self._planes)
                for row in range(height)
            ],
        )

    def _files(self) -> Iterator[bytes]:
        (width, height), end = self.size, self.path.stat().st_size
        step = max(band_rows(width) // self._rows, 1)
        parts = np.array(self._parts).reshape(self._planes, -1, self._across, 2)
        if parts.sum(axis=3).max() > end:
            raise MediaError("cut short or damaged (it ends before its last row)")
        with self.path.open("rb") as file:
            for first in range(0, parts.shape[1], step):
                data = []
                for start, length in parts[:, first : first + step].reshape(-1, 2).tolist():
                    file.seek(start)
                    data.append(file.read(length))
                rows = min(step * self._rows, height - first * self._rows)
                yield b"".join([self._header(rows, [*map(len, data)]), *data])

    def _header(self, height: int, lengths: list[int]) -> bytes:
        """Of a TIFF whose strips or tiles, of these lengths, follow it."""
        from PIL import TiffImagePlugin

        prefix = self._tags.prefix
        start = prefix + struct.pack("<HI" if prefix == b"II" else ">HI", 42, 8)
        tags = TiffImagePlugin.ImageFileDirectory_v2(start)
        for tag in _LAYOUT & self._tags.keys():
            tags.tagtype[tag] = _LONG if tag in (_WIDTH, _TILE_WIDTH) else self._tags.tagtype[tag]
            tags[tag] = self._tags[tag]
        places = tuple(accumulate(lengths[:-1], initial=0))
        values = height, self._rows, places, tuple(lengths)
        for tag, value in zip((_HEIGHT, *self._kind), values, strict=True):
            tags.tagtype[tag], tags[tag] = _LONG, value
        if self._kind == _TILES:  # Pillow moves the places of strips itself
            size = len(start) + len(tags.tobytes(len(start)))
            tags[_TILES[1]] = tuple(size + place for place in places)
        return start + tags.tobytes(len(start))
