"""Search, the pages and the corrections all read one verdict on a group."""

from dataclasses import replace

import numpy as np
import pytest

import vfr
from tests.archive.conftest import plant, track_of
from tests.archive.test_corrections import RIGHT, A, C, listed
from vfr.archive.intake.groups import settle
from vfr.records import Template
from vfr.server.browser import Browser


@pytest.fixture
def look_alike(index):
    """The group of a face that matches bob, and is seen beside him."""
    faces = listed(index)
    bob, carol = (track_of(index, faces[place]) for place in (RIGHT, C))
    template = Template.of(0.7 * bob.template.mean + 0.3 * carol.template.mean, bob.weight)
    beside = replace(bob, template=template, trajectory=bob.trajectory - [0, 320, 0, 0, 0])
    return plant(index, "beside.mp4", bob, beside)[1]


def test_a_look_alike_is_doubtful_in_every_view_and_keeps_its_tile(index, look_alike):
    for queries in ((), ("bob",), (look_alike,)):
        found = (a for file in index.search(*queries, likely=True) for a in file.appearances)
        assert [(a.name, a.label) for a in found if a.group == look_alike] == [(None, "bob?")]
    assert {each.id: each.resembles for each in index.unknowns()}[look_alike] == "bob"
    tiles = {each.group: (each.name, each.likely) for each in Browser(index).tiles()}
    assert tiles[look_alike] == (None, "bob")
    assert [(each.group, each.name) for each in Browser(index).doubts(9)] == [(look_alike, "bob")]


def test_a_merge_is_not_refused_for_a_name_that_no_page_shows(index, look_alike):
    alice = listed(index)[A].group
    index.merge(alice, look_alike)
    assert (index.history()[-1].name, len(index.search("alice"))) == ("alice", 4)


def test_faces_that_are_moved_to_a_poor_one_are_in_its_group(index):
    bob = track_of(index, listed(index)[RIGHT])
    tiny = replace(bob, face_size=10)
    one, other = plant(index, "far.mp4", tiny), plant(index, "further.mp4", tiny)
    assert index.search(within="far.mp4")[0].appearances[0].group is None
    index.move(one[0], other[0])
    assert {each.group for each in listed(index, other[0]).values()} == {other[0]}
    assert {each.id: len(each.files) for each in index.unknowns()}[other[0]] == 2
    assert other[0] in [each.group for each in Browser(index).tiles()]


def test_confirmations_do_not_pass_to_whoever_is_next_enrolled_from_the_same_file(studio, index):
    index.confirm("bob", listed(index)[C].group)
    index.gallery.remove("bob")
    vfr.enroll(studio / "cast/bob.mp4", name="robert")
    assert {place: each.confirmed for place, each in listed(index, "robert").items()} == {
        RIGHT: False
    }


def test_a_face_is_named_in_its_file_only_if_a_search_by_that_name_finds_it(index):
    faces = listed(index)
    bob, carol = (track_of(index, faces[place]) for place in (RIGHT, C))
    later = replace(bob, trajectory=bob.trajectory + np.array([3, 0, 0, 0, 0]), end=4, shot=1)
    later = replace(later, template=Template.of(bob.template.mean, bob.weight / 10))
    one, other = plant(index, "mixed.mp4", carol, later)
    with index.file.database.writing() as tables:
        tables.join_groups(other, one)
        settle(tables, [one], index.gallery.recipe().linker.calibrator)
    named = {place for place, each in listed(index).items() if each.name == "bob"}
    assert named == listed(index, "bob").keys() == {RIGHT}


def test_a_poor_face_that_stays_is_listed_but_neither_joins_others_nor_teaches(index):
    carol = track_of(index, listed(index)[C])
    tiny = replace(carol, face_size=10, end=carol.start + 4)
    (poor,) = plant(index, "far.mp4", tiny)
    with index.file.database.writing() as tables:
        settle(tables, [poor], index.gallery.recipe().linker.calibrator, offer=True)
    assert {each.id: len(each.files) for each in index.unknowns()}[poor] == 1
    assert index.correct("confirm", poor, name="bob").found == ()
    assert C not in listed(index, "bob")
