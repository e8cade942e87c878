"""What editing and odd recording do to footage, rebuilt from the GRID talkers."""

from itertools import cycle, pairwise

import av
import cv2
import numpy as np
import pytest

import vfr
from tests.clips import write_video
from tests.shared import ARCFACE, VIDEO, needs_shared
from vfr.media.video import Video
from vfr.pipeline.cuts import Cuts

pytestmark = [pytest.mark.slow, needs_shared]

TALKERS = [f"talker{letter}" for letter in "ABCDEFGHI"]
ENROLLED = TALKERS[:6]


def take(name):
    with av.open(str(min((VIDEO / "grid" / name).iterdir()))) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def enrolled(folder, recipe):
    for name in ENROLLED:
        clip = min((VIDEO / "grid" / name).iterdir())
        vfr.enroll(clip, folder / "g.vfr", name=name, recipe=recipe, models=ARCFACE)
    return folder / "g.vfr"


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    return enrolled(tmp_path_factory.mktemp("talkers"), "classic")


@pytest.fixture(scope="module")
def neural(tmp_path_factory):
    return enrolled(tmp_path_factory.mktemp("talkers"), "neural")


@pytest.fixture(params=["classic", "neural"])
def gallery(request):
    return request.getfixturevalue(request.param)


def found(frames, gallery, folder, **how):
    return vfr.identify(write_video(folder / "clip.mp4", frames, **how), gallery).appearances


def dissolve(old, new, share):
    return cv2.addWeighted(old, 1 - share, new, share, 0)


def fade(old, new, share):
    return cv2.convertScaleAbs(old if share < 0.5 else new, alpha=abs(1 - 2 * share))


def wipe(old, new, share):
    edge = round(share * old.shape[1])
    return np.hstack([new[:, :edge], old[:, edge:]])


@pytest.mark.parametrize("stranger", TALKERS[6:])
@pytest.mark.parametrize("known", ["talkerA", "talkerD"])
@pytest.mark.parametrize(
    ("mix", "length"), [(dissolve, 25), (wipe, 25), (dissolve, 38), (wipe, 38), (fade, 38)]
)
def test_no_name_crosses_a_transition(gallery, tmp_path, mix, length, known, stranger):
    old, new = take(known), take(stranger)
    between = [mix(old[n - length], new[n], n / length) for n in range(length)]
    appearances = found(old[:-length] + between + new[length:], gallery, tmp_path)
    assert {each.name for each in appearances} == {known, None}
    assert 2.9 - length / 25 <= max(each.end for each in appearances if each.name) <= 3.1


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


def test_cuts_are_placed_with_no_second_decoding_where_no_frame_was_spared(
    neural, tmp_path, monkeypatch
):
    sets = np.random.default_rng(0).integers(0, 255, (3, 6, 8, 3), np.uint8)
    frames = np.repeat([cv2.resize(each, (360, 288)) for each in sets], [26, 18, 23], axis=0)
    options = {"preset": "veryfast", "g": "500", "sc_threshold": "0", "bf": "0"}
    spans = []
    monkeypatch.setattr(Video, "frames_within", lambda _, own: spans.extend(own) or ())
    result = vfr.identify(write_video(tmp_path / "a.mp4", [*frames], options=options), neural)
    assert ([each["start_frame"] for each in result.to_json()["shots"]], spans) == ([0, 26, 44], [])


@pytest.mark.parametrize(("known", "other"), [(68, 4), (71, 3), (60, 13)])
def test_a_missed_cut_carries_no_name_into_a_tracks_last_moments(
    neural, tmp_path, monkeypatch, known, other
):
    monkeypatch.setattr(Cuts, "step", lambda *_: False)
    frames = take("talkerA")[:known] + take("talkerH")[:other]
    (named,) = (each for each in found(frames, neural, tmp_path) if each.name)
    assert (named.name, named.end) == ("talkerA", pytest.approx(known / 25, abs=0.021))


def test_a_blended_frame_at_a_cut_is_no_appearance(gallery, tmp_path):
    frames, _ = shots(30, 30)
    frames[30] = dissolve(frames[29], frames[31], 0.5)
    assert [each.name for each in found(frames, gallery, tmp_path)] == TALKERS[:2]


def test_a_cut_in_the_dark_and_a_cut_to_white_are_on_their_frames(gallery, tmp_path):
    rng = np.random.default_rng(0)
    sets = [cv2.resize(rng.uniform(0, 1, (6, 8, 3)), (360, 288)) for _ in range(3)]
    pictures = 22 * sets[0], 22 * sets[1], 255 - 25 * sets[2]
    frames = [each.astype(np.uint8) for each in pictures for _ in range(27)]
    clip = write_video(tmp_path / "c.mp4", frames, options={"sc_threshold": "0"})
    assert vfr.identify(clip, gallery).shots == pytest.approx([0, 27 / 25, 54 / 25])


def test_a_changing_caption_splits_nothing(gallery, tmp_path):
    frames = take("talkerA")
    for step, frame in enumerate(frames):
        frame[-45:] = [(250, 250, 250), (0, 0, 160), (20, 20, 20)][step // 25]
    result = vfr.identify(write_video(tmp_path / "c.mp4", frames), gallery)
    assert (result.shots, [each.name for each in result.appearances]) == ((0,), ["talkerA"])


def test_a_false_cut_drops_no_box(gallery, tmp_path, monkeypatch):
    suspicions = cycle([False] * 4 + [True])
    monkeypatch.setattr(Cuts, "step", lambda *_: next(suspicions))
    (only,) = found(take("talkerA"), gallery, tmp_path)
    assert (only.name, only.start, only.end) == ("talkerA", 0, pytest.approx(3))
    assert np.diff(only.trajectory[:, 0]).max() <= 0.21


@pytest.mark.parametrize("how", [{}, {"every_frame": True, "shortest": 0.05}])
def test_a_missed_cut_carries_no_name_even_through_a_washed_out_frame(
    gallery, tmp_path, monkeypatch, how
):
    monkeypatch.setattr(Cuts, "step", lambda *_: False)
    old, new = take("talkerA")[:25], take("talkerH")[:25]
    washed = cv2.add(dissolve(old[-1], new[0], 0.5) // 4, (185,) * 3)
    result = vfr.identify(write_video(tmp_path / "c.mp4", [*old, washed, *new]), gallery, **how)
    assert {each.name for each in result.appearances} == {"talkerA", None}
    assert max(each.end for each in result.appearances if each.name) <= 1.05


def test_a_missed_cut_carries_no_name_to_a_poor_face(neural, tmp_path, monkeypatch):
    monkeypatch.setattr(Cuts, "step", lambda *_: False)
    dim = [cv2.GaussianBlur(each // 4, (0, 0), 5) for each in take("talkerH")]
    named, poor = found(take("talkerA") + dim, neural, tmp_path)
    assert (named.name, named.end, poor.name) == ("talkerA", pytest.approx(3), None)


def test_one_person_is_one_appearance_through_blur_shadow_and_a_bend(neural, tmp_path):
    plain = take("talkerA")
    blurred = [cv2.GaussianBlur(each, (0, 0), 5) for each in plain[:40]]
    shaded = [cv2.convertScaleAbs(each, alpha=0.3) for each in plain[:40]]
    bent = [each.copy() for each in plain[:45]]
    for frame in bent:
        frame[70:250, 110:260] = frame[60, 180]
    (only,) = found(plain + blurred + shaded + plain[:10] + bent + plain, neural, tmp_path)
    assert (only.name, only.start, only.end) == ("talkerA", 0, pytest.approx(11.4))


@pytest.mark.parametrize("blur", [0, 4])
def test_a_stranger_in_the_same_clothes_and_place_gets_no_name(neural, tmp_path, blur):
    known, other = take("talkerA")[:30], take("talkerC")[:30]
    swapped = [each.copy() for each in known]
    for frame, stranger in zip(swapped, take("talkerH"), strict=False):
        face = stranger[100:240, 115:250]
        frame[100:240, 115:250] = cv2.GaussianBlur(face, (0, 0), blur) if blur else face
    names = [each.name for each in found(known + other + swapped, neural, tmp_path)]
    assert names == ["talkerA", "talkerC", None]


def test_a_files_first_seconds_are_read_like_any_others(neural, tmp_path):
    shot = take("talkerA")[:40]
    blank = [np.zeros_like(shot[0])] * 110
    first, later = found(shot + blank + shot, neural, tmp_path)
    assert abs(len(first.trajectory) - len(later.trajectory)) <= 2


def test_a_person_shown_twice_is_one_group_and_no_stranger(neural, tmp_path):
    plain, twice = take("talkerA")[:30], take("talkerA")[30:60]
    for frame in twice:
        frame[:115, -110:] = cv2.resize(frame[:, 45:-45], (110, 115), interpolation=cv2.INTER_AREA)
    index = vfr.Index(tmp_path / "i.vfrx", neural)
    index.add([write_video(tmp_path / f"{n}.mp4", own) for n, own in enumerate((plain, twice))])
    seen = [each for file in index.search() for each in file.appearances]
    assert sorted(str(each.name) for each in seen) == ["None", "talkerA", "talkerA"]
    (group,) = {each.group for each in seen}
    assert index.unknowns() == [] and not any(group in each.label for each in seen)


def test_lasting_poor_faces_are_people_of_their_own(neural, tmp_path):
    index = vfr.Index(tmp_path / "i.vfrx", neural)
    for name in TALKERS[6:8]:
        small = [cv2.resize(each, (72, 58), interpolation=cv2.INTER_AREA) for each in take(name)]
        index.add(write_video(tmp_path / f"{name}.mp4", small * 2))
    assert [(len(each.files), round(each.seconds)) for each in index.unknowns()] == [(1, 6)] * 2


def test_watching_names_poorer_visits_after_a_very_good_one(neural):
    recogniser, clear = vfr.Recogniser(neural), take("talkerA")[:36:3]
    empty, frames = clear[0].copy(), []
    empty[60:260, 100:270] = empty[30, 30]
    for blur in (0.1, 2, 3, 2.5):
        frames += [cv2.GaussianBlur(each, (0, 0), blur) for each in clear] + [empty] * 16
    events = [e for at, frame in enumerate(frames) for e in recogniser.push(frame, at / 8)]
    assert [each.name for each in events if each.event == "leave"] == ["talkerA"] * 4
