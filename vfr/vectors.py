"""Small things done to rows of vectors everywhere."""

import numpy as np

from vfr.records import Floats, Ints


def unit(rows: Floats) -> Floats:
    """Each row at length one; a row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def evenly(count: int, most: int) -> Ints:
    """Up to `most` indices spread evenly over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def best_by_owner(scores: Floats, owners: Ints) -> Floats:
    """The greatest of each owner's columns. `owners` counts up from 0 and skips none."""
    return np.maximum.reduceat(scores, np.flatnonzero(np.diff(owners, prepend=-1)), axis=-1)
