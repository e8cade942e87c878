"""Cohort normalisation: a score is judged beside the same face's scores against other people.

Arrays are (probes, people). A small cohort says little, so each estimate has a prior.
"""

import numpy as np

from vfr.records import Floats, Ints

# The prior counts as so many people: for a mean, and for a spread, which takes more to learn.
_MEAN_PRIOR, _SPREAD_PRIOR = 3, 20
# A score counts for at most this many deviations above the cohort's median: it may be a mate's.
_OUTLIER = 3.0


def equated(scores: Floats, cosines: Floats, cohort: Ints) -> Floats:
    """A scorer's scores on the scale of cosines: over the cohort they get their mean and spread.

    The cosines themselves are the prior. Two people fix a line, so they show nothing of a scorer.
    """
    ours, theirs = scores[:, cohort], cosines[:, cohort]
    slope = theirs.std(axis=1, keepdims=True) / (ours.std(axis=1, keepdims=True) + 1e-12)
    own = theirs.mean(axis=1, keepdims=True) + slope * (scores - ours.mean(axis=1, keepdims=True))
    shown = max(len(cohort) - 2, 0)
    return cosines + shown / (shown + _SPREAD_PRIOR) * (own - cosines)


def t_norm(scores: Floats, cohort: Floats, prior_mean: Floats) -> Floats:
    """`scores` less the mean, and over the deviation, of everybody else's in `cohort`.

    Both are in the prior's deviations, below which the cohort's is not believed to fall.
    """
    imagined = np.repeat(prior_mean.mean(axis=1, keepdims=True), _MEAN_PRIOR, axis=1)
    median = np.median(np.hstack([cohort, imagined]), axis=1, keepdims=True)
    cohort = np.minimum(cohort, median + _OUTLIER)
    total, squares = sum_of_others(cohort), sum_of_others(cohort**2)
    count = cohort.shape[1] - 1
    mean = (total + _MEAN_PRIOR * prior_mean) / (count + _MEAN_PRIOR)
    scatter = squares - total**2 / max(count, 1)
    variance = (scatter + _SPREAD_PRIOR) / (max(count - 1, 0) + _SPREAD_PRIOR)
    return (scores - mean) / np.sqrt(np.maximum(variance, 1))


def sum_of_others(values: Floats) -> Floats:
    return values.sum(axis=1, keepdims=True) - values
