"""Photos are photos, and what was erased or corrected stays so as the files round it change."""

import shutil
from pathlib import Path

import PIL.Image
import pytest

from tests.archive.conftest import ALICE, BOB, CAROL, scene
from tests.clips import write_frames, write_photo, write_video
from tests.command import run
from vfr.archive import Index
from vfr.errors import VfrWarning

pytestmark = pytest.mark.slow


@pytest.fixture
def own(index):
    return Index("own.vfrx")


def strangers(index):
    """Every face in the index, as nobody is enrolled."""
    return Index(index.path, "none.vfr").unknowns(None)


def erase(index, name):
    """Keeps the gallery, so that a face that came back would be found."""
    shutil.copy("gallery.vfr", "spare.vfr")
    assert Index(index.path, "spare.vfr").remove(name).tracks


def shoot(*people, first=1):
    for number, person in enumerate(people, first):
        write_photo(Path(f"DCIM/IMG_{number:04}.JPG"), scene(person, 1)[number])


def test_a_cameras_photos_are_each_a_source(own):
    shoot(ALICE, BOB, CAROL, BOB)
    own.add("DCIM")
    erase(own, "alice")
    own.reject("bob", "DCIM/IMG_0002.JPG")
    shoot(CAROL, first=5)
    assert [each.status for each in own.add("DCIM")] == ["known"] * 4 + ["added"]
    assert "IMG_0001" not in {file.source.stem for each in strangers(own) for file in each.files}
    assert [each.source.name for each in own.search("bob")] == ["IMG_0004.JPG"]


@pytest.mark.parametrize("change", ["appended", "prepended", "trimmed", "now photos", "moved"])
def test_an_erasure_outlasts_a_change_to_a_folder_of_frames(own, change):
    folder = write_frames(Path("take"), scene(ALICE, 1) + scene(BOB, 1))
    assert len(own.add(folder)) == 1
    erase(own, "alice")
    if change == "trimmed":
        for number in range(1, 9):
            (folder / f"{number}.png").unlink()
    else:
        name = {"prepended": "0", "now photos": "poster"}.get(change, "51")
        write_photo(folder / f"{name}.png", scene(BOB, 2)[25])
    if change == "moved":
        folder = folder.rename("moved")
    own.add(folder)
    own.prune()
    files = {file.source.stem: file for each in strangers(own) for file in each.files}
    if change == "now photos":
        assert files.keys() == {*map(str, range(26, 51)), "poster"}
    else:
        assert sum(each.seconds for each in strangers(own)) == pytest.approx(1, abs=0.1)
        assert len(own.search("bob")) == 1


def test_an_erasure_outlasts_photos_becoming_frames(own):
    write_frames(Path("take"), scene(ALICE, 1)[:2])
    assert len(own.add("take")) == 2
    erase(own, "alice")
    write_frames(Path("take"), scene(ALICE, 1)[:3])
    assert len(own.add("take")) == 1
    assert strangers(own) == []


def test_an_erasure_outlasts_an_edit_of_a_photos_tags(own):
    photo = write_photo(Path("a.png"), scene(ALICE, 1)[0])
    own.add(photo)
    erase(own, "alice")
    tags = PIL.Image.Exif()
    tags[0x4746] = 5  # stars
    write_photo(photo, scene(ALICE, 1)[0], exif=tags.tobytes())
    assert own.add(photo)[0].status == "added"
    assert strangers(own) == []


def test_a_rejection_outlasts_a_recordings_growth(own):
    tape = write_video(Path("tape.ts"), scene(ALICE, 1))
    own.add(tape)
    own.reject("alice", tape)
    tape.write_bytes(tape.read_bytes() + write_video(Path("b.ts"), scene(BOB, 1)).read_bytes())
    own.add(tape)
    assert (len(own.search("alice")), len(own.search("bob"))) == (0, 1)


def test_other_content_inherits_nothing_and_that_is_said(own):
    own.add(write_photo(Path("a.png"), scene(ALICE, 1)[0]))
    erase(own, "alice")
    with pytest.warns(VfrWarning, match="no longer applies"):
        own.add(write_photo(Path("a.png"), scene(BOB, 1)[0]))
    assert len(strangers(own)) == 1


def test_a_search_names_the_files_that_could_not_be_read(own):
    shoot(BOB)
    Path("DCIM/IMG_0002.CR3").write_bytes(bytes(99))
    assert run("index", "DCIM", "--index", own.path).exit_code == 1
    done = run("search", "alice", "--index", own.path)
    assert (done.exit_code, "IMG_0002.CR3 was not searched" in done.stderr) == (1, True)
