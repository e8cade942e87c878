"""What the loaders share: finding things in any letter case, and saying what was wrong."""

import re
import unicodedata
from pathlib import Path

from vfr.errors import MediaError
from vfr.evaluation.data import Role
from vfr.media.files import contents
from vfr.wording import some

_ROLES: dict[Role, tuple[str, ...]] = {
    "gallery": ("gallery", "enrol", "enroll", "train", "training"),
    "probe": ("probe", "test", "testing", "query"),
    "stranger": ("stranger", "unknown", "impostor"),
}


class LayoutError(MediaError):
    def __init__(self, where: object, expected: str, found: str) -> None:
        super().__init__(f"{where}: expected {expected}; found {found}")


def listed(folder: Path) -> str:
    """A folder's first entries, each with the way down to its first file."""

    def descent(path: Path) -> str:
        inside = contents(path) if path.is_dir() else []
        return f"{path.name}/{descent(inside[0])}" if inside else path.name

    return some((descent(path) for path in contents(folder)), 3) if folder.is_dir() else "a file"


def folders_in(folder: Path) -> dict[str, Path]:
    """By their names in lower case, without spaces or punctuation."""
    paths = contents(folder) if folder.is_dir() else []
    return {squeezed(path.name): path for path in paths if path.is_dir()}


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def role_of(word: str, where: object) -> Role:
    for role, words in _ROLES.items():
        if squeezed(word).removesuffix("s") in words:
            return role
    raise LayoutError(where, "the role gallery, probe or stranger", repr(word))
