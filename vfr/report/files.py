"""Output files: written whole or not at all, and never over anything that cannot be made again."""

import csv
import os
import secrets
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from vfr.errors import VfrError, require
from vfr.media.files import PHOTO_SUFFIXES, VIDEO_SUFFIXES

_SQLITE_HEADER = b"SQLite format 3\0"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other.

    Call it before the work. Raises SettingsError.
    """
    places = {_identity(path) for path in inputs}
    taken = set()
    for path in outputs:
        _check_replaceable(path)
        require(_identity(path) not in places, f"{path} is an input; choose another output")
        require(_identity(path) not in taken, f"{path} is named for two outputs")
        taken.add(_identity(path))


def check_not_footage(path: Path) -> None:
    """Refuse a text file named like footage: `--csv *.mp4` must not cost the first video."""
    require(
        path.suffix.lower() not in PHOTO_SUFFIXES | VIDEO_SUFFIXES,
        f"{path} is named like a video or photo; is the output's name missing?",
    )


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """An empty file that takes the place of `path` if the block ends well.

    A `private` one is for its owner only, as anything that holds faces should be.
    """
    _check_replaceable(path)
    target = _real(path)
    draft = target.with_name(f".vfr-{secrets.token_hex(6)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = target.stat().st_mode & 0o666 if target.exists() else 0o666
        draft.touch(0o600 if private else mode | 0o600, exist_ok=False)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise VfrError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def writing_text(path: Path, *, private: bool = False) -> Iterator[TextIO]:
    """As `replacing`, but open for text."""
    check_not_footage(path)
    with (
        replacing(path, private=private) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV that is safe to open in a spreadsheet. Pass numbers as numbers."""
    with writing_text(path) as file:
        table = csv.writer(file)
        table.writerow(map(safe_cell, header))
        table.writerows(map(safe_cell, row) for row in rows)


def safe_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text


def _check_replaceable(path: Path) -> None:
    target = _real(path)
    if target.exists():
        require(target.is_file(), f"{path} is not a regular file; name a file to write")
        require(os.access(target, os.W_OK), f"{path} is read-only; choose another output")
        with target.open("rb") as file:
            require(
                file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER,
                f"{path} is a gallery, an index or another database; choose another output",
            )
    folder = next(parent for parent in target.parents if parent.exists())
    require(
        folder.is_dir() and os.access(folder, os.W_OK),
        f"cannot write {path}: {folder} is not a folder that you may write in",
    )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it bears a loop of links


def _identity(path: Path) -> Hashable:
    """The same for every name of one file, hard and soft links included."""
    try:
        status = path.stat()
    except OSError:
        return _real(path)
    return status.st_dev, status.st_ino
