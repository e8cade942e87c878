"""A dictionary of atoms, and batched ridge and lasso coding over it."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from vfr.records import Floats
from vfr.scorers.solvers.linear import squared_lengths
from vfr.vectors import principal_axes

# ADMM's step, for atoms of unit length, and its over-relaxation.
STEP = 0.2
RELAXATION = 1.6
POSITIVE_STEP = 4.0


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Atoms in the coordinates of their own principal axes.

    There the r×r Gram matrix is diagonal, so a ridge regression with any penalty is a division
    between two thin products, and a large dictionary needs nothing of size n×n.
    """

    axes: Floats  # (r, D), orthonormal
    atoms: Floats  # (n, r)
    energies: Floats  # (r,), the squared singular values

    @classmethod
    def of(cls, rows: Floats, dimensions: int | None = None) -> Dictionary:
        """Exact unless the rank of `rows` exceeds `dimensions`."""
        axes = principal_axes(rows, dimensions).astype(rows.dtype)
        atoms = rows @ axes.T
        return cls(axes, atoms, squared_lengths(atoms.T))

    def coordinates(self, rows: Floats) -> Floats:
        """(N, D) to the (N, r) targets that the coders take."""
        return rows @ self.axes.T

    def ridge(self, targets: Floats, penalty: float, prior: Floats | None = None) -> Floats:
        """For each target y, the w that minimises ‖y − wX‖² + penalty·‖w − prior‖²."""
        if prior is None:
            return (targets / (self.energies + penalty)) @ self.atoms.T
        return prior + self.ridge(targets - prior @ self.atoms, penalty)

    def lasso(
        self, targets: Floats, penalty: Floats | float, iterations: int, *, positive: bool = False
    ) -> Floats:
        """For each target y, the w that minimises ‖y − wX‖² + Σ penalty·|w|, by ADMM.

        `penalty` broadcasts against the (N, n) codes; infinity forbids an entry. The number of
        iterations is fixed so that no target's code depends on the rest of its batch.
        """
        step = self._step(positive)
        upper = np.asarray(penalty / (2 * step), targets.dtype)
        lower = -np.inf if positive else -upper
        # The over-relaxed ridge step is affine in its prior, so its parts are worked out once.
        start = RELAXATION * self.ridge(targets, step)
        scaled = self.atoms * np.sqrt(RELAXATION / (self.energies + step))
        count, rank = scaled.shape
        one_product = count < min(2 * rank, len(targets) * iterations)
        factors = [scaled @ scaled.T] if one_product else [scaled, scaled.T]
        codes, dual = np.zeros_like(start), np.zeros_like(start)
        for _ in range(iterations):
            relaxed = start - reduce(np.matmul, factors, codes - dual)
            relaxed += codes
            relaxed -= (RELAXATION - 1) * dual
            # Soft thresholding: what the clip keeps is the new dual, the rest the new code.
            np.clip(relaxed, lower, upper, out=dual)
            np.subtract(relaxed, dual, out=codes)
        return codes

    def _step(self, positive: bool) -> float:
        """Non-negative codes settle sooner with a longer step, the more the atoms differ."""
        shares = self.energies / len(self.atoms)
        step = max(STEP * shares.sum(), positive * POSITIVE_STEP * shares[1:].sum())
        return float(step) or STEP
