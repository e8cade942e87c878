"""Calibration from a published threshold and a cohort, on made-up embeddings."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from tests.matching.made import JUNK, PAIR, SIZE, faces, like, models
from vfr.features.templates import pooled
from vfr.matching.likelihood import log_ratio
from vfr.matching.models import Models
from vfr.matching.templates import Templates
from vfr.records import FaceSet, Template
from vfr.vectors import unit

pytestmark = pytest.mark.usefixtures("made_up_junk")
any_example = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def margins(probes, enrolled, **how):
    """(probes, people) scores above the threshold for 1%."""
    templates = Templates.fit([FaceSet(n, face[None]) for n, face in enumerate(enrolled)])
    calibrator = PAIR.for_gallery(templates)
    return calibrator.identify(models(probes, **how), templates) - calibrator.threshold(0.01)


@pytest.mark.parametrize(("people", "kinship"), [(1, 0), (5, 0), (300, 0), (2, 0.1), (100, 0.3)])
def test_the_rate_holds_and_mates_are_named(people, kinship):
    rng = np.random.default_rng(0)
    enrolled, strangers = faces(rng, people, kinship=kinship), faces(rng, 3000, kinship=kinship)
    assert np.mean(margins(strangers, enrolled).max(axis=1) >= 0) <= 0.02
    mates = unit(enrolled + 0.8 * faces(rng, people))
    assert (margins(mates, enrolled).diagonal() >= 0).all()


def test_the_rate_holds_for_a_minority_who_resemble_each_other():
    rng = np.random.default_rng(0)
    enrolled = np.vstack([faces(rng, 40), faces(rng, 15, kinship=0.35)])
    assert np.mean(margins(faces(rng, 2000, kinship=0.35), enrolled).max(axis=1) >= 0) <= 0.02


def test_one_person_under_two_names_moves_nobody_else():
    rng = np.random.default_rng(0)
    ann, bob, cy = faces(rng, 3)
    probe = unit(cy + faces(rng, 1))
    apart, twins = margins(probe, [ann, bob, cy])[0, 2], margins(probe, [ann, ann, cy])[0, 2]
    assert twins == pytest.approx(apart, rel=0.1)


def test_faces_that_resemble_junk_match_nobody():
    poor = faces(np.random.default_rng(0), 50, kinship=0.5, axis=0)
    assert all(PAIR.is_unrecognisable(Template.of(each)) for each in poor)
    assert PAIR.compare(models(poor[:25]), models(poor[25:])).max() < PAIR.threshold(0.01)


@given(st.floats(0, 12), st.floats(0, 12), st.floats(1, 5))
def test_the_ratio_is_that_of_two_normal_densities(score, mean, deviation):
    expected = norm(mean, deviation).logpdf(score) - norm.logpdf(score)
    assert log_ratio(score, mean, deviation) == pytest.approx(expected, abs=1e-9)


def test_a_face_that_is_all_noise_matches_nobody():
    rng = np.random.default_rng(0)
    other = like(rng, face := faces(rng, 1)[0], 0.55)
    good, poor = (PAIR.compare(models([face], w), models([other])).item() for w in (1, 1e-5))
    assert poor < PAIR.threshold(0.01) < PAIR.threshold(0.001) < good
    assert PAIR.verify(Template.of(face, 1e-5), Template.of(other)) == pytest.approx(0, abs=0.1)


@any_example
@given(st.floats(0.1, 0.9), st.floats(1e-4, 1), st.floats(0, 1.2), st.integers(1, 6))
def test_no_poorer_face_is_named_more_easily(cosine, weight, turn, people):
    rng = np.random.default_rng(0)
    enrolled = unit(faces(rng, people) * ~JUNK.any(axis=0))
    probe = [like(rng, enrolled[0], cosine)]
    poor, sure = margins(probe, enrolled, weight=weight, turn=turn), margins(probe, enrolled)
    assert poor[0, 0] <= max(sure[0, 0] + 1e-4, 0)


def test_two_blurred_faces_must_be_more_alike_than_two_sharp_ones():
    rng = np.random.default_rng(0)
    pair = [face := faces(rng, 1)[0]], [like(rng, face, 0.38)]
    sharp, blurred = (PAIR.compare(*(models(own, blur=b) for own in pair)).item() for b in (0, 1.1))
    assert blurred < PAIR.threshold(0.01) < PAIR.threshold(0.001) < sharp


def test_two_unrecognisable_faces_only_resemble_each_other_however_alike():
    smudges = unit(faces(np.random.default_rng(0), 2, kinship=0.9) + 0.5 * JUNK[0])
    assert all(PAIR.is_unrecognisable(Template.of(each)) for each in smudges)
    score = PAIR.compare(models(smudges[:1]), models(smudges[1:])).item()
    assert PAIR.threshold(0.2) < score < PAIR.threshold(0.01 / 4)  # the laxest link


def test_a_profile_meets_its_own_profile_and_not_a_strangers():
    rng, threshold = np.random.default_rng(0), PAIR.threshold(0.01)
    (side,), strangers = np.split(faces(rng, 201, kinship=0.15), [1])
    (front,), probes = faces(rng, 1), [like(rng, side, 0.7), *strangers]

    def passes(turn, simplify=lambda template: template):
        person = pooled([Template.of(front, 5), Template.of(side, 0.3, np.array([turn, -2, 0]))])
        scores = PAIR.compare(models(probes, 0.3, turn), Models.of([simplify(person)]))
        return scores[:, 0] > threshold

    mate, *others = passes(1.2)
    assert mate and sum(others) <= 2
    assert not passes(1.2, lambda template: Template.of(template.mean, template.weight))[0]


def test_profiles_that_match_do_not_outweigh_good_faces_that_differ():
    rng = np.random.default_rng(0)
    ann, bob, side = faces(rng, 3)
    sides = [
        Template.of(each, 0.3, np.array([1.0, 0, 0])) for each in (side, like(rng, side, 0.55))
    ]
    whole = [
        pooled([Template.of(*pair), own])
        for *pair, own in zip((ann, bob), (5, 5), sides, strict=True)
    ]
    alone, beside = (PAIR.compare(*(Models.of([t]) for t in two)).item() for two in (sides, whole))
    assert beside < PAIR.threshold(0.01) < alone


def test_a_few_enrolled_look_alikes_are_held_to_a_stricter_standard():
    ann, bob, cy, kin, own = np.eye(SIZE)[2:7]
    family = unit(np.array([ann, bob, cy]) + 0.6 * kin)
    # Each probe is as like the first of its gallery, and nothing like the others.
    unrelated = margins([0.4 * ann + np.sqrt(0.84) * own], [ann, bob, cy])
    share = 0.4 / (family[0] @ ann)
    related = margins([share * ann + np.sqrt(1 - share**2) * own], family)
    assert related[0, 0] < unrelated[0, 0] - 1
