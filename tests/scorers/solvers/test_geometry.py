import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.svm import SVC

from vfr.scorers.solvers.convex import squared_hull_distance
from vfr.scorers.solvers.lowrank import shrink_log, split_low_rank
from vfr.scorers.solvers.xmeans import xmeans


@given(st.floats(0, 5), st.floats(0.05, 50))
def test_log_shrinkage_beats_a_dense_grid(value, stiffness):
    def cost(s):
        return np.log1p(s) + stiffness * (s - value) ** 2 / 2

    shrunk = shrink_log(np.array(value), stiffness)
    assert shrunk >= 0
    assert cost(shrunk) <= cost(np.linspace(0, 5, 20_001)).min() + 1e-12


def test_a_low_rank_matrix_is_recovered_from_spikes():
    rng = np.random.default_rng(0)
    low_rank = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 400)) / 1200**0.5
    spikes = rng.normal(0, 0.2, (60, 400)) * (rng.random((60, 400)) < 0.05)
    found, rest = split_low_rank(low_rank + spikes)
    assert np.linalg.norm(found - low_rank) < 1e-4 * np.linalg.norm(low_rank)
    assert np.allclose(rest, spikes, atol=1e-4)


@given(st.integers(0, 99))
def test_hull_distance_is_a_hard_margin_svms_margin(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 12, 30))
    svm = SVC(kernel="linear", C=1e8, tol=1e-9).fit(np.vstack([first, second]), np.arange(24) < 12)
    distance = squared_hull_distance(first, second) ** 0.5
    assert distance == pytest.approx(2 / np.linalg.norm(svm.coef_), rel=1e-5)


def test_capped_hull_distance_is_a_general_solvers():
    first, second = np.random.default_rng(0).normal(size=(2, 6, 10))
    sums = {"type": "eq", "fun": lambda weights: weights.reshape(2, 6).sum(axis=1) - 1}
    best = minimize(
        lambda weights: np.sum((weights[:6] @ first - weights[6:] @ second) ** 2),
        np.full(12, 1 / 6),
        bounds=[(0, 0.22)] * 12,
        constraints=sums,
        tol=1e-12,
    )
    assert squared_hull_distance(first, second, 0.22) == pytest.approx(best.fun, rel=1e-5)


def test_overlapping_hulls_are_no_distance_apart():
    first, second = np.random.default_rng(0).normal(size=(2, 50, 3))
    assert squared_hull_distance(first, second) < 1e-9


def test_xmeans_finds_how_many_blobs_there_are():
    rng = np.random.default_rng(0)
    points = np.repeat(rng.normal(0, 20, (5, 10)), 30, axis=0) + rng.normal(size=(150, 10))
    assert sorted(map(list, xmeans(points))) == np.arange(150).reshape(5, 30).tolist()
