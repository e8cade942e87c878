"""Where a transport stream goes on with another video stream, as joined recordings do.

FFmpeg would keep to the first one, so each section is opened as if it were a file of its own.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

Section = tuple[int, int]  # its first byte and its end, where 0 is the end of the file
WHOLE: Section = 0, 0

_CHUNK, _PACKET = 2**22, 188
# A table of programmes (id 0) or of one programme's streams (id 2), at the start of a packet.
_TABLE = re.compile(rb"\xb0(?<=\x00[\x00\x02]\xb0)[\x09-\xb4]..[\xc0-\xff]\x00\x00", re.DOTALL)
_VIDEO_TYPES = {0x01, 0x02, 0x10, 0x1B, 0x24, 0x33, 0xEA}
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def transport_sections(path: Path) -> dict[Section, int]:
    """With how many video streams the tables of each one list."""
    starts, listed = [0], [set[bytes]()]
    known: dict[bytes, set[bytes]] = {}  # by programme, the type and PID of each video stream
    programmes, is_renewed, listed_at = b"", False, 0
    for position, table in _tables(path):
        if table[0] == 0:
            is_renewed |= table[8:] != programmes
            programmes, listed_at = table[8:], position
        elif videos := _videos(table):
            # Otherwise this is one more of the programmes that are sent side by side.
            replaces = is_renewed or table[3:5] in known
            is_new = known and all(map(videos.isdisjoint, known.values()))
            if replaces and is_new and (start := listed_at or position) > starts[-1]:
                starts.append(start)
                listed.append(set())
                known.clear()
            listed[-1] |= videos
            known[table[3:5]], is_renewed, listed_at = videos, False, 0
    return dict(zip(pairwise([*starts, 0]), map(len, listed), strict=True))


def _tables(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each sound table without its checksum, and where its packet starts."""
    with path.open("rb") as file:
        offset, data = 0, b""
        while more := file.read(_CHUNK):
            # The tail is searched again, as it may end inside a table. One seen twice is harmless.
            offset, data = offset + max(len(data) - _PACKET, 0), data[-_PACKET:] + more
            for found in _TABLE.finditer(data):
                start = found.start() - 1
                table = data[start : start + 3 + found[0][1]]
                # MPEG's CRC is zlib's with the bits in the other order.
                if zlib.crc32(table.translate(_MIRRORED)) == 0xFFFFFFFF:
                    sync = data.rfind(b"G", max(start - _PACKET, 0), max(start - 4, 0))
                    yield offset + max(sync, 0), table[:-4]


def _videos(table: bytes) -> set[bytes]:
    videos, at = set(), 12 + int.from_bytes(table[10:12]) % 4096
    while at + 5 <= len(table):
        if table[at] in _VIDEO_TYPES:
            videos.add(table[at : at + 3])
        at += 5 + int.from_bytes(table[at + 3 : at + 5]) % 4096
    return videos
