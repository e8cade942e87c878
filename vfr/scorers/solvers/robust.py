"""Coding with an error term: y = xD + e, where a sparse e absorbs occlusion.

`weight` is β, the cost of |e|: one number, or one for each pixel of each row. Both coders return
the codes x and the errors e, and run a fixed number of iterations to keep rows independent.
"""

import numpy as np

from vfr.records import Floats
from vfr.scorers.solvers.dictionary import Dictionary
from vfr.scorers.solvers.linear import soft_threshold

# The ℓ₁ coder's ADMM steps: on the codes, and on the errors of a single pixel.
CODE_STEP = 20.0
ERROR_STEP = 10.0


def collaborative_codes(
    dictionary: Dictionary,
    rows: Floats,
    weight: Floats | float,
    iterations: int = 25,
    growth: float = 1.5,
) -> tuple[Floats, Floats]:
    """Minimise ‖x‖² + β‖e‖₁ by an inexact augmented Lagrangian whose stiffness ξ grows."""
    fitted, multiplier = np.zeros_like(rows), np.zeros_like(rows)
    for stiffness in (growth**iteration for iteration in range(iterations)):
        shifted = rows + multiplier / stiffness
        errors = soft_threshold(shifted - fitted, weight / stiffness)
        targets = dictionary.coordinates(shifted - errors)
        kept = dictionary.energies / (dictionary.energies + 2 / stiffness)
        fitted = (targets * kept) @ dictionary.axes
        multiplier += stiffness * (rows - fitted - errors)
    return dictionary.ridge(targets, 2 / stiffness), errors


def sparse_codes(
    dictionary: Dictionary, rows: Floats, weight: Floats | float, iterations: int = 100
) -> tuple[Floats, Floats]:
    """Minimise ‖x‖₁ + β‖e‖₁ by ADMM."""
    stiffness = ERROR_STEP * float(np.max(weight)) * rows.shape[1] ** 0.5
    errors, error_dual = np.zeros_like(rows), np.zeros_like(rows)
    codes = np.zeros((len(rows), len(dictionary.atoms)), rows.dtype)
    code_dual = np.zeros_like(codes)
    for _ in range(iterations):
        targets = dictionary.coordinates(rows - errors + error_dual)
        dense = dictionary.ridge(targets, CODE_STEP / stiffness, codes - code_dual)
        error_dual += rows - dense @ dictionary.atoms @ dictionary.axes
        errors = soft_threshold(error_dual, weight / stiffness)
        error_dual -= errors
        code_dual += dense
        codes = soft_threshold(code_dual, 1 / CODE_STEP)
        code_dual -= codes
    return codes, errors
