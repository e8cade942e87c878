"""What differs on Windows and macOS, and on an old Python, as far as it can be tried anywhere."""

import ntpath
import runpy
import sys
import threading
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import cv2
import pytest

from tests.command import json_lines, run
from tests.faces import portrait
from vfr import Index
from vfr.cli import main, options
from vfr.detectors import Haar, haar
from vfr.errors import VfrWarning
from vfr.opencv import Pool
from vfr.store import database
from vfr.watching import feed, live

ROOT = Path(__file__).parents[1]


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


@pytest.mark.parametrize(
    ("word", "path"),
    [
        *((name, name) for name in ("A$$AP.mp4", "$CLIP.mp4", "%CLIP%.mp4", "5%%.mp4", "~old.mp4")),
        ("~/a.mp4", "/users/ann/a.mp4"),
    ],
)
def test_on_windows_a_name_is_taken_as_typed(monkeypatch, word, path):
    monkeypatch.setattr(options, "_WINDOWS", True)
    monkeypatch.setattr(options, "os", SimpleNamespace(path=ntpath))
    for name, value in {"CLIP": "x", "USERNAME": "ann", "USERPROFILE": "/users/ann"}.items():
        monkeypatch.setenv(name, value)
    assert options.path_of(word) == Path(path)


def test_on_windows_brackets_are_no_pattern(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(options, "_WINDOWS", True)
    monkeypatch.chdir(tmp_path)
    Path("tapes [1998]").mkdir()
    for name in ("tapes [1998]/a.png", "b1.png"):
        cv2.imwrite(name, portrait(5))
    words = "tapes [1998]/*.png", "b[1].png", "--json", "--gallery", demo / "gallery.vfr"
    found = [(line["source"], line["status"]) for line in json_lines(run("identify", *words))]
    assert found == [("tapes [1998]/a.png", "ok"), ("b[1].png", "error")]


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


def on_an_old_python(monkeypatch, folder, *words):
    """How run.py exits, with only `folder` on the PATH."""
    monkeypatch.setenv("VFR_VENV", str(folder / "venv"))
    monkeypatch.setenv("PATH", str(folder))
    script = runpy.run_path(str(ROOT / "run.py"))
    with monkeypatch.context() as old, pytest.raises(SystemExit) as stop:
        old.setattr(sys, "version_info", (3, 13, 2))
        old.setattr(sys, "argv", ["run.py", *words])
        script["main"]()
    return stop.value.code


def test_an_old_python_is_told_so_and_leaves_nothing(tmp_path, monkeypatch):
    assert "3.14 or later, and this is 3.13" in on_an_old_python(monkeypatch, tmp_path, "demo")
    assert list(tmp_path.iterdir()) == []


def test_an_old_python_hands_over_to_one_that_pyenv_hides(tmp_path, monkeypatch, capfd):
    is_hidden = '[ -e .python-version ] || [ "$PYENV_VERSION$PYENV_DIR" ]'
    (shim := tmp_path / "python3.15").write_text(
        f'#!/bin/sh\n{is_hidden} && exit 127\nexec "{sys.executable}" "$@"\n'
    )
    shim.chmod(0o755)
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PYENV_VERSION", "3.14")
    monkeypatch.setenv("PYENV_DIR", str(ROOT))
    assert on_an_old_python(monkeypatch, tmp_path, "no-such-job") == 1
    assert "python3 run.py demo" in capfd.readouterr().err


def test_faces_are_grouped_alike_without_faiss(demo, tmp_path, monkeypatch):
    """It has no build for Python 3.15 on Windows."""

    def groups(name):
        index = Index(tmp_path / name, tmp_path / "none.vfr")
        index.add([demo / "videos", demo / "person05-again.mp4"], recipe="classic")
        return sorted(sorted(file.source.name for file in each.files) for each in index.unknowns())

    expected = groups("with.vfrx")
    assert ["person05-again.mp4", "person05.mp4"] in expected
    monkeypatch.setitem(sys.modules, "faiss", None)
    assert groups("without.vfrx") == expected
