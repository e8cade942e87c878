"""Files that each earlier release wrote, run from the repository's history, open whole."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

import vfr
from tests.clips import write_photo
from tests.command import as_a_user, run
from tests.shared import ARCFACE, needs_shared
from tests.store.release import answers
from vfr.demo import film, write_clip
from vfr.errors import StoreError, VfrWarning
from vfr.gallery import derived
from vfr.store import database
from vfr.store.index import FORMAT

pytestmark = pytest.mark.slow
RELEASES = {1: "170639e", 2: "22f554e"}  # by format
RECIPES = "classic", pytest.param("neural", marks=needs_shared)
ZOE, BOB, CAROL, EVE, DAN = 5, 27, 34, 22, 10


def take(person):
    return list(film(person, [1], 1))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for number, commit in RELEASES.items():
        words = "git", "-C", Path(__file__).parents[2], "archive", commit, "vfr"
        if (
            not shutil.which("git")
            or (done := subprocess.run(words, capture_output=True)).returncode
        ):
            pytest.skip("needs the repository's history")
        with tarfile.open(fileobj=BytesIO(done.stdout)) as archive:
            archive.extractall(folder / f"release{number}")
    for name, person in (("Zoë", ZOE), ("bob", BOB), ("eve", EVE)):
        write_clip(folder / "people" / f"{name}.mp4", take(person))
    clips = {"zoe": take(ZOE), "zoe-again": take(ZOE)[5:], "carol": take(CAROL), "dan": take(DAN)}
    clips["pair"] = map(np.hstack, zip(take(EVE), take(BOB), strict=True))
    for name, frames in clips.items():
        write_clip(folder / "footage" / f"{name}.mp4", frames)
    # That release took a camera's folder for one clip.
    for number, person in enumerate((DAN, EVE, DAN), start=1):
        write_photo(folder / f"footage/DCIM/IMG_{number:04}.JPG", take(person)[6 * number])
    write_photo(folder / "probe.png", take(ZOE)[9])
    write_photo(folder / "stranger.png", take(CAROL)[0])
    return folder


def written_by(release, recipe, source, folder):
    if (release, recipe) == (1, "neural") and not find_spec("onnxruntime"):
        pytest.skip("that release needs onnxruntime")
    script, path = Path(__file__).with_name("release.py"), source / f"release{release}"
    environment = os.environ | {"PYTHONPATH": str(path), "ORT_DISABLE_TELEMETRY": "1"}
    words = sys.executable, "-W", "ignore", script, source, folder, recipe, ARCFACE.absolute()
    subprocess.run(words, env=environment, check=True)
    return folder


@pytest.fixture(scope="module", params=RECIPES)
def released(request, source, tmp_path_factory):
    return written_by(1, request.param, source, tmp_path_factory.mktemp(request.param))


@pytest.fixture
def old(released, tmp_path):
    """A copy of its files, with no footage at hand."""
    for name in ("gallery.vfr", "index.vfrx"):
        shutil.copy(released / name, tmp_path)
    return tmp_path


def sql(path, query):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(query).fetchall()


def assert_whole(folder, released, source):
    expected = json.loads((released / "answers.json").read_text())
    found = answers(folder, source / "probe.png")
    assert found.pop("confidence") == pytest.approx(expected.pop("confidence"), abs=1e-3)
    assert found == expected


def assert_undoable(folder, released, source):
    index = vfr.Index(folder / "index.vfrx", folder / "gallery.vfr")
    assert [str(index.undo()) for _ in range(2)] == ["is bob", "is not Zoë"]
    assert (len(index.search("bob")), len(index.search("Zoë")), index.history()) == (1, 2, [])
    index.redo(), index.redo()
    assert_whole(folder, released, source)


def test_they_open_whole_and_give_the_same_answers(old, released, source):
    expected = json.loads((released / "answers.json").read_text())
    assert [row[0] for row in expected["found"]["Zoë"]] == ["zoe.mp4"]
    assert ["carol.mp4", True] in [[row[0], row[-1]] for row in expected["found"]["bob"]]
    ((offset,),) = sql(old / "gallery.vfr", "SELECT json FROM settings WHERE key = 'tightening'")
    crops = sql(old / "gallery.vfr", "SELECT * FROM crops")
    for _ in range(2):
        assert_whole(old, released, source)
    assert sql(old / "gallery.vfr", "SELECT json FROM settings WHERE key = 'offset'") == [(offset,)]
    assert sql(old / "gallery.vfr", "SELECT * FROM crops") == crops
    for name, number in (("gallery.vfr", 3), ("index.vfrx", 3)):
        assert sql(old / name, "PRAGMA user_version") == [(number,)]
        assert b"class" not in (old / name).read_bytes().replace(b"classic", b"")
    with database.Database(old / "index.vfrx", FORMAT).reading() as tables:
        assert {tables.info(clip).shots for clip in tables.clips()} == {None}
    assert_undoable(old, released, source)


@pytest.mark.parametrize("recipe", RECIPES)
def test_format_2_opens_whole_with_its_corrections(source, tmp_path, recipe):
    written_by(2, recipe, source, tmp_path)
    index = tmp_path / "index.vfrx"
    queries = "SELECT * FROM crops", "SELECT * FROM annotations", "SELECT key, said FROM members"
    before = [sql(index, each) for each in queries]
    assert sql(index, "PRAGMA user_version") == [(2,)]
    assert_whole(tmp_path, tmp_path, source)
    assert [sql(index, each) for each in queries] == before and all(before)
    assert sql(index, "PRAGMA user_version") == [(3,)]
    assert_undoable(tmp_path, tmp_path, source)


def test_their_crops_still_rebuild_and_enrol(old):
    index = vfr.Index(old / "index.vfrx", old / "gallery.vfr")
    assert index.rebuild() == 0
    assert index.enroll(index.unknowns()[0].id, "dan")[0].faces > 1


def test_what_was_erased_stays_out_when_the_footage_is_back(old, released, source):
    index = vfr.Index(old / "index.vfrx", old / "gallery.vfr")
    footage = shutil.copytree(released / "away", released / "footage")
    try:
        write_photo(footage / "DCIM/IMG_0000.JPG", take(DAN)[1])
        tracks = {each.source.name: each.tracks for each in index.add(footage, again=True)}
    finally:
        shutil.rmtree(footage)
    assert [tracks[f"IMG_000{number}.JPG"] for number in range(4)] == [1, 1, 0, 1]
    assert tracks["pair.mp4"] == 1
    assert [each.source.name for each in index.search("Zoë")] == ["zoe.mp4"]


def test_read_only_files_open_and_stay_as_they_are(old, released, source):
    before = {path: path.read_bytes() for path in old.iterdir()}
    for path in (*before, old):
        path.chmod(0o500)
    code = (
        "import sys; from pathlib import Path;"
        "from tests.store.test_migrations import assert_whole;"
        "assert_whole(*map(Path, sys.argv[1:]))"
    )
    try:
        words = *as_a_user(), sys.executable, "-c", code, old, released, source
        subprocess.run(words, cwd=Path(__file__).parents[2], check=True)
    finally:
        old.chmod(0o700)
    assert {path: path.read_bytes() for path in old.iterdir()} == before


_KILLED = """
import os, signal, sys, vfr
from vfr.store import connection, database

database._SPILL_PAGES, left, execute = 1, int(sys.argv[2]), connection.Connection.execute

def counting(self, sql, values=()):
    global left
    if sql.startswith(("ALTER", "CREATE", "DROP", "INSERT", "REPLACE", "COMMIT")):
        execute(self, "PRAGMA cache_size = 1")  # so that the file itself is written at once
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
    return execute(self, sql, values)

connection.Connection.execute = counting
vfr.Index(sys.argv[1] + "/index.vfrx", sys.argv[1] + "/gallery.vfr").search("bob")
"""


def test_kills_during_the_migration_lose_nothing(old, released, source):
    kills = 0
    for statements in (3, 20, 40, 70, *range(3, 200, 12)):
        done = subprocess.run([sys.executable, "-c", _KILLED, old, str(statements)])
        if done.returncode != -signal.SIGKILL:
            break
        kills += 1
    assert (done.returncode, kills >= 4) == (0, True)
    assert_whole(old, released, source)


def test_a_damaged_file_is_not_migrated(old):
    sql(
        old / "index.vfrx",
        "UPDATE tracks SET crops = x'00' WHERE rowid = (SELECT max(rowid) FROM tracks)",
    )
    before = (old / "index.vfrx").read_bytes()
    with pytest.raises(StoreError, match="damaged"):
        vfr.Index(old / "index.vfrx", old / "gallery.vfr").unknowns()
    assert (old / "index.vfrx").read_bytes() == before


def test_a_long_migration_is_announced(old, monkeypatch):
    monkeypatch.setattr(database, "_SLOW_TO_MIGRATE", 0)
    assert "Note: converting" in run("gallery", "list", "--gallery", old / "gallery.vfr").stderr


def test_a_gallery_without_its_derived_rows_opens(old, released, source):
    for table in ("vectors", "models"):
        sql(old / "gallery.vfr", f"DELETE FROM {table}")
    assert_whole(old, released, source)


def test_rows_that_other_code_derived_are_derived_again(old, released, source, monkeypatch):
    assert_whole(old, released, source)
    for module in (derived, vfr.archive.file):
        monkeypatch.setattr(module, "DESCRIPTION_VERSION", 99)
    with pytest.warns(VfrWarning, match="describing the faces"):
        assert vfr.Index(old / "index.vfrx", old / "gallery.vfr").search("bob")
    assert sql(old / "gallery.vfr", "SELECT DISTINCT stamp FROM vectors") == [(99,)]
    assert sql(old / "index.vfrx", "SELECT json FROM settings WHERE key = 'stamp'") == [("99",)]


def test_a_naming_of_format_2_is_undone_with_its_crops_and_redone(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "import sys, vfr; i = vfr.Index(); i.add(sys.argv[1], recipe='classic');"
    code += "i.enroll(sys.argv[1], 'dan')"
    environment = os.environ | {"PYTHONPATH": str(source / "release2")}
    words = sys.executable, "-c", code, source / "footage/dan.mp4"
    subprocess.run(words, env=environment, check=True)
    index, crops = vfr.Index(), sql("gallery.vfr", "SELECT * FROM crops")
    assert (str(index.undo()), index.gallery.names()) == ("is dan", [])
    assert (str(index.redo()), index.gallery.names()) == ("is dan", ["dan"])
    assert sql("gallery.vfr", "SELECT * FROM crops") == crops != []
    index.undo()
    index.ignore(source / "footage/dan.mp4")
    assert sql("gallery.vfr", "SELECT * FROM crops") == []
