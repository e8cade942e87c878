"""Short cuts in decoding lose no picture, and change none."""

from itertools import accumulate, islice

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.clips import HARMS, RATE, SAME, difference, moving_pictures, write_video
from tests.shared import VIDEO, needs_shared
from vfr.media import Pace, frame_times, open_clip
from vfr.media.decode import Decoder
from vfr.media.skim import Coded, Skim, UnskimmableError, until_replaced
from vfr.records import ALL

X265 = "log-level=none:pools=none:"
CODINGS = {
    "plain": ("libx264", {"x264-params": "keyint=60:scenecut=0"}),
    "b-frames": ("libx264", {"x264-params": "keyint=60:bframes=16:b-adapt=0:scenecut=0"}),
    "open": ("libx264", {"x264-params": "keyint=15:open-gop=1:b-adapt=0:scenecut=0"}),
    "interlaced": ("libx264", {"x264-params": "keyint=30:interlaced=1"}),
    "refresh": ("libx264", {"x264-params": "keyint=50:intra-refresh=1:scenecut=0"}),
    "hevc-open": ("libx265", {"x265-params": X265 + "keyint=15:open-gop=1:b-adapt=0"}),
    "hevc-radl": ("libx265", {"x265-params": X265 + "keyint=20:min-keyint=20:open-gop=0:radl=2"}),
    "hevc-layers": (
        "libx265",
        {"x265-params": X265 + "bframes=3:temporal-layers=3"},
    ),
    "hevc-refresh": ("libx265", {"x265-params": X265 + "keyint=50:intra-refresh=1"}),
    "mpeg2": ("mpeg2video", {}),
    "mpeg4": ("mpeg4", {}),
}


@pytest.fixture(scope="module")
def long_pictures():
    return moving_pictures(300)


@pytest.fixture
def decoded(monkeypatch):
    """Every picture that comes out of a decoder."""
    seen, pictures = [], Decoder._pictures

    def counted(decoder):
        for picture in pictures(decoder):
            seen.append(picture.pts)
            yield picture

    monkeypatch.setattr(Decoder, "_pictures", counted)
    return seen


def check_sampling(path, shortest, span=ALL):
    """The frames are a full reading's, and no stretch of `shortest` seconds falls between them."""
    whole, clip = open_clip(path), open_clip(path)
    every = {round(each.time, 3): each for each in whole.frames()}
    few = list(clip.frames(Pace(shortest), span))
    assert (whole.damage, clip.damage) == (None, None)
    for frame in few:
        own = every[round(frame.time, 3)]
        assert np.array_equal(frame.image, own.image)
        assert frame.duration == approx(own.duration, abs=2e-3)
    end = min(span[1], whole.duration)
    starts = [*(each.time for each in few), end]
    ends = [span[0], *(each.time + each.duration for each in few)]
    assert np.subtract(starts, ends).max() < shortest and (np.diff(starts) > 0).all()
    assert end - 0.2 < clip.duration < whole.duration + 2e-3
    return few


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("coding", CODINGS)
def test_a_skim_shows_the_whole_of_any_coding(tmp_path, long_pictures, coding, suffix):
    codec, options = CODINGS[coding]
    path = write_video(tmp_path / f"a.{suffix}", long_pictures, codec, options=options)
    assert len(check_sampling(path, 2)) < 25
    assert len(check_sampling(path, 3, (4.5, 11))) < 12
    check_sampling(path, 0.5, (6, 9))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("coding", ["plain", "open", "hevc-open", "mpeg2"])
def test_a_skim_of_ordinary_video_decodes_little(tmp_path, long_pictures, decoded, coding, suffix):
    codec, options = CODINGS[coding]
    clip = open_clip(write_video(tmp_path / f"a.{suffix}", long_pictures, codec, options=options))
    for span in (ALL, (4.8, 12)):
        decoded.clear()
        assert list(clip.frames(Pace(5), span)) and len(decoded) < 15


def test_a_skim_outlasts_a_change_to_intra_refresh(tmp_path, long_pictures):
    def part(coding, start):
        muxing = {"output_ts_offset": str(start)}
        path = tmp_path / "part.ts"
        write_video(path, long_pictures, options=CODINGS[coding][1], muxer_options=muxing)
        return path.read_bytes()

    (tmp_path / "a.ts").write_bytes(part("plain", 1) + part("refresh", 13))
    check_sampling(tmp_path / "a.ts", 4)


@pytest.mark.parametrize("stamps", [[0, 1, 1], [*range(1, 99), 0]])
def test_stamps_that_stand_still_or_go_back_end_a_skim(stamps):
    with pytest.raises(UnskimmableError):
        list(until_replaced(Coded(stamp, stamp + 1, False, None) for stamp in stamps))


def test_a_skim_outlasts_stamps_that_start_again(tmp_path, long_pictures):
    path = write_video(tmp_path / "a.mkv", long_pictures, options=CODINGS["plain"][1])
    path.write_bytes(path.read_bytes() * 2)
    times = [each.time for each in open_clip(path).frames(Pace(2))]
    assert np.diff([*times, 24]).max() < 2


@pytest.mark.parametrize("coding", ["plain", "mpeg4"])
def test_packets_that_only_claim_to_be_keys_are_not_believed(tmp_path, long_pictures, coding):
    codec, options = CODINGS[coding]
    honest = write_video(tmp_path / "a.mp4", long_pictures, codec, options=options | {"bf": "0"})
    path = tmp_path / ("a.flv" if coding == "plain" else "a.nut")
    with av.open(honest) as source, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(), 300):
            packet.stream, packet.is_keyframe = stream, True
            copy.mux(packet)
    check_sampling(path, 2)


def test_a_skim_reports_the_damage_that_it_meets(tmp_path, long_pictures):
    path = write_video(tmp_path / "a.mp4", long_pictures, options=CODINGS["open"][1])
    clip = open_clip(HARMS["zeroed"](path))
    assert list(clip.frames(Pace(2)))[-1].time > 10 and "damaged" in clip.damage


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        *(("a.mp4", "plain"), ("a.mkv", "b-frames"), ("a.ts", "open"), ("a.mkv", "hevc-open")),
        *(("a.mpg", "mpeg2"), ("a.avi", "mpeg4")),
    ],
)
@pytest.mark.parametrize(("shortest", "hold"), [(0.5, 13), (2, 52), (5, 200)])
def test_every_held_picture_is_shown_for_its_time(tmp_path, pictures, name, coding, shortest, hold):
    """Every seventh picture is held, so some are B-frames, and some lead an open group."""
    lengths = [hold if number % 7 == 3 else 1 for number in range(100)]
    numbers, (codec, options) = [0, *accumulate(lengths[:-1])], CODINGS[coding]
    options = options | {"bf": "0"} if "avi" in name else options
    muxing = {"packetsize": "128"} if "mpg" in name else {}  # so that every frame has a stamp
    path = write_video(
        tmp_path / name, pictures, codec, numbers=numbers, options=options, muxer_options=muxing
    )
    few = check_sampling(path, shortest)
    held = [each for each in few if each.duration >= shortest]
    assert [each.time * RATE for each in held] == approx(numbers[3::7])
    assert [each.duration * RATE for each in held] == approx([hold] * 14)


groups = st.lists(st.lists(st.sampled_from([1, 1, 1, 1, 30, 400]), min_size=1, max_size=60))


@given(groups.filter(bool), st.integers(0, 4), st.floats(2, 30))
def test_a_skim_passes_over_little_and_decodes_nothing_without_its_key(groups, run, shortest):
    """Each anchor is sent before the `run` of frames that is shown before it."""
    stamps = [0, *accumulate(length / RATE for group in groups for length in group)]
    frames, start = [], 0
    for group in groups:
        order = sorted(range(len(group)), key=lambda at: (-(-at // (run + 1)), at % (run + 1)))
        places = (start + at for at in order)
        frames += [Coded(stamps[n], stamps[n + 1], n == start, None) for n in places]
        start += len(group)
    misstated = (each._replace(end=stamps[-1]) for each in frames)
    assert list(until_replaced(misstated)) == frames
    steps, last = list(Skim(Pace(shortest)).steps(frames)), -1
    for frame, follows_on, _ in steps:
        assert frames.index(frame) == last + 1 if follows_on else frame.is_key
        last = frames.index(frame)
    needed = sorted(frame for frame, _, is_needed in steps if is_needed)
    starts, ends = [*(each.stamp for each in needed), stamps[-1]], [0, *(e.end for e in needed)]
    assert np.subtract(starts, ends).max() < shortest


def write_mpeg2_fields(path, pictures):
    """No encoder at hand writes field pictures, but intra ones differ only in their headers."""
    fields = [each[row::2] for each in pictures for row in (0, 1)]
    bare = write_video(
        path.with_suffix(".m2v"), fields, "mpeg2video", options={"g": "1", "bf": "0"}
    )
    units, number = [], -1
    for unit in map(bytearray, bare.read_bytes().split(b"\0\0\1")[1:]):
        extension = unit[0] == 0xB5 and unit[1] >> 4
        if unit[0] == 0xB3:  # a sequence header, which comes before each picture
            unit[3], number = 2 * unit[3], number + 1  # its height
        elif extension == 1:
            unit[2] &= ~0x08  # not a progressive sequence
        elif extension == 8:
            unit[3] = unit[3] & ~3 | 1 + number % 2  # a top or a bottom field
            unit[4], unit[5] = unit[4] & 0x3C, unit[5] & 0x7F  # nothing that is for frames
        if not (number % 2 and (unit[0] in (0xB3, 0xB8) or extension in (1, 2))):
            units.append(b"\0\0\1" + unit)
    bare.write_bytes(b"".join(units))
    with av.open(bare) as source, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(islice(source.demux(), len(pictures))):
            packet.pts = packet.dts = round(number / RATE / packet.time_base)
            packet.stream = stream
            copy.mux(packet)
    return path


@pytest.mark.parametrize("suffix", ["ts", "vob", "mkv"])
def test_mpeg2_field_pictures_are_read_as_frames(tmp_path, pictures, suffix):
    clip = open_clip(path := write_mpeg2_fields(tmp_path / f"a.{suffix}", pictures))
    frames = list(clip.frames())
    assert [each.time for each in frames] == approx(np.arange(100) / RATE)
    assert max(map(difference, (each.image for each in frames), pictures, strict=True)) < SAME
    assert (clip.frame_rate, clip.size) == ("25/1", (128, 96))
    assert len(check_sampling(path, 2)) < 9


@needs_shared
@pytest.mark.parametrize("suffix", [None, "mp4", "mkv", "m2ts"])
@pytest.mark.parametrize("name", ["paff_frames.ts", "paff_fields.mp4"])
def test_field_coded_video_is_read_as_frames(tmp_path, decoded, name, suffix):
    path = VIDEO / "coding" / name
    if suffix:
        with av.open(path) as source, av.open(path := tmp_path / f"a.{suffix}", "w") as copy:
            stream = copy.add_stream_from_template(source.streams.video[0])
            for packet in islice(source.demux(), 1202):
                if packet.pts is not None:
                    pts, dts = packet.pts, packet.dts
                else:
                    packet.pts, packet.dts = pts + packet.duration, dts + packet.duration
                packet.stream = stream
                copy.mux(packet)
    clip = open_clip(path)
    frames = list(clip.frames())
    assert [each.time for each in frames] == approx(np.arange(601) / RATE) == frame_times(path)
    assert (clip.frame_rate, clip.duration) == ("25/1", approx(601 / RATE))
    for shortest, most in ((0.5, 300), (5, 60)):
        check_sampling(path, shortest)
        check_sampling(path, shortest, (7, 20))
        decoded.clear()
        assert list(clip.frames(Pace(shortest))) and len(decoded) < most
