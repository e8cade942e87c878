"""Folders of people, laid out as `vfr enroll` takes them."""

from collections.abc import Iterator
from pathlib import Path

from vfr.errors import SettingsError
from vfr.evaluation.data import Item, Role
from vfr.evaluation.loaders.layout import LayoutError, listed
from vfr.gallery.folders import find_people
from vfr.media import clean_name
from vfr.media.files import contents, has_photo_suffix

_EXPECTED = "a folder for each person, such as alice/clip1.mp4 and bob/photo.jpg"


def folder_items(folder: Path, role: Role | None, *, cropped: bool) -> list[Item]:
    if cropped:
        people = [path for path in contents(folder) if path.is_dir()]
        pairs = [(clean_name(own.name), image) for own in people for image in images_under(own)]
    else:
        try:
            pairs = find_people([folder])
        except SettingsError as error:
            raise LayoutError(folder, _EXPECTED, listed(folder)) from error
    # An empty folder is listed as a clip of its own, and one person's is a failure like any other.
    if all(path.is_dir() and not contents(path) for _, path in pairs):
        raise LayoutError(folder, _EXPECTED, listed(folder))
    return [Item(str(path), label, path, role, subject_in(path)) for label, path in pairs]


def stranger_items(folder: Path, *, cropped: bool) -> list[Item]:
    if folder.is_dir() and not contents(folder):
        raise LayoutError(folder, "clips or photos of strangers", "nothing")
    paths = images_under(folder) if cropped else (path for _, path in find_people([folder], "-"))
    return [Item(str(path), "", path, "stranger") for path in paths]


def images_under(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for inner in contents(path):
            yield from images_under(inner)
    elif has_photo_suffix(path):
        yield path


def subject_in(path: Path) -> str:
    """Data sets of expressions begin a file's name with who it shows: S011_003_00000012.png."""
    subject, separator, _ = path.stem.replace("-", "_").partition("_")
    return subject if separator else ""
