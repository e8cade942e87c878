import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph

from vfr.scorers.projections.base import Samples
from vfr.scorers.projections.classical import Lda, Pca
from vfr.scorers.projections.graphs import Dsnpe, Npe, Spp, nearest_others
from vfr.scorers.projections.tangent import Lltsa, Pltsa
from vfr.scorers.projections.wdspp import Wdspp
from vfr.scorers.solvers.embedding import cheapest_directions
from vfr.vectors import unit

RNG = np.random.default_rng(0)
LABELS = np.repeat(np.arange(4), 10)
ROWS = unit(2 + RNG.normal(size=(4, 12))[LABELS] + RNG.normal(size=(40, 12)))
POINTS = PCA().fit_transform(ROWS)
SAMPLES = Samples(ROWS, POINTS, LABELS)


def same_span(rows, others):
    return rows.shape == others.shape and subspace_angles(rows.T, others.T).max() < 1e-6


def test_the_eigenproblem_is_scipys_smallest_first():
    cost = np.cov(RNG.normal(size=(12, 30))) - np.eye(12)
    expected = eigh(cost, POINTS.T @ POINTS)[1].T
    assert np.allclose(np.abs(cheapest_directions(cost, POINTS)), np.abs(expected))


def test_pca_is_scikit_learns():
    projected = Pca(dimensions=5).learn(ROWS, LABELS).apply(3 * ROWS)
    assert np.allclose(np.abs(projected), np.abs(POINTS[:, :5]))


class WdsppWithoutGraph(Wdspp):
    def class_graph(self, rows):
        return np.eye(len(rows))


@pytest.mark.parametrize("projection", [Lda(energy=1), WdsppWithoutGraph(3, energy=1)])
def test_discriminants_span_scikit_learns(projection):
    expected = LinearDiscriminantAnalysis().fit(ROWS, LABELS).scalings_.T
    assert same_span(projection.learn(ROWS, LABELS).axes, expected)


def test_wdspp_weights_solve_the_stacked_least_squares():
    sample, mates = ROWS[0], ROWS[1:10]
    remoteness = expit(10 / 0.4 * (np.linalg.norm(mates - sample, axis=1) - 0.4))
    stack = np.vstack([mates.T, 0.08**0.5 * np.diag(remoteness), np.eye(9) - 1 / 9])
    expected = np.linalg.lstsq(stack, np.pad(sample, (0, 18)))[0]
    assert np.allclose(Wdspp(radius=0.4).class_graph(ROWS[:10])[0], [0, *expected])


def test_wdspp_cost_is_the_objective_summed_sample_by_sample():
    direction, total = RNG.normal(size=12), 0
    for label in range(4):
        values = POINTS[label == LABELS] @ direction
        for value, weights in zip(values, Wdspp().class_graph(ROWS[label == LABELS]), strict=True):
            total += (value - weights @ values) ** 2 + (value - values.mean()) ** 2
        total -= values.mean() ** 2
    assert direction @ Wdspp().cost(SAMPLES) @ direction == pytest.approx(total)


def test_npe_graph_is_that_of_locally_linear_embedding():
    expected = barycenter_kneighbors_graph(POINTS, 5, reg=1e-3)
    assert np.allclose(Npe().graph(POINTS).toarray(), expected.toarray(), atol=1e-6)


def test_spp_graph_is_a_lasso_over_the_others_and_dsnpe_keeps_classmates():
    graph = Spp(penalty=0.1, iterations=1000).graph(POINTS).toarray()
    atoms, lengths = unit(POINTS), np.linalg.norm(POINTS, axis=1)
    code = Lasso(0.1 / 24, fit_intercept=False, tol=1e-10).fit(atoms[1:].T, atoms[0]).coef_
    assert np.allclose(graph[0], [0, *code * lengths[0] / lengths[1:]], atol=1e-4)
    within = Dsnpe(penalty=0.1, iterations=1000).graph(POINTS, LABELS).toarray()
    assert np.allclose(within, graph * (LABELS[:, None] == LABELS))


def test_alignment_is_that_of_scikit_learns_ltsa():
    blocks = nearest_others(POINTS, 15)
    alignment = np.zeros((40, 40))
    for block in blocks:
        chart = np.linalg.svd(POINTS[block] - POINTS[block].mean(axis=0))[0][:, :3]
        alignment[np.ix_(block, block)] += np.eye(15) - 1 / 15 - chart @ chart.T
    ltsa = LocallyLinearEmbedding(n_neighbors=15, n_components=3, method="ltsa")
    assert same_span(np.linalg.eigh(alignment)[1][:, 1:4].T, ltsa.fit_transform(POINTS).T)

    class OnThoseBlocks(Lltsa):
        def blocks(self, samples):
            return blocks

    assert np.allclose(OnThoseBlocks().cost(SAMPLES), POINTS.T @ alignment @ POINTS)


def test_pltsa_blocks_cover_every_sample_and_overlap():
    uses = np.bincount(np.concatenate(Pltsa().blocks(SAMPLES)), minlength=40)
    assert uses.min() >= 1
    assert uses.sum() >= 60
