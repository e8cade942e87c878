"""K-SVD dictionary learning, on a matching pursuit that codes all rows at once."""

import numpy as np

from vfr.records import Floats
from vfr.scorers.solvers.linear import squared_lengths
from vfr.vectors import NEGLIGIBLE, unit


def matching_pursuit(atoms: Floats, rows: Floats, sparsity: int) -> Floats:
    """Orthogonal matching pursuit: (N, n) codes that use at most `sparsity` unit atoms each."""
    gram, correlations = atoms @ atoms.T, rows @ atoms.T
    each = np.arange(len(rows))[:, None]
    support = np.empty((len(rows), 0), int)
    codes = np.zeros_like(correlations)
    for size in range(1, min(sparsity, len(atoms)) + 1):
        explained = sum(codes[each, atom[:, None]] * gram[atom] for atom in support.T)
        unexplained = np.abs(correlations - explained)
        unexplained[each, support] = -1
        support = np.column_stack([support, unexplained.argmax(axis=1)])
        # The ridge keeps duplicate atoms from making a system singular.
        systems = gram[support[:, :, None], support[:, None, :]] + NEGLIGIBLE * np.eye(size)
        codes[each, support] = np.linalg.solve(systems, correlations[each, support, None])[..., 0]
    return codes


def learn_atoms(rows: Floats, count: int, sparsity: int, iterations: int) -> Floats:
    """Up to `count` unit atoms in which `rows` are sparse. All-zero rows give none."""
    rows = rows[squared_lengths(rows) > NEGLIGIBLE].astype(np.float64)
    atoms = unit(rows[np.random.default_rng(0).permutation(len(rows))[:count]])
    for _ in range(iterations):
        codes = matching_pursuit(atoms, rows, sparsity)
        residuals = rows - codes @ atoms
        for atom, weights in zip(atoms, codes.T, strict=True):
            users = np.flatnonzero(weights**2 > NEGLIGIBLE)
            if len(users):
                share = residuals[users] + np.outer(weights[users], atom)
                atom[:] = unit(np.linalg.eigh(share @ share.T)[1][:, -1] @ share)
                residuals[users] = share - np.outer(share @ atom, atom)
    return atoms
