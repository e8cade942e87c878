"""The graph-embedding eigenproblem, and the scatter matrices that go into it."""

import numpy as np

from vfr.records import Floats, Ints
from vfr.scorers.solvers.linear import class_means, squared_lengths


def scatter(rows: Floats) -> Floats:
    return rows.T @ rows


def within_scatter(rows: Floats, labels: Ints) -> Floats:
    return scatter(rows - class_means(rows, labels)[labels])


def between_scatter(centred: Floats, labels: Ints) -> Floats:
    """Each class counts as often as it has rows."""
    return scatter(class_means(centred, labels)[labels])


def cheapest_directions(cost: Floats, components: Floats) -> Floats:
    """The solutions p of cost·p = η·ZᵀZ·p as rows, smallest η first, with ‖Zp‖ = 1.

    Z, the `components`, must be principal components. ZᵀZ is then diagonal, and whitening
    leaves an ordinary symmetric problem.
    """
    whitening = squared_lengths(components.T) ** -0.5
    return np.linalg.eigh(cost * np.outer(whitening, whitening))[1].T * whitening
