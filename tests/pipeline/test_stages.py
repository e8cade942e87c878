import json
from itertools import pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr.errors import SettingsError
from vfr.gallery.recipe import RECIPES, Recipe
from vfr.media import Pace
from vfr.opencv import cut_square
from vfr.pipeline.accumulate import most_varied, thinned
from vfr.pipeline.cuts import Cuts, Thumbnail, jump_among
from vfr.pipeline.detect import Finder
from vfr.pipeline.track import PATIENCE, Tracker
from vfr.records import Box, Detection, Face, Frame, Sample, Track
from vfr.scorers import SCORERS


def picture(seed, shift=0, light=1.0):
    blotches = np.random.default_rng(seed).uniform(0, 200, (9, 16, 3))
    return (light * np.roll(cv2.resize(blotches, (320, 180)), shift, axis=1)).astype(np.uint8)


def cuts_in(pictures):
    cuts, pairs = Cuts(), pairwise(map(Thumbnail.of, pictures))
    return [step for step, pair in enumerate(pairs, start=1) if cuts.step(*pair)]


@pytest.mark.parametrize("light", [1, 0.12])
def test_cuts_are_jumps_and_not_steady_motion(light):
    assert cuts_in(
        picture(seed, at, light) for at, seed in enumerate([0, 0, 0, 1, 1, 1, 2, 3])
    ) == [3, 6, 7]
    pan = [picture(0, 20 * at, light) for at in range(9)]
    assert cuts_in(pan) == []
    assert jump_among([old.change(new) for old, new in pairwise(map(Thumbnail.of, pan))]) is None


def test_a_caption_or_a_change_of_light_is_no_cut():
    captioned = picture(0)
    captioned[130:170] = 255
    assert cuts_in([picture(0), captioned, picture(0), picture(0, light=0.4)]) == []


def seen(box, score=1.0, time=0.0, looks=(1.0, 0.0)):
    return Detection(Frame(None, time), Face(Box(*box), score), np.array(looks))


@given(st.lists(st.lists(st.tuples(st.floats(0, 200), st.floats(10, 80)), max_size=5), max_size=8))
def test_the_tracker_gives_every_face_one_track_and_ends_them_all(frames):
    tracker, numbers = Tracker(), set()
    for step, places in enumerate(frames):
        faces = [seen((x, 0, side, side), time=step / 8) for x, side in places]
        linked = tracker.step(faces)
        assert sorted(map(id, linked.values())) == sorted(map(id, faces))
        numbers |= linked.keys()
    assert set(tracker.expire()) == numbers


def test_a_weak_detection_starts_no_track_and_must_look_like_the_one_that_it_goes_on():
    def linked(*faces):
        tracker = Tracker(strong=0.7)
        tracker.step([seen((0, 0, 50, 50), 0.9)])
        return tracker.step(faces)

    weak, strong = ([seen((x, 0, 50, 50), score, 0.1) for x in range(200)] for score in (0.6, 0.8))
    assert linked(weak[-1]) == {} and linked(strong[-1]) == {2: strong[-1]}
    assert linked(weak[5]) == {1: weak[5]} and linked(weak[0], strong[5]) == {1: strong[5]}
    wall, turned = (seen((5, 0, 50, 50), score, 0.1, (0.0, 1.0)) for score in (0.6, 0.8))
    assert linked(wall) == {} and linked(turned) == {1: turned}


def test_patience_is_in_seconds():
    tracker = Tracker()
    tracker.step([seen((0, 0, 50, 50))])
    assert tracker.expire(PATIENCE - 0.1) == []
    assert tracker.expire(PATIENCE + 0.1) == [1]


@pytest.mark.parametrize("shortest", [0.2, 0.5, 1.5])
def test_all_of_a_picture_is_scanned_within_the_shortest_time_though_nothing_moves(shortest):
    pace, image, times = Pace(shortest), picture(0), []

    def scan(part, *_, **__):
        times.extend([time] * (part is image))
        return []

    detector = SimpleNamespace(scan=scan, smallest_face=lambda *_: 12, weak=0.5)
    finder = Finder(detector, pace.scan, stills=False)
    for time in np.arange(0, 12, pace.longest_gap * 0.99):
        finder.step(Frame(image, time), [])
    assert np.diff([0, *times, 12]).max() <= shortest


@given(st.integers(-30, 40), st.integers(-30, 40), st.integers(1, 40))
def test_edge_pixels_stand_in_for_what_lies_outside_a_picture(x, y, side):
    image = picture(0)[:200:10, :250:10]
    padded = np.pad(image, ((80, 80), (80, 80), (0, 0)), "edge")
    wanted = padded[80 + y :, 80 + x :][:side, :side]
    np.testing.assert_array_equal(cut_square(image, Box(x, y, side, side), side), wanted)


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
    tracks = [
        Track(n, n, 1, 9, 1, None, sample.template, b"", (sample,) * 30) for n in range(count)
    ]
    for _ in range(2):
        tracks = thinned(tracks, 128)
        assert 115 <= sum(len(track.samples) for track in tracks) <= 128
