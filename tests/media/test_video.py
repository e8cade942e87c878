import subprocess
import sys
import threading
from fractions import Fraction
from itertools import islice, pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.clips import RATE, SAME, VIDEOS, difference, moving_pictures, write_video
from tests.shared import VIDEO, needs_shared
from vfr.errors import SettingsError
from vfr.media import Clock, Pace, find_probes, frame_times, open_clip, open_container
from vfr.media.background import read_ahead
from vfr.media.decode import Decoder
from vfr.media.sampling import Sampler


def test_no_picture_could_pass_for_its_neighbour(pictures):
    assert min(difference(*pair) for pair in pairwise(pictures)) > SAME


@pytest.mark.slow
@pytest.mark.parametrize("name", VIDEOS)
def test_every_variant_gives_the_clean_pictures_and_times(name, video, pictures):
    clip = open_clip(video(name))
    frames = list(clip.frames())
    assert clip.damage is None and not clip.is_photo
    assert clip.size == ((129, 97) if "odd" in name else (128, 96))
    assert {frame.image.shape for frame in frames} == {(*clip.size[::-1], 3)}
    assert [frame.time for frame in frames] == approx(np.arange(100) / RATE)
    assert [frame.duration for frame in frames] == approx([1 / RATE] * 100)
    assert clip.duration == approx(4)
    assert frame_times(video(name)) == approx([frame.time for frame in frames])
    assert max(map(difference, (frame.image for frame in frames), pictures, strict=True)) < SAME


@pytest.mark.slow
@pytest.mark.parametrize("name", VIDEOS)
def test_sampling_gives_some_of_the_very_same_frames(name, video):
    every = {frame.time: frame for frame in open_clip(video(name)).frames()}
    clip = open_clip(video(name))
    sampled = list(clip.frames(Pace()))
    times = [frame.time for frame in sampled]
    assert times[0] == 0 and times[-1] == max(every)
    assert 24 <= len(times) <= 38 and np.diff(times).max() < 0.2001
    for frame in sampled:
        assert np.array_equal(frame.image, every[frame.time].image)
        assert frame.duration == approx(every[frame.time].duration)
    assert (clip.duration, clip.damage) == (approx(4), None)


@pytest.mark.parametrize("shortest", [0.01, 0.5, 1.5])
@pytest.mark.parametrize("x264", ["bframes=16:b-adapt=0", "open-gop=1:keyint=20"])
def test_skipping_never_opens_a_long_gap(tmp_path, pictures, x264, shortest):
    clip = open_clip(write_video(tmp_path / "a.mp4", pictures, options={"x264-params": x264}))
    times = [frame.time for frame in clip.frames(Pace(shortest))]
    assert np.diff(times).max() < max(0.4 * shortest, 1 / RATE) + 1e-6
    assert clip.damage is None


@pytest.mark.parametrize("name", ["h264.mp4", "hevc.ts", "mpeg2.ts", "mjpeg.avi"])
def test_sampling_decodes_fewer_frames(name, video):
    with open_container(video(name)) as container:
        stream = container.streams.video[0]
        assert sum(1 for _ in Decoder(video(name), stream, Sampler(Pace()))) < 92


def test_a_pace_of_zero_is_refused():
    with pytest.raises(SettingsError, match="shortest"):
        Pace(0)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "flv", "ts"])
@pytest.mark.parametrize("rate", [None, Pace()])
def test_a_variable_rate_keeps_true_times_and_is_not_damage(tmp_path, pictures, suffix, rate):
    steps = np.random.default_rng(1).choice([0.02, 0.04, 0.04, 0.1, 1.5], 99)
    times = np.r_[0, steps.cumsum()].round(3)
    clip = open_clip(write_video(tmp_path / f"a.{suffix}", pictures, times=times, sound=1))
    frames = list(clip.frames(rate))
    assert clip.damage is None and len(frames) > (99 if rate is None else 40)
    for frame in frames[:-1]:
        index = np.abs(times - frame.time).argmin()
        assert (frame.time, frame.duration) == approx((times[index], steps[index]))
        assert difference(frame.image, pictures[index]) < SAME


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_film_rate_does_not_drift_in_an_hour(tmp_path, suffix):
    """One frame in a thousand is stored, each with its exact stamp."""
    path, period = tmp_path / f"a.{suffix}", Fraction(1001, 24000)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 1 / period, width=32, height=32)
        for number in range(0, 87001, 1000):
            picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "bgr24")
            picture.pts = number
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    *_, last = open_clip(path).frames()
    assert last.time == approx(float(87000 * period), abs=1e-3)


def test_an_hour_of_missing_stamps_does_not_drift():
    clock = Clock()
    *_, last = (clock.tick(None, 1001 / 24000) for _ in range(86401))
    assert last == approx(3603.6)


@given(st.lists(st.none() | st.integers(-99, 9999).map(lambda n: n / 25)), st.booleans())
def test_time_starts_at_zero_and_only_goes_forward(stamps, joinable):
    clock = Clock(joinable)
    times = [clock.tick(stamp, 0.04) for stamp in [7.0, *stamps]]
    assert times[0] == 0 and (np.diff(times) > 0).all()


def test_a_repeated_stamp_does_not_shift_later_frames():
    clock = Clock()
    assert [clock.tick(stamp, 1) for stamp in (5, 6, 6, 7, 8)] == [0, 1, 1.5, 2, 3]


def test_a_recording_that_starts_between_key_frames_is_whole(tmp_path, pictures):
    path = write_video(tmp_path / "a.ts", pictures, options={"g": "25"})
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 188 // 8 * 188 :])
    clip = open_clip(path)
    assert (len(list(clip.frames())), clip.damage) == (75, None)


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_b_frames_stamped_in_decoding_order_are_not_damage(tmp_path, video, suffix):
    path = tmp_path / f"a.{suffix}"
    with av.open(video("h264.mp4")) as source, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(islice(source.demux(), 100)):
            packet.pts = packet.dts = number * packet.duration
            packet.stream = stream
            copy.mux(packet)
    clip = open_clip(path)
    assert [frame.time for frame in clip.frames()] == approx(np.arange(100) / RATE, abs=0.17)
    assert clip.damage is None


def test_a_new_shape_in_mid_stream_is_letterboxed(tmp_path, pictures):
    upright = [np.full((192, 128, 3), 200, np.uint8)] * 5
    parts = [write_video(tmp_path / "a.ts", part).read_bytes() for part in (pictures[:5], upright)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    *_, last = open_clip(tmp_path / "a.ts").frames()
    assert last.image.shape == (96, 128, 3)
    assert last.image[:, 32:96].min() > 190
    assert not last.image[:, :32].any() and not last.image[:, 96:].any()


@pytest.mark.parametrize("name", ["interlaced-h264.ts", "interlaced-mpeg2.mpg"])
def test_interlaced_video_is_not_combed(name, video):
    def combing(image):
        return (np.abs(np.diff(image[..., 1].astype(int), 2, axis=0)) > 150).sum()

    with av.open(video(name)) as container:
        woven = next(container.decode(video=0)).to_ndarray(format="bgr24")
    assert combing(next(open_clip(video(name)).frames()).image) < combing(woven) / 20


def test_4k_is_read_smaller_and_says_so(tmp_path):
    (picture,) = moving_pictures(1, (3840, 2160))
    clip = open_clip(write_video(tmp_path / "a.mp4", [picture], options={"preset": "ultrafast"}))
    (frame,) = clip.frames()
    assert (clip.size, frame.image.shape, frame.zoom) == ((3840, 2160), (1080, 1920, 3), 2)
    assert difference(picture, frame.image) < 2


def run(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=120
    ).stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_8k_passes_and_more_is_refused_in_2_gb(tmp_path):
    paths = [
        write_video(
            tmp_path / f"{height}.mp4",
            [np.zeros((height, 7680, 3), np.uint8)] * count,
            options={"preset": "ultrafast"},
        )
        for height, count in ((4320, 4), (5400, 1))
    ]
    code = """
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from pathlib import Path
from vfr.errors import MediaError
from vfr.media import Pace, open_clip
print([frame.zoom for frame in open_clip(Path(sys.argv[1])).frames()])
try:
    open_clip(Path(sys.argv[2]))
except MediaError as error:
    print(error)
"""
    zooms, refusal = run(code, *paths).splitlines()
    assert zooms == str([4.0] * 4) and refusal.startswith("too large: 7680×5400")


def test_video_needs_no_pillow_and_an_abandoned_reader_lets_python_exit(video):
    code = """
import sys, pathlib, vfr.media
frames = vfr.media.open_clip(pathlib.Path(sys.argv[1])).frames()
next(frames)
print("PIL" in sys.modules)
"""
    assert run(code, video("h264.mp4")) == "False\n"


def test_closing_early_stops_the_reader(video):
    before = set(threading.enumerate())
    frames = open_clip(video("h264.mp4")).frames()
    next(frames)
    assert set(threading.enumerate()) - before
    frames.close()
    assert not set(threading.enumerate()) - before


def test_reading_ahead_is_bounded_and_raises_the_readers_errors():
    made = []

    def numbers():
        for number in range(1, 50):
            made.append(number)
            yield number
        raise KeyError

    ahead = read_ahead(numbers(), depth=3)
    assert all(len(made) <= number + 3 for number in islice(ahead, 49))
    with pytest.raises(KeyError):
        next(ahead)


@needs_shared
def test_real_footage_is_read_whole():
    paths = [*VIDEO.glob("misc/*.flv"), *VIDEO.glob("misc/*.gif"), *find_probes([VIDEO / "grid"])]
    assert len(paths) > 10
    for clip in map(open_clip, paths):
        assert len(list(clip.frames(Pace()))) >= 5 * clip.duration > 5 and clip.damage is None


@pytest.mark.slow
@pytest.mark.parametrize("name", VIDEOS)
def test_a_span_gives_the_very_same_frames(name, video):
    every, clip = list(open_clip(video(name)).frames()), open_clip(video(name))
    for first, last in ((63, 71), (0, 3), (97, 100)):
        frames = list(clip.frames(None, (first / RATE, last / RATE)))
        assert [each.time for each in frames] == approx([each.time for each in every[first:last]])
        assert (
            max(difference(a.image, b.image) for a, b in zip(frames, every[first:], strict=False))
            < SAME
        )
        assert clip.damage is None
