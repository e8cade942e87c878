"""A gallery is never lost, never torn, and never trusted further than its checksums."""

import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import vfr
from tests.clips import corrupt
from tests.command import CLASSIC, as_a_user, run
from vfr.errors import StoreError
from vfr.records import Template
from vfr.store.cache import cache_folder

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes and modes")
COMMAND = sys.executable, "-m", "vfr"


def names(gallery):
    return [person.name for person in gallery.people()]


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


@posix
def test_a_hundred_kills_leave_the_old_gallery_or_the_new(small, tmp_path):
    program = Path(__file__).with_name("kill.py")
    output = subprocess.check_output(
        [sys.executable, program, small, tmp_path], text=True, timeout=300
    )
    outcomes = output.splitlines()
    assert len(outcomes) >= 100
    assert "torn" not in output
    assert outcomes.count("writing old") >= 10


@posix
def test_a_full_disk_leaves_the_old_gallery(gallery, small):
    before = gallery.path.read_bytes()
    code = (
        "import resource, signal; from vfr.cli import main;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) + 9000},) * 2); main()"
    )
    words = "enroll", small / "more", "--gallery", gallery.path
    result = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert result.returncode == 1
    assert "free space" in result.stderr and "Traceback" not in result.stderr
    assert names(gallery) == ["Ann Zoë", "bo", "cy"]
    assert gallery.path.read_bytes() == before


def test_enrolments_at_once_all_land_even_in_a_new_gallery(small, tmp_path):
    path = tmp_path / "new.vfr"
    runs = [
        subprocess.Popen([*COMMAND, "enroll", small / part, "--gallery", path, *CLASSIC])
        for part in ("people", "more", "more")
    ]
    assert [each.wait() for each in runs] == [0, 0, 0]
    matcher = vfr.Gallery(path).fitted().matcher
    assert sorted(matcher.names) == ["Ann Zoë", "bo", "cy", "di", "ed"]
    assert sum(person.faces for person in vfr.Gallery(path).people()) == 8


def test_identify_works_in_the_middle_of_an_enrolment(gallery, small, monkeypatch):
    from vfr.gallery import derived

    def refit_then_identify(*arguments, refit=derived.refit):
        refit(*arguments)
        job = pool.submit(vfr.identify, small / "people" / "bo" / "a.png", gallery.path)
        seen.append(job.result(timeout=60))

    seen = []
    monkeypatch.setattr(derived, "refit", refit_then_identify)
    with ThreadPoolExecutor() as pool:
        gallery.enroll(small / "more")
    assert (seen[0].name, len(seen[0].candidates)) == ("bo", 3)


@posix
def test_a_read_only_gallery_identifies_and_refuses_changes(gallery, small):
    as_user = as_a_user()
    gallery.path.chmod(0o400)
    gallery.path.parent.chmod(0o500)

    def call(*words):
        return subprocess.run(
            [*as_user, *COMMAND, *words, "--gallery", gallery.path], capture_output=True, text=True
        )

    try:
        assert "a.png: bo" in call("identify", small / "people" / "bo" / "a.png").stdout
        assert "permissions" in call("gallery", "rename", "bo", "x").stderr
    finally:
        gallery.path.parent.chmod(0o700)


@posix
def test_only_its_owner_can_read_a_new_gallery(small):
    assert (small / "g.vfr").stat().st_mode & 0o777 == 0o600


SPOILERS = {
    "not a vfr gallery: text": lambda path: path.write_text("a shopping list"),
    "not a vfr gallery: one byte": lambda path: path.write_text("x"),
    "not a vfr gallery: database": lambda path: (path.unlink(), sql(path, "CREATE TABLE t (x)")),
    "not a vfr gallery: WAL": lambda path: (
        path.unlink(),
        sql(path, "PRAGMA journal_mode = WAL", "CREATE TABLE t (x)"),
    ),
    "upgrade vfr": lambda path: sql(path, "PRAGMA user_version = 99"),
    "damaged: cut": lambda path: path.write_bytes(path.read_bytes()[:50_000]),
    "damaged: name": lambda path: sql(path, "UPDATE people SET name = 'bp' WHERE name = 'bo'"),
    "added the trigger": lambda path: sql(
        path, "CREATE TRIGGER t AFTER INSERT ON people BEGIN DELETE FROM crops; END"
    ),
}


@pytest.mark.parametrize("fault", SPOILERS)
def test_what_is_not_a_sound_gallery_is_refused_and_left_untouched(gallery, small, fault):
    SPOILERS[fault](gallery.path)
    before = gallery.path.read_bytes()
    for words in (
        ["enroll", small / "more"],
        ["identify", small / "more"],
        ["gallery", "remove", "cy", "--yes"],
        ["gallery", "rebuild"],
    ):
        result = run(*words, "--gallery", gallery.path)
        assert result.exit_code == 1
        assert fault.partition(":")[0] in result.stderr
    assert gallery.path.read_bytes() == before
    assert list(gallery.path.parent.iterdir()) == [gallery.path]


def test_a_corrupt_gallery_is_right_or_refused(gallery):
    def answers():
        matcher = vfr.Gallery(gallery.path).fitted().matcher
        scores = matcher.scoring.model.score_frames(matcher.templates.means)
        return (
            matcher.names,
            scores.tobytes(),
            matcher.calibrated([*map(Template.of, matcher.templates.means)]).tobytes(),
        )

    clean, expected, refused = gallery.path.read_bytes(), answers(), 0
    for seed in range(400):
        # `corrupt` favours the first bytes, so start it at each of the pages that hold structure.
        start = 4096 * (seed % 16)
        spoilt = clean[:start] + corrupt(clean[start:], seed)
        gallery.path.write_bytes(spoilt)
        try:
            assert answers() == expected
            if seed % 4 == 0:
                gallery.people()
                gallery.faces("bo")
                gallery.remove("cy")
        except StoreError:
            refused += 1
            assert gallery.path.read_bytes() == spoilt
    assert refused > 100


def test_a_cache_that_is_being_written_does_not_fail_a_removal(gallery, tmp_path, monkeypatch):
    monkeypatch.setenv("VFR_CACHE", str(tmp_path))
    cache_folder().mkdir()
    rmdir = os.rmdir

    def too_late(*args, **options):
        (cache_folder() / "entry").touch()
        rmdir(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rmdir", too_late)
        result = run("gallery", "remove", "bo", "--gallery", gallery.path, "--yes")
    assert result.exit_code == 0 and "may still hold faces" in result.stderr


def test_removal_leaves_no_trace(gallery, small, tmp_path):
    def pieces(blobs):
        return [blob[at : at + 32] for (blob,) in blobs for at in range(700, len(blob) - 32, 997)]

    own = "source IN (SELECT id FROM sources WHERE person = 1)"
    traces = pieces(sql(gallery.path, f"SELECT jpeg FROM crops WHERE {own}"))
    traces += pieces(sql(gallery.path, f"SELECT vectors FROM vectors WHERE {own}"))
    traces += pieces(sql(gallery.path, "SELECT data FROM models WHERE key = 'person 1'"))[-9:]
    traces = [trace for trace in traces if len(set(trace)) > 16] + ["Ann Zoë".encode(), b"Ann Zo"]
    assert sum(trace in gallery.path.read_bytes() for trace in traces) > 0.9 * len(traces)
    cache_folder().mkdir(parents=True, exist_ok=True)
    (cache_folder() / "entry").write_bytes(traces[0])

    gallery.remove("Ann Zoe\u0308")

    assert not any(trace in gallery.path.read_bytes() for trace in traces)
    assert list(tmp_path.iterdir()) == [gallery.path]
    assert not cache_folder().exists()
    never = vfr.Gallery(tmp_path / "never.vfr")
    for name in ("bo", "cy"):
        never.enroll(small / "people" / name, name=name, recipe="classic", settings={"variants": 2})
    query = "SELECT data FROM models WHERE key IN ('shared', 'templates') ORDER BY key"
    assert sql(gallery.path, query) == sql(never.path, query)


@pytest.mark.parametrize(
    "statement",
    ["ANALYZE", "VACUUM", "PRAGMA journal_mode = WAL", "CREATE INDEX mine ON sources (path)"],
)
def test_housekeeping_by_another_program_is_no_damage(gallery, statement):
    sql(gallery.path, statement)
    gallery.remove("cy")
    assert gallery.fitted().matcher.names == ["Ann Zoë", "bo"]


def test_a_statement_that_this_sqlite_refuses_is_no_damage(gallery):
    with (
        pytest.raises(StoreError, match=r"is unchanged: SQLite 3\.\d+.* syntax error"),
        gallery._database.writing() as connection,
    ):
        connection.execute("A STATEMENT FROM THE FUTURE")


@posix
@pytest.mark.parametrize("interrupted", [True, False])
def test_a_wait_for_a_lock_is_told_and_can_be_ended(gallery, interrupted):
    code = "import signal; from vfr.cli import main;"
    code += "signal.signal(signal.SIGINT, signal.default_int_handler); main()"
    words = sys.executable, "-c", code, "gallery", "rename", "bo", "al", "--gallery", gallery.path
    with closing(sqlite3.connect(gallery.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            assert "waiting for another program" in process.stderr.readline()
            if interrupted:
                process.send_signal(signal.SIGINT)
            else:
                other.execute("COMMIT")
            assert process.wait(60) == 130 * interrupted
    assert ("bo" in names(gallery)) == interrupted
