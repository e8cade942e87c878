"""The gallery's templates, and the features from which "mate or non-mate" is judged.

They use only templates, which are mean descriptors. A mean does not grow surer with a track's
length, as a sum of frame scores does, and it needs no scorer, so one calibration serves them all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vfr.features.templates import clustered
from vfr.matching.models import Models, closeness
from vfr.plda.em import loadings
from vfr.records import FaceSet, Floats, Ints, Template
from vfr.vectors import best_by_owner, evenly, unit

Features = dict[str, Floats]

_WHITENED_AXES, _WHITENING_ROWS = 32, 1500
_COHORT, _PEERS = 40, 200


def pair_features(probes: Floats, others: Floats) -> Features:
    """(probes, others) features that need no gallery."""
    products = probes @ others.T
    ours, theirs = (probes**2).sum(axis=1)[:, None], (others**2).sum(axis=1)
    return {
        "cosine": closeness(products / np.maximum(np.sqrt(ours * theirs), 1e-12)),
        # Means of varied faces are short, and all point towards the average face.
        "squared_norms": ours + theirs,
        # A mean of many histograms has fewer empty bins, and less noise to set it apart.
        "first_moments": _moment(probes, 1)[:, None] + _moment(others, 1),
        # Flat backgrounds and heavy compression fill the same few bins for everybody.
        "fourth_moments": np.log(_moment(probes, 4))[:, None] + np.log(_moment(others, 4)),
    }


def _moment(probes: Floats, power: int) -> Floats:
    """Of each template's values, scaled to a mean square of one."""
    squares = probes**2
    squares /= np.maximum(squares.mean(axis=1, keepdims=True), 1e-12)
    return np.maximum((squares ** (power / 2)).mean(axis=1), 1e-12)


@dataclass(frozen=True, eq=False)
class Whitening:
    """Damps the directions in which one person's own descriptors vary, as WCCN does."""

    scales: Floats  # (D,)
    axes: Floats  # (D, rank)
    centre: Floats  # the mean enrolled template

    @classmethod
    def fit(cls, sets: Sequence[FaceSet]) -> Whitening:
        means, residuals = [], []
        for each in sets:
            rows = each.with_augmented()
            means.append(rows.mean(axis=0))
            residuals.append(
                rows[evenly(len(rows), max(_WHITENING_ROWS // len(sets), 2))] - means[-1]
            )
        spread = np.concatenate(residuals)
        variances = (spread**2).mean(axis=0)
        scales = 1 / np.sqrt(variances + 0.3 * variances.mean() + 1e-9)
        axes = loadings(spread * scales, min(_WHITENED_AXES, len(spread) // 4 + 1))
        damping = 1 - 1 / np.sqrt(1 + (axes**2).sum(axis=0))
        axes = (unit(axes.T).T * np.sqrt(damping)).astype(np.float32)
        return cls(scales, axes, np.mean(means, axis=0))

    def __call__(self, probes: Floats) -> Floats:
        scaled = probes * self.scales
        return scaled - scaled @ self.axes @ self.axes.T


@dataclass(frozen=True, eq=False)
class Templates:
    """The template of every enrolled video, and of every person's photos."""

    whitening: Whitening
    owners: Ints
    models: Models
    whitened: Floats  # the mean of the faces and their augmentations

    @classmethod
    def fit(cls, sets: Sequence[FaceSet]) -> Templates:
        nobody = Models.of([template_of(sets[0])]).take(np.empty(0, int))
        return cls(Whitening.fit(sets), np.empty(0, int), nobody, nobody.means).updated(sets)

    def updated(self, sets: Sequence[FaceSet]) -> Templates:
        """With these people added, or replaced if they are there."""
        people = [each.person for each in sets]
        varied = np.stack([each.with_augmented().mean(axis=0) for each in sets])
        others = self._take(np.flatnonzero(~np.isin(self.owners, people)))
        return others.extended(people, list(map(template_of, sets)), varied)

    def extended(
        self, owners: Sequence[int], templates: Sequence[Template], varied: Floats | None = None
    ) -> Templates:
        """With more templates."""
        models, everybody = Models.of(templates), np.append(self.owners, owners)
        whitened = self.whitening(models.wholes if varied is None else varied)
        more = everybody, self.models + models, np.vstack([self.whitened, whitened])
        return Templates(self.whitening, *more)._take(np.argsort(everybody, kind="stable"))

    def _take(self, places: Ints) -> Templates:
        own = self.owners[places], self.models.take(places), self.whitened[places]
        return Templates(self.whitening, *own)

    @property
    def means(self) -> Floats:
        return self.models.wholes

    @property
    def peers(self) -> Ints:
        """The people who stand in for strangers."""
        return evenly(self.people, _PEERS)

    def likeness(self, score: Callable[[Models, Models], Floats]) -> Floats:
        """(people, peers) scores, kept for the next call. Anybody's own is infinite."""
        if "likeness_" not in vars(self):
            peers = self.models.take(np.searchsorted(self.owners, self.peers))
            scores = best_by_owner(score(self.models, peers).T, self.owners).T
            scores[self.peers, np.arange(len(peers))] = np.inf
            vars(self)["likeness_"] = scores
        return vars(self)["likeness_"]

    @property
    def people(self) -> int:
        return int(self.owners[-1]) + 1

    @property
    def cohort(self) -> Ints:
        """The people against whom every face is scored, however many are enrolled."""
        return evenly(self.people, _COHORT)

    @cached_property
    def directions(self) -> Floats:
        return unit(self.means)

    def cosines(self, probes: Floats) -> Floats:
        """(probes, people) cosines about the gallery's centre: quick, and enough to shortlist."""
        return best_by_owner(self._centred_cosines(probes), self.owners)

    def features(self, probes: Floats) -> Features:
        """Features for each of `probes` against each template."""
        whitened = closeness(unit(self.whitening(probes)) @ self._whitened.T)
        centred = self._centred_cosines(probes)
        cohort_mean, _ = self._cohort_statistics(whitened)
        _, cohort_deviation = self._cohort_statistics(centred)
        # How far the other people can be trusted as a cohort of non-mates.
        weight = np.float32((self.people - 1) / (self.people + 3))
        return pair_features(probes, self.means) | {
            "whitened": whitened,
            "cohort_weight": np.asarray(weight),
            "centred": weight * centred,
            "cohort_mean": weight * cohort_mean,
            "cohort_deviation": weight * cohort_deviation,
            # A non-mate from a group that the feature tells apart badly resembles several people.
            "runner_up": weight * self._runner_up(centred),
            # High if the others were recorded as this person was; only then do they stand in well.
            "cohort_similarity": weight * self._cohort_similarity,
            "gallery_size": np.log(np.asarray(len(self.owners), np.float32)),
        }

    def _centred_cosines(self, probes: Floats) -> Floats:
        return unit(self.whitening(probes - self.whitening.centre)) @ self._centred.T

    def _cohort_statistics(self, values: Floats) -> tuple[Floats, Floats]:
        """For each template, the mean and deviation of the other people's best values."""
        best, others = best_by_owner(values, self.owners), max(self.people - 1, 1)
        mean, square = ((own.sum(axis=1, keepdims=True) - own) / others for own in (best, best**2))
        return mean[:, self.owners], np.sqrt(np.maximum(square - mean**2, 0))[:, self.owners]

    def _runner_up(self, values: Floats) -> Floats:
        """For each template, the best value of anybody else, and at least 0."""
        best = best_by_owner(values, self.owners)
        second, first = np.split(
            np.partition(np.pad(best, ((0, 0), (0, 2))), -2)[:, -2:], 2, axis=1
        )
        return np.where(best == first, second, first)[:, self.owners]

    @cached_property
    def _cohort_similarity(self) -> Floats:
        cohort = evenly(len(self.owners), _PEERS)
        values = closeness(self.directions @ self.directions[cohort].T)
        return (
            np.ma.masked_array(values, self.owners[:, None] == self.owners[cohort])
            .mean(1)
            .filled(0)
        )

    @cached_property
    def _whitened(self) -> Floats:
        return unit(self.whitened)

    @cached_property
    def _centred(self) -> Floats:
        return unit(self.whitened - self.whitening(self.whitening.centre))


def template_of(faces: FaceSet) -> Template:
    """Enrolled faces have passed a check, so each counts in full."""
    return clustered(faces.vectors, np.ones(len(faces.vectors)), faces.conditions)
