"""HEIC, AVIF and WebP are made of video frames, and FFmpeg shrinks those with no copy in RGB."""

import math
import struct
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from vfr.errors import MediaError
from vfr.media.canvas import Canvas, Size, Turn, resized
from vfr.media.convert import NEAREST_MATRIX
from vfr.media.decoders.base import Decoder
from vfr.media.decoders.boxes import Item, main_item
from vfr.records import Image

_CODECS = {b"hvc1": "hevc", b"av01": "libdav1d"}
# By quarters anticlockwise.
_ROTATIONS = Turn(), Turn(True, False, True), Turn(False, True, True), Turn(True, True, False)
# Bytes for each pixel of the smaller picture, with its transparency and the copies on the way.
_SHRUNK_BYTES = 7
# Bytes a pixel that a decoder needs beside the frame itself.
_WORKING_BYTES = 0.7


class Webp(Decoder):
    @property
    def memory(self) -> int:
        # Transparency is stored as a second picture, of the lossless kind.
        each = 4.2 if self._is_lossless() else 6.7 if self.picture.mode == "RGBA" else 1.6
        return round(each * math.prod(self.size)) + _beside_the_frame(self)

    def decode(self, size: Size) -> Image:
        frame = _decoded("webp", self.path.read_bytes())
        if self.picture.mode != "RGBA":
            return _pixels(frame, size, "bgr24")
        pixels = _pixels(frame, size, "bgra")
        del frame
        return _on_white(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), pixels[..., 3])

    def _is_lossless(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(12)
            while len(head := file.read(8)) == 8 and head[:4] not in (b"VP8 ", b"VP8L"):
                length = int.from_bytes(head[4:], "little")
                file.seek(length + length % 2, 1)
        return head[:4] != b"VP8 "


class Heif(Decoder):
    """Cameras store a large picture as a grid of small ones."""

    def __init__(self, picture: Any, path: Path, side: int) -> None:
        super().__init__(picture, path, side)
        self._item = item = main_item(path)
        self._frames = item.tiles if item.kind == b"grid" else [item]
        self.is_possible = {each.kind for each in self._frames} in ({kind} for kind in _CODECS)

    @property
    def memory(self) -> int:
        return max(map(_frame_bytes, self._frames)) + _beside_the_frame(self)

    def decode(self, size: Size) -> Image:
        scale = max(size) / max(self.size)
        image = self._drawn(self._item, _scaled(self._item.size, scale), "bgr24")
        # Pillow gives a HEIC's size as it is shown, and an AVIF's as it is stored, with a turn.
        for kind, data in self._item.properties if self.picture.format == "HEIF" else ():
            if kind == b"clap":
                image = _cropped(image, data, scale)
            elif kind == b"irot":
                image = _ROTATIONS[data[0] & 3].image(image)
            elif kind == b"imir":
                image = cv2.flip(image, data[0] & 1)
        return np.ascontiguousarray(resized(image, size))

    def _drawn(self, item: Item, size: Size, layout: str) -> Image:
        image = self._grid(item, size, layout) if item.tiles else self._frame(item, size, layout)
        return _on_white(image, self._drawn(item.alpha, size, "gray")) if item.alpha else image

    def _grid(self, grid: Item, size: Size, layout: str) -> Image:
        """The tiles of its last row and column reach past its edges."""
        edges = [
            [round(start * wanted / length) for start in range(0, length + step, step)]
            for length, step, wanted in zip(grid.size, grid.tiles[0].size, size, strict=True)
        ]
        image = np.empty((size[1], size[0], 3)[: 2 if layout == "gray" else 3], np.uint8)
        places = product(pairwise(edges[1]), pairwise(edges[0]))
        for tile, ((top, bottom), (left, right)) in zip(grid.tiles, places, strict=True):
            if (room := image[top:bottom, left:right]).size:
                drawn = self._drawn(tile, (right - left, bottom - top), layout)
                room[:] = drawn[: room.shape[0], : room.shape[1]]
        return image

    def _frame(self, item: Item, size: Size, layout: str) -> Image:
        data = []
        with self.path.open("rb") as file:
            for start, length in item.extents:
                file.seek(start)
                data.append(file.read(length or -1))
                if len(data[-1]) < length:
                    raise MediaError("cut short or damaged (it ends before its picture does)")
        frame = _decoded(_CODECS[item.kind], b"".join(data), item.get(b"hvcC"), item.size)
        colours = item.get(b"colr", b"nclx") or self._item.get(b"colr", b"nclx")
        if layout == "gray":
            frame.color_range = ColorRange.JPEG
        elif colours:
            frame.colorspace, is_full = struct.unpack(">8xHB", colours)
            frame.color_range = ColorRange.JPEG if is_full else ColorRange.MPEG
        return _pixels(frame, size, layout)


def _decoded(
    name: str, data: bytes, header: bytes = b"", size: Size | None = None
) -> av.VideoFrame:
    codec: Any = av.CodecContext.create(name, "r")
    codec.thread_count, codec.extradata = 1, header or None  # each thread holds a frame
    codec.options = {"err_detect": "explode"}
    if size:  # a frame may claim any size, whatever the file said of it
        codec.options["max_pixels"] = str((size[0] + 128) * (size[1] + 128))
    for frame in [*codec.decode(av.Packet(data)), *codec.decode(None)]:
        if not frame.is_corrupt:
            return frame
    raise MediaError("cut short or damaged (its picture cannot be decoded)")


def _pixels(frame: av.VideoFrame, size: Size, layout: str) -> Image:
    frame.colorspace = NEAREST_MATRIX.get(frame.colorspace, frame.colorspace)
    small = frame.reformat(*size, layout, interpolation="BILINEAR", threads=1)
    return np.ascontiguousarray(small.to_ndarray())


def _on_white(image: Image, alpha: Image) -> Image:
    for row, opacity in zip(image, alpha, strict=True):
        row[:] = 255 - (255 - row) * opacity[:, None].astype(np.uint16) // 255
    return image


def _cropped(image: Image, clean: bytes, scale: float) -> Image:
    """`clean` is fractions: a width and a height, and how far their centre is off the picture's."""
    width, height, x, y = (scale * a / b for a, b in struct.iter_unpack(">ii", clean))
    left = max(round((image.shape[1] - width) / 2 + x), 0)
    top = max(round((image.shape[0] - height) / 2 + y), 0)
    return image[top : top + max(round(height), 1), left : left + max(round(width), 1)]


def _beside_the_frame(decoder: Decoder) -> int:
    """Pillow keeps the file, and FFmpeg's two copies of it are gone before the frame is shrunk."""
    file, small = decoder.path.stat().st_size, Canvas(decoder.size, decoder.side).size
    return file + max(2 * file, _SHRUNK_BYTES * math.prod(small))


def _frame_bytes(item: Item) -> int:
    if header := item.get(b"hvcC"):
        samples, is_deep = (1, 1.5, 2, 3)[header[16] & 3], header[17] & 7
    else:
        flags = item.get(b"av1C")[2]
        samples, is_deep = 1 if flags & 16 else (3, 2, 2, 1.5)[flags >> 2 & 3], flags & 64
    return round((samples * (2 if is_deep else 1) + _WORKING_BYTES) * math.prod(item.size))


def _scaled(size: Size, scale: float) -> Size:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
