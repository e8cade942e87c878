"""Live sources. Tests wait for events and count frames; none depends on the machine's speed."""

import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import threading
import traceback
import weakref
from contextlib import closing
from functools import partial
from itertools import cycle, pairwise
from time import monotonic, sleep
from urllib.parse import urljoin

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import cut_in_half, write_sound, write_video
from tests.command import json_lines, run
from tests.faces import portrait
from tests.streams import PASSWORD, PERIOD, TOKEN, USER, files, mjpeg, rtsp, serving
from vfr import Gallery, Recogniser
from vfr.demo import ENROLMENT_PHOTOS, film
from vfr.errors import MediaError
from vfr.media.paths import public_name
from vfr.records import Frame
from vfr.watching import Tally, feed, live, watch

pytestmark = pytest.mark.slow

PATIENCE = 60  # seconds after which a test that waits in vain is stopped
VISIT = ["enter", "identified", "leave"]


@pytest.fixture(scope="module")
def face():
    """A second of person05, in a photo that was enrolled: recognition is not on trial here."""
    return list(film(5, ENROLMENT_PHOTOS[:1], seconds=1))


@pytest.fixture
def gallery(demo, tmp_path):
    return Gallery(shutil.copy(demo / "gallery.vfr", tmp_path))


@pytest.fixture
def stop():
    event = threading.Event()
    timer = threading.Timer(PATIENCE, event.set)
    timer.start()
    yield event
    timer.cancel()


@pytest.fixture(autouse=True)
def direct_and_quick(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(feed, "BACK_OFF", (0.01, 0.04))


def endless(images):
    """To and fro, so that no jump looks like a cut."""
    return cycle(images + images[::-1])


def until_identified(events, stop, times=1):
    seen = []
    for event in events:
        seen.append(event)
        if sum(each.event == "identified" for each in seen) == times:
            stop.set()
    return seen


def kinds(events):
    return [event.event for event in events]


def assert_no_secret(text):
    assert not [secret for secret in (USER, PASSWORD, TOKEN) if secret in text]


@pytest.mark.parametrize("name", ["<script>", "Zoë 李"])
def test_a_file_plays_in_real_time(name, face, gallery, tmp_path):
    gallery.rename("person05", name)
    clip, began = write_video(tmp_path / "in.mp4", face, rate=25), monotonic()
    done = run("watch", clip, "--gallery", gallery.path)
    assert monotonic() - began > 0.9
    assert done.exit_code == 0
    said = [(line["event"], line["name"]) for line in json_lines(done)]
    assert said == list(zip(VISIT, [None, name, name], strict=True))
    assert "Watched 1.0 s" in done.stderr


@pytest.mark.parametrize("name", ["0", "rtsp://127.0.0.1"])
def test_a_file_that_exists_is_a_file(name, face, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / name, face[:3], muxer="mp4")
    assert isinstance(live.live_source(name), live._Recording)


def test_a_cut_file_ends_with_a_leave_and_an_error(face, gallery, tmp_path):
    clip = cut_in_half(write_video(tmp_path / "in.avi", face, "mjpeg", pix_fmt="yuvj420p", rate=25))
    done = run("watch", clip, "--gallery", gallery.path)
    assert (done.exit_code, json_lines(done)[-1]["event"]) == (1, "leave")
    assert "cut short" in done.stderr


def test_an_rtsp_camera_with_a_password(face, gallery, stop):
    with serving(rtsp(face + face[::-1]), "rtsp") as address:
        events = until_identified(watch(address, gallery, stop=stop), stop)
    assert (kinds(events), events[-1].name) == (VISIT, "person05")


@pytest.mark.parametrize("name", ["in.mkv", "in.m3u8"])
def test_a_recording_on_a_server_is_paced_and_ends(name, face, gallery, stop, tmp_path):
    tally = Tally()
    if name.endswith("m3u8"):
        write_video(tmp_path / "0.ts", face, rate=25)
        (tmp_path / name).write_text(playlist("0.ts"))
    else:
        write_video(tmp_path / name, face, rate=25)
    with serving(files(tmp_path / name, tmp_path)) as address:
        events = list(watch(address, gallery, stop=stop, tally=tally))
    assert kinds(events) == VISIT
    assert (tally.frames + tally.dropped, tally.breaks) == (25, 0)
    assert tally.seconds == pytest.approx(0.96)


def test_a_playlist_on_a_server_cannot_name_a_local_file(face, gallery, tmp_path):
    private = write_video(tmp_path / "private.ts", face)
    (tmp_path / "list").write_text(playlist(f"file:{private}"))
    with serving(files(tmp_path / "list")) as address, pytest.raises(MediaError):
        next(watch(address, gallery))


def certified(folder):
    """A server's context, with a certificate of its own in `folder / "cert"`."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    folder.mkdir(exist_ok=True)
    recipe = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=127.0.0.1"
    words = [*recipe.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    return tls


def playlist(segment, *tags):
    lines = "#EXTM3U", "#EXT-X-TARGETDURATION:1", *tags, "#EXTINF:1,", segment, "#EXT-X-ENDLIST"
    return "\n".join(lines) + "\n"


def pictures_at(address):
    return sum(1 for _ in live.live_source(address).pictures())


@pytest.mark.parametrize("trusted", [True, False])
def test_hls_segments_need_a_trusted_certificate_too(face, tmp_path, monkeypatch, trusted):
    ours, theirs = certified(tmp_path), certified(tmp_path / "other")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    segment = write_video(tmp_path / "0.ts", face)
    with serving(files(segment, tmp_path), "https", ours if trusted else theirs) as elsewhere:
        (tmp_path / "list").write_text(playlist(urljoin(elsewhere, "0.ts")))
        with serving(files(tmp_path / "list"), "https", ours) as address:
            if trusted:
                assert pictures_at(address) == 25
            else:
                with pytest.raises(MediaError, match="not trusted"):
                    pictures_at(address)


@pytest.mark.parametrize("rendition", ["vtt", "ac3", "eac3", "mp2"])
def test_hls_plays_whatever_its_other_renditions_are(face, tmp_path, rendition):
    write_video(tmp_path / "0.ts", face)
    if rendition == "vtt":
        (tmp_path / "0.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\nHello\n")
    else:
        write_sound(tmp_path / f"0.{rendition}", rendition)
    kind = "SUBTITLES" if rendition == "vtt" else "AUDIO"
    (tmp_path / "video.m3u8").write_text(playlist("0.ts"))
    (tmp_path / "other.m3u8").write_text(playlist(f"0.{rendition}"))
    (tmp_path / "list").write_text(
        f'#EXTM3U\n#EXT-X-MEDIA:TYPE={kind},GROUP-ID="g",NAME="n",URI="other.m3u8"\n'
        f'#EXT-X-STREAM-INF:BANDWIDTH=1,{kind}="g"\nvideo.m3u8\n'
    )
    with serving(files(tmp_path / "list", tmp_path)) as address:
        assert pictures_at(address) == 25


def test_hls_goes_on_past_a_missing_segment(face, tmp_path):
    options = {"g": "5", "bf": "0"}
    muxing = {"hls_time": "0.2", "hls_list_size": "0"}
    write_video(tmp_path / "v.m3u8", face, options=options, muxer_options=muxing)
    (tmp_path / "v2.ts").unlink()
    with serving(files(tmp_path / "v.m3u8", tmp_path)) as address:
        assert pictures_at(address) == 20


@pytest.mark.parametrize(
    "muxing",
    [{"hls_enc": "1"}, {"hls_flags": "single_file"}, {"hls_segment_type": "fmp4"}],
    ids=["encrypted", "byte ranges", "fragmented MP4"],
)
def test_hls_in_its_other_forms(face, tmp_path, monkeypatch, muxing):
    monkeypatch.chdir(tmp_path)  # where the key is written
    options = {"hls_time": "0.4", "hls_enc_key_url": "v.m3u8.key"} | muxing
    write_video(tmp_path / "v.m3u8", face, options={"g": "10"}, muxer_options=options)
    with serving(files(tmp_path / "v.m3u8", tmp_path)) as address:
        assert pictures_at(address) == 25


def test_https_needs_a_trusted_certificate(face, gallery, stop, tmp_path, monkeypatch):
    tls = certified(tmp_path)
    with serving(mjpeg(endless(face)), "https", tls) as address:
        with pytest.raises(MediaError):
            next(watch(address, gallery))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        with closing(watch(address, gallery, stop=stop)) as events:
            assert next(events).event == "enter"


def test_everyone_leaves_at_a_break_and_times_go_on(face, gallery, stop):
    seen_first, tally, notices = threading.Event(), Tally(), []
    first = (image for image, _ in zip(endless(face), iter(seen_first.is_set, True), strict=False))
    larger = [cv2.resize(image, (400, 260)) for image in face]
    with serving(mjpeg(first, 503, 404, 503, endless(larger))) as address:
        events = watch(address, gallery, stop=stop, tally=tally, on_break=notices.append)
        seen = [next(events), next(events)]
        seen_first.set()
        seen += until_identified(events, stop)
    assert kinds(seen) == VISIT * 2
    assert all(before.time <= after.time for before, after in pairwise(seen))
    assert (seen[0].track, seen[-1].track, tally.breaks) == (1, 2, 1)
    assert notices[-1].endswith("trying again in 0.04 s")
    assert_no_secret(str(notices))


def test_a_stalled_stream_is_a_break(face, gallery, stop, monkeypatch):
    def stalling():
        yield from face
        stop.wait()

    monkeypatch.setattr(live, "TIMEOUTS", (10, 0.5))
    tally = Tally()
    with serving(mjpeg(stalling())) as address:
        events = list(
            watch(address, gallery, stop=stop, tally=tally, on_break=lambda _: stop.set())
        )
    assert (events[-1].event, tally.breaks) == ("leave", 1)


def test_somebody_enrolled_meanwhile_is_identified(face, demo, gallery, stop):
    gallery.remove("person05")
    with serving(mjpeg(endless(face))) as address:
        events = watch(address, gallery, stop=stop)
        assert next(events).event == "enter"
        gallery.enroll(demo / "videos" / "person05.mp4", name="newcomer")
        assert until_identified(events, stop)[-1].name == "newcomer"


def test_a_slow_consumer_gets_the_newest_frame_and_the_rest_are_freed(stop):
    """For each frame that the consumer takes, the source makes five."""
    wanted, made, alive = threading.Semaphore(0), threading.Semaphore(0), []

    class Fast(live.Source):
        def pictures(self):
            for burst in range(40):
                for number in range(5 * burst, 5 * burst + 5) if burst else [4]:
                    image = np.full((1, 1, 3), number, np.uint8)
                    alive.append(weakref.ref(image))
                    yield live.Picture(partial(Frame, image))
                made.release()
                wanted.acquire(timeout=PATIENCE)

    tally, taken = Tally(), []
    for frame in feed.Feed(Fast(), tally, stop).read():
        taken.append(int(frame.image[0, 0, 0]))
        if len(taken) == 1:
            made.acquire(timeout=PATIENCE)
        wanted.release()
        if len(taken) < 40:
            made.acquire(timeout=PATIENCE)
        assert sum(each() is not None for each in alive) <= 2
    assert taken == list(range(4, 200, 5))
    assert (tally.frames, tally.dropped) == (40, 39 * 4)


def test_a_webcam_is_read_and_released(face, gallery, stop, monkeypatch):
    calls, images = [], endless(face)

    class Camera:
        def __init__(self, number):
            calls.append(number)

        def isOpened(self):
            return calls[-1] == 2

        def read(self):
            sleep(PERIOD)
            return (True, next(images)) if calls[-1] == 2 else (False, None)

        def release(self):
            calls.append("released")

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    assert kinds(until_identified(watch(2, gallery, stop=stop), stop)) == VISIT
    done = run("watch", "7", "--gallery", gallery.path)
    assert (done.exit_code, calls) == (1, [2, "released", 7, "released"])
    assert "webcam 7: gives no picture" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_with_leaves_and_a_summary(number, face, gallery):
    with serving(mjpeg(endless(face))) as address:
        environment = os.environ | {"VFR_SOURCE": address, "VFR_GALLERY": str(gallery.path)}
        environment.pop("PYTHONUNBUFFERED", None)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [sys.executable, "-m", "vfr", "watch"], env=environment, **pipes
        ) as p:
            first = p.stdout.readline()
            p.send_signal(number)
            rest, errors = p.stdout.read(), p.stderr.read()
    events = [json.loads(line)["event"] for line in (first + rest).splitlines()]
    assert (p.returncode, events[0], events[-1]) == (0, "enter", "leave")
    assert errors.startswith("Watched") and errors.count("\n") == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda address: [address],
        lambda address: [address.replace(PASSWORD, PASSWORD * 2)],
        lambda address: [address.replace("http", "rtsp")],
        lambda address: [address.replace("http", "htp")],
        lambda address: [address.removeprefix("http://")],
        lambda address: [address + "\udcff"],
        lambda address: [address, address],
    ],
)
def test_no_failure_tells_a_secret(spoil, gallery, capfd):
    with serving(mjpeg(404)) as address:
        done = run("watch", *spoil(address), "--gallery", gallery.path)
    assert done.exit_code in (1, 2)
    assert "Error" in done.stderr
    assert_no_secret(done.output + str(capfd.readouterr()))


@pytest.mark.parametrize(
    "words", ["identify", "identify --json", "enroll --name x", "index", "calibrate", "evaluate"]
)
@pytest.mark.parametrize("password", [PASSWORD, f"{PASSWORD}/@"])
def test_an_address_given_as_a_file_tells_no_secret(words, password, gallery, monkeypatch):
    monkeypatch.chdir(gallery.path.parent)
    address = f"rtsp://{USER}:{password}@127.0.0.1:1/{TOKEN}"
    for done in run(*words.split(), address), run("search", address):
        assert done.exit_code == 1
        assert_no_secret(done.output)


def test_no_exception_holds_a_secret(gallery):
    with serving(mjpeg(404)) as address, pytest.raises(MediaError, match="404") as caught:
        next(watch(address, gallery))
    assert caught.value.__context__ is None
    assert_no_secret("".join(traceback.format_exception(caught.value)))


@given(st.text("7x:/@?#% ", max_size=6), st.text("7x:/@?#% ", max_size=6))
def test_no_punctuation_brings_a_secret_out(password, token):
    name = public_name(f"rtsp://admin:{password}@camera:554/{token}?key={token}")
    assert name in ("rtsp://camera:554", "the source")


def test_a_look_alike_who_comes_first_gives_the_name_up(neural_gallery):
    def side_by_side(*pictures):
        return np.hstack([cv2.resize(picture, (320, 320)) for picture in pictures])

    alike = cv2.addWeighted(portrait(5, 3), 0.7, portrait(35), 0.3, 0)
    recogniser, empty = Recogniser(neural_gallery), np.full_like(alike, 48)
    pictures = [side_by_side(alike, empty)] * 10
    pictures += [
        side_by_side(alike, cv2.addWeighted(empty, 1 - s, portrait(5), s, 0))
        for s in np.linspace(0, 1, 40).clip(0, 0.5) * 2
    ]
    events = [e for step, each in enumerate(pictures) for e in recogniser.push(each, step / 10)]
    assert [(e.event, e.track, e.name) for e in events if e.event in ("identified", "revised")] == [
        ("identified", 1, "person05"),
        ("revised", 1, None),
        ("identified", 2, "person05"),
    ]
