"""Calibration from a published threshold and a cohort, on made-up embeddings."""

import numpy as np
import pytest

from vfr.features import Embedding
from vfr.matching.calibration import SURE
from vfr.matching.likelihood import LikelihoodRatio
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


def margins(probes, enrolled):
    """(probes, people) scores above the threshold for 1%."""
    templates = Templates.fit([FaceSet(n, face[None]) for n, face in enumerate(enrolled)])
    calibrator = PAIR.for_gallery(templates)
    return calibrator.identify(probes, templates, SURE, None) - calibrator.threshold(0.01)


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
