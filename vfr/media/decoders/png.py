"""A PNG a band at a time. Its rows are one zlib stream, each coded against the one above."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from vfr.media.canvas import Size, Turn
from vfr.media.decoders import deep
from vfr.media.decoders.base import (
    ORIENTATION_TAG,
    Decoder,
    band_rows,
    shrinking_bytes,
    shrunk,
    turn_of,
)
from vfr.records import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_AS_BGRA = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}
_READ_BYTES = 2**16


class Png(Decoder):
    def __init__(self, picture: Any, path: Path, side: int) -> None:
        super().__init__(picture, path, side)
        with path.open("rb") as file:
            self._bits, colour, is_interlaced = struct.unpack("24xBB2xB", file.read(29))
        self._channels, self.is_possible = _CHANNELS[colour], not is_interlaced

    @property
    def memory(self) -> int:
        return shrinking_bytes(self.size, self.side)

    def turn(self) -> Turn:
        return turn_of_header(self.picture, self.path)

    def decode(self, size: Size) -> Image:
        bands = deep.in_8_bits(self._samples) if self._bits == 16 else self._pictures()
        return shrunk(bands, self.size[1], size)

    def _pictures(self) -> Iterator[Picture]:
        import PIL.Image

        own, layout = self.picture, self.picture.tile[0][3]
        for rows in self._rows():
            band = PIL.Image.frombytes(own.mode, (own.width, len(rows)), rows.data, "raw", layout)
            band.info = own.info
            if own.mode == "P":
                band.putpalette(own.palette.palette)
            yield band

    def _samples(self) -> Iterator[np.ndarray]:
        for rows in self._rows():
            samples = rows.view(">u2").reshape(len(rows), -1, self._channels)
            yield samples[..., _AS_BGRA[self._channels]].astype(np.uint16, order="C")

    def _rows(self) -> Iterator[np.ndarray]:
        """Bands of plain bytes, as far as they can be read."""
        width, left = self.size
        above = np.zeros(-(-width * self._channels * self._bits // 8), np.uint8)
        stream, stride, data = zlib.decompressobj(), 1 + len(above), bytearray()
        with self.path.open("rb") as file, suppress(zlib.error, ValueError):
            coded = _coded(file)
            while count := min(band_rows(width), left):
                while len(data) < count * stride and not stream.eof:
                    more = stream.unconsumed_tail or next(coded, b"")
                    data += (plain := stream.decompress(more, count * stride - len(data)))
                    if not more and not plain:
                        break
                if not (count := len(data) // stride):
                    break
                rows = self._unfiltered(above, data[: count * stride])
                above, left, data = rows[-1], left - count, bytearray()
                yield rows
        self.is_whole = not left

    def _unfiltered(self, above: np.ndarray, data: bytearray) -> np.ndarray:
        """Pillow does it, given the row above as a first one that has no filter.

        Filters work on each byte of a pixel apart, so 16 bits are two pictures of 8.
        """
        import PIL.Image

        coded = np.frombuffer(b"\0" + above.tobytes() + data, np.uint8).reshape(-1, 1 + len(above))
        rows, lanes = np.empty_like(coded[:, 1:]), max(self._bits // 8, 1)
        mode, size = _MODES[self._channels], (len(above) // lanes // self._channels, len(coded))
        for lane in range(lanes):
            stored = zlib.compress(np.hstack([coded[:, :1], coded[:, 1 + lane :: lanes]]).data, 0)
            plain = PIL.Image.frombytes(mode, size, stored, "zip", mode)
            rows[:, lane::lanes] = np.asarray(plain).reshape(len(coded), -1)
        return rows[1:]


def turn_of_header(picture: Any, path: Path) -> Turn:
    """Pillow would decode all the pixels to reach the tags that follow them."""
    import PIL.Image

    with path.open("rb") as file:
        for length in _chunks(file, b"eXIf"):
            picture.info["exif"] = file.read(min(length, 2**24))
    return turn_of(PIL.Image.Image.getexif(picture).get(ORIENTATION_TAG))


def _coded(file: BinaryIO) -> Iterator[bytes]:
    for length in _chunks(file, b"IDAT"):
        for start in range(0, length, _READ_BYTES):
            yield file.read(min(_READ_BYTES, length - start))


def _chunks(file: BinaryIO, kind: bytes) -> Iterator[int]:
    """The length of each of this kind, with `file` at its data."""
    place = file.seek(8)
    while len(head := file.read(8)) == 8 and head[4:].isalpha():
        length = int.from_bytes(head[:4])
        if head[4:] == kind:
            yield length
        place = file.seek(place + 12 + length)
