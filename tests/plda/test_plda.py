"""The fast forms against dense Gaussians, and EM against planted truth."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from vfr import plda
from vfr.errors import SettingsError

seeds = st.integers(0, 2**32 - 1)


def random_model(rng, size=7, p=3, q=2):
    identity, within = rng.normal(size=(size, p)), rng.normal(size=(size, q))
    return plda.Plda(rng.normal(size=size), identity, within, rng.uniform(0.2, 1, size))


def sample(rng, model, count, within=None):
    within = model.within if within is None else within
    centre = model.mean + model.identity @ rng.normal(size=model.identity.shape[1])
    noise = rng.normal(size=(count, len(centre))) * np.sqrt(model.noise)
    return centre + rng.normal(size=(count, within.shape[1])) @ within.T + noise


def dense_log_likelihood(model, frames, within=None):
    within = model.within if within is None else within
    n = len(frames)
    covariance = np.kron(np.ones((n, n)), model.identity @ model.identity.T)
    covariance += np.kron(np.eye(n), within @ within.T + np.diag(model.noise))
    return multivariate_normal(np.tile(model.mean, n), covariance).logpdf(frames.ravel())


@given(seeds, st.integers(1, 6), st.integers(0, 4), st.integers(0, 4))
def test_likelihood_equals_the_dense_gaussian(seed, count, p, q):
    rng = np.random.default_rng(seed)
    model = random_model(rng, p=p, q=q)
    frames = sample(rng, model, count)
    assert model.log_likelihood(frames) == pytest.approx(dense_log_likelihood(model, frames))
    alone = [dense_log_likelihood(model, frame[None]) for frame in frames]
    assert model.log_densities(frames) == pytest.approx(alone)


@given(seeds, st.integers(1, 4), st.integers(1, 4))
def test_similarity_is_the_dense_likelihood_ratio(seed, first, second):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    a, b = sample(rng, model, first), sample(rng, model, second)
    similarity = plda.Similarity(model)
    apart = dense_log_likelihood(model, a) + dense_log_likelihood(model, b)
    found = similarity(similarity.summarise(a).sum(axis=0), similarity.summarise(b).sum(axis=0))
    assert found == pytest.approx(dense_log_likelihood(model, np.vstack([a, b])) - apart)


@given(seeds, st.booleans())
def test_frame_scores_equal_the_dense_predictive_gaussian(seed, heteroscedastic):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    clusters = [sample(rng, model, count) for count in (1, 3, 5)]
    within = rng.normal(size=(3, 7, 2)) if heteroscedastic else None
    frames = sample(rng, model, 4)
    expected = [
        [
            dense_log_likelihood(model, np.vstack([cluster, frame]), own)
            - dense_log_likelihood(model, cluster, own)
            for cluster, own in zip(
                clusters, within if heteroscedastic else [None] * 3, strict=True
            )
        ]
        for frame in frames
    ]
    scores = plda.LocalModels.of(model, clusters, within).score(frames)
    np.testing.assert_allclose(scores, expected, rtol=1e-9)


@pytest.mark.parametrize("train", [plda.train, plda.train_local])
@given(seeds)
def test_em_never_lowers_the_likelihood(train, seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    history = []
    classes = [sample(rng, model, rng.integers(1, 9)) for _ in range(6)]
    train(classes, 3, 2, iterations=12, history=history)
    assert len(history) == 12
    assert all(after >= before - 1e-8 for before, after in pairwise(history))


def covariance_error(found, planted):
    return np.linalg.norm(found @ found.T - planted @ planted.T) / np.linalg.norm(
        planted @ planted.T
    )


def test_standard_em_recovers_planted_covariances():
    rng = np.random.default_rng(0)
    truth = random_model(rng, size=10)
    found = plda.train([sample(rng, truth, 8) for _ in range(500)], 3, 2, iterations=15)
    assert covariance_error(found.identity, truth.identity) < 0.15
    assert covariance_error(found.within, truth.within) < 0.1
    np.testing.assert_allclose(found.noise, truth.noise, rtol=0.2)


def test_heteroscedastic_em_recovers_each_clusters_own_covariance():
    rng = np.random.default_rng(0)
    truth = random_model(rng, size=10)
    planted = rng.normal(size=(12, 10, 2))
    clusters = [sample(rng, truth, 1500, own) for own in planted]
    free = plda.train_local(clusters, 11, 2, iterations=15)
    adapted = plda.adapt(truth, clusters, shrinkage=1, iterations=300)
    for found in (free, adapted):
        assert max(map(covariance_error, found.within, planted, strict=True)) < 0.15
    np.testing.assert_allclose(free.shared.noise, truth.noise, rtol=0.15)


def test_great_shrinkage_is_standard_plda():
    rng = np.random.default_rng(0)
    model = random_model(rng)
    clusters, frames = [sample(rng, model, 6) for _ in range(3)], sample(rng, model, 5)
    shrunk = plda.adapt(model, clusters, shrinkage=1e12)
    np.testing.assert_allclose(
        shrunk.score(frames), plda.LocalModels.of(model, clusters).score(frames)
    )


def test_clustering_finds_planted_groups_and_absorbs_a_stray_frame():
    rng = np.random.default_rng(0)
    model = random_model(rng, size=60, p=12)
    a, b, stray = sample(rng, model, 12), sample(rng, model, 8), sample(rng, model, 1)
    labels = plda.cluster(model, np.vstack([a[:6], b, stray, a[6:]]))
    assert np.delete(labels, 14).tolist() == [0] * 6 + [1] * 8 + [0] * 6
    assert labels[14] in (0, 1)


@given(seeds, st.integers(1, 30), st.floats(-5, 20))
def test_clusters_are_large_enough_or_there_is_one(seed, count, threshold):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    frames = np.vstack([sample(rng, model, 10) for _ in range(3)])[:count]
    sizes = np.bincount(plda.cluster(model, frames, threshold=threshold))
    assert sizes.sum() == count
    assert len(sizes) == 1 or sizes.min() >= 4


def test_fusion_rules():
    scores = np.array([[-1.0, -2000], [-4, -3], [-5, -2]])
    np.testing.assert_allclose(plda.fuse(scores, "mean"), scores.mean(axis=0))
    np.testing.assert_allclose(plda.fuse(scores, "logsumexp"), logsumexp(scores, 0) - np.log(3))
    np.testing.assert_allclose(plda.fuse(scores, "max"), [-1, -2])
    np.testing.assert_allclose(plda.fuse(scores, "vote"), [1 / 3, 2 / 3])


@pytest.mark.parametrize("rule", plda.FUSIONS)
@given(seeds, st.integers(1, 9))
def test_a_track_can_be_fused_in_pieces(rule, seed, cut):
    scores = np.random.default_rng(seed).normal(size=(10, 3))
    pieces = np.stack([plda.fuse(scores[:cut], rule), plda.fuse(scores[cut:], rule)])
    found = plda.fuse_pieces(pieces, rule, np.array([cut, 10.0 - cut]))
    np.testing.assert_allclose(found, plda.fuse(scores, rule))


@pytest.mark.parametrize(
    "classes", [[np.ones((1, 5))], [np.ones((4, 5))] * 2, list(np.eye(5)[:, None])]
)
def test_degenerate_data_gives_finite_scores(classes):
    assert np.isfinite(plda.train_local(classes).score(np.zeros((2, 5)))).all()


@pytest.mark.parametrize(
    "classes", [[], [np.ones(3)], [np.ones((2, 3)), np.ones((2, 4))], [np.full((2, 3), np.nan)]]
)
def test_bad_data_is_refused(classes):
    with pytest.raises(SettingsError):
        plda.train(classes)


@given(seeds, st.floats(0.5, 50))
def test_map_em_never_lowers_the_posterior(seed, shrinkage):
    rng, history = np.random.default_rng(seed), []
    model = random_model(rng)
    classes = [sample(rng, model, 3 * rng.integers(1, 5)).reshape(-1, 3, 7) for _ in range(6)]
    plda.train_local(classes, 3, iterations=12, history=history, prior=model, shrinkage=shrinkage)
    assert all(after >= before - 1e-8 for before, after in pairwise(history))


@given(seeds, st.integers(2, 5))
def test_copies_of_a_frame_are_no_further_evidence(seed, copies):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    classes, probes = [sample(rng, model, count) for count in (3, 4, 5, 6)], sample(rng, model, 4)
    copied = [each[:, None].repeat(copies, axis=1) for each in classes]
    scores = (
        plda.train_local(own, 3, prior=plda.train(own, 3, 2), shrinkage=5).score(probes)
        for own in (classes, copied)
    )
    np.testing.assert_allclose(*scores, rtol=1e-6)


def test_the_shrinkage_follows_how_much_covariances_differ():
    rng = np.random.default_rng(0)
    model = random_model(rng, size=20)

    def chosen(spread, count=40):
        planted = model.within + spread * rng.normal(size=(12, 20, 2))
        return plda.best_shrinkage(model, [sample(rng, model, count, own) for own in planted])

    assert chosen(1) <= 30 and chosen(0) >= 1000
    assert chosen(1, count=1) == 1e6


def test_frames_cluster_by_what_varies_within_a_person():
    rng = np.random.default_rng(0)
    model = random_model(rng, size=60, p=12, q=6)
    poses = np.repeat(1.5 * np.eye(6)[:3] - 1.5 * np.eye(6)[3:], 10, axis=0)
    frames = sample(rng, model, 30, 0.3 * model.within) + 1.5 * poses @ model.within.T
    assert not plda.cluster(model, frames).any()
    labels = plda.cluster(plda.within_person(model, frames), frames)
    assert labels.tolist() == [0] * 10 + [1] * 10 + [2] * 10
