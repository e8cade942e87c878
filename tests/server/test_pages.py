"""The pages, in real browsers."""

import csv
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import vfr
from tests.archive.conftest import ALICE, BOB, CAROL, scene
from tests.browsers import chromium, firefox, until
from tests.clips import write_photo, write_video
from tests.report.made import AWKWARD_NAMES
from vfr.server import Server
from vfr.store.index import Tables

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@contextmanager
def watched_page():
    """The test fails on a script error, a broken policy, a native dialog or a request elsewhere."""
    with chromium() as browser:
        page, faults = browser.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda own: "//127.0.0.1:" in own.url or faults.append(own))
        yield page
        assert not faults


@pytest.fixture
def page():
    with watched_page() as own:
        yield own


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_from_an_empty_folder_to_a_corrected_export(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(Path("tapes/one.mp4"), scene(ALICE, 2) + scene(BOB, 1) + scene(ALICE, 1))
    write_video(Path("tapes/two.avi"), scene(BOB, 1) + scene(ALICE, 1), "mpeg4")
    Path("tapes/<b>torn.mp4").write_text("no video")
    name = AWKWARD_NAMES[4]
    with pytest.warns(vfr.VfrWarning, match="classic"), Server(vfr.Session()) as server:
        page.goto(server.address)
        press(page, "Add footage")
        press(page, "tapes/")
        expect(page.locator("dialog")).to_contain_text("3 videos or photos")
        press(page, "Index this folder")
        expect(page.locator(".progress")).to_contain_text("1 could not be read")
        expect(page.locator(".rows .row").first).to_contain_text("<b>torn.mp4")
        assert "token" not in page.url
        go(page, "Name the people")
        page.locator(".tile .naming input").first.fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".tile .name")).to_have_text([name])
        page.keyboard.type("bob\n")  # the next field has the focus
        expect(page.locator(".tile .name")).to_have_text([name, "bob"])
    with Server(vfr.Session(), port=server.port) as server:
        page.reload()
        expect(page.locator("body")).to_contain_text("Open the address")
        page.goto(server.address)
        page.locator(".tile a").first.click()
        expect(page.locator("h1")).to_have_text(name)
        page.get_by_role("link", name="one.mp4, 0:03.0").click()
        until(page, "document.querySelector('video')?.currentTime > 3.05")
        page.click(".bar >> nth=1")
        page.evaluate(
            "(video => (video.pause(), video.currentTime = 3.5))(document.querySelector('video'))"
        )
        until(page, "!document.querySelector('video').seeking")
        box = page.locator(".box").bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 3)
        press(page, f"Not {name}")
        expect(page.locator(".box")).to_contain_text("unknown")
        go(page, "Search")
        page.get_by_placeholder("A name").fill(name)
        page.keyboard.press("Enter")
        press(page, "Download…")
        with page.expect_download() as download:
            press(page, "Appearances (CSV)")
        rows = csv.DictReader(Path(download.value.path()).read_text().splitlines())
        found = [
            (Path(r["source"]).name, r["start_timecode"], r["confirmed"])
            for r in rows
            if r["name"] == name
        ]
        assert sorted(found) == [
            ("one.mp4", "00:00:00:00", "true"),
            ("two.avi", "00:00:01:00", "true"),
        ]


def test_merge_split_hide_and_undo_by_keyboard(page, server):
    Path("gallery.vfr").unlink()
    page.goto(server.address)
    expect(tiles := page.locator(".tile")).to_have_count(3)
    page.get_by_role("button", name="Add from a photo").focus()
    for key in ["Tab"] * 6 + ["Space"] + ["Tab"] * 3 + ["Space"] + ["Tab"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#toast")).to_contain_text("Merged")
    expect(tiles).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(tiles).to_have_count(3)
    tiles.first.locator("a").press("Enter")
    expect(page.locator("h1")).to_have_text("Unnamed")
    page.locator(".tick").first.press("Space")
    press(page, "Split off")
    expect(tiles).to_have_count(2)
    press(page, "Hide")
    go(page, "Hidden")
    press(page, "Show again")
    expect(page.locator(".empty")).to_contain_text("Nothing is hidden")
    assert [each.kind for each in vfr.Index().history()] == ["moved"]


def test_a_person_from_a_photo_is_reviewed_with_one_key_and_forgotten(page, server, monkeypatch):
    # As among very many faces, where no match is sure.
    count = Tables.count_tracks
    monkeypatch.setattr(Tables, "count_tracks", lambda _: 1e200)
    photo = write_photo(Path("both.png"), np.hstack([scene(22, 1)[0], scene(CAROL, 1)[0]]))
    page.goto(server.address)
    press(page, "Add from a photo")
    page.set_input_files("[type=file]", photo)
    page.keyboard.type("carol\n")
    press(page, "Face 2")
    expect(page.locator("#toast")).to_have_text("Added carol")
    go(page, "Review")
    for name, key in (("alice", "s"), ("carol", "y"), ("bob", "n")):
        expect(page.locator(".question h2")).to_have_text(f"Is this {name}?")
        until(page, "[...document.images].every(each => each.naturalWidth)")
        page.keyboard.press(key)
    expect(page.locator(".empty")).to_contain_text("Only skipped")
    assert list(map(str, vfr.Index().history()))[1:] == ["enrolled carol", "is carol", "is not bob"]
    monkeypatch.setattr(Tables, "count_tracks", count)
    go(page, "Search")
    page.set_input_files("[type=file]", write_photo(Path("c.png"), scene(CAROL, 1)[0]))
    expect(page.locator(".tile")).to_have_count(2)
    go(page, "People")
    page.get_by_role("link", name="Open carol").click()
    press(page, "Forget…")
    expect(page.locator("dialog")).to_contain_text("cannot be undone")
    press(page, "Forget for good")
    expect(page.locator("#toast")).to_contain_text("Erased carol, and 2 tracks")


# Each frame tells its number by the grey of its corner.
_NUMBER = """(video => {
    if (!video || video.seeking || video.readyState < 2) return null;
    const canvas = new OffscreenCanvas(320, 240).getContext("2d");
    canvas.drawImage(video, 0, 0, 320, 240);
    const digit = x => Math.round((canvas.getImageData(x, 8, 1, 1).data[1] - 16) / 14);
    return 16 * digit(8) + digit(40);
})(document.querySelector("video"))"""
FOOTAGE = {
    "a.mp4": {"sound": 10},
    "a.avi": {"codec": "mpeg4", "sound": 10, "sound_codec": "mp2"},
    "a.mxf": {"codec": "mpeg2video"},
    "a.mpg": {"codec": "mpeg2video"},
    "a.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
}


@pytest.fixture(scope="module")
def tapes(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tapes")
    frames = scene(ALICE, 1) * 7 + scene(BOB, 3)
    frames = [each.copy() for each in frames]
    for number, each in enumerate(frames):
        each[:32, :32], each[:32, 32:64] = (16 + 14 * digit for digit in divmod(number, 16))
    for name, how in FOOTAGE.items():
        write_video(folder / name, frames, **how)
    write_video(folder / "gone.mp4", frames[170:190])
    session = vfr.Session(studio / "gallery.vfr", folder / "index.vfrx")
    session.index.add(folder)
    (folder / "gone.mp4").unlink()
    return session


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_any_footage_plays_and_seeks_to_the_frame_at_phone_width(browser, tapes, tmp_path):
    ids = {each.source.name: each.id for each in tapes.index.search()}
    opened = watched_page() if browser == "chromium" else firefox(tmp_path)
    with Server(tapes) as server, opened as page:
        page.set_viewport_size({"width": 390, "height": 700})
        page.goto(server.address)
        until(page, "document.querySelector('.tile')?.className")

        def visit(place, sign):
            page.evaluate(f"location.hash = '#/{place}'")
            until(page, f"document.querySelector('main').innerText.includes('{sign}')")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390

        for name in FOOTAGE:
            visit(f"file?id={ids[name]}", name)
            page.evaluate("[...document.querySelectorAll('.match')].at(-1).click()")
            until(page, f"{_NUMBER} === 175")
            assert page.evaluate("document.querySelector('.box.chosen').innerText") == "bob"
            page.evaluate("document.querySelector('video').currentTime = 2.81")
            until(page, f"{_NUMBER} === 70")
            page.evaluate(
                "(video => (video.muted = true, video.play()))(document.querySelector('video'))"
            )
            until(page, "document.querySelector('video').currentTime > 3.2")
        visit(f"file?id={ids['gone.mp4']}", "offline")
        assert page.evaluate("document.querySelectorAll('.lane').length") == 2
        for place, sign in {
            "person?name=bob": "Forget",
            "review": "Review",
            "files": "Add footage",
            "search?name=bob": "Download",
        }.items():
            visit(place, sign)


def test_a_new_name_asks_and_every_step_can_be_undone_and_redone(page, server):
    page.goto(f"{server.address}#/person?name=alice")
    for answer, said in ("Rename alice", "Renamed alice to ann"), ("Somebody else", "2 others now"):
        page.get_by_label("Select a.mp4").press("Space")
        press(page, "Name…")
        page.keyboard.type("ann\n")
        press(page, answer)
        expect(page.locator("#toast")).to_contain_text(said)
        page.keyboard.press("Control+z")
        expect(page.locator("#toast")).to_contain_text("Undone")
        page.goto(f"{server.origin}/#/person?name=alice&{len(answer)}")
        expect(page.locator(".tile")).to_have_count(3)
    page.keyboard.press("Control+Shift+z")
    expect(page.locator(".tile")).to_have_count(2)
    go(page, "Review")
    expect(page.locator(".question h2")).to_have_text("Is this alice?")
