"""What is sent elsewhere has names that are safe on any system."""

from dataclasses import replace
from zipfile import ZipFile

import pytest

from tests.clips import moving_pictures, write_video
from tests.report.test_editors import result_of
from vfr.report.downloads import write_download

NAMES = {
    "a\nb": "a_b",
    "x\\..\\..\\y": "x_.._.._y",
    'C:why?"*<|>': "C_why______",
    "NUL": "2-NUL",
    "not text \udce9": "not text _",
    "turned\u202egpj": "turned_gpj",
    "warnings": "2-warnings",
    "Zoë 王 #1": "Zoë 王 #1",
}


@pytest.fixture
def shown_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    clip = write_video(folder / "clip.mp4", moving_pictures(3))
    return lambda *stems: [
        result_of(clip.copy(folder / f"{stem}.mp4"), ("bo", 0, 0.1)) for stem in stems
    ]


@pytest.mark.parametrize(("stem", "safe"), NAMES.items(), ids=range(len(NAMES)))
def test_one_file_gets_a_safe_name(shown_in, tmp_path, stem, safe):
    path = write_download(shown_in(stem), "mot", tmp_path, None)
    assert list(tmp_path.iterdir()) == [path] == [tmp_path / f"{safe}.txt"]


def test_zip_entries_are_safe_and_stay_apart(shown_in, tmp_path):
    with ZipFile(write_download(shown_in(*NAMES, "A\tb"), "mot", tmp_path, None)) as archive:
        assert archive.namelist() == [f"{safe}.txt" for safe in (*NAMES.values(), "2-A_b")]


def test_a_warning_is_one_line(shown_in, tmp_path):
    results = [replace(each, status="partial") for each in shown_in("a\nb")]
    with ZipFile(write_download(results, "edl", tmp_path, None)) as archive:
        assert archive.read("warnings.txt") == b"timeline.edl: people may be missing from a_b.mp4\n"
