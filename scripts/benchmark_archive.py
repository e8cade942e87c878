"""Measure an index: `speed` on synthetic tracks, and `accuracy` on the LFW photos.

python scripts/benchmark_archive.py speed --recipe neural --models DIR
python scripts/benchmark_archive.py accuracy LFW_FOLDER --recipe neural --models DIR
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import vfr
from vfr.archive import Index
from vfr.archive.marks import store_people
from vfr.archive.search import Search
from vfr.cli import options
from vfr.demo import make_clips
from vfr.records import Floats
from vfr.store.database import Database
from vfr.store.index import FORMAT, Content, Kept, Tables

_FACES_OF_A_FILE = 100
_PHOTO_QUERIES = 40

setup = options.together(
    click.option("--recipe", default="classic"),
    options.models,
    click.option("--keep", type=options.PATH, help="Work in this folder, and reuse what is there."),
)


@click.group()
def main() -> None:
    pass


def index_in(keep: Path | None, models: Path | None) -> Index:
    folder = keep or Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))
    return Index(folder / "index.vfrx", folder / "gallery.vfr", models)


@main.command()
@setup
@click.option("--tracks", default=100_000)
def speed(recipe: str, models: Path | None, keep: Path | None, tracks: int) -> None:
    """Whole commands, on the demo's clips among synthetic strangers."""
    index = index_in(keep, models)
    folder = index.path.parent
    if not index.exists():
        videos, probes = make_clips(folder)
        vfr.enroll(videos, index.gallery, recipe=recipe)
        index.add([videos, *probes])
        add_strangers(index, tracks)
    print(f"{recipe}: {index.path.stat().st_size / 1e6:.0f} MB")
    for words, runs in (("search person05", 3), ("search stranger.mp4", 3), ("unknowns", 1)):
        wall, cpu = min(timed(words.split(), folder) for _ in range(runs))
        print(f"vfr {words}: {wall:.2f} s, {cpu:.2f} s of CPU")


def add_strangers(index: Index, count: int) -> None:
    """Each is seen five times on average, and no two tracks are joined: the slowest case.

    Their looks have the mean and the spread of the demo's, in random directions.
    """
    rng, real = np.random.default_rng(0), index.gallery.matcher().roster.looks
    centre, spread = real.mean(axis=0), real.std(axis=0)
    with Database(index.path, FORMAT).writing() as connection:
        tables = Tables(connection)
        model = tables.tracks(next(iter(tables.roll())))[0]

        def face(place: int) -> list[Kept]:
            person = np.random.default_rng(rng.integers(count // 5)).normal(size=len(centre))
            look = centre + spread * (person + 0.3 * rng.normal(size=len(centre)))
            look *= np.linalg.norm(model.look.astype(float)) / np.linalg.norm(look)
            trail = model.trail + np.array([10 * place, 0, 0, 0, 0])
            track = replace(model, trail=trail, end=trail[-1, 0], look=look.astype(np.float16))
            return [Kept(track, ())]

        for number in range(count // _FACES_OF_A_FILE):
            content = Content(f"synthetic {number}", False, (320, 240), 3600.0, None)
            clip = tables.set_content(content, 0)
            tables.set_file(Path(f"/synthetic/{number}.mp4"), clip)
            store_people(tables, clip, map(face, range(_FACES_OF_A_FILE)))


def timed(words: list[str], folder: Path) -> tuple[float, float]:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, before = time.perf_counter(), cpu()
    command = [sys.executable, "-m", "vfr", *words]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, cpu() - before


@main.command()
@click.argument("lfw", type=options.PATH)
@setup
def accuracy(lfw: Path, recipe: str, models: Path | None, keep: Path | None) -> None:
    """LFW has `enrol`, `probe` and `strangers`, each with a folder of photos a person."""
    index = index_in(keep, models)
    vfr.enroll(lfw / "enrol", index.gallery, recipe=recipe)
    photos = [path for part in ("probe", "strangers") for path in (lfw / part).glob("*/*")]
    index.add(photos)
    owned = Counter(path.parent.name for path in photos)
    by_name(index, owned)
    by_photo(index, sorted((lfw / "enrol").iterdir())[:_PHOTO_QUERIES], owned)
    groups(Index(index.path, index.path.with_name("none.vfr"), models))


def is_labelled(trail: Floats) -> bool:
    """LFW names only the face in the middle of its 250 pixels."""
    return bool(np.abs(trail[0, 1:3] + trail[0, 3:] / 2 - 125).max() < 25)


def by_name(index: Index, owned: Counter[str]) -> None:
    """An archive's size acts only through the bar, so larger ones are tried by their bars."""
    matcher = index.gallery.matcher()
    with Database(index.path, FORMAT).reading() as connection:
        tables = Tables(connection)
        search, people = Search(tables, matcher, 0.01, {}), range(len(matcher.names))
        hits = [
            (person, hit, tables.paths(tables.clip_of(hit.presence))[0])
            for person in people
            for hit in search.hits(person, likely=True)
            if is_labelled(hit.tracks[0].trail)
        ]
        wanted = sum(owned[name] for name in matcher.names)
        for size in (tables.count_presences(), 10_000, 100_000, 1_000_000):
            tables.count_presences = lambda size=size: size  # type: ignore[misc, method-assign]
            larger = Search(tables, matcher, 0.01, {})
            for kind, bars in (("sure", larger.sure_bars), ("likely", larger.likely_bars)):
                found = {
                    (path, matcher.names[person])
                    for person, hit, path in hits
                    if hit.candidates[0].score >= bars[person]
                    if kind == "likely" or not hit.doubt
                }
                right = sum(path.parent.name == name for path, name in found)
                print(
                    f"{len(people)} names, bar for {size} faces, {kind}: "
                    f"{right} of {wanted} found, {len(found) - right} wrong"
                )


def by_photo(index: Index, people: list[Path], owned: Counter[str]) -> None:
    found = [
        result.source.parent.name == person.name
        for person in people
        for result in index.search(min(person.iterdir()))
        if any(is_labelled(each.trail) for each in result.appearances)
    ]
    wanted = sum(owned[person.name] for person in people)
    print(f"{len(people)} photos: {sum(found)} of {wanted} found, {found.count(False)} wrong")


def groups(index: Index) -> None:
    labels = [
        Counter(
            file.source.parent.name
            for file in stranger.files
            if is_labelled(file.appearances[0].trail)
        )
        for stranger in index.unknowns(None)
    ]
    labels = [each for each in labels if each]
    print(
        f"{sum(each.total() for each in labels)} faces of {len(set().union(*labels))} people: "
        f"{len(labels)} groups, {sum(len(each) > 1 for each in labels)} of them mixed"
    )


if __name__ == "__main__":
    main()
