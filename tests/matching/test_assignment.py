"""The rules for giving a name, on plain records. A template here is its calibrated scores."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr.matching.assignment import Policy, assign, judge, unlinked
from vfr.matching.linking import Cluster
from vfr.matching.regression import Regression
from vfr.matching.timeline import appearance, decide, runs
from vfr.records import ClipInfo, Footage, Track

# Non-mates are exponential, so the threshold is 4.6 at 1% and 2.3 at 10%.
MATCHER = SimpleNamespace(
    names=["ann", "bob"],
    calibrated=lambda probes, *_: np.array(probes),
    calibrator=Regression({}, odds=(1, 0)),
    scoring=SimpleNamespace(fusion="mean"),
    categories=False,
    linker=SimpleNamespace(
        link=lambda tracks: [Cluster((track,)) for track in tracks],
        main_subject=lambda clusters, size: clusters[:1],
    ),
)


def track(ann, bob=0, start=0, end=None, *, shot=0, ranks=None, size=99, sharp=1.0, weight=1.0):
    end = start + 1 if end is None else end
    trajectory, template = (
        np.array([[start, 0, 0, 9, 9], [end - 0.1, 0, 0, 9, 9]]),
        np.array([ann, bob], float),
    )
    scores = template if ranks is None else np.array(ranks)
    return Track(start, shot, end, weight, size, sharp, trajectory, template, b"", (), scores)


def one(*tracks, **labels):
    return Cluster(tracks, {MATCHER.names.index(name): same for name, same in labels.items()})


def names(*clusters, subject=(), **policy):
    _, assignments = assign(clusters, subject, MATCHER, Policy(**policy))
    by_cluster = {each.cluster: each.decision.name for each in assignments}
    return [by_cluster[each] for each in clusters]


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


def test_a_far_weaker_match_in_the_same_shot_is_a_look_alike():
    sure = one(track(20))
    assert names(sure, one(track(6, start=5))) == ["ann", None]
    assert names(sure, one(track(6, start=5, shot=1))) == ["ann", "ann"]


def test_a_piece_of_the_main_subject_needs_less():
    lead, piece, other = (
        one(track(score, start=at, shot=at)) for at, score in enumerate((9, 3, 3))
    )
    assert names(lead, piece, other, subject=[lead, piece]) == ["ann", "ann", None]
    rejected = one(*piece.tracks, ann=False)
    assert names(lead, rejected, subject=[lead, rejected]) == ["ann", None]


def test_a_track_that_is_somebody_else_leaves_its_cluster():
    tracks = track(12, weight=5), track(0, 9, start=2), track(1, 2, start=4)
    ann, bob = unlinked([one(*tracks)], MATCHER)
    assert (ann.tracks, bob.tracks) == (tracks[::2], tracks[1:2])
    assert len(list(unlinked([one(*tracks, ann=True)], MATCHER))) == 1


def test_an_appearance_bridges_a_short_break_but_no_cut():
    times = ((0, 0), (2, 0), (6, 0), (7, 1))
    cluster = one(*(track(9, start=start, shot=shot) for start, shot in times))
    found = (appearance(run, "") for run in runs(assign([cluster], [], MATCHER, Policy())[1]))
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
    subject, mirror = one(track(12)), one(track(15))
    assert names(subject, mirror, subject=[subject]) == ["ann", None]
    look_alike = one(track(5))
    assert names(look_alike, mirror, subject=[look_alike]) == [None, "ann"]


def test_two_names_beyond_doubt_are_one_person():
    assert judge(one(track(30, 20)), MATCHER, Policy()).reason == "too close to call"
    assert names(one(track(30, 9))) == ["ann"]


def test_the_headline_is_the_main_subjects_name_beside_a_mirror():
    subject, mirror = one(track(13)), one(track(20))
    assert assign([subject, mirror], [subject], MATCHER, Policy())[0].name == "ann"


def test_thousands_of_one_persons_tracks_are_never_compared_in_pairs(monkeypatch):
    monkeypatch.setattr(Cluster, "gap", None)
    cluster = one(*(track(9, start=2 * n) for n in range(3000)))
    assert {each.decision.name for each in assign([cluster], [], MATCHER, Policy())[1]} == {"ann"}
