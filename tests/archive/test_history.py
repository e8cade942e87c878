"""One history of faces and people, with exact undo and redo, in both files or in neither."""

import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import vfr
from tests.archive.conftest import CAROL, scene
from tests.archive.test_corrections import EARLY_C, LATE_A, LEFT, RIGHT, A, C, listed, state
from tests.clips import write_photo
from tests.command import run
from vfr.errors import AlreadyNamedError, StoreError
from vfr.server.browser import Browser
from vfr.store.connection import Connection


@pytest.fixture
def photo(index):
    return write_photo(Path("carol.png"), scene(CAROL, 1)[0])


def names(index):
    return {place: each.name for place, each in listed(index).items()}


def scores(index):
    return [each.score for each in listed(index).values()]


def count_crops(index):
    with closing(sqlite3.connect(index.gallery.path)) as gallery:
        return gallery.execute("SELECT count(*) FROM crops").fetchone()[0]


def test_changes_to_people_are_undone_in_their_turn_and_redone(index, photo):
    states = [(state(index), pytest.approx(scores(index), abs=1e-4))]
    for words in (
        ("unknowns", "confirm", "bob", listed(index)[RIGHT].id),
        ("enroll", photo),
        ("gallery", "rename", "carol", "cara"),
        ("gallery", "rename", "bob", "cara", "--merge"),
    ):
        assert run(*words).exit_code == 0
        states.append((state(index), pytest.approx(scores(index), abs=1e-4)))
    entries = ["is cara", "enrolled cara", "renamed carol to cara", "joined bob into cara"]
    assert list(map(str, index.history()))[1:] == entries
    for command, expected in [
        *(("undo", e) for e in states[-2::-1]),
        *(("redo", e) for e in states[1:]),
    ]:
        assert run("unknowns", command).exit_code == 0
        assert (state(index), scores(index)) == expected
    assert "nothing to redo" in run("unknowns", "redo").stderr


def test_a_photo_is_taken_back_with_no_index_and_its_crop_goes_with_the_next_change(index, photo):
    index.path.unlink()
    before = count_crops(index)
    vfr.enroll(photo)
    assert (str(index.undo()), index.gallery.names()) == ("enrolled carol", ["alice", "bob"])
    index.gallery.rename("bob", "carol")
    assert count_crops(index) == before
    with pytest.raises(vfr.NotFoundError, match="nothing to redo"):
        index.redo()


def test_an_undo_that_would_give_two_people_one_name_is_refused(index):
    index.gallery.rename("bob", "robert")
    index.gallery.rename("alice", "bob")
    with pytest.raises(StoreError, match="two people bob"):
        index.undo(2)
    assert index.gallery.names() == ["bob", "robert"]


def test_enrolled_crops_come_back_with_their_faces(index):
    index.enroll(group := listed(index)[RIGHT].group, "bob")
    before = state(index), scores(index)
    index.not_a_face(group)
    assert len(index.gallery.people()[1].sources) == 1
    index.undo()
    assert (state(index), scores(index)) == before


@pytest.mark.parametrize("how", ["undone", "erased"])
def test_later_namings_outlast_a_persons_first(index, how):
    faces = listed(index)
    first = index.correct("name", faces[C].id, name="carol").correction
    index.correct("name", faces[EARLY_C].id, name="carol")
    index.undo(first.number) if how == "undone" else index.erase(faces[C].id)
    assert listed(index, "carol")[EARLY_C].confirmed
    assert [Path(each).name for each in index.gallery.people()[2].sources] == ["c-then-a.mp4"]


def test_undo_does_not_reach_past_a_forgetting_unless_it_is_told_to(index):
    index.reject("alice", listed(index)[A].id)
    index.gallery.remove("bob")
    with pytest.raises(StoreError, match="an erasure cannot be undone"):
        index.undo()
    assert str(index.undo(2)) == "is not alice"


def test_a_new_name_on_one_face_costs_the_others_nothing(index):
    faces = listed(index)
    with pytest.raises(AlreadyNamedError, match="this is alice"):
        index.correct("name", faces[A].id, name="alicia", ask=True)
    made = index.correct("name", faces[A].id, name="alicia")
    assert [names(index)[place] for place in (A, LATE_A, LEFT)] == ["alicia", "alice", "alice"]
    assert listed(index, "alice").keys() == {LATE_A, LEFT}
    assert {each.id for each in made.doubted} == {faces[LATE_A].id, faces[LEFT].id}
    assert [(e.group, e.name) for e in Browser(index).doubts(9)] == [(faces[A].group, "alice")]
    index.confirm("alice", faces[A].group)
    assert Browser(index).doubts(9) == []


def test_a_face_beside_one_that_is_given_its_name_keeps_it(index):
    faces = listed(index)
    result = run("unknowns", "confirm", "alice", faces[RIGHT].id)
    assert (names(index)[LEFT], faces[LEFT].id in result.stderr) == ("alice", True)
    assert [(e.group, e.name) for e in Browser(index).doubts(9)] == [(faces[LEFT].id, "alice")]


def test_a_terminal_is_asked_whether_a_new_name_is_a_renaming(index, monkeypatch):
    monkeypatch.setattr("vfr.cli.unknowns.can_ask", lambda: True)
    assert run("unknowns", "enroll", listed(index)[A].id, "alicia", input="y\n").exit_code == 0
    assert (index.gallery.names(), len(listed(index, "alicia"))) == (["alicia", "bob"], 3)


@pytest.mark.parametrize("group", ["its own", "another"])
def test_faces_that_a_correction_finds_are_told_and_asked_about(index, group):
    faces = listed(index)
    if group == "another":
        index.split(faces[EARLY_C].id)
    result = run("unknowns", "confirm", "bob", faces[C].id)
    assert (
        f"1 more appearance got a name; check with: vfr search {faces[EARLY_C].id}" in result.stderr
    )
    assert [each.appearances for each in Browser(index).doubts(9)] == [[faces[EARLY_C].id]]


def test_an_index_from_a_backup_doubles_no_crop_and_still_erases_them(index):
    group, before = listed(index)[C].group, count_crops(index)
    shutil.copy(index.path, "backup")
    index.enroll(group, "carol")
    enrolled = count_crops(index)
    shutil.copy("backup", index.path)
    assert str(index.history()[-1]) == "enrolled carol"
    index.enroll(group, "carol")
    assert count_crops(index) == enrolled
    assert (index.erase(group).people, count_crops(index)) == (("carol",), before)


def test_a_full_disk_at_any_write_changes_neither_file(index, monkeypatch):
    group, execute, left = listed(index)[RIGHT].group, Connection.execute, [0]
    before = index.path.read_bytes(), index.gallery.path.read_bytes()

    def failing(self, sql, values=()):
        left[0] -= sql.startswith(("INSERT", "REPLACE", "UPDATE", "DELETE", "COMMIT"))
        if left[0] < 0:
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error
        return execute(self, sql, values)

    monkeypatch.setattr(Connection, "execute", failing)
    for writes in itertools.count(0, 3):
        left[0] = writes
        try:
            index.enroll(group, "bob")
            break
        except StoreError as error:
            assert "free space" in str(error)
        assert (index.path.read_bytes(), index.gallery.path.read_bytes()) == before
    assert writes > 15


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")
def test_a_kill_or_a_full_disk_during_the_commit_leaves_both_old_or_both_new(studio, tmp_path):
    words = sys.executable, Path(__file__).with_name("kill.py"), studio, "6"
    outcomes = subprocess.check_output(words, cwd=tmp_path, text=True).split()
    assert outcomes[:2] == ["old", "old"] and "torn" not in outcomes
