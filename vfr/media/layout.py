"""Walking the length fields of a container, where FFmpeg would pass over a break in silence.

These formats are chains of elements that each state their size. Lost bytes break the chain.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_HEAD_BYTES, _LONGEST_HEADER = 40, 4096
# Matroska's ids down to a cluster's children. Almost any bytes would parse as an unknown one.
_MATROSKA_PARENTS = (bytes.fromhex("18538067"), bytes.fromhex("1f43b675"))  # segment, cluster
_MATROSKA_LEAVES = tuple(
    map(
        bytes.fromhex,
        "1a45dfa3 114d9b74 1549a966 1654ae6b 1c53bb6b 1941a469 1043a770 1254c367 "  # noqa: SIM905
        "e7 a7 ab a3 a0 af 5854 ec bf".split(),
    )
)


class _Element(NamedTuple):
    step: int  # bytes to the next element: the first child, if this one has children
    extent: int = 0  # a parent's stated size


class Layout:
    """Follows a file's chain of elements as far as it is asked to."""

    def __init__(self, path: Path, format_name: str) -> None:
        self._path = path
        self._element = ELEMENTS[format_name]
        self._position = _first_pack(path) if format_name == "mpeg" else 0
        self._claimed = 0

    def reaches(self, offset: int) -> bool:
        """Whether the chain is unbroken up to this byte."""
        with self._path.open("rb") as file:
            offset = min(offset, file.seek(0, os.SEEK_END))  # no size may send us past the end
            while self._position < offset:
                file.seek(self._position)
                element = self._element(file.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"\0"))
                if element is None:
                    return False
                self._claimed = max(self._claimed, self._position + max(element))
                self._position += element.step
        return True

    def claims_more_than(self, size: int) -> bool:
        """Whether any element so far ends past this byte."""
        return self._claimed > size


def _first_pack(path: Path) -> int:
    """Recorders put a header of their own before a program stream."""
    with path.open("rb") as file:
        return max(file.read(_LONGEST_HEADER).find(b"\0\0\1\xba"), 0)


def _matroska(head: bytes) -> _Element | None:
    # The leading zero bits of an id or a size give its width.
    id_width = 9 - head[0].bit_length()
    size_width = 9 - head[id_width].bit_length()
    if size_width > 8 or not head.startswith(_MATROSKA_PARENTS + _MATROSKA_LEAVES):
        return None
    header = id_width + size_width
    unknown = (1 << 7 * size_width) - 1
    size = int.from_bytes(head[id_width:header]) & unknown
    if head.startswith(_MATROSKA_PARENTS):
        return _Element(header, 0 if size == unknown else header + size)
    return _Element(header + size)


def _avi(head: bytes) -> _Element | None:
    if not re.fullmatch(rb"[\w ]{4}", head[:4]):
        return None
    size = int.from_bytes(head[4:8], "little")
    if head[:4] in (b"RIFF", b"LIST"):
        return _Element(12, 0 if size == 0xFFFFFFFF else 8 + size)
    return _Element(8 + size + size % 2)


def _mp4(head: bytes) -> _Element | None:
    size = int.from_bytes(head[:4])
    if size == 1:
        size = int.from_bytes(head[8:16])
    if size < 8 or not re.fullmatch(rb"[\w ]{4}", head[4:8]):
        return None
    return _Element(8, size) if head[4:8] in (b"moof", b"traf") else _Element(size)


def _flv(head: bytes) -> _Element | None:
    if head[:3] == b"FLV":
        return _Element(int.from_bytes(head[5:9]) + 4)
    is_tag = head[0] in (8, 9, 18)  # sound, picture or script
    return _Element(11 + int.from_bytes(head[1:4]) + 4) if is_tag else None


def _program_stream(head: bytes) -> _Element | None:
    start = re.match(rb"\0{2,22}\x01([\xb9-\xff])", head)  # Video CDs pad with 20 zeros
    if not start:
        return None
    body = head[start.end() :]
    match start[1]:
        case b"\xb9":  # the end code
            size = 0
        case b"\xba":  # a pack header, of MPEG-2 or MPEG-1
            size = 10 + body[9] % 8 if body[0] >> 6 == 1 else 8
        case _:
            size = 2 + int.from_bytes(body[:2])
    return _Element(start.end() + size)


ELEMENTS: dict[str, Callable[[bytes], _Element | None]] = {
    "matroska": _matroska,
    "avi": _avi,
    "mov": _mp4,
    "flv": _flv,
    "mpeg": _program_stream,
}
