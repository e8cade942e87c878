"""X-means: k-means that splits clusters while the Bayesian information criterion approves."""

import numpy as np

from vfr.records import Floats, Ints
from vfr.scorers.solvers.linear import class_means, members, squared_lengths
from vfr.vectors import NEGLIGIBLE

SMALLEST_TO_SPLIT = 8
POINTS_PER_CLUSTER = 5


def information(points: Floats, labels: Ints) -> float:
    """The BIC of spherical Gaussians that share one variance. Higher is better."""
    (count, width), sizes = points.shape, np.bincount(labels)
    freedom = width * (count - len(sizes))
    error = squared_lengths(points - class_means(points, labels)[labels]).sum()
    variance = max(error / freedom, NEGLIGIBLE)
    likelihood = (
        sizes @ np.log(sizes / count) - (count * width * np.log(2 * np.pi * variance) + freedom) / 2
    )
    return float(likelihood - len(sizes) * (width + 1) * np.log(count) / 2)


def _kmeans(points: Floats, centres: Floats | None = None) -> Ints:
    """Labels from k-means started at `centres`, or from 2-means."""
    from sklearn.cluster import KMeans

    if centres is None:
        return KMeans(2, n_init=1, random_state=0).fit_predict(points)
    return KMeans(len(centres), init=centres, n_init=1).fit_predict(points)


def _can_split(points: Floats) -> bool:
    return len(points) >= SMALLEST_TO_SPLIT and float(points.var(axis=0).sum()) > NEGLIGIBLE


def xmeans(points: Floats) -> list[Ints]:
    """The row numbers of each cluster."""
    if not _can_split(points):
        return [np.arange(len(points))]
    clusters = members(_kmeans(points))
    while True:
        room = len(points) // POINTS_PER_CLUSTER - len(clusters)
        centres: list[Floats] = []
        for cluster in clusters:
            inside, parts = points[cluster], np.zeros(len(cluster), int)
            if room > 0 and _can_split(inside):
                halves = _kmeans(inside)
                if information(inside, halves) > information(inside, parts):
                    parts, room = halves, room - 1
            centres.extend(class_means(inside, parts))
        refined = members(_kmeans(points, np.stack(centres)))
        if len(refined) <= len(clusters):
            return clusters
        clusters = refined
