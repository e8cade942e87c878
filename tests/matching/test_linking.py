"""Who is linked within a clip, on made-up embeddings."""

import numpy as np
import pytest

from tests.matching.made import PAIR, SIZE, faces, like, track
from vfr.matching import likelihood
from vfr.matching.linking import Linker

pytestmark = pytest.mark.usefixtures("made_up_junk")
RED, BLUE = (2, 5, 2), (2, 0, 0)


def linked(*tracks, **how):
    """Each track's cluster, numbered as they come."""
    clusters = Linker(PAIR).link(tracks, **how)
    homes = {t.number: at for at, each in enumerate(clusters) for t in each.tracks}
    order = [homes.get(each.number) for each in tracks]
    return [None if each is None else list(dict.fromkeys(order)).index(each) for each in order]


def scene(cosine, *, bob=BLUE, start=5):
    """Ann beside Bob, and then a profile in Ann's clothes, with this cosine to her face."""
    rng = np.random.default_rng(0)
    one, other = faces(rng, 2)
    profile = track(like(rng, one, cosine), start, turn=0.9, weight=0.2, wears=RED)
    return track(one, 0, wears=RED), track(other, 0, wears=bob, x=300), profile


def test_clothes_settle_a_face_that_is_not_enough_by_itself():
    assert linked(*scene(0.2)) == [0, 1, 0]


@pytest.mark.parametrize(
    "tracks",
    [scene(0.0), scene(0.2, bob=RED), scene(0.2, start=600)],
    ids=["alone", "uniforms", "later"],
)
def test_clothes_count_for_nothing(tracks):
    assert linked(*tracks) == [0, 1, 2]


def test_a_good_face_that_differs_outweighs_the_same_clothes():
    ann, bob, _ = scene(0)
    stranger = like(np.random.default_rng(1), ann.template.mean, 0.2)
    assert linked(ann, bob, track(stranger, 5, wears=RED)) == [0, 1, 2]


def test_in_one_shot_good_faces_must_match_far_better():
    rng = np.random.default_rng(0)
    (ann,) = faces(rng, 1)
    pairs = (0.5, 1), (0.5, 0), (0.8, 0)
    later = (track(like(rng, ann, cosine), 5, wears=RED, shot=shot) for cosine, shot in pairs)
    assert [linked(track(ann, 0, wears=RED), each) for each in later] == [[0, 0], [0, 1], [0, 0]]


def test_look_alikes_who_are_once_seen_together_stay_apart_but_a_mirror_image_does_not():
    rng = np.random.default_rng(0)
    twin = like(rng, ann := faces(rng, 1)[0], 0.6)
    shots = [track(like(rng, face, 0.95), at) for at, face in enumerate([ann, twin] * 3)]
    glimpses = [
        track(like(rng, face, 0.7), 9, weight=0.3, x=x) for x, face in ((0, ann), (300, twin))
    ]
    assert len(set(linked(*shots))) == 1
    assert linked(*shots, *glimpses) == [0, 1] * 4
    assert linked(track(ann, 0), track(like(rng, ann, 0.9), 0, x=300)) == [0, 0]


def test_tracks_that_earn_different_names_are_never_linked():
    (face,) = faces(np.random.default_rng(0), 1)
    assert len(set(linked(*(track(face, at) for at in range(3)), names=[0, 1, -1]))) == 2


def test_a_face_between_two_people_joins_neither():
    ann, bob, own = np.eye(SIZE)[2:5]
    between = track(0.4 * (ann + bob) + 0.82 * own, 5, weight=0.5)
    assert linked(track(ann, 0), between) == [0, 0]
    assert linked(track(ann, 0), track(bob, 0, x=300), between) == [0, 1, 2]


def test_what_the_detector_doubts_counts_only_as_part_of_somebody():
    ann, vase = faces(np.random.default_rng(0), 2)
    doubted = track(ann, 2, is_face=False), track(vase, 4, is_face=False)
    assert linked(track(ann, 0), *doubted) == [0, 0, None]


def test_strangers_are_seldom_linked_and_a_film_takes_linear_work(monkeypatch):
    counts, compare = [], likelihood.LikelihoodRatio.compare

    def counting(self, ours, theirs, cohort=None):
        counts[-1] += len(ours)
        return compare(self, ours, theirs, cohort)

    monkeypatch.setattr(likelihood.LikelihoodRatio, "compare", counting)
    for size in (100, 1000):
        rng, counts = np.random.default_rng(0), [*counts, 0]
        people, who = (
            faces(rng, size // 2),
            np.where(np.arange(size) % 3, np.arange(size) % 5, np.arange(size) // 3 + 5),
        )
        tracks = [
            track(like(rng, people[p], 0.85), 3 * at, wears=(p % 6, p // 6 % 6, 0))
            for at, p in enumerate(who)
        ]
        found = linked(*tracks)
        assert len(set(zip(found, who, strict=True))) == len(set(who)) <= 1.03 * len(set(found))
    assert counts[1] < 15 * counts[0]
