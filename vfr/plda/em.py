"""Expectation-maximisation for standard and heteroscedastic PLDA.

A class is an (n, D) array of frames, or (n, views, D) if each frame comes with augmented copies.
A frame's views share its weight, so copies show how faces vary but are no further evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from vfr.errors import require
from vfr.plda.local import LocalModels
from vfr.plda.model import Marginal, Plda, rows_of
from vfr.records import Floats
from vfr.vectors import principal_axes


@dataclass(frozen=True, eq=False)
class Moments:
    """Expected sums of products of frames x, identities h and within-class factors w."""

    x: Floats  # (D, classes): each class's sum
    h: Floats  # (p, classes)
    xw: Floats
    hh: Floats
    wh: Floats
    ww: Floats
    log_likelihood: float

    @classmethod
    def pooled(cls, classes: Sequence[Moments]) -> Moments:
        """Of classes that share one G."""
        x, h, *sums = zip(*(vars(each).values() for each in classes), strict=True)
        return cls(np.hstack(x), np.hstack(h), *(reduce(add, own) for own in sums))

    def drawn_towards(self, within: Floats, count: float) -> Moments:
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
    """Fit standard PLDA.

    Σ is kept above `noise_floor` times the mean variance. `history` collects the log-likelihood
    before each iteration.
    """
    data = _Centred(classes, noise_floor)
    model = data.first_guess(identity_rank, within_rank)
    for _ in range(iterations):
        each = (expect(model.marginal, frames) for frames in data.classes)
        moments = reduce(lambda *both: Moments.pooled(both), each)
        identity, (within,), explained = maximise([moments])
        model = Plda(data.mean, identity, within, data.floored(data.squares - explained))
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
    prior: Plda | None = None,
    shrinkage: float = 0.0,
) -> LocalModels:
    """Fit heteroscedastic PLDA: shared μ, F and Σ, and a G for each cluster.

    The paper leaves each G free. With a `prior` this is instead the MAP estimate in which each is
    drawn towards the prior's G as if by `shrinkage` frames, and `history` has the log posterior.
    """
    data = _Centred(clusters, noise_floor)
    if prior is None:
        shared, shrinkage = data.first_guess(identity_rank, within_rank), 0.0
        within = [loadings(_residuals(each), shared.within.shape[1]) for each in data.classes]
    else:
        shared = replace(prior, mean=data.mean, identity=data.identity_axes(identity_rank))
        within = [prior.within] * len(clusters)
    centre = shared.within
    for _ in range(iterations):
        moments = [
            expect(Marginal(shared, own), frames).drawn_towards(centre, shrinkage)
            for own, frames in zip(within, data.classes, strict=True)
        ]
        if history is not None:
            strain = sum(((own - centre) ** 2).sum(axis=1) @ (1 / shared.noise) for own in within)
            history.append(sum(each.log_likelihood for each in moments) - shrinkage * strain / 2)
        identity, within, explained = maximise(moments)
        squares = data.squares + len(clusters) * shrinkage * (centre**2).sum(axis=1)
        shared = replace(shared, identity=identity, noise=data.floored(squares - explained))
    return LocalModels.of(shared, clusters, np.stack(within))


def adapt(
    shared: Plda, clusters: Sequence[Floats], *, shrinkage: float, iterations: int = 5
) -> LocalModels:
    """The same MAP estimate of each cluster's G alone. Infinite shrinkage is standard PLDA.

    As μ, F and Σ stay, the result compares with any other adapted from `shared`.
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
    posterior, rows = marginal.infer(centred), rows_of(centred)
    count, h, w = len(centred), posterior.identity, posterior.within
    coupled, share = marginal.coupling @ posterior.covariance, count / len(rows)
    return Moments(
        x=share * rows.sum(axis=0)[:, None],
        h=h[:, None],
        xw=rows.T @ (share * w),
        hh=count * (posterior.covariance + np.outer(h, h)),
        wh=np.outer(share * w.sum(axis=0), h) - count * coupled,
        ww=share * w.T @ w + count * (marginal.within_covariance + coupled @ marginal.coupling.T),
        log_likelihood=posterior.log_likelihood,
    )


def maximise(moments: Sequence[Moments]) -> tuple[Floats, list[Floats], Floats]:
    """The exact joint M-step: F, a G for each of `moments`, and the squares that they explain."""
    pairs = [(each, np.linalg.solve(each.ww, each.wh)) for each in moments]
    xh = np.hstack([each.x for each in moments]) @ np.hstack([each.h for each in moments]).T
    xh_left = xh - reduce(add, (each.xw @ share for each, share in pairs))
    hh_left = reduce(add, (each.hh - each.wh.T @ share for each, share in pairs))
    identity = np.linalg.solve(hh_left, xh_left.T).T
    within = [each.best_within(identity) for each in moments]
    by_within = (np.vecdot(own, each.xw) for own, each in zip(within, moments, strict=True))
    return identity, within, reduce(add, by_within, np.vecdot(identity, xh))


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


def _residuals(frames: Floats) -> Floats:
    return (rows := rows_of(frames)) - rows.mean(axis=0)


class _Centred:
    """Training classes with the mean of all their frames taken off."""

    def __init__(self, classes: Sequence[Floats], noise_floor: float) -> None:
        require(
            len({np.shape(frames)[-1:] for frames in classes}) == 1
            and all(np.ndim(each) in (2, 3) and np.size(each) for each in classes),
            "PLDA needs one or more classes, each a non-empty (frames, D) array with the same D",
        )
        counts, rows = np.array(list(map(len, classes))), list(map(rows_of, classes))
        means = np.stack([each.mean(axis=0, dtype=float) for each in rows])
        self.count = counts.sum()
        self.mean = counts @ means / self.count
        require(np.isfinite(self.mean).all(), "PLDA needs finite vectors, without NaN or infinity")
        self._means, self._rows = means - self.mean, np.concatenate(rows, dtype=float)
        self._rows -= self.mean
        pieces = np.split(self._rows, np.cumsum(list(map(len, rows)))[:-1])
        self.classes = [own.reshape(each.shape) for own, each in zip(pieces, classes, strict=True)]
        self.squares = counts @ np.stack([(each**2).mean(axis=0) for each in pieces])
        self.floor = max(noise_floor * self.squares.mean() / self.count, 1e-12)

    def floored(self, squares: Floats) -> Floats:
        return np.maximum(squares / self.count, self.floor)

    def identity_axes(self, rank: int) -> Floats:
        return loadings(self._means, min(rank, len(self._means) - 1, len(self.mean)))

    def first_guess(self, identity_rank: int, within_rank: int) -> Plda:
        # The rows become residuals for a moment, as a copy would double a fit's memory.
        for frames, mean in zip(self.classes, self._means, strict=True):
            frames -= mean
        within = loadings(self._rows, min(within_rank, len(self.mean)))
        noise = np.einsum("nd,nd->d", self._rows, self._rows) / len(self._rows)
        for frames, mean in zip(self.classes, self._means, strict=True):
            frames += mean
        identity = self.identity_axes(identity_rank)
        return Plda(self.mean, identity, within, np.maximum(noise, self.floor))
