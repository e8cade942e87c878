"""Small things done to rows of vectors everywhere."""

import numpy as np

from vfr.records import Floats, Ints

# On the scale of unit rows, a squared length below this is rounding noise.
NEGLIGIBLE = 1e-10


def unit(rows: Floats) -> Floats:
    """Each row at length one; a row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def evenly(count: int, most: int) -> Ints:
    """Up to `most` indices spread evenly over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def best_by_owner(scores: Floats, owners: Ints) -> Floats:
    """The greatest of each owner's columns. `owners` counts up from 0 and skips none."""
    return np.maximum.reduceat(scores, np.flatnonzero(np.diff(owners, prepend=-1)), axis=-1)


def farthest_points(rows: Floats, count: int, weights: Floats | None = None) -> list[int]:
    """Up to `count` unit rows: the heaviest or most typical, then ever the farthest from those."""
    merits = rows @ rows.mean(axis=0) if weights is None else weights
    gaps, chosen = np.full(len(rows), np.inf), []
    for _ in range(min(count, len(rows))):
        chosen.append(last := int(merits.argmax()))
        gaps = np.minimum(gaps, np.sqrt(np.abs(1 - rows @ rows[last])))
        gaps[last] = -1
        merits = gaps if weights is None else gaps * weights
    return chosen


def principal_axes(rows: Floats, limit: int | None = None, energy: float = 1.0) -> Floats:
    """The leading right singular vectors of `rows`, uncentred, as float64 rows.

    There are enough to hold `energy` of the squared singular values, but at most `limit`, and
    none for a direction in which the rows do not extend.
    """
    rows = rows.astype(np.float64, copy=False)
    wide = len(rows) < rows.shape[1]
    # The smaller Gram matrix is several times quicker to decompose than the rows themselves.
    energies, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    energies = energies[energies > NEGLIGIBLE * energies.max(initial=1)][::-1]
    count = np.count_nonzero(np.cumsum(energies) - energies < energy * energies.sum())
    leading = vectors.T[::-1][:count][:limit].copy()
    return unit(leading @ rows) if wide else leading
