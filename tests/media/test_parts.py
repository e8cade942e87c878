"""A recording that is split into files is whole, and one that is cut short is not."""

import os
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from tests.clips import RATE, moving_pictures, write_video
from vfr.media import Pace, open_clip

# The parts' names, the codec and its options, and the bytes at a multiple of which it is split.
SETS = {
    "dvd": ("VTS_01_{}.VOB", "mpeg2video", {}, 2048),
    "anywhere": ("film-{}.mpg", "mpeg2video", {}, 1),
    "camcorder": ("0000{}.m2ts", "libx264", {"g": "12"}, 192),
    "one-key": ("rec.ts.00{}", "libx264", {"g": "999", "sc_threshold": "0"}, 188),
    "hevc": ("rec{}.ts", "libx265", {"g": "25"}, 1),
}


def split(folder, kind, seed=0):
    """The whole recording, and its three parts."""
    name, codec, options, unit = SETS[kind]
    whole = folder / "whole" / name.replace(".00{}", "").format(0).lower()
    sound = {"sound": 8, "sound_codec": "mp2"}
    write_video(whole, moving_pictures(200, seed=seed), codec, options=options, **sound)
    data, parts = whole.read_bytes(), [folder / name.format(number) for number in (1, 2, 3)]
    cuts = [int(len(data) * share) // unit * unit for share in (0, 0.37, 0.69)]
    for part, (start, end) in zip(parts, pairwise([*cuts, None]), strict=True):
        part.write_bytes(data[start:end])
    return whole, parts


@pytest.mark.parametrize("kind", SETS)
def test_the_parts_give_every_frame_once(tmp_path, kind):
    whole, parts = split(tmp_path, kind)
    every, done = list(open_clip(whole).frames()), 0
    for part in parts:
        frames = list((clip := open_clip(part)).frames())
        own, done = every[done : done + len(frames)], done + len(frames)
        assert np.array_equal([each.image for each in frames], [each.image for each in own])
        assert [each.time for each in frames] == approx(np.arange(len(frames)) / RATE)
        assert (clip.damage, clip.duration) == (None, approx(len(frames) / RATE))
        for pace, span in ((Pace(), (0, 9)), (Pace(2), (0, 9)), (Pace(), (1, 9))):
            for frame in (again := open_clip(part)).frames(pace, span):
                assert np.array_equal(frame.image, frames[round(frame.time * RATE)].image)
            assert (again.damage, again.duration) == (None, approx(clip.duration))
    assert done == 200


def damage(path):
    list((clip := open_clip(path)).frames())
    return clip.damage


@pytest.mark.parametrize("kind", ["dvd", "anywhere", "hevc"])
def test_a_part_whose_sequel_is_missing_is_cut_short(tmp_path, kind):
    _, (first, second, _) = split(tmp_path, kind)
    second.unlink()
    assert "damaged" in damage(first)


@pytest.mark.parametrize("kind", ["dvd", "camcorder"])
@pytest.mark.parametrize("share", [0.5, 0.85])
def test_a_part_that_is_cut_short_says_so(tmp_path, kind, share):
    _, (first, second, _) = split(tmp_path, kind)
    os.truncate(first, int(first.stat().st_size * share) | 1)
    assert "damaged" in damage(first) and damage(second) is None


def test_recordings_with_a_pause_between_them_are_each_whole(tmp_path, pictures):
    paths = [
        write_video(tmp_path / f"{start}.ts", pictures, muxer_options={"output_ts_offset": start})
        for start in ("1", "5.4")
    ]
    for clip in map(open_clip, paths):
        assert (len(list(clip.frames())), clip.damage, clip.duration) == (100, None, approx(4))


def test_the_last_part_can_be_cut_short(tmp_path):
    *_, last = split(tmp_path, "dvd")[1]
    os.truncate(last, last.stat().st_size // 2 | 1)
    assert "damaged" in damage(last)


def test_a_link_leads_to_no_part_in_another_folder(tmp_path):
    _, (first, second, _) = split(tmp_path, "dvd")
    second.symlink_to(second.rename(tmp_path / "whole" / second.name))
    assert "damaged" in damage(first)
