import csv
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import vfr
from tests.command import json_lines, run
from tests.shared import ARCFACE, IMAGES, needs_shared
from vfr.archive import Index
from vfr.archive.asking import naming
from vfr.archive.intake.tracks import store_people
from vfr.demo import film, write_clip
from vfr.matching.clustering import sketches_of
from vfr.records import Template
from vfr.store.database import Database
from vfr.store.index import FORMAT, Tables
from vfr.vectors import unit


def by_file(results):
    return {result.source.name: result for result in results}


def test_someone_enrolled_after_indexing_is_found_where_identify_finds_them(studio, index):
    results = index.search("alice")
    assert by_file(results).keys() == {"a.mp4", "c-then-a.mp4", "pair.mp4"}
    scores = [result.candidates[0].score for result in results]
    assert scores == sorted(scores, reverse=True)
    for result in results:
        (ours,) = result.appearances
        (theirs,) = (a for a in vfr.identify(result.source).appearances if a.name == "alice")
        assert (ours.start, ours.end) == (theirs.start, theirs.end)
        assert ours.box_at(ours.start + 0.5).iou(theirs.box_at(ours.start + 0.5)) > 0.8


def test_a_photo_or_clip_needs_no_gallery(studio, index):
    index.gallery.path.unlink()
    cv2.imwrite("still.png", next(film(34, [1])))
    assert by_file(index.search("still.png")).keys() == {"c.mp4", "c-then-a.mp4"}
    assert by_file(index.search(studio / "cast/bob.mp4")).keys() == {"pair.mp4"}
    cv2.imwrite("wall.png", np.zeros((99, 99), np.uint8))
    assert "no face" in run("search", "wall.png").stderr


@pytest.mark.slow
@needs_shared
def test_a_photo_finds_other_days_among_many_strangers(index):
    lfw = IMAGES / "lfw"
    strangers = [min(folder.iterdir()) for folder in sorted((lfw / "strangers").iterdir())[:60]]
    person = min((lfw / "probe").iterdir())
    photos = Index("photos.vfrx", "none.vfr", ARCFACE)
    photos.add([*strangers, *person.iterdir()], recipe="neural")
    found = photos.search(min((lfw / "enrol" / person.name).iterdir()))
    assert {result.source.parent for result in found} == {person}
    assert len(found) >= 3


def test_output_forms(index):
    Path("alice").mkdir()  # a name comes before a path
    result = run("search", "alice", "--csv", "out.csv", "--vtt", "{name}.vtt", "--report", "o.html")
    assert result.exit_code == 0
    assert result.stdout.count(" alice ") == 3
    with Path("out.csv").open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["alice"] * 3
    assert "alice" in Path("pair.vtt").read_text()
    assert run("search", "alice", "--csv", index.path).exit_code == 2
    assert "nobody is not in gallery.vfr" in run("search", "nobody").stderr
    assert "did you mean bob?" in run("search", "Bob").stderr


def test_matches_below_the_threshold_come_only_on_request_and_get_no_name(index, monkeypatch):
    monkeypatch.setattr(Tables, "count_tracks", lambda _: 1e200)
    monkeypatch.setattr(naming, "_LIKELY", 1e200)
    assert "no match" in run("search", "bob").stdout
    (line,) = json_lines(run("search", "bob", "--likely", "--json"))
    assert line["name"] is None
    assert [(each["name"], each["label"]) for each in line["appearances"]] == [(None, "bob?")]


def test_nobody_gets_anothers_better_match_at_any_rate(index):
    assert by_file(index.search("bob", false_accept=0.99, likely=True)).keys() >= {"pair.mp4"}
    for result in index.search("bob", false_accept=0.99, likely=True):
        assert result.source.name != "a.mp4"
        assert result.candidates[0].score == max(each.score for each in result.candidates)


def test_a_wrongly_joined_track_stays_its_owners(studio, index):
    with Database(index.path, FORMAT).writing() as tables:
        _, clip = tables.file(studio / "footage/pair.mp4")
        kept = map(tables.track, tables.members("clip", clip))
        alice, bob = sorted(kept, key=lambda track: track.trajectory[0, 1])
        store_people(
            tables,
            clip,
            [{alice: (), replace(bob, template=Template.of(bob.template.mean, 0.01)): ()}],
            index.gallery.recipe().linker.calibrator,
        )
    (found,) = by_file(index.search("alice"))["pair.mp4"].appearances
    assert found.trajectory[:, 1].max() < 320


def test_one_name_is_not_in_two_places_at_once(index):
    index.add(write_clip(Path("twins.mp4"), (np.hstack([f, f]) for f in film(27, [1], 1))))
    found = by_file(index.search("bob", likely=True))["twins.mp4"].appearances
    assert sorted(each.label for each in found) == ["bob", "bob?"]


def test_the_shortlist_goes_on_while_it_finds_matches(index, monkeypatch):
    monkeypatch.setattr(naming, "_SHORTLIST", 1)
    assert len(index.search("alice")) == 3


def test_sketches_keep_lengths_and_nearly_distances():
    templates = unit(1 + np.random.default_rng(0).normal(0, 0.4, (60, 2891))).astype(np.float32)
    codes = sketches_of(0.9 * templates) / 0.9
    assert np.linalg.norm(codes, axis=1) == pytest.approx(1, abs=1e-4)
    pairs = np.triu_indices(60, 1)
    ratios = (1 - codes @ codes.T)[pairs] / (1 - templates @ templates.T)[pairs]
    assert ratios.std() / ratios.mean() < 0.15
    assert ratios.mean() == pytest.approx(1, abs=0.25)


def test_a_file_name_that_is_not_text_is_kept(studio, index):
    odd = shutil.copy(studio / "footage/pair.mp4", "caf\udce9.mp4")
    index.add(odd)
    assert odd in [path.name for each in index.search("bob") for path in each.places]


def times(results):
    return {r.source.name: [(a.label, a.start, a.end) for a in r.appearances] for r in results}


def test_everybody_any_and_all(studio, index):
    (carol,) = index.unknowns()
    assert times(index.search())["c-then-a.mp4"] == [(f"unknown {carol.id}", 0, 1), ("alice", 1, 2)]
    assert times(index.search(named=True)) == times(index.search("alice", "bob"))
    assert times(index.search(min_length="0:01.5")).keys() == {"c.mp4"}
    assert index.search(min_face=300) == [] != index.search(min_face=60)
    assert times(index.search(within=studio / "footage/a.mp4")).keys() == {"a.mp4"}
    assert index.search("alice", carol.id, together=True) == []
    alice, bob = list(film(5, [1], 3)), list(film(27, [1], 3))
    bob[:25] = bob[50:] = [np.full_like(bob[0], 48)] * 25
    index.add(write_clip(Path("visit.mp4"), map(np.hstack, zip(alice, bob, strict=True))))
    found = times(index.search("alice", "bob", together=True))
    assert found.keys() == {"pair.mp4", "visit.mp4"}
    assert sorted(found["visit.mp4"]) == [("alice", 1, 2), ("bob", 1, 2)]


def test_cast_lists_and_totals(index):
    assert "Screen time" in run("search", "--cast", "cast.csv", "--totals", "totals.csv").stdout
    cast, totals = (
        list(csv.DictReader(Path(f"{n}.csv").read_text().splitlines())) for n in ("cast", "totals")
    )
    assert sorted(row["name"] for row in cast if "pair" in row["source"]) == ["alice", "bob"]
    rows = [(row["name"], row["screen_time"], row["files"]) for row in totals]
    assert rows == [("alice", "3.0", "3"), ("bob", "1.0", "1"), ("", "3.0", "2")]
