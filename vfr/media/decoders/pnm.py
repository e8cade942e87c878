"""A binary PGM or PPM a band at a time, as RAW converters write them in 16 bits."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vfr.errors import MediaError
from vfr.media.canvas import Size
from vfr.media.decoders import deep
from vfr.media.decoders.base import Decoder, band_rows, shrinking_bytes, shrunk
from vfr.records import Image


class Pnm(Decoder):
    def __init__(self, picture: Any, path: Path, side: int) -> None:
        super().__init__(picture, path, side)
        codec, _, self._start, _ = picture.tile[0]
        self._depth = deep.sample_bytes(picture)
        # Others have a scale of their own, or are text.
        is_plain = codec == "raw" or (codec == "ppm" and self._depth == 2)
        self.is_possible = is_plain and picture.mode in ("L", "I", "RGB")

    @property
    def memory(self) -> int:
        return shrinking_bytes(self.size, self.side)

    def decode(self, size: Size) -> Image:
        return shrunk(deep.in_8_bits(self._samples), self.size[1], size)

    def _samples(self) -> Iterator[np.ndarray]:
        (width, height), channels = self.size, len(self.picture.getbands())
        with self.path.open("rb") as file:
            file.seek(self._start)
            for top in range(0, height, band_rows(width)):
                count = min(band_rows(width), height - top) * width * channels
                if len(samples := np.fromfile(file, f">u{self._depth}", count)) < count:
                    raise MediaError("cut short or damaged (it ends before its last row)")
                yield samples.reshape(-1, width, channels)[..., ::-1].astype(np.uint16)
