from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr.errors import SettingsError
from vfr.evaluation import Dataset, Item, Protocol
from vfr.evaluation.images import as_images, spoiled

seeds = st.integers(0, 1000)


def dataset(*sizes):
    return Dataset(
        "test",
        [
            Item(f"p{person}/clip{n}.mp4", f"p{person}", np.zeros((1, 4)), subject=f"s{n}")
            for person, size in enumerate(sizes)
            for n in range(size)
        ],
    )


def labels(data, places):
    return Counter(data.items[place].label for place in places)


@given(st.lists(st.integers(2, 9), min_size=3, max_size=6), st.integers(2, 6), seeds)
def test_folds_test_everything_once_and_keep_everyone_enrolled(sizes, count, seed):
    data = dataset(*sizes, 1)
    splits = Protocol(folds=[count], seed=seed).splits(data)
    assert len(splits) == count
    assert sorted(place for split in splits for place in split.probes) == list(range(sum(sizes)))
    for split in splits:
        assert sorted(split.gallery + split.probes) == list(range(len(data.items)))
        assert len(labels(data, split.gallery)) == len(sizes) + 1


@given(seeds)
def test_no_subject_is_on_both_sides(seed):
    data = dataset(7, 5, 6)
    for split in Protocol(folds=[3], by_subject=True, seed=seed).splits(data):
        ours, theirs = (
            {data.items[p].subject for p in side} for side in (split.gallery, split.probes)
        )
        assert theirs
        assert not ours & theirs


def test_training_sets_follow_the_seed_alone():
    data = dataset(6, 7, 8)
    splits = Protocol(train=[3], trials=4).splits(data)
    assert len({split.gallery for split in splits}) == 4
    assert all(set(labels(data, split.gallery).values()) == {3} for split in splits)
    assert splits == Protocol(train=[2, 3], trials=4).splits(data)[4:]
    assert splits != Protocol(train=[3], trials=4, seed=1).splits(data)


def test_people_left_out_are_strangers_with_all_their_clips():
    data = dataset(*[3] * 7)
    _, *folds = Protocol(enrol=["clip0*"], leave_out=3).splits(data)
    assert sorted(labels(data, folds[1].gallery)) == ["p0", "p2", "p3", "p5", "p6"]
    assert labels(data, folds[1].probes) == {f"p{n}": 3 if n in (1, 4) else 2 for n in range(7)}


def test_small_galleries_meet_a_bounded_sample_of_strangers():
    data = dataset(*[3] * 80)
    _, *draws = Protocol(enrol=["clip0*"], people=[2], trials=5).splits(data)
    assert len({split.gallery for split in draws}) == 5
    for split in draws:
        enrolled, probes = labels(data, split.gallery), labels(data, split.probes)
        assert [probes[label] for label in enrolled] == [2, 2]
        assert probes.total() == 104


def test_only_probes_are_spoiled_unless_asked():
    data = dataset(8, 8)
    clean, blocked = Protocol(train=[4], trials=1, block=[2]).splits(data)
    assert (clean.spoiled, blocked.spoiled) == (set(), set(blocked.probes))
    _, noisy = Protocol(train=[4], trials=1, noise=[0.1], spoil=(3, 1)).splits(data)
    assert labels(data, noisy.spoiled & set(noisy.gallery)) == {"p0": 3, "p1": 3}
    assert labels(data, noisy.spoiled & set(noisy.probes)) == {"p0": 1, "p1": 1}


@given(seeds)
def test_blocks_and_noise_have_the_asked_size(seed):
    images, rng = np.full((1, 10, 20), 128, np.uint8), np.random.default_rng(seed)
    _, rows, columns = np.nonzero(spoiled(images, 6, 0, rng) == 0)
    assert (len(rows), np.ptp(rows), np.ptp(columns)) == (36, 5, 5)
    assert np.isin(spoiled(images, 0, 0.25, rng), (0, 255)).sum() == 50
    assert (images == 128).all()


def test_matlab_pixels_come_out_upright():
    image = np.arange(9, dtype=np.uint8).reshape(3, 3)
    rows = image.ravel("F")[None] / 255
    assert (as_images(rows, (0, 1), column_major=True) == image).all()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"folds": [3], "train": [1]}, "choose one"),
        ({"folds": [1]}, "2 or more"),
        ({"folds": [9]}, "more than the 4"),
        ({"train": [2]}, "both a gallery and probes"),
        ({"train": [3]}, "more than the 2 of p0"),
        ({"enrol": ["near*"]}, "matches no name"),
        ({"people": [3]}, "more than the 2"),
        ({"leave_out": 3}, "number of people"),
        ({"noise": [float("nan")]}, "above 0 and at most 1"),
        ({"spoil": (1, 1)}, "needs `block`"),
    ],
)
def test_impossible_protocols_are_refused(asked, message):
    with pytest.raises(SettingsError, match=message):
        Protocol(**asked).splits(dataset(2, 2))
