"""Tables and subtitles, read back by pandas, motmetrics and FFmpeg."""

import re
from dataclasses import replace

import av
import motmetrics
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vfr
from tests.clips import moving_pictures, write_photo, write_video
from tests.report.made import AWKWARD_NAMES, awkward, result
from vfr.cli.outputs import print_identification
from vfr.demo import film
from vfr.report.outputs import Outputs
from vfr.report.subjects import INCOMPLETE, InView, subjects_of
from vfr.wording import clock, confidence, duration


def cues(kind, found, folder):
    """Start, end and the lines shown. FFmpeg decodes to ASS, where styling is in braces."""
    path = folder / f"out.{kind}"
    Outputs(**{kind: path}).write(found)
    shown = []
    with av.open(str(path)) as container:
        for packet in container.demux():
            for subtitle in packet.decode() if packet.size else ():
                text = subtitle.ass.decode().split(",", 8)[8]
                assert not re.search(r"(?<!\\)\{\\[a-z]", text), "a name became styling"
                lines = [
                    line.replace("\\{{}", "{").replace("\\{", "{").replace("\u2060", "")
                    for line in text.split("\\N")
                ]
                shown.append((packet.pts / 1000, (packet.pts + packet.duration) / 1000, lines))
    return shown


@pytest.fixture(params=["vtt", "srt"])
def kind(request):
    return request.param


def test_cues_follow_who_is_in_view_and_never_overlap(kind, tmp_path):
    found = result(("ann", 1, 4), ("bob", 3, 5.25), ("ann", 3700, 3701), duration=4000)
    assert cues(kind, found, tmp_path) == [
        (1, 3, ["ann"]),
        (3, 4, ["ann", "bob"]),
        (4, 5.25, ["bob"]),
        (3700, 3701, ["ann"]),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_cues_wait_for_a_picture_that_starts_after_the_sound(kind, suffix, demo, tmp_path):
    frames, times = list(film(5, [1], 1)), [1.6 + step / 25 for step in range(25)]
    clip = write_video(tmp_path / f"late.{suffix}", frames, times=times, sound=3)
    found = vfr.identify(clip, demo / "gallery.vfr")
    index = vfr.Index(tmp_path / "i.vfrx", demo / "gallery.vfr")
    index.add(clip)
    offset = pytest.approx(1.6, abs=0.03)
    assert (found.appearances[0].start, found.to_json()["start_offset"]) == (0, offset)
    for each in (found, *index.search("person05"), replace(found, start_offset=None)):
        assert cues(kind, each, tmp_path) == [(offset, pytest.approx(2.6, abs=0.07), ["person05"])]
    Outputs(csv=tmp_path / "out.csv").write(found)
    assert list(pandas.read_csv(tmp_path / "out.csv").start_offset) == [offset]


def test_names_stay_text_in_subtitles(kind, tmp_path):
    assert [lines for *_, lines in cues(kind, awkward(), tmp_path)] == [[n] for n in AWKWARD_NAMES]


def test_subtitles_of_a_partial_probe_say_so_throughout(kind, tmp_path):
    found = result(("ann", 1, 2), duration=3, status="partial", message="cut short")
    assert cues(kind, found, tmp_path) == [
        (0, 1, [INCOMPLETE]),
        (1, 2, ["ann", INCOMPLETE]),
        (2, 3, [INCOMPLETE]),
    ]


def test_a_photo_gets_one_cue(kind, tmp_path):
    found = result(("ann", 0, 0), ("bob", 0, 0), duration=0)
    assert cues(kind, found, tmp_path) == [(0, 3, ["ann", "bob"])]


def test_csv_keeps_names_as_text_and_numbers_as_numbers(tmp_path):
    Outputs(csv=tmp_path / "out.csv").write(awkward(source="@SUM(1).mp4"))
    table = pandas.read_csv(tmp_path / "out.csv")
    assert list(table.name) == [f"'{name}" if name == "=1+1" else name for name in AWKWARD_NAMES]
    assert set(table.source) == {"'@SUM(1).mp4"}
    assert set(table.score) == {-1.5}
    assert list(table.end) == list(range(1, len(AWKWARD_NAMES) + 1))


def test_csv_tells_an_unread_probe_from_an_empty_one(tmp_path):
    results = [
        result(source="empty.mp4", status="no_face"),
        result(source="broken.mp4", status="error", message="damaged"),
    ]
    written = Outputs(csv=tmp_path / "all.csv", vtt=tmp_path / "{name}.vtt").write(results)
    table = pandas.read_csv(tmp_path / "all.csv", keep_default_na=False)
    assert table[["status", "message"]].values.tolist() == [["no_face", ""], ["error", "damaged"]]
    assert {path.name for path in written} == {"all.csv", "empty.vtt"}


def test_mot_has_a_box_in_every_frame_and_an_id_a_person(tmp_path):
    times = [0, 0.1, 0.15, 0.5, 0.6, 1.0, 1.1]
    clip = write_video(tmp_path / "uneven.mkv", moving_pictures(len(times)), times=times)
    spans = ("ann", 0.1, 0.6, (10, 20, 30, 40), 100), ("unknown 1", 0.5, 1), ("ann", 1.1, 1.14)
    Outputs(mot=tmp_path / "out.txt").write(result(*spans, source=clip))
    boxes = motmetrics.io.loadtxt(tmp_path / "out.txt", "mot15-2D")
    assert list(boxes.index) == [(2, 1), (3, 1), (4, 1), (4, 2), (5, 2), (7, 1)]
    assert list(boxes.loc[4, 1][["X", "Y", "Width", "Height"]]) == [50, 20, 30, 40]


def test_two_faces_of_one_category_get_two_ids(tmp_path):
    photo = write_photo(tmp_path / "two.png", moving_pictures(1)[0])
    found = result(("happy", 0, 0), ("happy", 0, 0), source=photo, duration=0)
    Outputs(mot=tmp_path / "out.txt").write(found)
    assert list(motmetrics.io.loadtxt(tmp_path / "out.txt", "mot15-2D").index) == [(1, 1), (1, 2)]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.integers(1, 9))))
def test_the_stage_agrees_with_a_plain_search(spans):
    found = result(*((label, start, start + length) for label, start, length in spans))
    in_view = InView(subjects_of(found))
    for time in range(30):
        expected = {each.track for each in found.appearances if each.start <= time < each.end}
        assert {each.track for _, each in in_view.at(time)} == expected


def test_the_table_puts_names_first_and_sums_up_a_crowd(capsys):
    crowd = [(f"unknown {number}", 0, number) for number in range(1, 41)]
    print_identification(result(*crowd, ("ann", 1, 2), ("ann", 70, 71.5)))
    _, _, first, second, *strangers, rest = capsys.readouterr().out.splitlines()
    assert first.split() == ["ann", "2.5", "s", "0:01.00", "0:02.00", "90%"]
    assert second.split() == ["1:10.00", "1:11.50", "90%"]
    assert [line.split()[1] for line in strangers] == [str(n) for n in range(40, 30, -1)]
    assert "30 more strangers, each for 30.0 s or less" in rest


def test_names_stay_text_in_the_table(capsys):
    print_identification(awkward())
    rows = capsys.readouterr().out.splitlines()[2:]
    assert [row.strip().split("  ")[0] for row in rows] == AWKWARD_NAMES


def test_rounding_carries_over_and_never_claims_certainty():
    assert [clock(59.999), clock(3599.999)] == ["1:00.00", "1:00:00.00"]
    assert [duration(59.97), duration(3599.9)] == ["1 min 00 s", "1 h 00 min"]
    assert [confidence(0.994), confidence(1), confidence(None)] == ["99%", ">99%", ""]
