"""Output files: written whole or not at all, and never over anything of another kind."""

import codecs
import csv
import io
import os
import re
import secrets
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from vfr.errors import VfrError, require
from vfr.media import kinds

_SQLITE_HEADER = b"SQLite format 3\0"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_STREAM = re.compile(r"/dev/(null|tty|stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


@dataclass(frozen=True)
class Kind:
    """How to know a file that an output may replace: by how it starts, or as text with a suffix."""

    noun: str
    start: bytes  # a regular expression
    suffixes: tuple[str, ...] = ()
    is_video: bool = False

    def is_kind_of(self, path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(1024).removeprefix(codecs.BOM_UTF8)
        is_text = b"\0" not in head and kinds.suffix(path) in self.suffixes
        return not head or is_text or bool(re.match(self.start, head))


CSV = Kind("a CSV table", rb"source,status,|condition,method,|name,label,", (".csv",))
HTML = Kind("a web page", rb"\s*<!doctype html", (".html", ".htm"))


def check_outputs(outputs: Iterable[tuple[Path, Kind]], inputs: Iterable[Path] = ()) -> None:
    """Refuse outputs that cannot be written, or would replace an input, each other or another kind.

    Call it before the work. Raises SettingsError.
    """
    places = {_identity(path) for path in inputs}
    taken = set()
    for path, kind in outputs:
        place = "stdout" if is_stdout(path) else _identity(path)
        require(place not in taken, f"{path} is named for two outputs")
        taken.add(place)
        if not is_stream(path):
            _check_replaceable(path)
            require(place not in places, f"{path} is an input; choose another output")
            _check_kind(path, kind)


def is_stdout(path: Path) -> bool:
    """Whether this is `-`, or any name for where standard output goes."""
    with suppress(OSError):
        return str(path) in ("-", "/dev/stdout") or (
            str(path) != os.devnull and os.path.samestat(path.stat(), os.fstat(1))
        )
    return False


def is_stream(path: Path) -> bool:
    """Whether this names something that is open already, to be added to and never replaced."""
    return is_stdout(path) or bool(_STREAM.fullmatch(str(path)))


def _check_kind(path: Path, kind: Kind) -> None:
    """A forgotten name, as in `--csv *.mp4`, must not cost the first of the files."""
    require(
        kinds.suffix(path) not in kinds.FOOTAGE or kind.is_video,
        f"{path} is named like a video or photo; is the output's name missing?",
    )
    require(
        not _real(path).exists() or kind.is_kind_of(path),
        f"{path} exists and is not {kind.noun}; remove it or choose another output",
    )


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """An empty file that takes the place of `path` if the block ends well.

    A `private` one is for its owner only, as anything that holds faces should be.
    """
    require(not is_stream(path), f"{path} is not a regular file; name a file to write")
    _check_replaceable(path)
    target = _real(path)
    # In plain sight, as a power cut may leave it behind.
    draft = target.with_name(f"{target.name[:40]}.{secrets.token_hex(4)}.part")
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
    """As `replacing`, but open for text. A stream is added to."""
    how: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    if is_stdout(path):
        yield (text := io.StringIO())
        _print_as_utf8(text.getvalue())
    elif is_stream(path):
        with path.open("a", **how) as file:
            yield file
    else:
        with replacing(path, private=private) as draft, draft.open("w", **how) as file:
            yield file


def _print_as_utf8(text: str) -> None:
    sys.stdout.flush()
    if binary := getattr(sys.stdout, "buffer", None):  # a notebook's has none
        binary.write(text.encode(errors="backslashreplace"))
    else:
        sys.stdout.write(text)
    sys.stdout.flush()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV that is safe to open in a spreadsheet. Pass numbers as numbers."""
    csv.writer(table := io.StringIO()).writerows(map(safe_cell, row) for row in [header, *rows])
    # Excel needs the mark for accents. Amid a stream, or before plain ASCII, it only does harm.
    needs_mark = not (table.getvalue().isascii() or is_stream(path))
    with writing_text(path) as file:
        file.write("\ufeff" * needs_mark + table.getvalue())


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
