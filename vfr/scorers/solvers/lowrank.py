"""Split a matrix into a low-rank part and a sparse part, with a log-determinant for the rank."""

import numpy as np

from vfr.records import Floats
from vfr.scorers.solvers.linear import soft_threshold

GROWTH = 1.2
MAX_STIFFNESS = 1e7
MAX_ITERATIONS = 300
TOLERANCE = 1e-6


def shrink_log(values: Floats, stiffness: float) -> Floats:
    """For each a of `values`, the s ≥ 0 that minimises log(1 + s) + stiffness·(s − a)²/2."""
    discriminant = np.maximum((values + 1) ** 2 - 4 / stiffness, 0)
    root = np.maximum((values - 1 + np.sqrt(discriminant)) / 2, 0)
    # The cost is not convex, so its stationary point must also beat s = 0.
    gain = stiffness * (values**2 - (root - values) ** 2) / 2 - np.log1p(root)
    return np.where(gain > 0, root, 0)


def _shrink_spectrum(matrix: Floats, stiffness: float) -> Floats:
    energies, left = np.linalg.eigh(matrix @ matrix.T)
    singular = np.sqrt(np.maximum(energies, np.finfo(float).tiny))
    return (left * (shrink_log(singular, stiffness) / singular)) @ left.T @ matrix


def split_low_rank(rows: Floats) -> tuple[Floats, Floats]:
    """L and S that minimise Σ log(1 + σᵢ(L)) + ‖S‖₁/√max(n, D) subject to L + S = rows.

    The penalty depends on scale: rows should have about unit length.
    """
    rows = rows.astype(np.float64)
    sparsity = max(rows.shape) ** -0.5
    stiffness = 1.25 / (float(np.linalg.norm(rows @ rows.T, 2)) ** 0.5 or 1)
    tolerance = TOLERANCE * np.linalg.norm(rows)
    sparse, multiplier = np.zeros_like(rows), np.zeros_like(rows)
    for _ in range(MAX_ITERATIONS):
        shifted = rows + multiplier / stiffness
        low_rank = _shrink_spectrum(shifted - sparse, stiffness)
        sparse = soft_threshold(shifted - low_rank, sparsity / stiffness)
        gap = rows - low_rank - sparse
        if np.linalg.norm(gap) <= tolerance:
            break
        multiplier += stiffness * gap
        stiffness = min(GROWTH * stiffness, MAX_STIFFNESS)
    return low_rank, sparse
