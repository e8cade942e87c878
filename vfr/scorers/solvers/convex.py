"""The distance between two convex hulls, by Wolfe's nearest-point algorithm."""

import numpy as np

from vfr.records import Floats
from vfr.scorers.solvers.linear import rows_with_gram
from vfr.vectors import NEGLIGIBLE

MAX_ITERATIONS = 500
TOLERANCE = 1e-7
RIDGE = 1e-13  # keeps corners that rounding has made dependent solvable


def _extreme_point(rows: Floats, direction: Floats, cap: float) -> Floats:
    """The point furthest along `direction` among mixtures with no weight above `cap`."""
    cap = max(cap, 1 / len(rows))
    weights = np.clip(1 - cap * np.arange(len(rows)), 0, cap)
    weights = weights[weights > 0]
    return weights @ rows[np.argsort(-(rows @ direction))[: len(weights)]]


def _settle(corners: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Drop corners until the point of their affine hull nearest 0 is a mixture of the rest."""
    gram = corners @ corners.T + 1
    kept = np.arange(len(corners))
    while True:
        ridge = RIDGE * np.eye(len(kept))
        affine = np.linalg.solve(gram[np.ix_(kept, kept)] + ridge, np.ones(len(kept)))
        affine /= affine.sum()
        outside = np.flatnonzero(affine < 0)
        if not len(outside):
            return corners[kept], affine
        # Walk towards that point until the first weight reaches zero.
        strides = weights[outside] / (weights[outside] - affine[outside])
        weights = weights + strides.min() * (affine - weights)
        dropped = outside[strides.argmin()]
        kept, weights = np.delete(kept, dropped), np.delete(weights, dropped)


def squared_hull_distance(first: Floats, second: Floats, cap: float = 1.0) -> float:
    """min ‖αX₁ − βX₂‖², where α and β each lie in [0, cap] and sum to 1.

    The differences form one polytope. Each round adds the corner of it that leads furthest
    towards the origin, so the answer is exact after about as many rounds as it uses rows.
    """
    both = np.vstack([first, second], dtype=np.float64)
    first, second = np.split(rows_with_gram(both @ both.T), [len(first)])
    nearest = first.mean(axis=0) - second.mean(axis=0)
    corners, weights = nearest[None], np.ones(1)
    for _ in range(MAX_ITERATIONS):
        corner = _extreme_point(first, -nearest, cap) - _extreme_point(second, nearest, cap)
        if nearest @ (nearest - corner) <= TOLERANCE * (nearest @ nearest) + NEGLIGIBLE:
            break
        corners, weights = _settle(np.vstack([corners, corner]), np.append(weights, 0))
        nearest = weights @ corners
    return float(nearest @ nearest)
