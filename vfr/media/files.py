"""Files and folders: whether they can be read, in which order, and what they are known by."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vfr.errors import MediaError, NoSuchFileError
from vfr.media import kinds
from vfr.media.paths import is_address


@contextmanager
def reading() -> Iterator[None]:
    """Turns the system's refusal to read a path into a MediaError."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise NoSuchFileError("no such file or folder") from error
    except PermissionError as error:
        raise MediaError("no permission to read it") from error
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror}") from error


def check_file(path: Path) -> None:
    """Refuse anything but a readable file with something in it."""
    if is_address(path) and not os.path.lexists(path):
        raise NoSuchFileError("no such file or folder; a stream's address is for 'vfr watch'")
    with reading():
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise MediaError("not a regular file")
        if not status.st_size:
            raise MediaError("the file is empty")
        path.open("rb").close()


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises without permission)


def has_photo_suffix(path: Path) -> bool:
    return kinds.suffix(path) in kinds.PHOTOS


def listing(folder: Path) -> list[Path]:
    """What is directly in `folder`, without system files, in natural order: 1, 2, 10."""
    with reading():
        paths = [path for path in folder.iterdir() if not kinds.is_system(path)]
        return sorted((path for path in paths if not _loops(path)), key=_natural_order)


def contents(folder: Path) -> list[Path]:
    """The folders in `folder`, and the files that are named like footage."""
    return [
        path for path in listing(folder) if kinds.suffix(path) in kinds.FOOTAGE or is_folder(path)
    ]


def media_files(folder: Path) -> list[Path]:
    """The videos and photos directly in `folder`."""
    return [path for path in contents(folder) if not is_folder(path)]


def fingerprint(path: Path) -> str:
    """The SHA-256 of a file's content, or of a folder's frames in order, whatever their names."""
    if is_folder(path):
        return joint_fingerprint(map(fingerprint, media_files(path)))
    check_file(path)
    with reading(), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: Path) -> tuple[str, int]:
    """What differs once a file or a folder's frames have changed, and their size in bytes.

    A copy can keep its modification time, but not the time when its entry changed.
    """
    with reading():
        statuses = [each.stat() for each in (media_files(path) if is_folder(path) else [path])]
    facts = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16], sum(size for size, *_ in facts)


def joint_fingerprint(frames: Iterable[str]) -> str:
    return hashlib.sha256("".join(frames).encode()).hexdigest()


def _loops(path: Path) -> bool:
    """Whether this is a link to a folder that it lies in."""
    return (
        is_folder(path)
        and path.is_symlink()
        and path.parent.resolve().is_relative_to(path.resolve())
    )


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], path.name
