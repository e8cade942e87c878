"""A recording that was split into files at some byte, as DVDs, camcorders and recorders do.

The pictures round a seam need bytes from both sides. So each part is decoded with its neighbours'
ends, and gives the pictures from its own first stamp up to the next part's.
"""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from vfr.errors import MediaError
from vfr.media.container import JOINABLE_FORMATS, format_of, open_container, open_extents
from vfr.media.files import listing, reading, stamp
from vfr.media.splice import Extent

_WIDEST_SEAM = 1.0  # seconds between the stamps on either side; MPEG asks for one every 0.7
_END = 2**23  # bytes that hold a file's last stamps, or all that its first pictures wait for
_LEAD_INS = 0, 2**20, 2**22, 2**24, 2**26, 2**28  # bytes in which to look for a key frame, in turn
_PACKETS_SEARCHED = 2000


class Seam(NamedTuple):
    """Where a part begins, and what is read of the other side."""

    stamp: float
    extents: tuple[Extent, ...] = ()

    @property
    def size(self) -> int:
        return sum(each.size for each in self.extents)


class Seams(NamedTuple):
    before: Seam = Seam(-inf)
    after: Seam = Seam(inf)


UNSPLIT = Seams()


def seams_of(path: Path, stream: int) -> Seams:
    """`stream` is the video's id. A neighbour by name counts only if its stamps run on."""
    before, after = UNSPLIT
    with suppress(MediaError, av.FFmpegError):
        if following := _continuation(path, stream, 1):
            after = Seam(_first_stamp(following, stream), (_head(following),))
    with suppress(MediaError, av.FFmpegError):
        if _continuation(path, stream, -1):
            first, own = _first_stamp(path, stream), Extent(path, 0, _size(path))
            for size in _LEAD_INS:
                lead_in = _lead_in(path, stream, size)
                if _first_picture([*lead_in, own, *after.extents], stream) <= first < inf:
                    return Seams(Seam(first, lead_in), after)
    return Seams(before, after)


def _continuation(path: Path, stream: int, step: int) -> Path | None:
    """The part after this one, or before it. A link may not lead to another folder's files."""
    with suppress(MediaError, av.FFmpegError), reading():
        other = _neighbours(path.parent, path.parent.stat().st_mtime_ns).get((path.name, step))
        if other and other.resolve().parent == path.resolve().parent:
            earlier, later = (path, other)[::step]
            if _runs_into(earlier, later, stream, (stamp(earlier), stamp(later))):
                return other
    return None


@lru_cache(maxsize=256)
def _runs_into(earlier: Path, later: Path, stream: int, _stamps: object) -> bool:
    """Whether the stamps cross the seam in steps like those before it. If not, frames are lost."""
    tail, last, widest, crossed = _tail(earlier, _END), None, 0.0, 0
    with open_extents([tail, _head(later)]) as container:
        for packet in container.demux(_stream(container, stream)):
            if packet.dts is None:
                continue
            own = packet.dts * float(packet.time_base)
            step, last = 0.0 if last is None else own - last, own
            crossed += (packet.pos or 0) >= tail.size
            if not crossed:
                widest = max(widest, step)
            elif not 0 <= step <= min(1.5 * widest or inf, _WIDEST_SEAM):
                return False
            if crossed > 1:  # the first stamp may be FFmpeg's guess
                break
    return crossed > 0


@lru_cache(maxsize=16)
def _neighbours(folder: Path, _stamp: object) -> dict[tuple[str, int], Path]:
    """By name and step, the next or the previous file with such a suffix."""
    kinds: dict[str, list[Path]] = {}
    for path in listing(folder):
        # Recorders also count on behind the suffix: a.ts, a.ts.001.
        kind = Path(re.sub(r"\.\d+$", "", path.name)).suffix.lower()
        kinds.setdefault(kind, []).append(path)
    pairs = [pair for paths in kinds.values() for pair in pairwise(paths)]
    return {(a.name, 1): b for a, b in pairs} | {(b.name, -1): a for a, b in pairs}


def _lead_in(path: Path, stream: int, size: int) -> tuple[Extent, ...]:
    """Up to so many of the recording's bytes before this part."""
    extents: tuple[Extent, ...] = ()
    while size and (earlier := _continuation(path, stream, -1)):
        extents = _tail(earlier, size), *extents
        path, size = earlier, size - extents[0].size
    return extents


def _head(path: Path) -> Extent:
    return Extent(path, 0, min(_size(path), _END))


def _tail(path: Path, size: int) -> Extent:
    start = max((whole := _size(path)) - size, 0)
    return Extent(path, start, whole - start)


def _size(path: Path) -> int:
    return stamp(path)[1]


def _first_stamp(path: Path, stream: int) -> float:
    with open_container(path) as container:
        for packet in islice(container.demux(_stream(container, stream)), _PACKETS_SEARCHED):
            if packet.pts is not None:
                return packet.pts * float(packet.time_base)
    return inf


def _first_picture(extents: list[Extent], stream: int) -> float:
    with suppress(MediaError, av.FFmpegError), open_extents(extents) as container:
        for packet in container.demux(_stream(container, stream)):
            with suppress(av.FFmpegError):
                for picture in packet.decode():
                    if picture.pts is not None:
                        return picture.pts * float(packet.time_base)
    return inf


def _stream(container: InputContainer, stream: int) -> av.VideoStream:
    for each in container.streams.video:
        if each.id == stream and format_of(container) in JOINABLE_FORMATS:
            return each
    raise MediaError("not a part of the same recording")
