import faulthandler
import os
import shutil
import socket

import av
import numpy as np
import pytest
from pytest import approx

from tests.clips import (
    HARMS,
    PHOTOS,
    RATE,
    SAME,
    VIDEOS,
    corrupt,
    cut_in_half,
    difference,
    moving_pictures,
    write_sound,
    write_video,
)
from vfr.errors import MediaError
from vfr.media import Pace, open_clip, open_container

# These lose their index, or all their frames, with their second half.
ALL_OR_NOTHING = ("h264.mp4", "UPPER.MOV", "animated.webp")
SURVIVORS = """
faststart.mp4 fragmented.mp4 hevc.mp4 prores.mov h264.mkv av1.mkv vp8.webm vp9.webm no-duration.webm
h264.avi mjpeg.avi mpeg4.avi h264.flv sorenson.flv h264.ts h264.m2ts hevc.ts mpeg2.ts mpeg1.mpg
mpeg2.vob animated.gif animated.png starts-late.mkv long-sound.mkv long-sound.flv long-sound.ts
long-sound.avi long-sound.mpg
""".split()  # noqa: SIM905


@pytest.fixture
def copy_of(video, tmp_path):
    return lambda name, new=None: shutil.copyfile(video(name), tmp_path / (new or name))


@pytest.mark.slow
@pytest.mark.parametrize("rate", [None, Pace()])
@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", SURVIVORS)
def test_a_harmed_file_gives_what_is_left_and_says_so(name, harm, rate, copy_of, pictures):
    clip = open_clip(HARMS[harm](copy_of(name)))
    frames = list(clip.frames(rate))
    assert "damaged" in clip.damage and f"as far as {clip.duration:.1f} s" in clip.damage
    early = [frame for frame in frames if frame.time < 19.5 / RATE]
    numbers = [round(frame.time * RATE) for frame in early]
    assert [frame.time * RATE for frame in early] == approx(numbers)
    assert np.diff([-1, *numbers, 20]).max() <= (5 if rate else 1)
    assert difference(early[-1].image, pictures[numbers[-1]]) < SAME


@pytest.mark.parametrize("box", [b"tfhd", b"trun"])
def test_a_broken_fragment_costs_none_before_it(box, copy_of):
    data = (path := copy_of("fragmented.mp4")).read_bytes()
    start = data.index(box, len(data) // 2) + 6
    path.write_bytes(data[:start] + b"\xff" * 99 + data[start + 99 :])
    clip = open_clip(path)
    assert len(list(clip.frames())) >= 40 and "damaged" in clip.damage


@pytest.mark.parametrize("name", ALL_OR_NOTHING)
def test_a_cut_file_with_nothing_to_read_names_the_cause(name, copy_of):
    with pytest.raises(MediaError, match="cut short"):
        open_clip(cut_in_half(copy_of(name)))


@pytest.mark.parametrize("name", ["faststart.mp4", "h264.mkv", "mjpeg.avi"])
def test_a_cut_exactly_between_packets_is_seen(name, copy_of):
    path = copy_of(name)
    with av.open(path) as container:
        packet = list(container.demux())[50]
        os.truncate(path, packet.pos + packet.size + (4 if "mkv" in name else 0))
    clip = open_clip(path)
    assert len(list(clip.frames())) == 51 and clip.damage.startswith("cut short")


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_times_are_true_again_after_the_damage(tmp_path, pictures, suffix):
    path = write_video(tmp_path / f"a.{suffix}", pictures, options={"g": "10"})
    clip = open_clip(HARMS["zeroed"](path))
    *_, last = frames = list(clip.frames())
    assert clip.damage.startswith("damaged near 1.") and len(frames) < 100
    assert last.time == approx(99 / RATE) and difference(last.image, pictures[-1]) < SAME
    assert max(frame.duration for frame in frames) == approx(1 / RATE)


def test_frames_that_the_decoder_drops_in_silence_are_missed(copy_of):
    """Each HEVC packet in turn is relabelled as filler, which leaves the container sound."""
    path = copy_of("hevc.mp4")
    data = path.read_bytes()
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux() if packet.size][20:30]
    losses = []
    for place in places:
        path.write_bytes(data[: place + 4] + bytes([38 << 1]) + data[place + 5 :])
        clip = open_clip(path)
        losses.append(100 - len(list(clip.frames())))
        assert losses[-1] < 2 or clip.damage
    assert max(losses) > 2


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.flv", "mjpeg.avi", "h264.ts"])
def test_padding_after_a_whole_file_is_not_damage(name, copy_of):
    path = copy_of(name)
    path.write_bytes(path.read_bytes() + bytes(188 * 5))
    clip = open_clip(path)
    assert (len(list(clip.frames())), clip.damage) == (100, None)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "no videos or photos"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (lambda path: os.mkfifo(path), "not a regular file"),
        (lambda path: path.write_text("hello\n" * 999), "not a video or photo"),
        (write_sound, "sound only"),
        (lambda path: write_sound(path, cover=moving_pictures(1)[0]), "sound only"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, make, cause):
    make(tmp_path / "a.mp4")
    with pytest.raises(MediaError, match=cause):
        open_clip(tmp_path / "a.mp4")


def test_a_sound_file_is_called_sound(tmp_path):
    with pytest.raises(MediaError, match="sound only"):
        open_clip(write_sound(tmp_path / "a.wav", "pcm_s16le"))


def test_a_forbidden_file_says_so(copy_of, monkeypatch):
    path = copy_of("h264.mp4")

    def forbid(*_):  # file modes do not stop a superuser
        raise PermissionError

    monkeypatch.setattr(type(path), "open", forbid)
    with pytest.raises(MediaError, match="no permission"):
        open_clip(path)


@pytest.mark.parametrize("suffix", ["txt", "nfo", "ans", "bin", "idf", "srt", "jpg", "h264"])
def test_text_is_not_video(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_text("some words\n" * 4000)
    with pytest.raises(MediaError):
        list(open_clip(tmp_path / f"a.{suffix}").frames())


@pytest.mark.parametrize(
    "name",
    [
        "-i.mp4",
        "pipe:0",
        "concat:a|b",
        "file:a.mp4",
        "a%d.mp4",
        "a%03d",
        "é 李.mp4",
        "\udcff.mp4",
    ],
)
def test_an_odd_name_is_just_a_file(name, copy_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = copy_of("h264.mp4", name).relative_to(tmp_path)
    assert len(list(open_clip(path).frames())) == 100


def test_nothing_leads_to_another_file_or_an_address(copy_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_of("h264.ts", "other.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"
        for text in (
            playlist.format(f"http://{address}/a.ts"),
            playlist.format("other.ts"),
            "ffconcat version 1.0\nfile other.ts\n",
            f"v=0\nc=IN IP4 127.0.0.1\nm=video {server.getsockname()[1]} RTP/AVP 32\n",
        ):
            for path in (tmp_path / name for name in ("a.m3u8", "a.mp4", "a.sdp")):
                path.write_text(text)
                with pytest.raises(MediaError, match="not a video"):
                    open_container(path)
        named_like_an_address = copy_of("h264.mp4", f"tcp:{address}").relative_to(tmp_path)
        assert next(open_clip(named_like_an_address).frames()).time == 0
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.slow
@pytest.mark.parametrize(("number", "name"), list(enumerate([*VIDEOS, *PHOTOS])))
def test_seeded_corruptions_give_sound_frames_or_a_clear_error(number, name, tmp_path):
    pictures = moving_pictures(12, (64, 48))
    path = tmp_path / name
    whole = VIDEOS[name](path, pictures) if name in VIDEOS else PHOTOS[name](path, pictures[0])
    data = whole.read_bytes()
    faulthandler.dump_traceback_later(120, exit=True)  # a hang must end the run
    try:
        for seed in range(number * 8, number * 8 + 8):
            path.write_bytes(corrupt(data, seed))
            try:
                frames = list(open_clip(path).frames(Pace()))
            except MediaError as error:
                assert len(str(error).splitlines()) == 1
            else:
                assert frames[0].time == 0 and (np.diff([f.time for f in frames]) > 0).all()
                assert len({frame.image.shape for frame in frames}) == 1
    finally:
        faulthandler.cancel_dump_traceback_later()
