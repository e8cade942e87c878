"""Random sequences of every action, with new readings, moves and restarts between them.

VFR_SEQUENCES=60x40 runs sixty of forty steps each.
"""

import os
import random
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import vfr
from tests import faces as orl
from tests.archive.conftest import ALICE, BOB, CAROL, scene
from tests.clips import write_photo
from tests.shared import ARCFACE
from vfr.demo import write_clip
from vfr.errors import NotFoundError, SettingsError, StoreError
from vfr.server.browser import Browser

pytestmark = pytest.mark.slow
SEQUENCES, STEPS = map(int, os.environ.get("VFR_SEQUENCES", "2x15").split("x"))
PEOPLE, NAMES = (ALICE, BOB, CAROL, 22), ("ann", "ben", "cat", "dan", "eve")
REFUSALS = NotFoundError, SettingsError, StoreError


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """By recipe, a folder with footage, its index, photos, and a gallery of two."""
    made, rng = {}, np.random.default_rng(0)

    def portrait(person, photo):
        """With grain of its own, so that no two pictures share their bytes."""
        return orl.portrait(person, photo) ^ rng.integers(0, 4, (160, 160, 1), np.uint8)

    def world(recipe):
        if recipe not in made:
            made[recipe] = folder = tmp_path_factory.mktemp(recipe)
            for person, name in zip(PEOPLE, NAMES, strict=False):
                for number in (1, 2, 3):
                    write_photo(
                        folder / f"footage/{name}-{'abcd'[number]}.png", portrait(person, number)
                    )
                write_photo(folder / f"photos/{name}.png", portrait(person, 1)[:, ::-1].copy())
            pair = np.hstack([portrait(ALICE, 1), portrait(BOB, 1), portrait(ALICE, 2)])
            write_photo(folder / "footage/three.png", pair)
            write_clip(folder / "footage/turns.mp4", scene(CAROL, 0.6) + scene(ALICE, 0.6))
            how = {"settings": {"variants": 2}} if recipe == "classic" else {"models": ARCFACE}
            photos = [folder / "photos/ann.png", folder / "photos/ben.png"]
            vfr.enroll(photos, folder / "gallery.vfr", recipe=recipe, **how)
        return made[recipe]

    return world


def faces(index):
    return {each.id: each for file in index.search(likely=True) for each in file.appearances}


def answers(index):
    """All that a user is told, and the crops that it rests on."""
    shown = {
        id: (each.label, each.group, each.confirmed, pytest.approx(each.score, abs=1e-3))
        for id, each in faces(index).items()
    }
    enrolled = {
        name: [(each.source, each.portrait) for each in index.gallery.faces(name)]
        for name in index.gallery.names()
    }
    doubts = sorted((each.group, each.name) for each in Browser(index).doubts(99))
    return shown, enrolled, Browser(index).tiles(), doubts, index.history()


def assert_views_agree(index):
    shown, browser = faces(index), Browser(index)
    for name in index.gallery.names():
        found = {each.id for file in index.search(name) for each in file.appearances}
        assert found == {id for id, each in shown.items() if each.name == name}
    tiles, groups = browser.tiles(), index.groups(None)
    unnamed = {each.group: each.likely for each in tiles if not each.name and not each.hidden_by}
    assert unnamed == {each.id: each.resembles for each in groups if not each.name}
    assert {each.name for each in groups} - {None} == {e.name for e in tiles if e.name and e.tracks}
    for group in groups:
        own = {e.id: e.label for f in index.search(group.id, likely=True) for e in f.appearances}
        assert own == {id: each.label for id, each in shown.items() if each.group == group.id}


class User:
    def __init__(self, seed):
        self.rng, self.index, self.footage = random.Random(seed), vfr.Index(), Path("footage")
        self.index.add(self.footage)
        self.erased, self.now = [], answers(self.index)

    def step(self):
        actions = {self.correct: 10, self.change_people: 3, self.undo_any: 3, self.erase: 1}
        actions |= {self.read_again: 0.5, self.move: 0.5, self.restart: 1}
        (action,) = self.rng.choices(list(actions), list(actions.values()))
        try:
            action()
        except REFUSALS:
            assert answers(self.index) == self.now
        self.now = answers(self.index)
        assert_views_agree(self.index)
        data = self.index.path.read_bytes() + self.index.gallery.path.read_bytes()
        assert not any(each[2 * len(each) // 3 :][:48] in data for each in self.erased)

    def some_id(self):
        each = self.rng.choice(list(faces(self.index).values()) or [None])
        return each and self.rng.choice([each.id, each.group or each.id])

    def correct(self):
        kinds = "enroll enroll name confirm reject reject move split merge ignore not-a-face"
        action, before = self.rng.choice(kinds.split()), faces(self.index)
        ids = [self.some_id() or "0" * 12 for _ in range(self.rng.choice([1, 1, 2]))]
        name, group = self.rng.choice(NAMES), self.some_id()
        made = self.index.correct(action, ids, name=name, group=group)
        meant = {each.id for file in made.files for each in file.appearances}
        now, doubts = faces(self.index), {each.group for each in Browser(self.index).doubts(99)}
        others = before.keys() if action == "merge" else before.keys() - meant
        assert all(now[id].name == before[id].name for id in others if before[id].name)
        gained = {id for id in others if id in now and now[id].name and not before[id].name}
        assert gained <= {each.id for each in made.found}
        assert all(doubts & {each.id, each.group} for each in made.doubted)
        self.undo_and_redo()

    def change_people(self):
        gallery, (name, other) = self.index.gallery, self.rng.sample(NAMES, 2)
        if self.rng.random() < 0.5:
            gallery.rename(name, other, merge=self.rng.random() < 0.5)
        elif not gallery.enroll(f"photos/{self.rng.choice(NAMES[:4])}.png", name=name, force=True)[
            0
        ].faces:
            return
        self.undo_and_redo()

    def undo_and_redo(self):
        after = answers(self.index)
        assert [each.number for each in after[-1][:-1]] == [each.number for each in self.now[-1]]
        with self.no_refusal():
            assert self.index.undo() == after[-1][-1]
            assert answers(self.index) == self.now
            if self.rng.random() < 0.8:
                assert self.index.redo() == after[-1][-1]
                assert answers(self.index) == after

    def undo_any(self):
        history = [each.number for each in self.now[-1]]
        self.index.undo(number := self.rng.choice(history or [1]))
        assert [e.number for e in self.index.history()] == [n for n in history if n != number]
        if self.rng.random() < 0.5:
            with self.no_refusal():
                self.index.redo()
            assert answers(self.index) == self.now

    def erase(self):
        name, id, is_person = self.rng.choice(NAMES), self.some_id(), self.rng.random() < 0.5
        erase, what = (self.index.remove, name) if is_person else (self.index.erase, id or [])
        plan, before = erase(what, dry_run=True), faces(self.index)
        assert answers(self.index) == self.now
        doomed = [each for file in plan.erased for each in file.appearances]
        assert not is_person or all(each.name in (None, name) for each in doomed)
        with self.index.file.database.reading() as tables:
            members = [own for each in doomed for own in tables.members("key", each.id[2:])]
            for track, crops in tables.kept(members).items():
                self.erased += [track.portrait, *(crop.jpeg for crop in crops)]
        assert erase(what) == plan
        assert faces(self.index).keys() >= before.keys() - {each.id for each in doomed}

    def read_again(self):
        self.index.add(self.footage, again=True)

    def move(self):
        self.footage = self.footage.rename(f"{self.footage}-moved")
        self.index.add(self.footage)
        assert answers(self.index) == self.now

    def restart(self):
        self.index = vfr.Index()
        assert answers(self.index) == self.now

    @contextmanager
    def no_refusal(self):
        try:
            yield
        except REFUSALS as error:
            pytest.fail(str(error))


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_nothing_is_lost_or_changed_in_silence(seed, worlds, decoded, tmp_path, monkeypatch):
    recipe = "neural" if seed % 2 and ARCFACE.exists() else "classic"
    monkeypatch.chdir(shutil.copytree(worlds(recipe), tmp_path / "world"))
    user = User(seed)
    for _ in range(STEPS):
        user.step()
