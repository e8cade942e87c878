"""The measurements from which "same person or stranger" is judged.

They use only mean looks. A mean does not grow surer with a track's length, as a sum of frame
scores does, and it needs no scorer, so one calibration serves them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vfr.plda.em import loadings
from vfr.records import FaceSet, Floats, Ints
from vfr.vectors import best_by_owner, evenly, unit

Cues = dict[str, Floats]

_WHITENED_AXES, _WHITENING_ROWS = 32, 1500
_COHORT = 200


def closeness(cosines: Floats) -> Floats:
    """Cosines on a scale on which strangers' have a near-exponential tail."""
    return -np.log(np.maximum(1 - cosines, 1e-4))


def pair_cues(looks: Floats, others: Floats) -> Cues:
    """(looks, others) cues that need no gallery."""
    products = looks @ others.T
    ours, theirs = (looks**2).sum(axis=1)[:, None], (others**2).sum(axis=1)
    return {
        "direction": closeness(products / np.maximum(np.sqrt(ours * theirs), 1e-12)),
        # Means of varied faces are short, and all point towards the average face.
        "focus": ours + theirs,
        # A mean of many histograms has fewer empty bins, and less noise to set it apart.
        "fullness": _moment(looks, 1)[:, None] + _moment(others, 1),
        # Flat backgrounds and heavy compression fill the same few bins for everybody.
        "flatness": np.log(_moment(looks, 4))[:, None] + np.log(_moment(others, 4)),
        # The mean cosine of single frames, to which published thresholds apply.
        "framewise": closeness(products),
    }


def _moment(looks: Floats, power: int) -> Floats:
    """Of each look's values, scaled to a mean square of one."""
    squares = looks**2
    squares /= np.maximum(squares.mean(axis=1, keepdims=True), 1e-12)
    return np.maximum((squares ** (power / 2)).mean(axis=1), 1e-12)


@dataclass(frozen=True, eq=False)
class Whitening:
    """Damps the directions in which one person's own looks vary."""

    scales: Floats  # (D,)
    axes: Floats  # (D, rank)
    centre: Floats  # the mean enrolled look

    @classmethod
    def fit(cls, sets: Sequence[FaceSet]) -> "Whitening":
        means, residuals = [], []
        for each in sets:
            rows = each.with_variants()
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

    def __call__(self, looks: Floats) -> Floats:
        scaled = looks * self.scales
        return scaled - scaled @ self.axes @ self.axes.T


@dataclass(frozen=True, eq=False)
class Roster:
    """The mean look of every enrolled video, and of every person's photos."""

    whitening: Whitening
    owners: Ints
    looks: Floats
    whitened: Floats  # of the faces and their variants

    @classmethod
    def fit(cls, sets: Sequence[FaceSet]) -> "Roster":
        nobody = np.empty((0, sets[0].vectors.shape[1]), np.float32)
        return cls(Whitening.fit(sets), np.empty(0, int), nobody, nobody).updated(sets)

    def updated(self, sets: Sequence[FaceSet]) -> "Roster":
        """With these people added, or replaced if they are there."""
        kept = ~np.isin(self.owners, [each.person for each in sets])
        owners = np.append(self.owners[kept], [each.person for each in sets])
        looks = np.vstack([self.looks[kept], *(each.vectors.mean(axis=0) for each in sets)])
        varied = np.stack([each.with_variants().mean(axis=0) for each in sets])
        whitened = np.vstack([self.whitened[kept], self.whitening(varied)])
        order = np.argsort(owners, kind="stable")
        return replace(self, owners=owners[order], looks=looks[order], whitened=whitened[order])

    @property
    def people(self) -> int:
        return int(self.owners[-1]) + 1

    def resemblance(self, looks: Floats) -> Floats:
        """(looks, people) cosines about the gallery's centre: quick, and enough to shortlist."""
        return best_by_owner(self._centred_cosines(looks), self.owners)

    def cues(self, looks: Floats) -> Cues:
        """Cues for each of `looks` against each row of the roster."""
        whitened = closeness(unit(self.whitening(looks)) @ self._directions.T)
        centred = self._centred_cosines(looks)
        rivals_whitened, _ = self._among_rivals(whitened)
        _, rivals_spread = self._among_rivals(centred)
        # How far the other people can be trusted as stand-ins for strangers.
        trust = np.float32((self.people - 1) / (self.people + 3))
        return pair_cues(looks, self.looks) | {
            "whitened": whitened,
            "trust": np.asarray(trust),
            "centred": trust * centred,
            "rivals": trust * rivals_whitened,
            "rivals_spread": trust * rivals_spread,
            # A stranger from a group that the feature tells apart badly resembles several people.
            "runner_up": trust * self._best_rival(centred),
            # High if the others were recorded as this person was; only then do they stand in well.
            "kinship": trust * self._kinship,
            "size": np.log(np.asarray(len(self.owners), np.float32)),
        }

    def _centred_cosines(self, looks: Floats) -> Floats:
        return unit(self.whitening(looks - self.whitening.centre)) @ self._centred.T

    def _among_rivals(self, values: Floats) -> tuple[Floats, Floats]:
        """For each row of the roster, the mean and deviation of the other people's best values."""
        best, others = best_by_owner(values, self.owners), max(self.people - 1, 1)
        mean, square = (
            (each.sum(axis=1, keepdims=True) - each) / others for each in (best, best**2)
        )
        return mean[:, self.owners], np.sqrt(np.maximum(square - mean**2, 0))[:, self.owners]

    def _best_rival(self, values: Floats) -> Floats:
        """For each row of the roster, the best value of anybody else, and at least 0."""
        best = best_by_owner(values, self.owners)
        second, first = np.split(
            np.partition(np.pad(best, ((0, 0), (0, 2))), -2)[:, -2:], 2, axis=1
        )
        return np.where(best == first, second, first)[:, self.owners]

    def impostors(self, cue: str) -> "np.ma.MaskedArray[tuple[int, int], np.dtype[np.float32]]":
        """A pair cue of each row against a sample of the others, masked where the person is one."""
        cohort = evenly(len(self.owners), _COHORT)
        values = pair_cues(self.looks, self.looks[cohort])[cue]
        return np.ma.masked_array(values, self.owners[:, None] == self.owners[cohort])

    @cached_property
    def _kinship(self) -> Floats:
        return self.impostors("direction").mean(axis=1).filled(0)

    @cached_property
    def _directions(self) -> Floats:
        return unit(self.whitened)

    @cached_property
    def _centred(self) -> Floats:
        return unit(self.whitened - self.whitening(self.whitening.centre))
