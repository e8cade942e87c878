"""The one check that a path still holds what was indexed. Whatever reads footage later makes it."""

import threading
from functools import lru_cache
from pathlib import Path

from vfr.errors import ChangedError
from vfr.media.files import fingerprint, stamp
from vfr.media.opening import open_clip
from vfr.results import Content

_hashing = threading.Lock()  # a player asks for many parts of a file at once


def unchanged(path: Path, content: Content | None) -> Path:
    """The path, unless it has other content. With none, it has only just been read.

    Times, modes and links change a stamp, and a photo's tags its bytes, but not its pictures.
    """
    if content is None:
        return path
    stamped, size = stamp(path)
    if stamped == content.stamp:
        return path
    with _hashing:
        if size == content.size and _fingerprint(path, stamped) == content.fingerprint:
            return path
        if content.pixels and _pixels(path, stamped) == content.pixels:
            return path
    raise ChangedError(f"this footage has changed since it was indexed; index {path} again")


@lru_cache(maxsize=10_000)
def _fingerprint(path: Path, _stamp: str) -> str:
    return fingerprint(path)


@lru_cache(maxsize=10_000)
def _pixels(path: Path, _stamp: str) -> tuple[str, ...]:
    if (clip := open_clip(path)).is_photo:
        clip.times()
    return clip.pictures
