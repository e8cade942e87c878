import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np
import pytest

import vfr
from tests.clips import write_photo
from tests.faces import portrait, write_people
from vfr.demo import PEOPLE
from vfr.detectors import Haar
from vfr.errors import MediaError, StoreError
from vfr.gallery import derived
from vfr.store.database import DamageError
from vfr.store.packing import pack, unpack


def test_the_same_content_twice_adds_nothing(gallery, small, tmp_path):
    before = gallery.path.read_bytes()
    copy = shutil.copy(small / "people" / "bo" / "a.png", tmp_path / "copy.png")
    assert [each.status for each in gallery.enroll(copy, name="bo")] == ["known"]
    (clash,) = gallery.enroll(copy, name="cy")
    assert (clash.status, "as bo" in clash.message) == ("error", True)
    assert gallery.path.read_bytes() == before


def test_a_file_replaced_under_its_name_is_new(gallery, tmp_path):
    for photo in (5, 7):
        path = write_photo(tmp_path / "bo.png", portrait(6, photo))
        assert gallery.enroll(path)[0].status == "added"
    assert len(gallery.faces("bo")) == 4


def test_composed_and_decomposed_names_are_one_person(gallery, tmp_path):
    gallery.enroll(write_people(tmp_path / "new", {"Ann Zoe\u0308": 5}, photos=(5,)))
    assert [(each.name, each.faces) for each in gallery.people()] == [
        ("Ann Zoë", 3),
        ("bo", 2),
        ("cy", 2),
    ]


def test_renaming_onto_somebody_needs_merge(gallery):
    with pytest.raises(StoreError, match="--merge"):
        gallery.rename("bo", "cy")
    gallery.rename("bo", "cy", merge=True)
    assert [(each.name, each.faces) for each in gallery.people()] == [("Ann Zoë", 2), ("cy", 4)]


def test_an_emptied_gallery_says_so_and_fills_again(gallery, small):
    for person in gallery.people():
        gallery.remove(person.name)
    with pytest.raises(StoreError, match="nobody is enrolled"):
        gallery.matcher()
    gallery.enroll(small / "more")
    assert gallery.matcher().names == ["di", "ed"]


def test_rebuilding_gives_the_same_answers(gallery, small):
    probe = small / "more" / "di" / "a.png"
    before = vfr.identify(probe, gallery)
    gallery.rebuild()
    assert vfr.identify(probe, gallery) == before


def test_python_is_silent_and_raises_for_an_unreadable_probe(gallery, small, capfd):
    gallery.enroll(small / "more")
    with pytest.raises(MediaError, match=r"missing\.avi"):
        vfr.identify(small / "missing.avi", gallery)
    assert capfd.readouterr() == ("", "")


def test_a_large_gallery_fits_only_newcomers_and_shortlists(tmp_path, monkeypatch):
    monkeypatch.setattr(derived, "_SMALL", 8)
    monkeypatch.setattr(derived, "_LOADED_WHOLE", 4)
    monkeypatch.setattr("vfr.pipeline.match._SHORTLIST", 3)
    gallery = vfr.Gallery(tmp_path / "g.vfr")
    gallery.enroll(
        write_people(tmp_path / "first", {f"p{n}": n for n in PEOPLE[:9]}), recipe="classic"
    )
    stale = gallery.matcher()
    gallery.enroll(write_people(tmp_path / "later", {"p35": 35}))
    np.testing.assert_array_equal(
        stale.model(0).local.within, gallery.matcher().model(0).local.within
    )
    probes = [write_photo(tmp_path / f"{n}.png", portrait(n, 3)) for n in (5, 35, 34)]
    assert [each.name for each in vfr.identify_all(probes, gallery)] == ["p5", "p35", None]

    results = vfr.identify_all(probes, gallery)
    gallery.remove("p5")
    assert [each.name for each in results] == [None, "p35", None]


VERSION_1 = """
PRAGMA application_id = 1986425415;
PRAGMA user_version = 1;
CREATE TABLE settings (key TEXT PRIMARY KEY, json TEXT NOT NULL, crc INTEGER NOT NULL);
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, crc INTEGER NOT NULL);
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    fingerprint TEXT NOT NULL UNIQUE, path TEXT NOT NULL, is_photo INTEGER NOT NULL,
    detector TEXT NOT NULL);
CREATE TABLE crops (
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    face TEXT NOT NULL, crc INTEGER NOT NULL, jpeg BLOB NOT NULL);
CREATE TABLE vectors (
    source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE, data BLOB NOT NULL);
CREATE TABLE models (key TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE INDEX sources_by_person ON sources (person);
CREATE INDEX crops_by_source ON crops (source);
INSERT INTO people VALUES (1, 'ann', crc('ann')), (2, 'Zoë', crc('Zoë'));
INSERT INTO sources VALUES (1, 1, 'aa', 'ann.png', 1, 'haar'), (2, 2, 'bb', 'zoe.png', 1, 'haar');
WITH recipe (json) AS (VALUES ('{"name": "classic",
    "options": {"fusion": "mean", "pause": 0.0, "faces": 32, "variants": 160,
        "as_published": false, "categories": false},
    "detector": {"kind": "haar", "smallest": 0.0625, "step": 1.25},
    "feature": {"kind": "lbp", "size": 40, "extent": 1.0, "grid": 7, "radius": 1,
        "soft": true, "root": true},
    "scorer": {"kind": "hplda", "identity_rank": 64, "within_rank": 32, "iterations": 3,
        "noise_floor": 0.01, "pooled": true, "threshold": 0.0, "smallest_cluster": 4,
        "shrinkage": 1000.0, "fade": 0.2}}'))
INSERT INTO settings SELECT 'recipe', json, crc(json) FROM recipe;
"""


def test_a_version_1_gallery_opens(tmp_path, small):
    with closing(sqlite3.connect(tmp_path / "v1.vfr")) as connection, connection:
        connection.create_function("crc", 1, lambda text: zlib.crc32(text.encode()))
        connection.executescript(VERSION_1)
        for source, person in ((1, 5), (2, 22)):
            jpeg = cv2.imencode(".jpg", portrait(person))[1].tobytes()
            box = Haar().scan(portrait(person), 60, thorough=True)[0].box
            face = json.dumps({"time": 0, "box": box, "certainty": 0.8, "landmarks": None})
            row = source, face, zlib.crc32(face.encode() + jpeg), jpeg
            connection.execute("INSERT INTO crops VALUES (?, ?, ?, ?)", row)
    gallery, probe = vfr.Gallery(tmp_path / "v1.vfr"), write_photo(tmp_path / "p.png", portrait(22))
    assert [(each.name, each.sources) for each in gallery.people()] == [
        ("Zoë", ("zoe.png",)),
        ("ann", ("ann.png",)),
    ]
    assert vfr.identify(probe, gallery).name == "Zoë"
    gallery.enroll(small / "more")
    assert vfr.identify(probe, gallery).name == "Zoë"


@dataclass(frozen=True)
class Trap:
    def __post_init__(self):
        Trap.made = getattr(Trap, "made", 0) + 1


@dataclass(frozen=True)
class Holder:
    value: object


def test_stored_bytes_cannot_choose_a_class():
    data = pack(Holder(Trap()))
    with pytest.raises(DamageError):
        unpack(Holder, data)
    assert Trap.made == 1
    assert unpack(Holder, pack(Holder((1, "a", None)))) == Holder((1, "a", None))


def test_naming_the_recipe_brings_its_defaults_back(gallery):
    assert gallery.rebuild(scorer="cosine").name_of("scorer") == "cosine"
    assert gallery.rebuild().name_of("scorer") == "cosine"
    assert gallery.rebuild("classic").name_of("scorer") == "hplda"


def test_a_name_stored_with_a_no_break_space_is_the_name_as_typed(gallery, small):
    with gallery._writing() as tables:
        tables.rename(tables.people()["bo"], "Bo\xa0Li")
    statuses = gallery.enroll([small / "people/bo/a.png", small / "more/di"], name="Bo Li")
    assert [each.status for each in statuses] == ["known", "added"]
    assert len(gallery.faces("Bo Li")) == 3
    with pytest.raises(StoreError, match="already enrolled"):
        gallery.rename("cy", "Bo Li")


@pytest.mark.parametrize("typed", ["ann zoë", "Ann Zoe", "zoe", "Anne_Zoë"])
def test_a_near_miss_of_a_name_suggests_it(gallery, typed):
    with pytest.raises(StoreError, match=r"did you mean Ann Zoë\?"):
        gallery.remove(typed)
