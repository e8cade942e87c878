"""What counts as a media file, and in which order."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vfr.errors import MediaError

_PHOTOS = "jpg jpeg jpe jfif png apng gif bmp tif tiff webp heic heif hif avif jp2 pgm ppm pbm pnm"
_VIDEOS = (
    "mp4 m4v mov qt 3gp 3g2 mkv webm avi divx flv f4v mpg mpeg mpe m1v m2v vob mod tod ts mts "
    "m2ts m2t wmv asf ogv mxf nut rm rmvb dv wtv dav ivf y4m h264 264 h265 265 hevc mjpeg mjpg"
)
PHOTO_SUFFIXES = frozenset(f".{suffix}" for suffix in _PHOTOS.split())
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _VIDEOS.split())
# Where archivers, file servers and desktops keep thumbnails and deleted files.
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


@contextmanager
def reading() -> Iterator[None]:
    """Turns the system's refusal to read a path into a MediaError."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise MediaError("no such file or folder") from error
    except PermissionError as error:
        raise MediaError("no permission to read it") from error
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror}") from error


def check_file(path: Path) -> None:
    """Refuse anything but a readable file with something in it."""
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
    return path.suffix.lower() in PHOTO_SUFFIXES


def contents(folder: Path) -> list[Path]:
    """The media files and folders directly in `folder`, in natural order."""
    suffixes = PHOTO_SUFFIXES | VIDEO_SUFFIXES
    with reading():
        paths = [
            path
            for path in folder.iterdir()
            if not path.name.startswith(".") and path.name not in _SYSTEM_FOLDERS
            if path.suffix.lower() in suffixes or is_folder(path)
            if not _loops(path)
        ]
    return sorted(paths, key=_natural_order)


def media_files(folder: Path) -> list[Path]:
    """The videos and photos directly in `folder`, in natural order: 1, 2, 10."""
    return [path for path in contents(folder) if not is_folder(path)]


def fingerprint(path: Path) -> str:
    """The SHA-256 of a file's content, or of a folder's frames in order, whatever their names."""
    if is_folder(path):
        return hashlib.sha256("".join(map(fingerprint, media_files(path))).encode()).hexdigest()
    check_file(path)
    with reading(), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
