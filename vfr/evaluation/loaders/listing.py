"""A list of files, labels and roles, as a spreadsheet saves it."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from vfr.errors import SettingsError
from vfr.evaluation.data import Dataset, Item
from vfr.evaluation.loaders.folders import subject_in
from vfr.evaluation.loaders.layout import LayoutError, role_of, squeezed
from vfr.media import clean_name

_COLUMNS = {
    "file": ("file", "path", "filename", "filepath", "video", "image", "clip"),
    "label": ("label", "person", "name", "class", "identity", "subject"),
    "role": ("role", "split"),
    "subject": ("subject",),
}
_EXPECTED = "a .mat or .npz file, a folder, or a CSV list with the header file,label,role"


def load_listing(path: Path, encoding: str) -> Dataset:
    try:
        text = path.read_text(encoding)
    except LookupError as error:
        raise SettingsError(f"there is no text encoding {encoding!r}") from error
    except UnicodeError as error:
        found = "other text (save it as CSV UTF-8, or give `encoding`, such as cp1252 or utf-16)"
        raise LayoutError(path, _EXPECTED, found) from error
    items: dict[Path, Item] = {}
    for line, row in _rows(text, path):
        where = f"{path}, line {line}"
        file = _file(row["file"], path.parent, where)
        role = role_of(row["role"], where) if "role" in row else None
        try:
            label = "" if role == "stranger" and not row["label"] else clean_name(row["label"])
        except SettingsError as error:
            raise LayoutError(where, "a label", repr(row["label"][:40])) from error
        item = Item(row["file"], label, file, role, row.get("subject", subject_in(file)))
        before = items.setdefault(file.resolve(), item)
        if (before.label, before.role) != (label, role):
            raise LayoutError(where, "one label and role a file", f"{row['file']} again")
    if not items:
        raise LayoutError(path, "a row for each file under the header", "none")
    return Dataset(str(path), list(items.values()))


def _rows(text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header. That is found by its names, and so shows the delimiter."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        try:
            header = next((row for row in rows if {"file", "label"} <= set(_columns(row))), None)
            if header is None:
                continue
            columns = _columns(header)
            for row in rows:
                padded = row + [""] * len(header)
                cells = {key: padded[at] for key, at in columns.items()}
                if any(row) and row != header and not _is_comment(row, cells["file"], path.parent):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise LayoutError(f"{path}, line {reader.line_num}", _EXPECTED, str(error)) from error
        return
    raise LayoutError(path, _EXPECTED, repr(text.partition("\n")[0][:60]) if text else "no text")


def _is_comment(row: list[str], file: str, folder: Path) -> bool:
    """A label or a file's name may start with # too."""
    return row[0].startswith("#") and file in ("", row[0]) and not _found(file, folder)


def _columns(header: list[str]) -> dict[str, int]:
    names = [squeezed(cell) for cell in header]
    return {
        key: names.index(found[0])
        for key, spellings in _COLUMNS.items()
        if (found := [name for name in spellings if name in names])
    }


def _found(cell: str, folder: Path) -> Path | None:
    """Relative to the list, with either kind of slash."""
    paths = (folder / spelling for spelling in (cell, cell.replace("\\", "/")) if cell)
    return next(filter(Path.exists, paths), None)


def _file(cell: str, folder: Path, where: str) -> Path:
    if (path := _found(cell, folder)) is None:
        raise LayoutError(where, f"a file, by its full path or relative to {folder}", repr(cell))
    return path
