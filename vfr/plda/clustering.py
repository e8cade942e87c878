"""Incremental clustering of one video's frames by PLDA likelihood ratio."""

import numpy as np

from vfr.plda.model import Plda
from vfr.records import Floats, Ints


class Similarity:
    """log p(a ∪ b) − log p(a) − log p(b) for groups of frames.

    A group is summarised as one row: its size, then its evidence about h in the basis that makes
    A diagonal. The summary of a union is the sum of the summaries.
    """

    def __init__(self, model: Plda) -> None:
        self._model = model

    def summarise(self, frames: Floats) -> Floats:
        """One summary for each of the (n, D) frames."""
        evidence, _ = self._model.marginal.project(frames - self._model.mean)
        return np.column_stack([np.ones(len(frames)), evidence @ self._model.spectrum[1]])

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self._cohesion(a + b) - self._cohesion(a) - self._cohesion(b)

    def _cohesion(self, summary: Floats) -> Floats:
        return self._model.cohesion(summary[..., :1], summary[..., 1:])


def cluster(model: Plda, frames: Floats, *, threshold: float = 0.0, smallest: int = 4) -> Ints:
    """Number each frame's cluster from 0. `threshold` is the paper's δ and `smallest` its η."""
    similarity = Similarity(model)
    summaries = similarity.summarise(frames)
    labels = np.zeros(len(frames), dtype=int)
    groups = summaries[:1].copy()

    def merge(source: int, target: int) -> None:
        nonlocal groups
        groups[target] += groups[source]
        groups = np.delete(groups, source, axis=0)
        labels[labels == source] = target
        labels[labels > source] -= 1

    for index, summary in enumerate(summaries[1:], start=1):
        fits = similarity(groups, summary)
        if fits.max() < threshold:
            labels[index] = len(groups)
            groups = np.vstack([groups, summary])
            continue
        labels[index] = fits.argmax()
        groups[labels[index]] += summary
        while len(groups) > 1:
            first, second = np.triu_indices(len(groups), 1)
            fits = similarity(groups[first], groups[second])
            if fits.max() < threshold:
                break
            merge(int(second[fits.argmax()]), int(first[fits.argmax()]))

    large = np.flatnonzero(groups[:, 0] >= smallest)
    if not len(large):
        return np.zeros_like(labels)
    homes = similarity(groups[:, None], groups[large]).argmax(axis=1)
    homes[large] = np.arange(len(large))
    return homes[labels]


def condense(model: Plda, points: Floats, weights: Floats, most: int) -> Ints:
    """Cluster weighted points incrementally, into at most `most`. Gives each one's cluster.

    A cluster is compared as one frame at its centre, so it keeps its reach however heavy it grows.
    """
    similarity, labels = Similarity(model), np.zeros(len(points), int)
    summaries = similarity.summarise(points)
    centres, masses, count = summaries[:most].copy(), np.zeros(most), 0
    for index in np.argsort(-weights, kind="stable").tolist():
        fits = similarity(centres[:count], summaries[index])
        is_new = count < most and not (fits >= 0).any()
        labels[index] = home = count if is_new else int(fits.argmax())
        count, masses[home] = count + is_new, masses[home] + weights[index]
        centres[home] += (summaries[index] - centres[home]) * (weights[index] / masses[home])
    return labels


def within_person(model: Plda, frames: Floats) -> Plda:
    """The model under which one video's frames cluster by pose and light.

    F is trained to ignore those, so they lie in G, and they last from one frame to the next. If
    that shows, half of G's variance is put between clusters. Otherwise there is one cluster.
    """
    mean, marginal = frames.mean(axis=0), model.marginal
    factors = (frames - mean) @ marginal.scaled_within @ marginal.within_covariance
    products = np.vecdot(factors[1:], factors[:-1])
    half = model.within * np.sqrt(0.5)
    lasts = products.sum() > 2 * np.linalg.norm(products)  # by two standard errors
    return Plda(mean, half * lasts, half, model.noise)
