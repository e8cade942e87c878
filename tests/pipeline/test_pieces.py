"""A clip in pieces gives the names and times of one pass, and a skim finds who lasts."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import vfr
from tests.clips import cut_in_half, write_video
from tests.command import json_lines, run
from tests.matching.made import track
from vfr import identifier
from vfr.archive.intake import reading
from vfr.demo import film
from vfr.media import Pace, open_clip
from vfr.pipeline import pieces, runner
from vfr.pipeline.stitching import finished
from vfr.records import ClipInfo

NAMES = "person05", "person27", "person34"
KEYS = {"g": "50", "sc_threshold": "0"}  # every 2 s, whatever the picture does


def take(person, seconds):
    return list(film(person, [1], seconds))


@pytest.fixture(scope="module")
def frames():
    """Cuts on a key frame and just beside one, a take through several, and a two-shot."""
    empty = [np.full((240, 320, 3), 120, np.uint8)]
    left = take(5, 6) + take(27, 1.92) + take(5, 2.2) + take(34, 5.88)
    return list(map(np.hstack, zip(left, empty * 253 + take(35, 5.88), strict=True)))


@pytest.fixture
def short_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_SHORTEST_SECONDS", 2)


def assert_same(ours, theirs):
    assert (ours.status, ours.shots) == (theirs.status, pytest.approx(theirs.shots))
    assert ours.duration == pytest.approx(theirs.duration, abs=1e-3 if ours.is_whole else 0.21)
    pairs = (
        sorted((e.name or "", e.start, e.end) for e in own.appearances) for own in (ours, theirs)
    )
    for (name, *times), (other, *expected) in zip(*pairs, strict=True):
        assert (name, times) == (other, pytest.approx(expected, abs=1e-3))


def in_one_pass(clip, gallery):
    return next(identifier.Identifier(gallery).outcomes([clip], split=False))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "mpeg2video"), ("a.avi", "mpeg4")]
)
def test_pieces_give_what_one_pass_does(
    either_gallery, frames, short_pieces, tmp_path, name, codec
):
    keys = KEYS if codec == "libx264" else KEYS | {"sc_threshold": "1000000000"}
    clip = write_video(tmp_path / name, frames, codec, options=keys)
    assert len(pieces.plan(clip, Pace())) >= 7
    whole, split = in_one_pass(clip, either_gallery), vfr.identify(clip, either_gallery)
    assert {each.name for each in whole.appearances} == {*NAMES, None}
    assert_same(split, whole)


@pytest.mark.slow
def test_other_processes_and_damage_change_nothing(
    demo, frames, short_pieces, tmp_path, monkeypatch
):
    monkeypatch.setattr(identifier, "needs_processes", lambda: True)
    monkeypatch.setattr(identifier, "_MUCH_FOOTAGE", 0)
    clip = write_video(
        tmp_path / "a.mp4", frames, options=KEYS, muxer_options={"movflags": "faststart"}
    )
    cut_in_half(cut := Path(shutil.copy(clip, tmp_path / "cut.mp4")))
    found = vfr.identify_all([clip, cut, tmp_path / "none.mp4"], gallery := demo / "gallery.vfr")
    found = list(found)
    assert [each.status for each in found] == ["ok", "partial", "error"]
    for each in found[:2]:
        assert_same(each, in_one_pass(each.source, gallery))


def test_joined_recordings_are_not_split(frames, short_pieces, tmp_path):
    clip = write_video(tmp_path / "a.ts", frames[:150], options=KEYS)
    assert len(pieces.plan(clip, Pace())) > 1
    clip.write_bytes(2 * clip.read_bytes())
    assert len(pieces.plan(clip, Pace())) == 1


@pytest.mark.slow
def test_a_stopped_index_goes_on_within_a_file(demo, frames, short_pieces, tmp_path, monkeypatch):
    clip, spans, examine = (
        write_video(tmp_path / "a.mp4", frames, options=KEYS),
        [],
        reading.examine,
    )

    def stopping(*arguments, **how):
        spans.append(how["span"])
        if len(spans) == 6:
            raise KeyboardInterrupt
        return examine(*arguments, **how)

    monkeypatch.setattr(reading, "examine", stopping)
    monkeypatch.setattr(runner, "run_jobs", lambda work, jobs, **_: ((j, work(j)) for j in jobs))
    index = vfr.Index(tmp_path / "index.vfrx", demo / "gallery.vfr")
    with pytest.raises(KeyboardInterrupt):
        index.add(clip)
    assert [each.status for each in index.search()] == ["error"]
    index.add(clip)
    assert spans[6:] == pieces.plan(clip, Pace())[5:]
    assert_same(*index.search(), in_one_pass(clip, index.gallery))
    with index.file.database.reading() as tables:
        assert tables.value("SELECT count(*) FROM pieces") == 0


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"x264-params": "keyint=250:scenecut=0"}),
        ("a.mkv", "libx264", {"x264-params": "keyint=12:open-gop=1"}),
        ("a.ts", "libx265", {}),
        ("a.mpg", "mpeg2video", {}),
        ("a.avi", "mpeg4", {}),
        ("a.mov", "prores", {}),
    ],
)
def test_a_skim_gives_few_of_the_very_same_frames(frames, tmp_path, name, codec, options):
    small = [each[::4, ::4] for each in frames]
    form = "yuv422p10le" if codec == "prores" else "yuv420p"
    path = write_video(tmp_path / name, small, codec, options=options, pix_fmt=form)
    whole, clip = open_clip(path), open_clip(path)
    every = {round(each.time, 3): each for each in whole.frames()}
    few = list(clip.frames(Pace(5)))
    assert (len(few) <= 9, clip.damage, clip.duration) == (
        True,
        None,
        pytest.approx(whole.duration),
    )
    assert np.diff([*(each.time for each in few), whole.duration]).max() <= 5
    assert all(np.array_equal(each.image, every[round(each.time, 3)].image) for each in few)


@pytest.mark.slow
def test_a_skimmed_index_says_so_and_keeps_its_corrections_when_read_finely(
    either_gallery, frames, tmp_path
):
    clip = write_video(tmp_path / "a.mp4", frames, options={"sc_threshold": "0"})
    files = "--gallery", either_gallery, "--index", tmp_path / "index.vfrx"
    assert run("index", clip, "--shortest", 5, *files).exit_code == 0
    (line,) = json_lines(result := run("search", "--json", *files))
    ids = {each["name"]: each["id"] for each in line["appearances"]}
    assert (line["shortest"], ids.keys() >= {"person05", "person34", None}) == (5, True)
    assert "under 5 s may be missing" in result.stderr
    run("unknowns", "confirm", "person05", ids["person05"], *files)
    run("unknowns", "ignore", ids[None], *files)
    for shortest, word in ((9, "already"), (0.5, "added"), (5, "already")):
        assert word in run("index", clip, "--shortest", shortest, *files).stdout
    (line,) = json_lines(result := run("search", "--json", *files))
    found = [(each["name"], each["confirmed"]) for each in line["appearances"]]
    assert found[:2] == [("person05", True), ("person27", False)]
    assert ([name for name, _ in found[2:]], result.stderr) == (["person05", "person34"], "")


@pytest.mark.slow
@pytest.mark.parametrize("split", [False, True])
def test_in_a_skim_a_poor_stranger_does_not_inherit_a_name(
    neural_gallery, short_pieces, tmp_path, split
):
    faces = take(5, 16) + [cv2.GaussianBlur(each, (0, 0), 6) for each in take(35, 8)]
    # So much else changes between key frames that the cut does not stand out.
    beside = (np.full_like(each, 40 + 100 * (at // 100 % 2)) for at, each in enumerate(faces))
    frames = list(map(np.hstack, zip(faces, beside, strict=True)))
    clip = write_video(tmp_path / "a.mp4", frames, options=KEYS | {"g": "100"})
    (result,) = identifier.Identifier(neural_gallery, shortest=5).outcomes([clip], split=split)
    named = [each for each in result.appearances if each.name]
    assert {each.name for each in named} == {"person05"}
    assert sum(each.end - each.start for each in named) == pytest.approx(16) == named[-1].end
    assert result.appearances[-1].end == pytest.approx(24)


def test_a_face_too_poor_to_match_is_one_track_only_where_pieces_share_a_frame():
    parts = SimpleNamespace(verifier=SimpleNamespace(verify=lambda *_: 0.0))
    info = ClipInfo(False, (320, 240), 3.0, shots=(0.0,))

    def spans(*starts):
        tracks = [track(np.ones(4), start, shot=0) for start in starts]
        return [(each.start, each.end) for each in finished(info, tracks, parts, None).tracks]

    assert spans(0, 0.9) == [(0, 1.9)]
    assert spans(0, 1.2) == [(0, 1), (1.2, 2.2)]
