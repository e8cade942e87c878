"""The rules for giving a name, on plain records. A template here is its calibrated scores."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr.matching.assignment import Policy, assign, exclusive, judge
from vfr.matching.linking import Cluster
from vfr.matching.regression import Regression
from vfr.matching.timeline import decide
from vfr.records import ClipInfo, Footage, Template, Track


def linker(link):
    return SimpleNamespace(link=link, main_subject=lambda clusters, size: clusters[:1])


# Non-mates are exponential, so the threshold is 4.6 at 1% and 2.3 at 10%.
MATCHER = SimpleNamespace(
    names=["ann", "bob"],
    calibrated=lambda probes: np.array([each.mean for each in probes], float),
    calibrator=Regression({}, odds=(1, 0)),
    scoring=SimpleNamespace(fusion="mean"),
    categories=False,
    ranks=True,
    linker=linker(lambda tracks, *_: [Cluster((track,)) for track in tracks]),
)
NUMBERS = count()


def track(ann, bob=0, start=0, end=None, *, shot=0, ranks=None, size=99, sharp=1.0, weight=1.0):
    end, side, template = start + 1 if end is None else end, size / 10, np.array([ann, bob], float)
    trajectory = np.array([[start, 0, 0, side, side], [end - 0.1, 0, 0, side, side]])
    numbers, scores = (next(NUMBERS), shot, end, size, sharp), np.array(ranks or template)
    return Track(*numbers, trajectory, Template.of(template, weight), b"", (), scores)


def one(*tracks, **labels):
    return Cluster(tracks, {MATCHER.names.index(name): same for name, same in labels.items()})


def changed(**parts):
    return SimpleNamespace(**vars(MATCHER) | parts)


def linking(*clusters):
    return changed(linker=linker(lambda *_: clusters))


def decided(*clusters, **policy):
    footage = Footage(ClipInfo(False, (9, 9), 6), tuple(t for c in clusters for t in c.tracks))
    return decide(Path(), footage, linking(*clusters), Policy(**policy))


def names(*clusters, **policy):
    """Of each track."""
    found = {
        each.template.tobytes(): each.name for each in decided(*clusters, **policy).appearances
    }
    return [found[t.template.mean.tobytes()] for each in clusters for t in each.tracks]


@pytest.mark.parametrize(
    ("cluster", "name", "reason"),
    [
        (one(track(4.7)), "ann", None),
        (one(track(4.5)), None, "no match"),
        (one(track(9, 7)), None, "too close to call"),
        (one(track(9, 6.5)), "ann", None),
        (one(track(9, ranks=[0, 1])), None, "too close to call"),
        (one(track(9, size=13)), None, "face too small"),
        (one(track(9, size=20)), "ann", None),
        (one(track(1, size=20)), None, "face too small"),
        (one(track(9, sharp=0.05)), None, "face blurred"),
        (one(track(9, 8), ann=False), "bob", None),
        (one(track(9, 8), ann=False, bob=False), None, "no match"),
        (one(track(9, size=5), bob=True), "bob", None),
    ],
)
def test_one_face_by_itself(cluster, name, reason):
    decision = judge(cluster, MATCHER, Policy())
    assert (decision.name, decision.reason) == (name, reason)


def test_the_rate_and_a_closed_set_are_the_policys():
    weak = one(track(3, ranks=[1, 0]))
    assert names(weak) + names(weak, false_accept=0.1) == [None, "ann"]
    assert names(one(track(-9, -20)), closed_set=True) == ["ann"]


def test_of_two_faces_in_view_the_surer_has_the_name_unless_a_user_said_otherwise():
    assert names(one(track(8)), one(track(9))) == [None, "ann"]
    assert names(one(track(0), ann=True), one(track(9))) == ["ann", None]
    assert names(one(track(0), ann=True), one(track(9, start=5))) == ["ann", "ann"]


def test_a_look_alike_who_is_once_beside_the_person_is_never_named():
    sure, earlier = one(track(20)), track(7, start=5, shot=1)
    assert names(sure, one(track(6), earlier)) == ["ann", None, None]
    assert names(sure, one(earlier)) == ["ann", "ann"]


def test_a_name_that_rests_on_other_tracks_says_so_and_is_less_sure():
    lent = replace(track(1, start=4, shot=1, weight=0.1), link=0.9)
    own, other = decided(one(track(12), lent)).appearances
    assert [(each.name, each.to_json()["inferred"]) for each in (own, other)] == [
        ("ann", False),
        ("ann", True),
    ]
    assert other.confidence == pytest.approx(0.9 * own.confidence)


def test_the_linker_is_told_each_tracks_own_name_and_a_stricter_rate():
    told = []
    matcher = changed(linker=SimpleNamespace(link=lambda _, *rest: told.append(rest) or []))
    assign([track(12), track(0, 9), track(1, 2)], matcher, Policy(0.001))
    assert told == [([0, 1, -1], pytest.approx(10))]


def test_a_scorer_that_does_not_rank_has_no_veto():
    cluster, matcher = one(track(9, ranks=[0, 1])), changed(ranks=False)
    assert judge(cluster, matcher, Policy()).name == "ann"
    assert judge(cluster, matcher, Policy(closed_set=True)).name == "bob"


def test_an_appearance_bridges_a_short_break_but_no_cut():
    times = ((0, 0), (2, 0), (6, 0), (7, 1))
    cluster = one(*(track(9, start=start, shot=shot) for start, shot in times))
    found = decided(cluster).appearances
    assert [(each.start, each.end) for each in found] == [(0, 3), (6, 7), (7, 8)]


@given(st.lists(st.tuples(st.floats(-5, 30), st.floats(-5, 30), st.integers(0, 5)), max_size=8))
def test_no_name_is_in_two_places_and_a_stricter_rate_adds_none(faces):
    footage = Footage(ClipInfo(False, (9, 9), 6), tuple(track(*each) for each in faces))
    strict, lax = (decide(Path(), footage, MATCHER, Policy(rate)) for rate in (0.001, 0.01))
    assert set(strict.screen_time) & {"ann", "bob"} <= set(lax.screen_time)
    for name in ("ann", "bob"):
        times = [row[0] for each in lax.appearances if each.name == name for row in each.trajectory]
        assert len(times) == len(set(times))


def test_a_main_subject_keeps_their_name_from_a_mirror():
    assert names(one(track(12), track(15, size=50))) == ["ann", None]
    assert names(one(track(5)), one(track(15, size=50))) == [None, "ann"]


def test_two_names_beyond_doubt_are_one_person():
    assert judge(one(track(30, 20)), MATCHER, Policy()).reason == "too close to call"
    assert names(one(track(30, 9))) == ["ann"]


def test_the_headline_is_the_main_subjects_name_beside_a_mirror():
    assert decided(one(track(13), track(20, size=50))).name == "ann"


def test_thousands_of_one_persons_tracks_are_never_compared_in_pairs(monkeypatch):
    monkeypatch.setattr(Cluster, "overlaps", None)
    cluster = one(*(track(9, start=2 * n) for n in range(3000)))
    found = exclusive(assign(cluster.tracks, linking(cluster), Policy()), MATCHER)
    assert {each.decision.name for each in found} == {"ann"}


def test_a_far_weaker_match_that_follows_on_unlinked_is_a_look_alike():
    sure = one(track(20))
    assert names(sure, one(track(6, start=2))) == ["ann", None]
    assert names(sure, one(track(6, start=2, shot=1))) == ["ann", "ann"]
    assert names(sure, one(track(6, start=60))) == ["ann", "ann"]
