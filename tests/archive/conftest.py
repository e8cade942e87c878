import shutil
from pathlib import Path

import numpy as np
import pytest

import vfr
from vfr.archive import Index
from vfr.archive.intake import reading
from vfr.archive.intake.groups import key_of
from vfr.archive.intake.tracks import store_people
from vfr.demo import film, write_clip
from vfr.pipeline import runner
from vfr.records import ClipInfo
from vfr.server.browser import Browser

ALICE, BOB, CAROL = 5, 27, 34


def scene(person, seconds):
    return list(film(person, [1], seconds))


def track_of(index, appearance):
    return Browser(index).track(appearance.id)


def plant(index, name, *tracks):
    """Put a file with these tracks into an index, each in a group of its own. Gives the groups."""
    calibrator = index.file.refreshed().linker.calibrator
    with index.file.database.writing() as tables:
        clip = tables.set_clip(key_of(name).ljust(64, "0"), 0, ClipInfo(False, (640, 240), 2.0))
        tables.set_file(Path(name).absolute(), clip)
        store_people(tables, clip, [{each: ()} for each in tracks], calibrator)
        tables.mark_offered()
        stored = {tables.track(e).trajectory.tobytes(): e for e in tables.members("clip", clip)}
    return [stored[each.trajectory.tobytes()].group for each in tracks]


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """Read only: `footage/`, its index, and a gallery of alice and bob from `cast/`."""
    folder = tmp_path_factory.mktemp("studio")
    clips = {
        "cast/alice.mp4": scene(ALICE, 1.2),
        "cast/bob.mp4": scene(BOB, 1.2),
        "footage/a.mp4": scene(ALICE, 1),
        "footage/c.mp4": scene(CAROL, 2),
        "footage/c-then-a.mp4": scene(CAROL, 1) + scene(ALICE, 1),
        "footage/pair.mp4": map(np.hstack, zip(scene(ALICE, 1), scene(BOB, 1), strict=True)),
    }
    for name, frames in clips.items():
        write_clip(folder / name, frames)
    Index(folder / "index.vfrx", folder / "gallery.vfr").add(folder / "footage", recipe="classic")
    vfr.enroll(folder / "cast", folder / "gallery.vfr", recipe="classic")
    return folder


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that indexing decodes. It does so in this process."""
    names, examine = [], reading.examine

    def counting(path, *args, **options):
        names.append(path.name)
        return examine(path, *args, **options)

    monkeypatch.setattr(reading, "examine", counting)
    monkeypatch.setattr(runner, "run_jobs", lambda work, jobs, **_: ((j, work(j)) for j in jobs))
    return names


@pytest.fixture
def index(studio, decoded, tmp_path, monkeypatch):
    """A copy of the studio's index and gallery, at the default places."""
    monkeypatch.chdir(tmp_path)
    for name in ("index.vfrx", "gallery.vfr"):
        shutil.copy(studio / name, name)
    return Index()
