"""Who appears when."""

from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

import vfr
from tests.clips import write_video
from tests.faces import scene
from tests.shared import ARCFACE, VIDEO, needs_shared

pytestmark = pytest.mark.slow

RECIPES = pytest.mark.parametrize("recipe", ["classic", "neural"])


def appearances(frames, gallery, folder, **options):
    clip = write_video(folder / "clip.mp4", frames, rate=30)
    return vfr.identify(clip, gallery, **options).appearances


def test_half_a_second_is_found_whenever_it_comes(either_gallery, tmp_path):
    starts = [75 + 67 * turn for turn in range(6)]  # each at another phase of the scans
    empty, face = scene(size=(640, 480)), scene((5, 1, 500, 130, 1.0), size=(640, 480))
    frames = [
        face if any(0 <= step - start < 15 for start in starts) else empty for step in range(440)
    ]
    found = appearances(frames, either_gallery, tmp_path)
    for start in starts:
        assert any(
            each.start <= (start + 6) / 30 and each.end >= (start + 9) / 30 for each in found
        )
    assert all(each.name in ("person05", None) for each in found)


@pytest.mark.parametrize("ground", [48, 250])
def test_a_face_that_is_one_held_frame_is_found(either_gallery, tmp_path, ground):
    """As in a screen recording: the picture changes, changes again at once, and then stays."""
    empty, face = scene(size=(640, 480)), scene((5, 1, 400, 200, 1.2), size=(640, 480))
    face[(face == 48).all(axis=2)] = ground
    stamps = [30 * turn + step for turn in range(4) for step in (0, 15, 17)] + [120]
    with av.open(str(clip := tmp_path / "held.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, width=640, height=480)
        for stamp, image in zip(stamps, [empty, empty, face] * 4 + [empty], strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = stamp
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    found = vfr.identify(clip, either_gallery).appearances
    for stamp in stamps[2::3]:
        assert any(each.start <= (stamp + 6) / 25 < each.end for each in found)


def test_a_track_survives_a_short_occlusion(either_gallery, tmp_path):
    frames = [scene((5, 1, 250 + step, 240, 1.3), size=(640, 480)) for step in range(90)]
    for frame in frames[35:55]:
        frame[190:300, 230:370] = 100
    (found,) = appearances(frames, either_gallery, tmp_path)
    assert (found.name, found.start, found.end) == ("person05", 0, pytest.approx(3))


@pytest.mark.parametrize("dissolve", [1, 20])
def test_no_name_passes_to_a_stranger_who_takes_the_same_place(either_gallery, tmp_path, dissolve):
    known, stranger = (scene((person, 1, 320, 240, 1.2), size=(640, 480)) for person in (5, 35))
    shares = np.clip((np.arange(240) - 150) / dissolve, 0, 1)
    found = appearances(
        [cv2.addWeighted(known, 1 - s, stranger, s, 0) for s in shares], either_gallery, tmp_path
    )
    assert found[0].name == "person05"
    assert found[-1].name is None
    assert max(each.end for each in found if each.name) <= 5 + dissolve / 30 + 0.2


def test_two_faces_in_a_frame_never_share_a_name(either_gallery, tmp_path):
    frames = [scene((5, 1, 80, 120, 1.3), (5, 3, 240, 120, 1.3))] * 20
    found = appearances(frames, either_gallery, tmp_path)
    assert sorted(str(each.name) for each in found) == ["None", "person05"]


@pytest.mark.parametrize("x", [200, 260, 330])
def test_a_face_that_is_uncovered_slowly_is_found(either_gallery, tmp_path, x):
    frames = [scene((5, 1, x, 240, 2.2), size=(640, 480)) for _ in range(210)]
    for step, frame in enumerate(frames):
        frame[:, max(x - 190 + 2 * step, 0) :] = 160
    assert [each.name for each in appearances(frames, either_gallery, tmp_path)][-1:] == [
        "person05"
    ]


@pytest.mark.parametrize("quality", ["14", "18", "23"])
def test_people_who_cross_keep_their_names(either_gallery, tmp_path, quality):
    frames = [
        scene((5, 1, 70 + 4 * step, 120, 1.2), (22, 1, 410 - 4 * step, 125, 1.4), size=(480, 240))
        for step in range(85)
    ]
    clip = write_video(tmp_path / "clip.mp4", frames, rate=30, options={"crf": quality})
    found = vfr.identify(clip, either_gallery).appearances
    for time, left, right in ((0.3, "person05", "person22"), (2.6, "person22", "person05")):
        shown = sorted(
            (each.box_at(time).x, each.name) for each in found if each.start <= time < each.end
        )
        assert [name for _, name in shown] == [left, right]


def test_every_frame_locates_the_face_in_every_frame(demo, tmp_path):
    frames = [scene((5, 1, 100 + step, 120, 1.5)) for step in range(120)]
    (sampled,) = appearances(frames, demo / "gallery.vfr", tmp_path)
    (every,) = appearances(frames, demo / "gallery.vfr", tmp_path, every_frame=True)
    assert len(sampled.trajectory) < len(every.trajectory) == 120


@needs_shared
@RECIPES
def test_hard_cuts_between_talkers(tmp_path, recipe):
    clips = {folder.name: min(folder.iterdir()) for folder in sorted((VIDEO / "grid").iterdir())}
    enrolled = list(clips)[::2]
    for name in enrolled:
        vfr.enroll(clips[name], tmp_path / "g.vfr", name=name, recipe=recipe, models=ARCFACE)
    order, frames = [*clips, "talkerB", "talkerA"], []
    for name in order:
        with av.open(str(clips[name])) as container:
            frames += [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)][:41]
    found = vfr.identify(write_video(tmp_path / "cuts.mp4", frames), tmp_path / "g.vfr").appearances
    assert [each.name for each in found] == [name if name in enrolled else None for name in order]
    for each, bounds in zip(found, pairwise(np.arange(13) * 41 / 25), strict=True):
        assert (each.start, each.end) == pytest.approx(bounds, abs=0.2)
    assert found[1].label == found[10].label
    assert len({each.label for each in found}) == 10


@needs_shared
@pytest.mark.parametrize("name", ["bottle-detection.mp4", "car-detection.mp4"])
def test_things_are_not_faces(either_gallery, name):
    assert vfr.identify(VIDEO / "noface" / name, either_gallery).status == "no_face"


@needs_shared
def test_a_crowd():
    from scripts.crowd import measure

    figures = measure(VIDEO.parent, "neural", ARCFACE)

    def share(key):
        hits, total = figures[key].split()[0].split("/")
        return int(hits) / int(total)

    assert share("People named") >= 14 / 15
    assert figures["Appearances with another's name"] == "0"
    assert share("Boxes covered") >= 0.9
    assert share("Named boxes right") >= 0.98
