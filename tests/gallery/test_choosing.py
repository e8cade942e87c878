"""Enrolment takes what the user means, or asks."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import vfr
from tests.clips import write_photo, write_video
from tests.command import json_lines, run
from vfr.demo import film

ANN, BO = 35, 1


def still(person):
    return next(film(person, [1]))


@pytest.fixture(autouse=True)
def gallery(either_gallery, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(either_gallery, "gallery.vfr")
    return vfr.Gallery()


def sources(gallery, name):
    return [each for person in gallery.people() if person.name == name for each in person.sources]


def best(image):
    return vfr.identify(write_photo(Path("probe.png"), image)).candidates[0].name


def test_a_two_shot_is_not_saved_unasked_and_can_enrol_both(gallery):
    write_photo(photo := Path("both.png"), np.hstack([still(ANN), still(BO)])[:, 20:])
    result = run("enroll", photo, "--name", "bo", "--json")
    ((line,), code) = json_lines(result), result.exit_code
    assert (line["status"], len(line["choices"]), code) == ("unclear", 2, 1)
    assert "--face 2: " in result.stderr
    assert len(gallery.people()) == 11
    for face, name in enumerate(("ann", "bo"), start=1):
        assert run("enroll", photo, "--name", name, "--face", face).exit_code == 0
    assert (best(still(ANN)), best(still(BO))) == ("ann", "bo")
    assert gallery.enroll(photo, name="bo")[0].status == "known"
    assert run("enroll", photo, "--name", "cy", "--face", 3).exit_code == 2


def test_a_terminal_is_asked(gallery, monkeypatch):
    monkeypatch.setattr("vfr.cli.enroll.can_ask", lambda: True)
    write_photo(Path("bo.png"), np.hstack([still(ANN), still(BO)]))
    assert run("enroll", "bo.png", input="2\n").exit_code == 0
    assert best(still(BO)) == "bo"


def test_somebody_elses_face_is_saved_only_by_force(gallery):
    clip = write_video(Path("ann.mp4"), list(film(5, [1, 3, 5, 7, 9], 2)))
    result = run("enroll", clip)
    assert (result.exit_code, sources(gallery, "ann")) == (1, [])
    assert "not saved: ann and person05 look like one person" in result.stderr
    assert run("enroll", clip, "--force").exit_code == 0
    assert sources(gallery, "ann") == ["ann.mp4"]


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_a_range_of_a_clip(gallery, suffix):
    frames = [*film(ANN, [1], 3), *film(BO, [1], 1), *film(ANN, [1], 1)]
    clip = write_video(Path(f"tape.{suffix}"), frames, options={"g": "20"})
    words = "enroll", clip, "--name", "bo", "--from"
    assert run(*words, "00:00:03:00", "--to", "100f").exit_code == 0
    assert gallery.enroll(clip, name="ann", end=2)[0].status == "added"
    assert (best(still(ANN)), best(still(BO))) == ("ann", "bo")
    assert sources(gallery, "bo") == [f"{clip}#t=3,4"]
    assert "no frame from 0:09.00" in run(*words, "9").stderr
    assert run(*words, "2", "--to", "1").exit_code == 2


def test_one_source_can_be_removed(gallery):
    wrong = write_photo(Path("more/wrong.png"), still(ANN))
    gallery.enroll(wrong, name="person05", force=True)
    assert best(still(ANN)) == "person05"
    assert "has no source x.png" in run("gallery", "remove-source", "person05", "x.png").stderr
    assert run("gallery", "remove-source", "person05", "wrong.png").exit_code == 0
    assert vfr.identify(wrong).name is None
    last = run("gallery", "remove-source", "person05", "person05.mp4")
    assert (last.exit_code, len(sources(gallery, "person05"))) == (1, 1)
