import os
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.clips import cut_in_half, write_video
from tests.command import json_lines, run
from tests.shared import ARCFACE, needs_shared
from vfr.archive import Index
from vfr.archive.intake import reading
from vfr.demo import film, write_clip
from vfr.errors import SettingsError, StoreError
from vfr.store.database import Database
from vfr.store.index import FORMAT

pytestmark = pytest.mark.slow


def files_of(results):
    return sorted(result.source.name for result in results if result.name)


@pytest.fixture
def own(studio, index):
    """A copy of two clips in `tapes/`, and an index of those alone."""
    Path("tapes").mkdir()
    for name in ("a.mp4", "c.mp4"):
        shutil.copy(studio / "footage" / name, "tapes")
    fresh = Index("own.vfrx")
    assert [result.status for result in fresh.add("tapes")] == ["added", "added"]
    return fresh


def test_what_is_done_is_neither_decoded_nor_hashed(studio, index, decoded, monkeypatch):
    monkeypatch.delattr(reading, "fingerprint")
    assert {result.status for result in index.add(studio / "footage")} == {"known"}
    assert not decoded


def test_moved_copied_and_swapped_files_are_not_decoded_again(own, decoded):
    decoded.clear()
    Path("tapes/a.mp4").rename("tapes/b.mp4")
    assert [result.status for result in own.add("tapes")] == ["moved", "known"]
    assert files_of(own.search("alice")) == ["b.mp4"]
    for old, new in ("bx", "cb", "xc"):
        Path(f"tapes/{old}.mp4").rename(f"tapes/{new}.mp4")
    shutil.copy("tapes/c.mp4", "tapes/copy.mp4")
    own.add("tapes")
    assert [[path.name for path in each.places] for each in own.search("alice")] == [
        ["c.mp4", "copy.mp4"]
    ]
    assert not decoded


def test_a_replaced_file_is_new_even_with_its_old_size_and_time(own):
    alice, carol = Path("tapes/a.mp4"), Path("tapes/c.mp4")
    size = max(alice.stat().st_size, carol.stat().st_size)
    os.truncate(alice, size)
    own.add("tapes")
    before = alice.stat()
    alice.write_bytes(carol.read_bytes().ljust(size, b"\0"))
    os.utime(alice, ns=(before.st_atime_ns, before.st_mtime_ns))
    own.add("tapes")
    assert not files_of(own.search("alice"))


def test_missing_files_stay_searchable_until_pruned(own):
    Path("tapes/a.mp4").unlink()
    assert own.add("tapes/a.mp4")[0].status == "error"
    assert files_of(own.search("alice")) == ["a.mp4"]
    assert "Forgot 1 missing file" in run("index", "--prune", "--index", own.path).stderr
    assert own.search("alice") == []


def test_bad_files_stop_nothing_and_every_search_names_them(index):
    Path("bad.mp4").write_text("not a video")
    cut_in_half(write_clip(Path("cut.mkv"), film(5, [1], 2)))
    for _ in range(2):
        indexed = run("index", "bad.mp4", "typo.mp4", "cut.mkv", "--json")
        assert indexed.exit_code == 1
        assert all(line["message"] for line in json_lines(indexed))
    searched = run("search", "bob", "--json")
    assert searched.exit_code == 1
    statuses = {Path(line["source"]).name: line["status"] for line in json_lines(searched)}
    assert statuses == {"pair.mp4": "ok", "bad.mp4": "error", "cut.mkv": "partial"}
    assert searched.stderr.count("not searched whole") == 2
    run("search", "bob", "--report", "bob.html")
    assert "cut.mkv" in Path("bob.html").read_text()


def test_progress_hears_of_every_file_first_and_of_each_that_is_done(studio, index):
    seen, (a, c) = [], (studio / "footage" / name for name in ("a.mp4", "c.mp4"))
    index.add([a, c], again=True, progress=lambda *told: seen.append(told))
    assert seen == [(a, 0), (c, 0), (a, 1), (c, 1)]


def test_the_recipe_is_the_gallerys(studio, index):
    with pytest.raises(SettingsError, match="recipe of its gallery"):
        index.add(studio / "footage", recipe="neural")
    index.gallery.rebuild(scorer="cosine")
    assert files_of(index.search("bob")) == ["pair.mp4"]


@needs_shared
def test_another_feature_is_refused_until_derived_from_the_crops(studio, index, decoded):
    index.reject("alice", studio / "footage/a.mp4")
    assert run("gallery", "rebuild", "--recipe", "neural", "--models", ARCFACE).exit_code == 0
    for words in (("search", "alice"), ("unknowns",), ("index", studio / "cast")):
        assert "vfr index --rebuild" in run(*words).stderr
    assert run("index", "--rebuild").exit_code == 0
    assert not decoded
    assert files_of(index.search("alice")) == ["c-then-a.mp4", "pair.mp4"]
    # The other detector cuts other tracks, and the mark still finds its face.
    index.add(studio / "footage/a.mp4", again=True)
    assert files_of(index.search("alice")) == ["c-then-a.mp4", "pair.mp4"]


def test_faces_without_crops_are_rebuilt_and_enrolled_from_portraits(studio, index, monkeypatch):
    monkeypatch.setattr(reading, "_SAMPLES_OF_A_TRACK", 0)
    index.add(studio / "footage/c.mp4", again=True)
    assert index.rebuild() == 0
    enrolled = index.enroll(index.unknowns()[0].id, "carol")
    assert enrolled[0].source.name == "c.mp4"
    assert enrolled[0].faces == 1


def _newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("notes"), "not a vfr index"),
        (lambda path: shutil.copy("gallery.vfr", path), "not a vfr index"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
        (_newer, "upgrade vfr"),
    ],
)
def test_foreign_and_damaged_files_are_refused_untouched(studio, index, spoil, message):
    spoil(index.path)
    before = index.path.read_bytes()
    for words in (
        ("index", studio / "cast"),
        ("search", "alice"),
        ("unknowns",),
        ("gallery", "remove", "alice", "--yes", "--index", index.path),
    ):
        result = run(*words)
        assert result.exit_code == 1
        assert message in result.stderr
    assert index.path.read_bytes() == before
    assert len(index.gallery.people()) == 2


def test_a_group_with_impossible_counts_is_damage(index):
    clean = index.path.read_bytes()
    for change in ("tracks = 0", "tracks = 'x'", "weight = -1", "seconds = 9e999", "cover = x'00'"):
        index.path.write_bytes(clean)
        with closing(sqlite3.connect(index.path, isolation_level=None)) as connection:
            connection.execute(f"UPDATE groups SET {change}")
        with pytest.raises(StoreError, match="damaged"):
            index.search("alice")


def test_corruption_gives_answers_or_a_refusal(index):
    whole, refusals = index.path.read_bytes(), 0
    # Most of the file is crops or empty, and these commands read the rest.
    places = [place for place, byte in enumerate(whole[:100_000]) if byte]
    for seed in range(100):
        rng, data = random.Random(seed), bytearray(whole)
        for place in rng.sample(places, rng.choice([1, 5, 50])):
            data[place] = rng.randrange(256)
        index.path.write_bytes(data)
        refusals += 1
        with suppress(StoreError):
            index.search("alice"), index.unknowns()
            refusals -= 1
    assert 10 < refusals < 100


def test_an_index_is_private(studio):
    assert (studio / "index.vfrx").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("suffix", ["mov", "mkv"])
def test_a_clip_has_a_record_of_its_timing(index, suffix):
    def stamp(container, stream):
        stream.metadata["timecode"] = "01:00:00;02"

    frames = [*film(5, [1], 1.2), *(255 - frame for frame in film(27, [1], 1.2))]
    path = write_video(Path(f"a.{suffix}").absolute(), frames, rate="30000/1001", prepare=stamp)
    index.add(path)
    with Database(index.path, FORMAT).reading() as tables:
        info = tables.info(tables.file(path)[1])
    assert (info.frame_rate, info.start_timecode) == ("30000/1001", "01:00:00;02")
    assert (info.start_offset, info.shots) == (0, pytest.approx((0, 1.001), abs=0.002))


def test_a_groups_template_does_not_depend_on_the_order_of_its_files(studio, index):
    other = Index("other.vfrx")
    for path in sorted((studio / "footage").iterdir(), reverse=True):
        other.add(path)
    ours, theirs = (
        {file.source: file.candidates[0].score for file in each.search("alice")}
        for each in (index, other)
    )
    assert ours == theirs
