"""Where footage is: in folders that come and go, in several places, and under any spelling."""

import csv
import shutil
import unicodedata
from pathlib import Path

import cv2
import pytest
from pytest import approx

import vfr
from tests.archive.conftest import ALICE, CAROL, scene
from tests.clips import cut_in_half, write_frames, write_video
from tests.command import json_lines, run
from vfr.archive import Index
from vfr.media import frame_times
from vfr.media.opening import NO_FOOTAGE

pytestmark = pytest.mark.slow
ORIGINAL, PROXY = Path("card/M4ROOT/CLIP/C0001.MP4"), Path("card/M4ROOT/SUB/C0001S03.MP4")


@pytest.fixture
def own(index):
    """No index yet, and the studio's gallery."""
    index.path.unlink()
    return Index()


@pytest.fixture
def put(studio):
    def copy(path, name="a.mp4"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(studio / "footage" / name, path))

    return copy


def write_proxy(path, person=ALICE, seconds=1):
    """Smaller, and graded differently."""
    frames = (cv2.resize(each, None, fx=0.75, fy=0.75) for each in scene(person, seconds))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_video(Path(path), [cv2.convertScaleAbs(e, alpha=0.8, beta=20) for e in frames])


def places(results):
    return [[str(path.relative_to(Path.cwd())) for path in each.places] for each in results]


def is_clean(*words):
    result = run("search", "alice", *words)
    return result.exit_code == 0 and "not searched whole" not in result.stderr


@pytest.mark.parametrize("kind", ["video", "frames"])
def test_a_folder_that_was_once_empty_leaves_no_trace(own, put, decoded, kind):
    put("nas/a.mp4") if kind == "video" else write_frames(Path("nas"), scene(ALICE, 1))
    own.add("nas")
    Path("nas").rename("disk")
    Path("nas").mkdir()
    assert NO_FOOTAGE in run("index", "nas").stderr
    assert is_clean() and own.search("alice")
    Path("disk").replace("nas")
    own.add("nas")
    assert is_clean() and own.search("alice") and len(decoded) == 1


@pytest.mark.parametrize("problem", [NO_FOOTAGE, "no permission to read it"])
def test_a_folders_old_problem_goes_once_it_is_read(own, put, problem):
    own.add(put("nas/day/a.mp4"))
    with own.file.database.writing() as tables:
        tables.set_file(Path("nas/day").absolute(), None, problem=problem)
    put("nas/day/c.mp4", "c.mp4")
    own.prune()
    assert not is_clean()
    own.add("nas")
    assert is_clean()


def test_what_is_no_footage_or_is_gone_is_not_warned_of_for_ever(own, put):
    put("nas/a.mp4")
    Path("nas/notes.txt").write_text("notes")
    Path("nas/b.mp4.part").write_bytes(bytes(100))
    assert run("index", "nas/notes.txt", "nas").exit_code == 1
    assert [path.name for path in own.unread()] == ["b.mp4.part"]
    Path("nas").rename("disk")
    Path("nas").mkdir()
    own.add("nas")
    assert not is_clean()
    Path("disk").replace("nas")
    Path("nas/b.mp4.part").unlink()
    own.add("nas")
    assert is_clean()


def test_pruning_forgets_a_link_to_nothing_and_a_folder_without_its_frames(own, put):
    Path("link.mp4").symlink_to(put("a.mp4"))
    own.add(["link.mp4", write_frames(Path("frames"), scene(ALICE, 1))])
    for path in [Path("a.mp4"), *Path("frames").iterdir()]:
        path.unlink()
    assert len(own.prune()) == 2 and own.search() == []


@pytest.mark.parametrize(
    ("original", "proxy"),
    [
        (ORIGINAL, PROXY),
        ("card/CONTENTS/VIDEO/0001AB.mov", "card/CONTENTS/PROXY/0001AB.MP4"),
        ("card/talk.mp4", "card/Proxies/talk_Proxy.mov"),
        ("card/talk.mp4", "card/talk-lowres.mkv"),
        ("card/Original Media/talk.mov", "card/Transcoded Media/Proxy Media/talk.mov"),
    ],
)
def test_a_proxy_is_listed_and_not_read(own, put, decoded, original, proxy):
    put(original), write_proxy(proxy)
    for _ in range(2):
        own.add("card")
        assert places(own.search("alice")) == [[str(original), str(proxy)]]
    assert decoded == [Path(original).name]
    assert [each.status for each in own.add(proxy)] == ["proxy"]
    assert [each.seconds for each in own.groups()] == approx([1])


@pytest.mark.parametrize("command", [("search", "alice"), ("identify", "card")])
def test_a_recording_counts_once(own, put, command):
    put(ORIGINAL), put("card/backup.mp4"), write_proxy(PROXY)
    own.add("card")
    result = run(*command, "--totals", "t.csv", "--supercut", "s.mp4")
    (row,) = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert (float(row["screen_time"]), row["files"], result.exit_code) == (1, "1", 0)
    assert len(frame_times(Path("s.mp4"))) == len(frame_times(ORIGINAL))
    assert "backup.mp4" in result.output and PROXY.name in result.output


def test_a_recording_goes_by_a_copy_that_is_asked_for_or_at_hand(own, put):
    own.add([put("a/1.mp4"), put("b/2.mp4")])
    (line,) = json_lines(run("search", "--in", "b", "--json"))
    assert [Path(each).name for each in (line["source"], *line["copies"])] == ["2.mp4", "1.mp4"]
    Path("a/1.mp4").unlink()
    assert places(own.search("alice")) == [["b/2.mp4", "a/1.mp4"]]


@pytest.mark.parametrize("other", [{"person": CAROL}, {"seconds": 2}])
def test_other_footage_under_a_proxys_name_is_read(own, put, other):
    put(ORIGINAL), write_proxy(PROXY, **other)
    assert [each.status for each in own.add("card")] == ["added", "added"]


def test_a_proxy_is_read_when_its_original_cannot_be(own, put):
    cut_in_half(put(ORIGINAL)), write_proxy(PROXY)
    assert own.add("card")[1].status == "added"


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_proxy_that_loses_its_original_is_read(own, put, is_replaced):
    put(ORIGINAL), write_proxy(PROXY)
    own.add("card")
    if is_replaced:
        put(ORIGINAL, "c.mp4")
    else:
        ORIGINAL.unlink()
        own.prune()
        assert not is_clean()
    assert own.add("card")[-1].status == "added"
    assert places(own.search("alice")) == [[str(PROXY)]] and is_clean()


def test_an_original_that_comes_later_takes_over_its_proxys_corrections(own, put):
    own.add(write_proxy(PROXY))
    own.confirm("bob", PROXY)
    own.add(put(ORIGINAL))
    assert places(own.search("bob")) == places(own.search()) == [[str(ORIGINAL), str(PROXY)]]


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_may_be_typed_either_way(own, put, stored, typed):
    put(unicodedata.normalize(stored, "lib/Fête/été.mp4")), put("lib/c.mp4", "c.mp4")
    file = unicodedata.normalize(typed, "lib/Fête/été.mp4")
    folder = Path(file).parent
    for words in (("index", folder, "lib"), ("identify", file), ("search", file)):
        assert run(*words).exit_code == 0
    for _ in "at hand", "offline":
        assert [len(own.search(within=each)) for each in (folder, file)] == [1, 1]
        assert run("unknowns", "confirm", "alice", file).exit_code == 0
        shutil.rmtree("lib", ignore_errors=True)


@pytest.mark.parametrize("swap", [shutil.copy, lambda film, path: path.symlink_to(film)])
def test_no_export_shows_other_footage_under_the_old_names(studio, index, swap):
    index.add(path := Path(shutil.copy(studio / "cast/bob.mp4", "own.mp4")))
    found = index.search("bob")
    (own,) = (each for each in found if each.source.name == path.name)
    path.touch()
    assert vfr.Outputs(mot="a.txt").write(own) == {Path("a.txt"): []}
    path.unlink()
    swap(studio / "footage/c.mp4", path)
    warnings = vfr.Outputs(supercut="cut.mp4", report="a.html").write(found)
    assert [["has changed" in line for line in lines] for lines in warnings.values()] == [
        [True]
    ] * 2
    assert len(frame_times(Path("cut.mp4"))) == 25  # of pair.mp4 alone
    assert '"video": "own.mp4"' not in Path("a.html").read_text()
    for option, name in ("annotate", "b.mp4"), ("mot", "b.txt"):
        with pytest.raises(vfr.VfrError, match=r"has changed since it was indexed; index .*own"):
            vfr.Outputs(**{option: name}).write(own)
        assert not Path(name).exists()
