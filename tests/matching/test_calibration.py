"""Strangers get no name, whatever the gallery's size and the track's length."""

import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vfr
from tests.clips import write_photo, write_video
from tests.command import run
from tests.faces import portrait, scene, write_people
from tests.shared import ARCFACE, IMAGES, MODELS, VIDEO, needs_shared
from vfr.demo import film
from vfr.matching.regression import Regression
from vfr.matching.templates import Templates
from vfr.records import FaceSet
from vfr.vectors import unit

CALIBRATOR = Regression({})  # non-mates are exponential


@given(st.floats(1e-9, 0.9))
def test_thresholds_follow_the_tail(rate):
    assert CALIBRATOR.threshold(rate) == pytest.approx(-np.log(rate), abs=0.02)


@pytest.mark.parametrize("count", [5, 50, 5000])
def test_an_offset_restores_the_rate_on_harder_strangers(count):
    rng = np.random.default_rng(0)
    rises = [CALIBRATOR.shortfall(3 + rng.exponential(size=count)) for _ in range(300)]
    assert 0.003 < np.mean(0.01 * np.exp(3 - np.array(rises))) < 0.012
    assert CALIBRATOR.shortfall(rng.exponential(size=count) - 20) == 0


@given(st.integers(0, 2**32 - 1), st.integers(1, 5))
def test_a_persons_features_do_not_depend_on_their_place_in_the_gallery(seed, people):
    rng = np.random.default_rng(seed)
    faces, probe = unit(rng.normal(size=(people, 6, 9)) + 1), unit(rng.normal(size=(1, 9)) + 1)
    templates = Templates.fit([FaceSet(person, own) for person, own in enumerate(faces)])
    backwards = templates.updated([FaceSet(person, own) for person, own in enumerate(faces[::-1])])
    for name, values in templates.features(probe).items():
        assert np.isfinite(values).all()
        np.testing.assert_allclose(np.flip(backwards.features(probe)[name]), values, atol=1e-5)


def test_a_long_look_at_a_stranger_is_no_surer(demo, tmp_path):
    frames = [scene((35, 1, 150 + step % 20, 120, 1.5)) for step in range(300)]
    short, long = (
        vfr.identify(
            write_video(tmp_path / f"{n}.mp4", frames[:n]), demo / "gallery.vfr", every_frame=True
        )
        for n in (20, 300)
    )
    assert long.name is None
    assert long.candidates[0].confidence < short.candidates[0].confidence + 0.05


def test_calibrate_tightens_until_reset(demo, tmp_path):
    gallery = shutil.copy(demo / "gallery.vfr", tmp_path)
    probe = write_video(tmp_path / "twin.mp4", list(film(5, [1], 1)))
    result = run("calibrate", probe, "--gallery", gallery)
    assert "and 0 now" in result.stdout
    assert vfr.identify(probe, gallery).name is None
    assert run("calibrate", "--reset", "--gallery", gallery).exit_code == 0
    assert vfr.identify(probe, gallery).name == "person05"


@needs_shared
def test_an_unknown_says_why(tmp_path):
    people = write_people(tmp_path / "people", {"ann": 5, "bo": 6}, photos=(1, 3, 5))
    write_people(people, {"twin": 5}, photos=(7, 9))
    results = vfr.enroll(people, tmp_path / "g.vfr", recipe="neural", models=ARCFACE, force=True)
    warnings = {doubt for each in results for doubt in each.warnings}
    assert warnings == {"twin and ann look like one person"}
    reasons = {
        "too close to call": portrait(5, 2),
        "no match": portrait(35),
        "face too small": scene((35, 1, 60, 60, 0.3), size=(120, 120)),
        "face blurred": cv2.GaussianBlur(portrait(35), (0, 0), 4.5),
    }
    for reason, image in reasons.items():
        assert (
            vfr.identify(write_photo(tmp_path / "p.png", image), tmp_path / "g.vfr").reason
            == reason
        )
    (mislabelled,) = vfr.enroll(write_photo(tmp_path / "bo.png", portrait(22)), tmp_path / "g.vfr")
    assert "bo looks like two people" in mislabelled.warnings[0]


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("recipe", "models"), [("classic", None), ("neural", ARCFACE), ("neural", MODELS)]
)
@pytest.mark.parametrize("size", [1, 8])
def test_photos_from_other_days(tmp_path, recipe, models, size):
    # Odd places: people whom the shipped constants never saw.
    people = sorted((IMAGES / "lfw" / "enrol").iterdir())[1::2][:size]
    for person in people:
        vfr.enroll(person, tmp_path / "g.vfr", name=person.name, recipe=recipe, models=models)
    strangers = [
        min(each.iterdir()) for each in sorted((IMAGES / "lfw" / "strangers").iterdir())[1::2]
    ]
    unknown = list(vfr.identify_all(strangers, tmp_path / "g.vfr"))
    assert sum(bool(each.name) for each in unknown) <= 1
    probes = [
        photo for person in people for photo in (IMAGES / "lfw" / "probe" / person.name).iterdir()
    ]
    results = list(vfr.identify_all(probes, tmp_path / "g.vfr"))
    assert all(each.name in (None, each.source.parent.name) for each in results)
    if models == ARCFACE:
        assert np.mean([bool(each.name) for each in results]) >= 0.9
    else:
        # LBP, or an embedder with no threshold, names fewer, but must tell who is a stranger.
        right = [
            sum(c.confidence for c in each.candidates if c.name == each.source.parent.name)
            for each in results
        ]
        wrong = [c.confidence for each in unknown for c in each.candidates[:1]]
        assert np.median(right) > np.median(wrong)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(("recipe", "least"), [("classic", 35), ("neural", 43)])
def test_the_walk_protocol(tmp_path, recipe, least):
    people = sorted((VIDEO / "chokepoint_walk").iterdir())
    (tmp_path / "near").mkdir()
    for person in people:
        shutil.copy(person / "near.mp4", tmp_path / "near" / f"{person.name}.mp4")
    vfr.enroll(tmp_path / "near", tmp_path / "g.vfr", recipe=recipe, models=MODELS)
    probes = [person / clip for person in people for clip in ("mid.mp4", "far.mp4")]
    results = vfr.identify_all(probes, tmp_path / "g.vfr", closed_set=True)
    assert sum(each.name == each.source.parent.name for each in results) >= least
