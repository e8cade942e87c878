"""Lengths, distances and class means."""

import numpy as np

from vfr.records import Floats, Ints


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
