"""Stretches of several files, read as one."""

import io
import os
from collections.abc import Buffer, Sequence
from pathlib import Path
from typing import NamedTuple


class Extent(NamedTuple):
    path: Path
    start: int
    size: int


class Splice(io.RawIOBase):
    """It holds no file open between readings."""

    def __init__(self, extents: Sequence[Extent]) -> None:
        self._extents, self._position = extents, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        size = sum(each.size for each in self._extents)
        self._position = max((0, self._position, size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        offset = self._position
        for path, start, size in self._extents:
            if offset < size:
                with path.open("rb") as file:
                    file.seek(start + offset)
                    count = file.readinto(memoryview(buffer)[: size - offset])
                self._position += count
                return count
            offset -= size
        return 0
