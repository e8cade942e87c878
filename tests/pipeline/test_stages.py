import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr.errors import SettingsError
from vfr.gallery.recipe import RECIPES, Recipe
from vfr.pipeline.accumulate import most_varied, thinned
from vfr.pipeline.cuts import Cuts
from vfr.pipeline.track import PATIENCE, Tracker
from vfr.records import Box, Face, Sample, Track
from vfr.scorers import SCORERS


def cuts_in(levels):
    cuts = Cuts()
    pictures = (np.full((9, 9, 3), level, np.uint8) for level in levels)
    return [step for step, picture in enumerate(pictures) if cuts.step(picture, step / 8)]


def test_cuts_are_jumps_and_not_steady_motion():
    assert cuts_in([0, 1, 2, 40, 41, 42, 55, 56]) == [0, 3, 6]
    assert cuts_in([0, 10, 20, 30, 42, 54, 66]) == [0]


@given(st.lists(st.lists(st.tuples(st.floats(0, 200), st.floats(10, 80)), max_size=5), max_size=8))
def test_the_tracker_gives_every_face_one_track_and_ends_them_all(frames):
    tracker, seen = Tracker(), set()
    for step, places in enumerate(frames):
        faces = [Face(Box(x, 0, side, side)) for x, side in places]
        linked = tracker.step(faces, step / 8)
        assert sorted(map(id, linked.values())) == sorted(map(id, faces))
        seen |= linked.keys()
    assert set(tracker.expire()) == seen


def test_a_weak_detection_starts_no_track_and_must_fit_one_closely():
    def linked(*faces):
        tracker = Tracker(strong=0.7)
        tracker.step([Face(Box(0, 0, 50, 50), 0.9)], 0)
        return tracker.step(faces, 0.1)

    weak, strong = ([Face(Box(x, 0, 50, 50), score) for x in range(200)] for score in (0.6, 0.8))
    reach = [sum(1 in linked(face) for face in faces) for faces in (weak, strong)]
    assert 0 < reach[0] < reach[1] < 200
    assert linked(weak[-1]) == {} and linked(strong[-1]) == {2: strong[-1]}
    assert linked(weak[0], strong[5]) == {1: strong[5]}


def test_patience_is_in_seconds():
    tracker = Tracker()
    tracker.step([Face(Box(0, 0, 50, 50))], 0)
    assert tracker.expire(PATIENCE - 0.1) == []
    assert tracker.expire(PATIENCE + 0.1) == [1]


def test_the_samples_kept_are_good_and_unlike_each_other():
    views, qualities = [0, 0, 0, 1, 1, 2], [0.8, 0.9, 0.8, 0.4, 0.5, 0.3]
    samples = [
        Sample(time, None, None, np.eye(3)[view], qualities[time])
        for time, view in enumerate(views)
    ]
    assert [sample.time for sample in most_varied(samples, 3)] == [1, 4, 5]


@pytest.mark.parametrize("scorer", SCORERS)
@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_is_plain_data(name, scorer):
    recipe = RECIPES[name].customised(scorer=scorer)
    assert Recipe.from_json(json.loads(json.dumps(recipe.to_json()))) == recipe


def test_the_paper_recipes_have_the_papers_settings():
    mobo, honda = RECIPES["paper-mobo"], RECIPES["paper-honda"]
    assert mobo.feature.describe(np.zeros((1, 40, 40), np.uint8)).shape == (1, 1475)
    assert (honda.feature.size, honda.feature.equalise) == (20, True)
    scorer = mobo.scorer
    assert (scorer.identity_rank, scorer.within_rank, scorer.threshold) == (24, 24, 0)
    assert (scorer.smallest_cluster, scorer.shrinkage, scorer.fade) == (4, 0, 0)
    assert mobo.customised(scorer="plda").scorer.identity_rank == 24
    assert mobo.customised(scorer="sanp").scorer.by_rank


def test_a_setting_that_two_parts_have_needs_its_parts_name():
    with pytest.raises(SettingsError, match=r"feature\.threshold or scorer\.threshold"):
        RECIPES["neural"].customised(settings={"threshold": "1"})
    assert RECIPES["neural"].customised(settings={"scorer.threshold": "1"}).scorer.threshold == 1


@pytest.mark.parametrize("count", [10, 600, 5000])
def test_thinning_leaves_faces_however_many_tracks_share_them(count):
    sample = Sample(0.0, None, np.ones(2), np.ones(2), 1.0)
    tracks = [Track(n, n, 1, 1, 9, 1, None, None, b"", (sample,) * 30) for n in range(count)]
    for _ in range(2):
        tracks = thinned(tracks, 128)
        assert 115 <= sum(len(track.samples) for track in tracks) <= 128
