"""Expectation-maximisation for standard and heteroscedastic PLDA."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from vfr.errors import require
from vfr.plda.local import LocalModels
from vfr.plda.model import Marginal, Plda
from vfr.records import Floats
from vfr.vectors import principal_axes


@dataclass(frozen=True, eq=False)
class Moments:
    """Expected sums of products of frames x, identities h and within-class factors w."""

    xh: Floats
    xw: Floats
    hh: Floats
    wh: Floats
    ww: Floats
    log_likelihood: float

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(*map(add, vars(self).values(), vars(other).values()))

    def drawn_towards(self, within: Floats, count: float) -> "Moments":
        """These moments after `count` imaginary frames that vary exactly as `within` says."""
        return replace(self, xw=self.xw + count * within, ww=self.ww + count * np.eye(len(self.ww)))

    def best_within(self, identity: Floats) -> Floats:
        return (self.xw - identity @ self.wh.T) @ np.linalg.inv(self.ww)


def train(
    classes: Sequence[Floats],
    identity_rank: int = 24,
    within_rank: int = 24,
    *,
    iterations: int = 5,
    noise_floor: float = 0.01,
    history: list[float] | None = None,
) -> Plda:
    """Fit standard PLDA to (n, D) arrays, one a class.

    Σ is kept above `noise_floor` times the mean variance. `history` collects the log-likelihood
    before each iteration.
    """
    data = _Centred(classes, noise_floor)
    model = data.first_guess(identity_rank, within_rank)
    for _ in range(iterations):
        moments = reduce(add, (expect(model.marginal, frames) for frames in data.classes))
        identity, (within,), noise = maximise([moments], data.squares)
        model = Plda(data.mean, identity, within, data.floored(noise))
        if history is not None:
            history.append(moments.log_likelihood)
    return model


def train_local(
    clusters: Sequence[Floats],
    identity_rank: int = 24,
    within_rank: int = 24,
    *,
    iterations: int = 5,
    noise_floor: float = 0.01,
    history: list[float] | None = None,
) -> LocalModels:
    """Fit heteroscedastic PLDA: shared μ, F and Σ, and a free G for each (n, D) cluster."""
    data = _Centred(clusters, noise_floor)
    shared = data.first_guess(identity_rank, within_rank)
    rank = shared.within.shape[1]
    within = [loadings(frames - frames.mean(axis=0), rank) for frames in data.classes]
    for _ in range(iterations):
        moments = [
            expect(Marginal(shared, own), frames)
            for own, frames in zip(within, data.classes, strict=True)
        ]
        identity, within, noise = maximise(moments, data.squares)
        shared = replace(shared, identity=identity, noise=data.floored(noise))
        if history is not None:
            history.append(sum(each.log_likelihood for each in moments))
    return LocalModels.of(shared, clusters, np.stack(within))


def adapt(
    shared: Plda, clusters: Sequence[Floats], *, shrinkage: float, iterations: int = 5
) -> LocalModels:
    """Fit only each cluster's G, drawn towards `shared.within` as if by `shrinkage` frames.

    This departs from the paper, whose free G overfits short clips. Infinite shrinkage is standard
    PLDA. As μ, F and Σ stay, the result compares with any other adapted from `shared`.
    """

    def own_within(centred: Floats) -> Floats:
        within = shared.within
        for _ in range(iterations):
            moments = expect(Marginal(shared, within), centred)
            within = moments.drawn_towards(shared.within, shrinkage).best_within(shared.identity)
        return within

    within = np.stack([own_within(frames - shared.mean) for frames in clusters])
    return LocalModels.of(shared, clusters, within)


def expect(marginal: Marginal, centred: Floats) -> Moments:
    """The E-step for one class."""
    posterior = marginal.infer(centred)
    count, h, w = len(centred), posterior.identity, posterior.within
    coupled = marginal.coupling @ posterior.covariance
    return Moments(
        xh=np.outer(centred.sum(axis=0), h),
        xw=centred.T @ w,
        hh=count * (posterior.covariance + np.outer(h, h)),
        wh=np.outer(w.sum(axis=0), h) - count * coupled,
        ww=w.T @ w + count * (marginal.within_covariance + coupled @ marginal.coupling.T),
        log_likelihood=posterior.log_likelihood,
    )


def maximise(moments: Sequence[Moments], squares: Floats) -> tuple[Floats, list[Floats], Floats]:
    """The exact joint M-step: F, a G for each of `moments`, and the squares left unexplained."""
    shares = [np.linalg.solve(each.ww, each.wh) for each in moments]
    xh = reduce(add, (m.xh - m.xw @ share for m, share in zip(moments, shares, strict=True)))
    hh = reduce(add, (m.hh - m.wh.T @ share for m, share in zip(moments, shares, strict=True)))
    identity = np.linalg.solve(hh, xh.T).T
    within = [each.best_within(identity) for each in moments]
    for each, own in zip(moments, within, strict=True):
        squares = squares - (identity * each.xh).sum(axis=1) - (own * each.xw).sum(axis=1)
    return identity, within, squares


def loadings(rows: Floats, rank: int) -> Floats:
    """The (D, rank) principal axes of `rows`, each as long as the rows' deviation along it."""
    sketch = rows
    if min(rows.shape) > 3 * rank + 10:
        # Subspace iteration: EM only needs a start, and exact axes would cost more than all of it.
        basis: Floats = np.random.default_rng(0).standard_normal((len(rows), rank + 10))
        for _ in range(3):
            basis = np.linalg.qr(rows @ (rows.T @ basis)).Q
        sketch = basis.T @ rows
    axes = principal_axes(sketch, rank).T
    found = axes * np.linalg.norm(sketch @ axes, axis=0) / np.sqrt(len(rows))
    return np.pad(found, ((0, 0), (0, rank - found.shape[1])))


class _Centred:
    """Training classes with the mean of all their frames taken off."""

    def __init__(self, classes: Sequence[Floats], noise_floor: float) -> None:
        shapes = {np.shape(frames)[1:] for frames in classes}
        require(
            len(shapes) == 1 and all(np.ndim(each) == 2 and np.size(each) for each in classes),
            "PLDA needs one or more classes, each a non-empty (frames, D) array with the same D",
        )
        self.count = sum(map(len, classes))
        self.mean = np.sum([each.sum(axis=0, dtype=float) for each in classes], axis=0) / self.count
        require(np.isfinite(self.mean).all(), "PLDA needs finite vectors, without NaN or infinity")
        self._rows = np.concatenate(classes, dtype=float)
        self._rows -= self.mean
        self.classes = np.split(self._rows, np.cumsum([len(frames) for frames in classes])[:-1])
        self.squares = reduce(add, ((frames**2).sum(axis=0) for frames in self.classes))
        self.floor = max(noise_floor * self.squares.mean() / self.count, 1e-12)

    def floored(self, squares: Floats) -> Floats:
        return np.maximum(squares / self.count, self.floor)

    def first_guess(self, identity_rank: int, within_rank: int) -> Plda:
        size = len(self.mean)
        means = np.stack([frames.mean(axis=0) for frames in self.classes])
        # The rows become residuals for a moment, as a copy would double a fit's memory.
        for frames, mean in zip(self.classes, means, strict=True):
            frames -= mean
        within = loadings(self._rows, min(within_rank, size))
        noise = self.floored(np.einsum("nd,nd->d", self._rows, self._rows))
        for frames, mean in zip(self.classes, means, strict=True):
            frames += mean
        identity = loadings(means, min(identity_rank, len(means) - 1, size))
        return Plda(self.mean, identity, within, noise)
