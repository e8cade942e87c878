import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize, nnls
from sklearn.linear_model import Lasso, Ridge, orthogonal_mp

from vfr.scorers.solvers.dictionary import Dictionary
from vfr.scorers.solvers.ksvd import learn_atoms, matching_pursuit
from vfr.scorers.solvers.robust import collaborative_codes, sparse_codes
from vfr.vectors import principal_axes, unit


def problem(atoms, width, seed=0):
    rows = unit(np.random.default_rng(seed).normal(0.5, 1, (atoms + 3, width)))
    return rows[3:], rows[:3], Dictionary.of(rows[3:])


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 99))
def test_ridge_is_scikit_learns(count, width, seed):
    atoms, probes, dictionary = problem(count, width, seed)
    expected = Ridge(0.01, fit_intercept=False).fit(atoms.T, probes.T).coef_
    assert np.allclose(dictionary.ridge(dictionary.coordinates(probes), 0.01), expected)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("shape", [(15, 40), (40, 15)])
def test_lasso_is_scikit_learns_and_meets_the_optimality_conditions(shape, positive):
    atoms, probes, dictionary = problem(*shape)
    codes = dictionary.lasso(dictionary.coordinates(probes), 0.01, 10_000, positive=positive)
    alpha = 0.01 / (2 * shape[1])
    oracle = Lasso(alpha, fit_intercept=False, positive=positive, tol=1e-13, max_iter=10**6)
    assert np.allclose(codes, oracle.fit(atoms.T, probes.T).coef_, atol=1e-6)
    slopes = 2 * (probes - codes @ atoms) @ atoms.T
    assert np.allclose(slopes[codes != 0], 0.01 * np.sign(codes[codes != 0]), atol=1e-7)
    assert (slopes if positive else np.abs(slopes)).max() <= 0.01 + 1e-7


def test_a_positive_lasso_without_penalty_is_nnls():
    atoms, probes, dictionary = problem(15, 40)
    codes = dictionary.lasso(dictionary.coordinates(probes), 0.0, 500, positive=True)
    assert np.allclose(codes, [nnls(atoms.T, probe)[0] for probe in probes])


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_principal_axes_are_the_singular_vectors_that_hold_the_energy(shape):
    rows = problem(*shape)[0]
    _, singular, right = np.linalg.svd(rows, full_matrices=False)
    count = np.searchsorted(np.cumsum(singular**2), 0.8 * len(rows)) + 1
    assert np.allclose(np.abs(principal_axes(rows, energy=0.8)), np.abs(right[:count]))


def test_collaborative_coding_closes_the_duality_gap():
    atoms, probes, dictionary = problem(8, 30)
    codes, errors = collaborative_codes(dictionary, probes, 0.3, iterations=5000, growth=1)
    assert np.allclose(codes @ atoms + errors, probes)

    def dual(u):
        return (atoms @ u) @ (atoms @ u) / 4 - u @ probes[0], atoms @ u @ atoms / 2 - probes[0]

    best = minimize(dual, np.zeros(30), jac=True, bounds=[(-0.3, 0.3)] * 30, tol=1e-15)
    assert codes[0] @ codes[0] + 0.3 * np.abs(errors[0]).sum() == pytest.approx(-best.fun)


@pytest.mark.parametrize("coder", [collaborative_codes, sparse_codes])
def test_robust_coders_put_an_occlusion_in_the_error(coder):
    atoms, _, dictionary = problem(10, 200)
    occlusion = np.where(np.arange(200) < 15, 0.3, 0)
    codes, errors = coder(dictionary, atoms[:1] + occlusion, 1.0)
    assert np.allclose(codes, np.eye(10)[0], atol=0.02)
    assert np.allclose(errors, occlusion, atol=0.02)


def test_matching_pursuit_is_scikit_learns():
    atoms, probes, _ = problem(25, 15)
    expected = orthogonal_mp(atoms.T, probes.T, n_nonzero_coefs=5).T
    assert np.allclose(matching_pursuit(atoms, probes, 5), expected)


def test_ksvd_fits_sparse_mixtures_better_than_its_start():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(200, 12)) * (rng.random((200, 12)) < 0.12)) @ problem(12, 30)[0]

    def error(iterations):
        atoms = learn_atoms(rows, 12, 3, iterations)
        assert np.allclose(np.linalg.norm(atoms, axis=1), 1)
        return np.sum((rows - matching_pursuit(atoms, rows, 3) @ atoms) ** 2)

    assert error(15) < error(0) / 3
