"""What a long-running program needs: models that stay loaded, progress, cancelling and errors."""

import pickle
import re
import shutil
import threading
from pathlib import Path

import pytest

import vfr
from tests.command import run
from vfr import progress
from vfr.gallery import derived


@pytest.fixture
def session(demo, tmp_path):
    return vfr.Session(shutil.copy(demo / "gallery.vfr", tmp_path), tmp_path / "index.vfrx")


def test_models_are_loaded_once_and_again_after_a_change(session, demo, monkeypatch):
    loads, load = [], derived.load_matcher
    monkeypatch.setattr(derived, "load_matcher", lambda *own: loads.append(1) or load(*own))
    probe = demo / "person05-again.mp4"
    session.index.add(probe)
    assert [session.identify(probe)[0].name, len(session.index.search("person05"))] == [
        "person05",
        1,
    ]
    assert len(loads) == 1
    vfr.Gallery(session.gallery.path).rename("person05", "Ann")
    assert (session.identify(probe)[0].name, len(loads)) == ("Ann", 2)
    assert pickle.loads(pickle.dumps(session)).gallery.find("Ann") == "Ann"


def test_a_task_tells_its_progress_and_gives_its_result(session, demo):
    task = session.start(session.identify, [demo / "stranger.mp4", demo / "person05-again.mp4"])
    assert [each.name for each in task.result(60)] == [None, "person05"]
    assert (task.is_finished(), task.done, task.files, task.share) == (True, 2, 2, pytest.approx(1))


@pytest.mark.parametrize("job", ["identify", "index.add", "gallery.enroll", "gallery.rebuild"])
def test_a_cancelled_task_stops_and_changes_nothing(session, demo, job):
    begun, cancelled, before = (
        threading.Event(),
        threading.Event(),
        session.gallery.path.read_bytes(),
    )
    work = {
        "identify": lambda **how: session.identify(demo / "videos", **how),
        "index.add": lambda **how: session.index.add(demo / "videos", **how),
        "gallery.enroll": lambda **how: session.gallery.enroll(demo / "stranger.mp4", **how),
        "gallery.rebuild": session.gallery.rebuild,
    }[job]

    def once_under_way(progress):
        def report(path, share):
            if share:
                begun.set()
                cancelled.wait(60)
            progress(path, share)

        return work(progress=report)

    task = session.start(once_under_way)
    assert begun.wait(60)
    task.cancel()
    cancelled.set()
    with pytest.raises(vfr.CancelledError):
        task.result(60)
    assert session.gallery.path.read_bytes() == before


def test_a_first_small_file_gives_no_estimate(tmp_path, monkeypatch):
    clock = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    meter, paths = progress.Meter(), [tmp_path / name for name in "abc"]
    for path, size in zip(paths, (1, 10**8, 10**8), strict=True):
        with path.open("wb") as file:
            file.truncate(size)
        meter(path, 0)
    clock[0] = 4
    meter(paths[0], 1)
    assert meter.seconds_left is None
    clock[0] = 200
    meter(paths[1], 1)
    assert meter.seconds_left == pytest.approx(200, rel=0.01)


def test_whatever_is_not_there_is_not_found(session, demo, tmp_path):
    session.index.add(demo / "stranger.mp4")
    for call in (
        lambda: vfr.identify(tmp_path / "none.mp4", session.gallery),
        lambda: vfr.Gallery(tmp_path / "none.vfr").people(),
        lambda: vfr.Index(tmp_path / "none.vfrx").unknowns(),
        lambda: session.gallery.remove("nobody"),
        lambda: session.index.search("nobody"),
        lambda: session.index.erase("0123456789ab"),
    ):
        with pytest.raises(vfr.NotFoundError):
            call()


def test_only_the_command_line_speaks_of_its_options(session):
    with pytest.raises(vfr.VfrError, match="use `merge`"):
        session.gallery.rename("person05", "person06")
    words = "gallery", "rename", "person05", "person06", "--gallery", session.gallery.path
    assert "use --merge" in run(*words).stderr
    package = Path(vfr.__file__).parent
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*")):
        assert not re.findall(r"[\"' (]--[a-z]{2,}", path.read_text("utf-8")), path
