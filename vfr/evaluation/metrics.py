"""Figures from score matrices. A score of minus infinity is a comparison that could not be made.

`truth` is each probe's own column, or -1 for a stranger.
"""

import math

import numpy as np

from vfr.records import Floats, Ints

_Z_95 = 1.959963984540054


def ranks(scores: Floats, truth: Ints) -> Floats:
    """Each probe's own person's rank from 1, or infinity. A tie goes to the earlier column."""
    own = scores[np.arange(len(scores)), truth][:, None]
    earlier = np.arange(scores.shape[1]) < truth[:, None]
    ahead = ((scores > own) | ((scores == own) & earlier)).sum(axis=1)
    return np.where((truth >= 0) & np.isfinite(own[:, 0]), ahead + 1, np.inf)


def cmc(own_ranks: Floats, longest: int) -> Floats:
    """The share of probes whose person is among the first 1, 2... `longest` candidates."""
    return np.searchsorted(np.sort(own_ranks), np.arange(1, longest + 1), "right") / len(own_ranks)


def wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest at 0% and 100%."""
    pull = _Z_95**2 / count
    reach = _Z_95 * math.sqrt(share * (1 - share) / count + pull / (4 * count))
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def sign_test(wins: int, losses: int) -> float:
    """The chance of so uneven a split either way, if each is a toss of a coin."""
    tosses = wins + losses
    return min(2 * sum(math.comb(tosses, n) for n in range(min(wins, losses) + 1)) / 2**tosses, 1)


def roc(genuine: Floats, impostors: Floats) -> tuple[Floats, Floats]:
    """False-accept and true-accept rates as the threshold falls through every score."""
    scores = np.concatenate([genuine, impostors])
    thresholds = np.append(np.inf, np.unique(scores[np.isfinite(scores)])[::-1])
    false, true = (
        1 - np.searchsorted(np.sort(each), thresholds) / len(each) for each in (impostors, genuine)
    )
    return false, true


def equal_error_rate(false: Floats, true: Floats) -> float:
    """Where the ROC has as many false accepts as false rejects, between its points."""
    # No threshold accepts a probe without a face, so the curve ends level.
    false, true = np.append(false, 1), np.append(true, true[-1])
    return float(np.interp(0, false - (1 - true), false))


def identification_rate(right: Floats, strangers: Floats, false_accept: float) -> float:
    """The share of `right` above the lowest threshold that lets `false_accept` of strangers pass.

    Both are best scores, one a probe. A probe whose best candidate is wrong has minus infinity.
    """
    allowed = min(math.floor(false_accept * len(strangers) + 1e-9), len(strangers) - 1)
    return float(np.mean(right > np.sort(strangers)[-allowed - 1]))
