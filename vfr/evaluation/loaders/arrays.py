"""Features that were made elsewhere, in .mat and .npz files."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vfr.evaluation.data import Dataset, Item
from vfr.evaluation.loaders.layout import LayoutError, role_of
from vfr.records import Floats
from vfr.wording import some

ARRAY_SUFFIXES = (".mat", ".npz")
_FEATURES, _LABELS = ("features", "fea", "x"), ("labels", "gnd", "y")
_EXPECTED = "'features' or 'fea' with a row a face, and as many 'labels' or 'gnd'"

Arrays = Mapping[str, Any]


def read_arrays(path: Path) -> Arrays:
    """By their names in lower case. Nothing is unpickled."""
    from scipy.io import loadmat  # here, or every worker would wait for it
    from scipy.sparse import issparse

    try:
        if path.suffix.lower() == ".mat":
            arrays = loadmat(path, spmatrix=False)
        else:
            with np.load(path, allow_pickle=False) as archive:
                arrays = dict(archive)
    except NotImplementedError as error:
        raise LayoutError(path, "MATLAB's format 7 (save it with -v7)", "format 7.3") from error
    except MemoryError:
        raise
    except Exception as error:  # both readers raise nearly every kind on a broken file
        expected = "a .mat file, or an .npz file of numbers and text"
        raise LayoutError(path, expected, f"one that cannot be read ({error})") from error
    return {
        name.casefold(): array.toarray() if issparse(array) else array
        for name, array in arrays.items()
        if not name.startswith("__")
    }


def summary(arrays: Arrays) -> str:
    return some(f"{name} ({'×'.join(map(str, np.shape(each)))})" for name, each in arrays.items())


def as_rows(array: Any, where: object) -> Floats:
    """Checked features. Bytes stay bytes, so that pixels can be told from other values."""
    rows = np.asarray(array)
    if rows.dtype.kind not in "buif" or rows.ndim != 2 or not rows.size:
        raise LayoutError(where, "a matrix of real numbers", f"{rows.dtype} {rows.shape}")
    with np.errstate(over="ignore"):
        rows = np.ascontiguousarray(rows, np.uint8 if rows.dtype == np.uint8 else np.float32)
    if not np.isfinite(rows).all():
        raise LayoutError(where, "finite numbers", "NaN or infinity")
    return rows


def read_cells(path: Path, expected: str, fits: Callable[[tuple[int, ...]], bool]) -> Any:
    """The one cell array whose shape `fits`, whatever its name, with each cell's frames as rows."""
    arrays = read_arrays(path)
    found = [each for each in arrays.values() if each.dtype == object and fits(each.shape)]
    if len(found) != 1:
        raise LayoutError(path, f"a cell array {expected}, each values × frames", summary(arrays))
    (cells,) = found
    for place, cell in np.ndenumerate(cells):
        cells[place] = as_rows(cell.T, f"{path}, a cell") if np.size(cell) else None
    widths = sorted({cell.shape[1] for cell in cells.flat if cell is not None})
    if len(widths) != 1:
        raise LayoutError(path, "cells of values × frames", f"cells of {some(widths)} rows")
    return cells


def load_arrays(path: Path) -> Dataset:
    """Optional `sets`, `roles` and `subjects` have a value a row. One set's rows are one clip."""
    arrays = read_arrays(path)
    features, labels = (
        next((arrays[name] for name in names if name in arrays), None)
        for names in (_FEATURES, _LABELS)
    )
    if features is None or labels is None or features.ndim < 2:
        raise LayoutError(path, _EXPECTED, summary(arrays))
    labels = _words(labels)
    if features.ndim == 2 and len(features) != len(labels):
        features = features.T
    sets, roles, subjects = (
        _words(arrays[name]) if name in arrays else [""] * len(labels)
        for name in ("sets", "roles", "subjects")
    )
    if not labels or {len(each) for each in (features, sets, roles, subjects)} != {len(labels)}:
        raise LayoutError(path, _EXPECTED, summary(arrays))
    rows = as_rows(features.reshape(len(features), -1), path)
    clips = defaultdict(list)
    for row, (label, clip, role) in enumerate(zip(labels, sets, roles, strict=True)):
        clips[f"{label}/{clip}" if clip else f"row {row + 1}", label, role].append(row)
    items = [
        Item(
            name,
            label,
            rows[own],
            role_of(role, path) if "roles" in arrays else None,
            subjects[own[0]],
        )
        for (name, label, role), own in clips.items()
    ]
    return Dataset(str(path), items, column_major=path.suffix.lower() == ".mat")


def _words(array: Any) -> list[str]:
    """Numbers, text or MATLAB's cells of text, with 3.0 as "3"."""

    def word(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return word(value.ravel().tolist()[0]) if value.size else ""
        if isinstance(value, bytes):
            return value.decode(errors="replace").strip()
        return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()

    return [word(value) for value in np.ravel(array).tolist()]
