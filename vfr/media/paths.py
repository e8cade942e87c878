"""Paths and addresses as callers give them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]

# A Path keeps only one of the two slashes. One letter is a drive.
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z\d+.-]+):[/\\]+")
# A name, a password, a path and a query are all left out. With an @ after the host, an unescaped
# password may have been taken for the host, and then nothing matches.
_PUBLIC_PART = re.compile(r"(\w+://)(?:[^/?#]*@)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?(?:[/?#][^@]*)?")


def as_path(path: AnyPath) -> Path:
    """An address that is no file loses its secrets here, as messages and results will name it."""
    text = os.fspath(path)
    if not (scheme := _SCHEME.match(text)) or os.path.lexists(text):
        return respelled(Path(text))
    public = public_name(f"{scheme[1]}://{text[scheme.end() :]}")
    return Path(public if is_address(public) else f"{scheme[1]}://hidden")


def composed(path: AnyPath) -> str:
    """The same for all spellings that look alike: macOS stores ê as e and an accent."""
    return unicodedata.normalize("NFC", os.fspath(path))


def respelled(path: Path) -> Path:
    """With its accents as they are on the disk, as far as it is there."""
    if str(path).isascii() or os.path.lexists(path):
        return path
    found = Path()
    for part in path.parts:
        name = part
        if not part.isascii() and not os.path.lexists(found / part):
            with suppress(OSError, ValueError):
                alike = (e.name for e in found.iterdir() if composed(e.name) == composed(part))
                name = min(alike, default=part)
        found /= name
    return found


def as_paths(paths: Paths) -> list[Path]:
    return list(map(as_path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def is_address(path: AnyPath) -> bool:
    return bool(_SCHEME.match(os.fspath(path)))


def public_name(source: str) -> str:
    """What may be said in a message of an address, which often holds a password or a token."""
    if parts := _PUBLIC_PART.fullmatch(source):
        return "".join(parts.groups(""))
    return "the source" if re.search(r"[@?=]|:/", source) else source


def absolute(path: Path) -> Path:
    """Links are kept, because they are how the user knows the file."""
    if is_address(path) and not os.path.lexists(path):
        return path
    return Path(os.path.abspath(path))  # noqa: PTH100


def is_under(path: Path, folders: Iterable[Path]) -> bool:
    """Wherever its links lead."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(each)) for each in folders)
