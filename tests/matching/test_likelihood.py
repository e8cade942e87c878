"""Calibration from a published threshold and a cohort, on made-up embeddings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from vfr.features import Embedding
from vfr.matching.calibration import SURE
from vfr.matching.likelihood import LikelihoodRatio, log_ratio
from vfr.matching.normalisation import equated
from vfr.matching.templates import Templates
from vfr.records import FaceSet
from vfr.vectors import unit

SIZE = 128
# That 1 pair in 1,000 of random directions reaches.
PAIR = LikelihoodRatio(Embedding(threshold=0.27))


@pytest.fixture(autouse=True)
def junk(monkeypatch):
    monkeypatch.setattr("vfr.matching.likelihood.junk_of", lambda _: np.eye(SIZE)[:2])


def faces(rng, count, *, kinship=0.0, axis=2):
    """Any two have a cosine of about `kinship`."""
    own = unit(rng.normal(size=(count, SIZE)))
    return unit(np.sqrt(1 - kinship) * own + np.sqrt(kinship) * np.eye(SIZE)[axis])


def margins(probes, enrolled, scores=None):
    """(probes, people) scores above the threshold for 1%."""
    templates = Templates.fit([FaceSet(n, face[None]) for n, face in enumerate(enrolled)])
    calibrator = PAIR.for_gallery(templates)
    return calibrator.identify(probes, templates, SURE, scores) - calibrator.threshold(0.01)


@pytest.mark.parametrize(("people", "kinship"), [(1, 0), (5, 0), (300, 0), (2, 0.1), (100, 0.3)])
def test_the_rate_holds_and_mates_are_named(people, kinship):
    rng = np.random.default_rng(0)
    enrolled, strangers = faces(rng, people, kinship=kinship), faces(rng, 3000, kinship=kinship)
    assert np.mean(margins(strangers, enrolled).max(axis=1) >= 0) <= 0.02
    mates = unit(enrolled + 0.8 * faces(rng, people))
    assert (margins(mates, enrolled).diagonal() >= 0).all()


def test_one_person_under_two_names_moves_nobody_else():
    rng = np.random.default_rng(0)
    ann, bob, cy = faces(rng, 3)
    probe = unit(cy + faces(rng, 1))
    apart, twins = margins(probe, [ann, bob, cy])[0, 2], margins(probe, [ann, ann, cy])[0, 2]
    assert twins == pytest.approx(apart, rel=0.1)


def test_faces_that_resemble_junk_match_nobody():
    poor = faces(np.random.default_rng(0), 50, kinship=0.5, axis=0)
    assert all(map(PAIR.is_unrecognisable, poor))
    assert PAIR.compare(poor[:25], poor[25:]).max() < PAIR.threshold(0.01)


@given(st.floats(0, 12), st.floats(1e-3, 50), st.floats(1e-3, 50))
def test_the_ratio_is_that_of_two_normal_densities(score, ours, theirs):
    mean = 7.8 * np.sqrt(ours / (ours + 0.1) * theirs / (theirs + 0.1))
    expected = norm(mean, np.hypot(1, mean / 3)).logpdf(score) - norm.logpdf(score)
    found = log_ratio(np.array([[score]]), np.array([ours]), np.array([theirs]))
    assert found.item() == pytest.approx(expected, abs=1e-9)


def test_a_face_that_is_all_noise_matches_nobody():
    face = faces(np.random.default_rng(0), 1)
    other = unit(face + 1.5 * faces(np.random.default_rng(1), 1))
    good, poor = (PAIR.compare(face, other, (np.array([w]), SURE)).item() for w in (1, 1e-5))
    assert poor < PAIR.threshold(0.01) < PAIR.threshold(0.001) < good


@given(st.integers(0, 2**32 - 1), st.floats(0.01, 100), st.floats(-100, 100))
def test_a_scorer_that_is_linear_in_the_cosine_is_equated_to_it(seed, slope, offset):
    cosines = np.random.default_rng(seed).uniform(-1, 1, (3, 50))
    np.testing.assert_allclose(
        equated(slope * cosines + offset, cosines, np.arange(9)), cosines, atol=1e-6
    )


def test_the_scorers_own_score_decides_but_cannot_outbid_the_faces():
    rng = np.random.default_rng(0)
    enrolled = faces(rng, 60)
    mates, strangers = unit(enrolled + 1.3 * faces(rng, 60)), faces(rng, 500)
    cosines = mates @ enrolled.T
    assert (margins(mates, enrolled, cosines).diagonal() >= 0).mean() > 0.9
    doubting = cosines - 0.8 * np.eye(60) * cosines
    assert (margins(mates, enrolled, doubting).diagonal() >= 0).mean() < 0.3
    spiky = np.exp(60 * strangers @ enrolled.T)
    assert (margins(strangers, enrolled, spiky).max(axis=1) >= 0).mean() <= 0.02
