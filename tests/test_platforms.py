"""What differs on Windows and macOS, and on an old Python, as far as it can be tried anywhere."""

import runpy
import sys
import threading
from pathlib import Path, PureWindowsPath

import cv2
import pytest

from tests.command import json_lines, run
from tests.faces import portrait
from vfr.cli import main, options
from vfr.detectors import Haar, haar
from vfr.errors import VfrWarning
from vfr.media import feed, live
from vfr.opencv import Pool
from vfr.store import database


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\nas\films\g.vfr", "file:////nas/films/g.vfr"),
        (r"C:\Zoë #1\g.vfr", "file:///C:/Zo%C3%AB%20%231/g.vfr"),
    ],
)
def test_sqlite_gets_windows_paths_without_a_host(path, uri):
    assert database._uri(PureWindowsPath(path)) == uri


def test_opencv_is_never_given_the_cascades_path(monkeypatch):
    without_a_path = cv2.CascadeClassifier
    monkeypatch.setattr(cv2, "CascadeClassifier", lambda: without_a_path())
    monkeypatch.setattr(haar, "_CASCADES", Pool(haar._cascade))
    assert Haar().scan(portrait(5), 60, thorough=True)


def test_on_windows_only_paths_are_patterns(demo, monkeypatch):
    monkeypatch.setattr(options, "_WINDOWS", True)
    monkeypatch.chdir(demo)
    lines = json_lines(run("identify", "s*.mp4", "no*.mp4", "--json"))
    assert [line["source"] for line in lines] == ["stranger.mp4", "no*.mp4"]
    asked = {}
    monkeypatch.setattr("vfr.cli.process.set_up", lambda: None)
    monkeypatch.setattr("vfr.cli.cli", lambda **how: asked.update(how))
    main()
    assert asked["windows_expand_args"] is False


def test_a_camera_is_opened_by_the_caller_until_permission_comes(monkeypatch):
    openers = []

    class Camera:
        def __init__(self, number):
            openers.append(threading.current_thread())
            self.isOpened, self.release = lambda: len(openers) > 2, lambda: None

        def read(self):
            return True, portrait(5)

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    monkeypatch.setattr(live, "_PERMISSION_SECONDS", 100)
    monkeypatch.setattr(live, "sleep", lambda _: None)
    frames = feed.Feed(live.live_source(0), feed.Tally(), threading.Event()).read()
    with pytest.warns(VfrWarning, match="permission"):
        assert next(frames).image.shape == (160, 160, 3)
    frames.close()
    assert openers == [threading.current_thread()] * 3


def test_an_old_python_is_told_so_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("VFR_VENV", str(tmp_path / "venv"))
    script = runpy.run_path(str(Path(__file__).parents[1] / "run.py"))
    with monkeypatch.context() as old, pytest.raises(SystemExit, match=r"3\.11 .* this is 3\.9"):
        old.setattr(sys, "version_info", (3, 9, 2))
        old.setattr(sys, "argv", ["run.py", "demo"])
        script["main"]()
    assert list(tmp_path.iterdir()) == []
