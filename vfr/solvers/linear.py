"""Lengths, distances, class means and principal axes."""

import numpy as np

from vfr.records import Floats, Ints
from vfr.vectors import unit

# On the scale of unit rows, a squared length below this is rounding noise.
NEGLIGIBLE = 1e-10


def squared_lengths(rows: Floats) -> Floats:
    return np.einsum("...i,...i->...", rows, rows)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """(n, D) and (k, D) to (n, k)."""
    distances = squared_lengths(rows)[:, None] + squared_lengths(others) - 2 * rows @ others.T
    return np.maximum(distances, 0)


def soft_threshold(values: Floats, threshold: Floats | float) -> Floats:
    return values - np.clip(values, -threshold, threshold)


def members(labels: Ints) -> list[Ints]:
    """The row numbers of each label that occurs, in the labels' order."""
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def class_means(rows: Floats, labels: Ints) -> Floats:
    return np.stack([rows[group].mean(axis=0) for group in members(labels)])


def rows_with_gram(gram: Floats) -> Floats:
    """Short rows that have these inner products, and so pose the same least-squares problems."""
    energies, vectors = np.linalg.eigh(gram)
    return vectors * np.sqrt(np.maximum(energies, 0))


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
