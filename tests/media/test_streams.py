"""Files with several video streams, and pictures with several views."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from pytest import approx

from tests.clips import RATE, SAME, difference, moving_pictures, write_video
from vfr.media import Pace, open_clip
from vfr.report.previews import playable_type

UNREAD = "only one of its video streams was read"


def write_streams(path, *tracks):
    """Each track is a codec, its images, and the number of its first frame."""
    with av.open(path, "w") as container:
        streams = [
            container.add_stream(codec, RATE, width=own[0].shape[1], height=own[0].shape[0])
            for codec, own, _ in tracks
        ]
        packets = []
        for stream, (codec, _, _) in zip(streams, tracks, strict=True):
            stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for stream, (_, images, start) in zip(streams, tracks, strict=True):
            for number, image in enumerate(images, start):
                picture = av.VideoFrame.from_ndarray(image, "bgr24")
                picture.pts = number
                packets += stream.encode(picture)
            packets += stream.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def check_shows(clip, pictures):
    frames = list(clip.frames())
    assert clip.size == pictures[0].shape[1::-1]
    assert max(map(difference, (each.image for each in frames), pictures, strict=True)) < SAME


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "vob", "avi"])
@pytest.mark.parametrize("start", [0, 60])
def test_a_second_stream_is_reported(tmp_path, pictures, suffix, start):
    other = moving_pictures(40, seed=1)
    tracks = ("libx264", pictures, 0), ("libx264", other, start)
    clip = open_clip(path := write_streams(tmp_path / f"a.{suffix}", *tracks))
    check_shows(clip, pictures)
    assert clip.damage.startswith(UNREAD)
    for pace, span in ((Pace(), (0, 1)), (Pace(2), (1, 4))):
        clip = open_clip(path)
        assert list(clip.frames(pace, span)) and UNREAD in clip.damage


def test_a_stream_first_listed_in_mid_file_is_reported(tmp_path, pictures):
    one = write_streams(tmp_path / "one.ts", ("libx264", pictures, 0)).read_bytes()
    two = write_streams(tmp_path / "two.ts", *[("libx264", pictures, 0)] * 2).read_bytes()
    padding = b"G\x1f\xff\x10".ljust(188, b"\xff") * 40_000  # past where FFmpeg looks for streams
    (tmp_path / "a.ts").write_bytes(one * 3 + padding + two + padding + one * 3)
    clip = open_clip(tmp_path / "a.ts")
    assert list(clip.frames(Pace())) and UNREAD in clip.damage


@pytest.mark.parametrize("suffix", ["mkv", "mov", "avi"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_cover_as_a_track_is_not_video(tmp_path, pictures, suffix, place):
    tracks = [("libx264", pictures, 0)]
    tracks.insert(place, ("mjpeg", moving_pictures(1, (256, 192), seed=1), 0))
    clip = open_clip(write_streams(tmp_path / f"a.{suffix}", *tracks))
    check_shows(clip, pictures)
    assert (clip.damage, clip.duration, playable_type(clip)) == (None, approx(4), None)


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
@pytest.mark.parametrize(("count", "size"), [(100, (64, 48)), (5, (256, 192))])
def test_a_preview_is_not_taken_for_the_film(tmp_path, pictures, suffix, count, size):
    tracks = ("libx264", moving_pictures(count, size, seed=1), 0), ("libx264", pictures, 0)
    clip = open_clip(write_streams(tmp_path / f"a.{suffix}", *tracks))
    check_shows(clip, pictures)
    assert UNREAD in clip.damage


def packed(pictures, axis, size=None):
    """The other eye sees a negative, so that it cannot pass for the first."""
    both = [np.concatenate([each, 255 - each], axis) for each in pictures]
    return [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in both] if size else both


def write_3d(path, images, tag, aspect=1):
    """`tag` is H.264's frame packing, or Matroska's stereo mode."""

    def prepare(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if isinstance(tag, str):
            stream.metadata["stereo_mode"] = tag

    params = "keyint=20" + f":frame-packing={tag}" * isinstance(tag, int)
    return write_video(path, images, options={"x264-params": params}, prepare=prepare)


@pytest.mark.parametrize("size", [(128, 96), (160, 90), (192, 80), (90, 160)])
@pytest.mark.parametrize("is_half", [True, False])
@pytest.mark.parametrize(
    ("name", "axis", "tag"),
    [("a.mp4", 1, 3), ("a.ts", 0, 4), ("a.mkv", 1, "left_right"), ("a.mkv", 0, "bottom_top")],
)
def test_3d_is_read_as_one_eye_at_its_true_shape(tmp_path, name, axis, tag, is_half, size):
    size = size[0] * 2, size[1] * 2
    pictures = moving_pictures(30, size)
    path = write_3d(tmp_path / name, packed(pictures, axis, size if is_half else None), tag)
    check_shows(clip := open_clip(path), pictures)
    assert playable_type(clip) is None
    for frame in open_clip(path).frames(Pace(), (0.9, 2)):
        assert difference(frame.image, pictures[round(frame.time * RATE)]) < SAME
    [(_, frames)] = clip.frames_within([(0.2, 0.4)])
    assert difference(frames[0].image, pictures[5]) < SAME


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx265"), ("a.ts", "mpeg2video")]
)
def test_a_second_look_has_every_frame_of_a_full_reading(tmp_path, name, codec):
    path = write_video(tmp_path / name, moving_pictures(100), codec, options={"bf": "3", "g": "99"})
    every, spans = list((clip := open_clip(path)).frames()), [(21, 26), (26, 29), (70, 75)]
    list(clip.frames(Pace()))
    looks = clip.frames_within([(every[first].time, every[last].time) for first, last in spans])
    for (_, frames), (first, last) in zip(looks, spans, strict=True):
        wanted = [each.image for each in every[first : last + 1]]
        np.testing.assert_array_equal([each.image for each in frames], wanted)


@pytest.mark.parametrize("size", [(128, 96), None])
def test_a_squeeze_that_is_stated_is_undone_once_and_only_if_true(tmp_path, pictures, size):
    path = write_3d(tmp_path / "a.mp4", packed(pictures, 1, size), 3, aspect=2)
    check_shows(open_clip(path), pictures)


def test_eyes_in_alternate_columns(tmp_path):
    pictures = moving_pictures(10, (384, 288))
    woven = [each.copy() for each in pictures]
    for each in woven:
        each[:, 1::2] = cv2.add(each[:, 1::2], (40,) * 3)
    check_shows(open_clip(write_3d(tmp_path / "a.mp4", woven, 1)), pictures)


def test_flat_video_after_3d_is_read_whole(tmp_path, pictures):
    deep = write_3d(tmp_path / "a.ts", packed(pictures[:50], 1, (128, 96)), 3).read_bytes()
    flat = write_video(tmp_path / "a.ts", pictures[50:]).read_bytes()
    (tmp_path / "a.ts").write_bytes(deep + flat)
    check_shows(open_clip(tmp_path / "a.ts"), pictures)


@pytest.mark.parametrize("rows", [2, 1])
def test_hevc_fields_have_the_frames_shape(tmp_path, rows):
    """Encoders are also given whole frames to mark as fields."""
    options = {"x265-params": "log-level=none:pools=none:interlace=tff"}
    pictures = moving_pictures(10, (384, 288))
    fields = [each[::rows] for each in pictures]
    path = write_video(tmp_path / "a.mp4", fields, "libx265", options=options)
    check_shows(open_clip(path), pictures)
