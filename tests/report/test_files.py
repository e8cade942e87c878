"""`vfr identify` writes its files, and never at the cost of another."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clips import write_frames, write_photo
from tests.command import json_lines, run
from vfr.demo import PROBE_PHOTOS, film
from vfr.errors import VfrError
from vfr.report.files import safe_cell, writing_text


@pytest.fixture
def here(demo, tmp_path, monkeypatch):
    shutil.copy(demo / "gallery.vfr", tmp_path)
    shutil.copy(demo / "person05-again.mp4", tmp_path / "a.mp4")
    shutil.copy(demo / "stranger.mp4", tmp_path / "b.mp4")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_every_output_of_a_video_a_photo_frames_and_a_broken_file(here):
    frames = list(film(5, PROBE_PHOTOS[:1], seconds=0.4))
    write_photo(here / "photo.jpg", frames[0])
    write_frames(here / "take.1", frames)
    (here / "broken.mp4").write_bytes(b"not a video")
    kinds = {"vtt": "vtt", "srt": "srt", "mot": "txt", "annotate": "mp4"}
    done = run(
        *("identify", "a.mp4", "broken.mp4", "photo.jpg", "take.1", "--json"),
        *("--csv", "out/all.csv", "--report", "out/all.html"),
        *(f"--{kind}=out/{{name}}.{suffix}" for kind, suffix in kinds.items()),
    )
    assert done.exit_code == 1
    assert [line["status"] for line in json_lines(done)] == ["ok", "error", "ok", "ok"]
    own = {f"{name}.{suffix}" for name in ("a", "photo", "take.1") for suffix in kinds.values()}
    assert {path.name for path in (here / "out").iterdir()} == own | {"all.csv", "all.html"}
    assert {Path(f"out/{name}").stat().st_mode & 0o777 for name in ("a.mp4", "all.html")} == {0o600}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("a.mp4 --annotate a.mp4", "is an input"),
        ("a.mp4 --csv soft", "is an input"),
        ("a.mp4 --csv hard", "is an input"),
        ("a.mp4 --report gallery.vfr", "database"),
        ("a.mp4 --csv other.db", "database"),
        ("a.mp4 --csv x --mot ./x", "two outputs"),
        ("a.mp4 --csv .", "not a regular file"),
        ("a.mp4 --csv pipe", "not a regular file"),
        ("a.mp4 --csv b.mp4/x.csv", "not a folder"),
        ("a.mp4 --annotate x.avi", "must end in .mp4"),
        ("a.mp4 b.mp4 --vtt x.vtt", "put {name}"),
        ("a.mp4 sub/a.mp4 --vtt {name}.vtt", "two outputs"),
        ("--csv a.mp4 b.mp4", "name missing"),
        ("--annotate a.mp4 b.mp4", "did not make"),
    ],
)
def test_a_harmful_output_is_refused_before_any_work(here, words, reason):
    (here / "soft").symlink_to("a.mp4")
    (here / "hard").hardlink_to("a.mp4")
    shutil.copy("gallery.vfr", "other.db")
    os.mkfifo("pipe")
    before = contents(here)
    done = run("identify", *words.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert reason in done.stderr
    assert contents(here) == before


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(VfrError, match="No space"), writing_text(path) as file:
        file.write("new")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {path: b"old"}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@A1", " =1", "\t=1", "\r1", "＝1"])
def test_formulas_are_marked_as_text(text):
    assert safe_cell(text) == f"'{text}"


def test_plain_identify_loads_no_page_or_font_library():
    code = "import sys, vfr.cli.identify; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "resvg_py", "vfr.report"} & set(loaded)
