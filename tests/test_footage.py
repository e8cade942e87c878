"""A real face in every kind of file gives the clean file's names and times."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

import vfr
from tests.clips import HARMS, PHOTOS, VIDEOS, corrupt, write_photo, write_video
from tests.command import json_lines, run
from tests.faces import portrait, scene
from vfr.demo import orl_photo

pytestmark = pytest.mark.slow


def two_people(count=30):
    """person05 for the first half, then person22."""
    return [
        scene((5 if step < count / 2 else 22, 1, 110 + step % 15, 96, 1.4), size=(256, 192))
        for step in range(count)
    ]


def timeline(result):
    return [
        (each.name, pytest.approx(each.start, abs=0.09), pytest.approx(each.end, abs=0.09))
        for each in result.appearances
    ]


@pytest.mark.parametrize("name", VIDEOS)
def test_every_kind_of_video(demo, tmp_path, name):
    result = vfr.identify(VIDEOS[name](tmp_path / name, two_people()), demo / "gallery.vfr")
    assert result.status == "ok"
    assert timeline(result) == [("person05", 0, 0.6), ("person22", 0.6, 1.2)]


@pytest.mark.parametrize("name", PHOTOS)
def test_every_kind_of_photo(demo, tmp_path, name):
    result = vfr.identify(PHOTOS[name](tmp_path / name, portrait(5)), demo / "gallery.vfr")
    assert (result.status, result.name) == ("ok", "person05")


def test_a_variable_rate_gives_true_times(demo, tmp_path):
    times = [step * 0.02 for step in range(15)] + [0.3 + step * 0.2 for step in range(15)]
    result = vfr.identify(
        write_video(tmp_path / "v.mkv", two_people(), times=times), demo / "gallery.vfr"
    )
    assert [(each.name, round(each.start, 2)) for each in result.appearances] == [
        ("person05", 0),
        ("person22", 0.3),
    ]


def test_a_tight_head_crop(either_gallery, tmp_path):
    tight = write_photo(tmp_path / "tight.pgm", orl_photo(5, 1), "L")
    assert vfr.identify(tight, either_gallery, closed_set=True).name == "person05"


def test_a_tight_head_crop_earns_its_name_from_an_embedder(neural_gallery, tmp_path):
    # LBP's box takes in the backdrop, which such a crop lacks.
    tight = write_photo(tmp_path / "tight.pgm", orl_photo(5, 1), "L")
    assert vfr.identify(tight, neural_gallery).name == "person05"


@pytest.mark.parametrize(
    ("quarters", "advice"), [(1, "a quarter clockwise"), (2, "half way"), (3, "anticlockwise")]
)
def test_footage_that_is_not_upright_gets_a_hint(either_gallery, tmp_path, quarters, advice):
    clip = write_video(tmp_path / "c.mp4", [np.rot90(portrait(5), quarters).copy()] * 10)
    with pytest.warns(vfr.VfrWarning, match=advice):
        assert vfr.identify(clip, either_gallery).name is None


def test_a_4k_close_up_has_its_box_in_source_pixels(either_gallery, tmp_path):
    frames = [scene((5, 1, 1920, 1080, 18), size=(3840, 2160))] * 3
    clip = write_video(tmp_path / "4k.mp4", frames, options={"preset": "ultrafast"})
    (appearance,) = vfr.identify(clip, either_gallery, closed_set=True).appearances
    assert appearance.name == "person05"
    assert appearance.box_at(0).centre == pytest.approx((1920, 1200), abs=300)
    # His face lies left of the photo's middle, at about (36, 64) of its 92×112 pixels.
    assert appearance.box_at(0).centre == pytest.approx((1740, 1220), abs=200)


def test_a_face_that_slides_off_the_edge(either_gallery, tmp_path):
    frames = [scene((5, 1, 160 + 5 * step, 120, 1.5)) for step in range(50)]
    result = vfr.identify(write_video(tmp_path / "v.mp4", frames), either_gallery)
    assert {each.name for each in result.appearances} - {None} == {"person05"}
    assert 0.9 < result.screen_time["person05"] < 1.7


@pytest.mark.parametrize("size", [(2, 2), (2, 400), (400, 2), (16, 16)])
def test_a_sliver_of_a_picture_has_no_face(either_gallery, tmp_path, size):
    frames = list(np.random.default_rng(0).integers(0, 255, (4, *size, 3), np.uint8))
    for path in write_video(tmp_path / "v.mp4", frames), write_photo(tmp_path / "p.png", frames[0]):
        assert vfr.identify(path, either_gallery).status == "no_face"


@pytest.mark.parametrize("harm", HARMS)
def test_damage_never_passes_as_absence(demo, tmp_path, harm):
    path = HARMS[harm](write_video(tmp_path / "v.mkv", two_people(60), options={"g": "10"}))
    result = run("identify", path, "--gallery", demo / "gallery.vfr", "--json")
    (line,) = json_lines(result)
    assert (line["status"], result.exit_code) == ("partial", 1)
    assert line["appearances"][0]["name"] == "person05"


def test_corrupt_media_never_ends_a_batch(demo, tmp_path):
    small = [cv2.resize(frame, (128, 96)) for frame in two_people(6)]
    clean = [
        VIDEOS[name](tmp_path / name, small) for name in ("faststart.mp4", "mpeg4.avi", "vp9.webm")
    ]
    clean += [PHOTOS[name](tmp_path / name, small[0]) for name in ("plain.jpg", "plain.png")]
    probes = [tmp_path / f"{seed}{clean[seed % 5].suffix}" for seed in range(100)]
    for seed, probe in enumerate(probes):
        probe.write_bytes(corrupt(clean[seed % 5].read_bytes(), seed))
    lines = json_lines(run("identify", *probes, "--gallery", demo / "gallery.vfr", "--json"))
    assert len(lines) == 100
    assert {line["status"] for line in lines} >= {"ok", "partial", "error"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_8k_passes_under_2_gb(demo, tmp_path):
    frames = [scene((5, 1, 3840, 2160, 20), size=(7680, 4320))] * 2
    clip = write_video(tmp_path / "8k.mp4", frames, options={"preset": "ultrafast"})
    code = (
        "import os, resource; os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2]);"
        "resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)); from vfr.cli import main; main()"
    )
    words = "identify", clip, "--gallery", demo / "gallery.vfr", "--closed-set"
    assert "8k.mp4: person05" in subprocess.check_output(
        [sys.executable, "-c", code, *words], text=True
    )
