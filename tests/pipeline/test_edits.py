"""What editing and odd recording do to footage, rebuilt from the GRID talkers."""

from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

import vfr
from tests.clips import write_video
from tests.shared import ARCFACE, VIDEO, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]

TALKERS = [f"talker{letter}" for letter in "ABCDEFGHI"]
ENROLLED = TALKERS[:6]


def take(name):
    with av.open(str(min((VIDEO / "grid" / name).iterdir()))) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


@pytest.fixture(scope="module", params=["classic", "neural"])
def gallery(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("talkers") / "g.vfr"
    for name in ENROLLED:
        clip = min((VIDEO / "grid" / name).iterdir())
        vfr.enroll(clip, path, name=name, recipe=request.param, models=ARCFACE)
    return path


def found(frames, gallery, folder, **how):
    return vfr.identify(write_video(folder / "clip.mp4", frames, **how), gallery).appearances


def dissolve(old, new, share):
    return cv2.addWeighted(old, 1 - share, new, share, 0)


def wipe(old, new, share):
    edge = round(share * old.shape[1])
    return np.hstack([new[:, :edge], old[:, edge:]])


@pytest.mark.parametrize("stranger", TALKERS[6:])
@pytest.mark.parametrize("known", ["talkerA", "talkerD"])
@pytest.mark.parametrize("mix", [dissolve, wipe])
def test_no_name_crosses_a_transition(gallery, tmp_path, mix, known, stranger):
    old, new = take(known), take(stranger)
    frames = old[:50] + [mix(old[50 + n], new[n], n / 25) for n in range(25)] + new[25:]
    appearances = found(frames, gallery, tmp_path)
    assert {each.name for each in appearances} == {known, None}
    assert 1.9 <= max(each.end for each in appearances if each.name) <= 3.1


@pytest.mark.parametrize("gain", [70, 255])
def test_a_flash_ends_no_appearance(gallery, tmp_path, gain):
    frames = take("talkerA")
    for step in (20, 21, 40, 60, 61, 62):
        frames[step] = cv2.add(frames[step], (gain,) * 3)
    (only,) = found(frames, gallery, tmp_path)
    assert (only.name, only.start, only.end) == ("talkerA", 0, pytest.approx(3))


def shots(*lengths):
    """A talker after another, each before a backdrop of their own, and the frames of the cuts."""
    takes = [take(name)[:length] for name, length in zip(TALKERS, lengths, strict=False)]
    for number, frames in enumerate(takes):
        left, right = np.random.default_rng(number).integers(0, 255, (2, len(frames[0]), 60, 3))
        for frame in frames:
            frame[:, :60], frame[:, -60:] = left, right
    return [frame for frames in takes for frame in frames], np.cumsum([0, *lengths])


def test_appearances_start_and_end_on_key_frames_at_cuts(gallery, tmp_path):
    frames, cuts = shots(57, 38, 43, 29)
    appearances = found(frames, gallery, tmp_path, options={"preset": "veryfast"})
    assert [each.name for each in appearances] == TALKERS[:4]
    times = [(each.start, each.end) for each in appearances]
    np.testing.assert_allclose(times, list(pairwise(cuts / 25)), atol=1e-3)


def test_a_still_person_stays_between_rare_frames(gallery):
    recogniser, frames = vfr.Recogniser(gallery), take("talkerA")
    events = [event for step in range(12) for event in recogniser.push(frames[step], 2.5 * step)]
    assert [(each.event, each.name) for each in events] == [
        ("enter", None),
        ("identified", "talkerA"),
    ]


def test_people_a_second_apart_stay_apart(gallery, tmp_path):
    appearances = found([take(name)[30] for name in TALKERS], gallery, tmp_path, rate=1)
    names = [name if name in ENROLLED else None for name in TALKERS]
    assert [(each.name, each.start, each.end) for each in appearances] == [
        (name, second, second + 1) for second, name in enumerate(names)
    ]


def test_small_faces_in_4k_are_named(tmp_path):
    frame, gallery = np.full((2160, 3840, 3), 90, np.uint8), tmp_path / "g.vfr"
    for place, name in enumerate(ENROLLED):
        vfr.enroll(min((VIDEO / "grid" / name).iterdir()), gallery, name=name, models=ARCFACE)
        frame[900:1012, 400 + 500 * place :][:, :140] = cv2.resize(
            take(name)[30], (140, 112), interpolation=cv2.INTER_AREA
        )
    appearances = found([frame] * 10, gallery, tmp_path, options={"preset": "ultrafast"})
    assert max(each.box_at(0).side for each in appearances) < 60
    assert sorted(str(each.name) for each in appearances) == ENROLLED


@pytest.mark.parametrize(("name", "interval"), [("c.mp4", 12), ("c.mkv", 500), ("c.ts", 30)])
def test_cuts_between_key_frames_are_exact_too(gallery, tmp_path, name, interval):
    frames, cuts = shots(57, 38, 43, 29)
    options = {"preset": "veryfast", "g": str(interval), "sc_threshold": "0"}
    result = vfr.identify(write_video(tmp_path / name, frames, options=options), gallery)
    times = [(each.start, each.end) for each in result.appearances]
    np.testing.assert_allclose(times, list(pairwise(cuts / 25)), atol=1e-3)


def test_a_blended_frame_at_a_cut_is_no_appearance(gallery, tmp_path):
    frames, _ = shots(30, 30)
    frames[30] = dissolve(frames[29], frames[31], 0.5)
    assert [each.name for each in found(frames, gallery, tmp_path)] == TALKERS[:2]
