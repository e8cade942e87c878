"""Local models by pose and light, and the colours of hair and clothes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr.features.context import context, likeness
from vfr.features.templates import clustered, pooled
from vfr.matching.models import Models
from vfr.records import Box, Template


def faces(seed, count):
    rng = np.random.default_rng(seed)
    conditions = rng.uniform([0, -2, 0], [1.2, 0.5, 1], (count, 3))
    return rng.normal(size=(count, 5)), rng.uniform(0.01, 1, count), conditions


@given(st.integers(0, 999), st.integers(1, 60))
def test_a_template_stays_small_and_keeps_the_weighted_mean_however_it_grows(seed, count):
    rows, weights, conditions = faces(seed, count)
    grown, *rest = map(Template.of, rows, weights, conditions, strict=True)
    for each in rest:
        grown = pooled([grown, each])
    for template in (grown, clustered(rows, weights, conditions)):
        assert len(template.weights) <= 4
        assert template.weight == pytest.approx(weights.sum())
        np.testing.assert_allclose(template.mean, np.average(rows, 0, weights), atol=1e-4)


def test_a_profile_and_a_shadow_each_get_a_model():
    conditions = np.array([[0, 0, 0], [0.1, 0.1, 0.1], [1.1, 0, 0], [1, 0.1, 0], [0, -1.5, 0]])
    template = clustered(np.eye(3)[[0, 0, 1, 1, 2]], np.array([1, 1, 0.1, 0.1, 0.5]), conditions)
    np.testing.assert_allclose(template.means, np.eye(3)[[0, 2, 1]], atol=1e-6)


@given(st.integers(0, 999), st.lists(st.integers(1, 9), min_size=2, max_size=6))
def test_the_best_pair_of_models_is_that_of_a_loop(seed, counts):
    templates = [clustered(*faces(seed + at, count)) for at, count in enumerate(counts)]
    ours = Models.of(templates)
    theirs = ours.take(np.arange(len(ours))[::-1])
    rows = [np.vstack([each.mean, each.means]) for each in templates]
    expected = [[(one @ other.T).max() for other in rows[::-1]] for one in rows]
    np.testing.assert_allclose(ours.best(ours.means @ theirs.means.T, theirs), expected, atol=1e-4)


def test_clothes_are_told_apart_in_the_dark_and_say_little_when_out_of_the_picture():
    def seen(colour, light, lines=200):
        noise = np.random.default_rng(0).normal(1, 0.15, (lines, 200, 1))
        return context((light * noise * colour).astype(np.uint8), Box(75, 50, 50, 50))

    red, blue = (40, 50, 160), (160, 60, 40)
    alike = likeness([seen(red, 0.25), seen(red, 0.3), seen(blue, 0.25), seen(red, 0.25, 90)])[0]
    assert (alike[1] > 0.8, alike[2] < 0.3, alike[3]) == (True, True, pytest.approx(0.5, abs=0.02))
