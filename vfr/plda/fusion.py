"""Rules that turn a probe's frame scores into one score a class."""

from collections.abc import Callable

import numpy as np

from vfr.records import Floats


def _log_mean_exp(scores: Floats, weights: Floats) -> Floats:
    peak = scores.max(axis=0)
    return peak + np.log(weights @ np.exp(scores - peak))


def _vote(scores: Floats, weights: Floats) -> Floats:
    return np.bincount(scores.argmax(axis=1), weights, minlength=scores.shape[1]).astype(float)


FUSIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "mean": lambda scores, weights: weights @ scores,
    "logsumexp": _log_mean_exp,
    "max": lambda scores, weights: scores.max(axis=0),
    "vote": _vote,
}


def fuse(scores: Floats, rule: str = "mean", weights: Floats | None = None) -> Floats:
    """Fuse (frames, classes) log scores to (classes,).

    `mean` is the product rule, `logsumexp` the sum rule, and `vote` the share of frames won.
    Each is normalised by the frames' total weight, so that long and short probes compare.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    return FUSIONS[rule](scores, weights / weights.sum())


def fuse_pieces(fused: Floats, rule: str, weights: Floats) -> Floats:
    """The fusion of a whole probe from the fusions of its pieces, so no frame need be kept."""
    return fuse(fused, "mean" if rule == "vote" else rule, weights)
