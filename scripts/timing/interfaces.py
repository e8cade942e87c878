"""Every command, the Python calls and the server, on small and large inputs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

import vfr
from timing.footage import Rows
from timing.inputs import PEOPLE, Inputs
from timing.process import command, seconds
from vfr.server import Server

_COPIES = 96  # megapixels in all, of the photos that are indexed together


def photos(inputs: Inputs) -> Rows:
    yield "Photo", "`vfr.identify`", "`POST /api/identify`", "`vfr identify`", "`vfr index`, each"
    session = vfr.Session(gallery := inputs.gallery(), _emptied(inputs) / "index.vfrx")
    kinds = product((12, 48), ("jpg", "heic"))
    with Server(session) as server, _client(server) as api:
        for size, suffix in [(0, "jpg"), *kinds]:
            photo = inputs.large_photo(size, suffix) if size else inputs.photo
            upload = {"file": (photo.name, photo.read_bytes())}
            calls = (
                partial(vfr.identify, photo, session.gallery),
                partial(api.post, "/identify", files=upload),
            )
            times = [seconds(call, 1 if size > 12 else 3) for call in calls]
            times.append(command("identify", photo, "--gallery", gallery).seconds)
            copies, folder = _COPIES // (size or 1), _emptied(inputs)
            for number in range(copies):  # an exact copy would be passed over
                (folder / f"{'a' * number}z.{suffix}").write_bytes(
                    photo.read_bytes() + bytes(number * 8)
                )
            words = "index", folder, "--gallery", gallery, "--index", folder / "index.vfrx"
            times.append(command(*words).seconds / copies)
            label = f"{size} megapixels" if size else "250×250"
            yield (
                f"{label}, {'HEIC' if suffix == 'heic' else 'JPEG'}",
                *(f"{t:.2f} s" for t in times),
            )


def commands(inputs: Inputs) -> Rows:
    yield "", "Time and peak memory"
    out = _emptied(inputs)
    gallery, clip = shutil.copy(inputs.gallery(), out), inputs.clips["friends_a"]
    index, annotated = ("--index", out / "index.vfrx"), ("--annotate", out / "a.mp4")
    for label, words in {
        "`identify`, 3 s": ("identify", inputs.short),
        "`identify`, 26 s of friends_a": ("identify", clip),
        "with `--report --csv --timeline`": (
            *("identify", clip, "--report", out / "a.html"),
            *("--csv", out / "a.csv", "--timeline", out / "a.fcpxml"),
        ),
        "with `--annotate`": ("identify", clip, *annotated),
        "`index`, the same": ("index", clip, *index),
        "`search --supercut`, all of it": ("search", *index, "--supercut", out / "b.mp4"),
        "`watch`, a 3 s file in real time": ("watch", inputs.short),
        "`calibrate`, a photo": ("calibrate", inputs.photo),
        "`gallery list`": ("gallery", "list"),
        "`gallery show`": ("gallery", "show", "--output", out / "b.html"),
        "`gallery remove`": ("gallery", "remove", "talkerA", "--yes"),
        "`gallery rebuild`": ("gallery", "rebuild"),
    }.items():
        yield label, command(*words, "--gallery", gallery)
    words = "--gallery", out / "new.vfr", "--models", inputs.models
    yield "`enroll`, ten clips of 3 s", command("enroll", inputs.people, *words)
    many, people = ("--gallery", shutil.copy(inputs.many, out)), f"{PEOPLE * inputs.scale:,} people"
    yield f"`enroll`, a photo, to {people}", command("enroll", inputs.photo, "--force", *many)
    yield f"`identify`, 3 s, among {people}", command("identify", inputs.short, *many)


def archive(inputs: Inputs) -> Rows:
    yield "", "Time"
    folder = shutil.copytree(inputs.archive, _emptied(inputs), dirs_exist_ok=True)
    files = "--gallery", folder / "gallery.vfr", "--index", folder / "index.vfrx"
    session = vfr.Session(*files[1::2])
    index, name = session.index, session.gallery.names()[0]
    for label, words in {
        "`vfr search NAME`": ("search", name),
        "`vfr search PHOTO`": ("search", inputs.photo),
        "`vfr unknowns`": ("unknowns",),
        "`vfr search --json`, for everybody": ("search", "--json"),
    }.items():
        yield label, command(*words, *files)
    one, other = index.unknowns(2)
    with Server(session) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{server.address}#/search")

        def show(place: str, sign: str) -> None:
            page.evaluate("place => location.hash = place", f"#/{place}")
            page.locator(sign).first.wait_for()

        for label, place, sign in (
            ("People", "people", ".tile"),
            ("Review", "review", "main.review :is(.question, .empty)"),
            ("a person", f"person?name={name}", ".tile"),
            ("Files", "files", "main.files .row b"),
            ("a file", f"file?id={one.files[0].id}", ".lane"),
        ):
            show("history", "main.history :is(.rows, .empty)")
            page.wait_for_timeout(1000)  # for what the page before had still to ask
            yield f"Page: {label}", f"{seconds(partial(show, place, sign)):.2f} s"
    for label, job in {
        "Confirming a group": partial(index.confirm, name, one.id),
        "Undoing that": index.undo,
        "Rejecting an appearance": partial(index.reject, name, one.files[0].appearances[0].id),
        "Merging two groups": partial(index.merge, one.id, other.id),
        "Naming a group as somebody new": lambda: index.enroll(index.unknowns(1)[0].id, "new"),
        "Erasing a person, which rewrites the file": partial(index.remove, name),
    }.items():
        yield label, f"{seconds(job):.2f} s"


def _emptied(inputs: Inputs) -> Path:
    shutil.rmtree(folder := inputs.work / "out", ignore_errors=True)
    folder.mkdir()
    return folder


@contextmanager
def _client(server: Server) -> Iterator[httpx.Client]:
    how = {"headers": {"Authorization": f"Bearer {server.token}"}, "trust_env": False}
    hooks = {"response": [httpx.Response.raise_for_status]}
    with httpx.Client(base_url=f"{server.origin}/api", event_hooks=hooks, timeout=60, **how) as api:
        yield api
