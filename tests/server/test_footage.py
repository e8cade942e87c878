"""What is played once a file has been touched, changed or taken away."""

import os
import shutil
import unicodedata
from pathlib import Path

import PIL.Image
import pytest

import vfr
from tests.archive.conftest import ALICE, scene
from tests.clips import write_photo
from tests.server.conftest import finished


@pytest.fixture
def clip(studio, folder):
    vfr.Index().add(path := Path(shutil.copy(studio / "cast/bob.mp4", "own.mp4")))
    return path


def address(api):
    (file,) = api.get("/files", params={"text": "own."}).json()["items"]
    return f"/files/{file['id']}"


def overwrite(path):
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-1] + b"\xaa")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "touch",
    [
        lambda path: path.chmod(0o440),
        lambda path: os.utime(path, (1, 1)),
        lambda path: Path("link").hardlink_to(path),
        lambda path: Path(shutil.copy2(path, "copy")).replace(path),
    ],
)
def test_metadata_does_not_take_footage_offline(clip, api, touch):
    touch(clip)
    assert "video" in api.get(address(api)).json()["screen"]
    assert api.get(f"{address(api)}/video").content == clip.read_bytes()
    overwrite(clip) if os.access(clip, os.W_OK) else clip.unlink()
    assert api.get(f"{address(api)}/video").status_code == 404


def test_a_photo_is_shown_after_its_tags_are_edited(folder, api):
    vfr.Index().add(path := write_photo(Path("own.png"), picture := scene(ALICE, 1)[0]))
    (exif := PIL.Image.Exif())[0x010E] = "A caption"
    write_photo(path, picture, exif=exif.tobytes())
    assert api.get(f"{address(api)}/picture").status_code == 200
    write_photo(path, 255 - picture)
    assert api.get(f"{address(api)}/picture").status_code == 404


@pytest.mark.parametrize(
    ("harm", "said", "unsaid"),
    [
        (Path.unlink, ("offline", "connect its disk"), "has changed"),
        (overwrite, ("has changed", "index"), "is offline"),
    ],
)
def test_offline_and_changed_each_have_their_remedy(clip, api, harm, said, unsaid):
    harm(clip)
    problem = api.get(address(api)).json()["screen"]["problem"]
    assert all(each in problem for each in (*said, clip.name)) and unsaid not in problem
    assert api.get(f"{address(api)}/video").json()["detail"] == problem


def test_an_empty_folder_is_indexed_with_no_warning_by_either_spelling(folder, api):
    Path(unicodedata.normalize("NFD", "Fête")).mkdir()
    assert api.get("/folders", params={"path": "Fête"}).status_code == 200
    assert api.post("/indexing", json={"path": "Fête"}).status_code == 202
    assert [finished(api)[key] for key in ("state", "files", "unread")] == ["done", 0, 0]
    assert not any(each.get("message") for each in api.get("/search").json())
