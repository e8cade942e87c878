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
from vfr.archive.annotations import store_people
from vfr.archive.search import Search
from vfr.cli import options
from vfr.demo import make_clips
from vfr.records import ClipInfo, Floats
from vfr.store.database import Database
from vfr.store.index import FORMAT, Kept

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
    """Each is seen five times on average, and no two tracks are linked: the slowest case.

    Their templates have the mean and the spread of the demo's, in random directions.
    """
    rng, real = np.random.default_rng(0), index.gallery.fitted().matcher.templates.means
    centre, spread = real.mean(axis=0), real.std(axis=0)
    with Database(index.path, FORMAT).writing() as tables:
        model, *_ = tables.tracks(*tables.sample(1)).values()

        def face(place: int) -> Kept:
            person = np.random.default_rng(rng.integers(count // 5)).normal(size=len(centre))
            template = centre + spread * (person + 0.3 * rng.normal(size=len(centre)))
            template *= np.linalg.norm(model.template.astype(float)) / np.linalg.norm(template)
            trajectory = model.trajectory + np.array([10 * place, 0, 0, 0, 0])
            track = replace(
                model,
                trajectory=trajectory,
                end=trajectory[-1, 0],
                template=template.astype(np.float16),
            )
            return {track: ()}

        for number in range(count // _FACES_OF_A_FILE):
            clip = tables.set_clip(f"synthetic {number}", 0, ClipInfo(False, (320, 240), 3600.0))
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


def is_labelled(trajectory: Floats) -> bool:
    """LFW names only the face in the middle of its 250 pixels."""
    return bool(np.abs(trajectory[0, 1:3] + trajectory[0, 3:] / 2 - 125).max() < 25)


def by_name(index: Index, owned: Counter[str]) -> None:
    """An archive's size acts only through the threshold, so larger ones are tried by theirs."""
    _, recipe, matcher = index.gallery.fitted()
    wanted = sum(owned[name] for name in matcher.names)
    with Database(index.path, FORMAT).reading() as tables:
        for size in (tables.count_clusters(), 10_000, 100_000, 1_000_000):
            tables.count_clusters = lambda size=size: size  # type: ignore[misc, method-assign]
            search = Search(tables, recipe, matcher, {})
            for kind in ("sure", "likely"):
                found = {
                    (tables.paths(tables.clip_of(hit.cluster.row))[0], name)
                    for name in matcher.names
                    for hit in search.hits(name, likely=kind == "likely")
                    if is_labelled(hit.track.trajectory)
                }
                right = sum(path.parent.name == name for path, name in found)
                print(
                    f"{len(matcher.names)} names, threshold for {size} faces, {kind}: "
                    f"{right} of {wanted} found, {len(found) - right} wrong"
                )


def by_photo(index: Index, people: list[Path], owned: Counter[str]) -> None:
    found = [
        result.source.parent.name == person.name
        for person in people
        for result in index.search(min(person.iterdir()))
        if any(is_labelled(each.trajectory) for each in result.appearances)
    ]
    wanted = sum(owned[person.name] for person in people)
    print(f"{len(people)} photos: {sum(found)} of {wanted} found, {found.count(False)} wrong")


def groups(index: Index) -> None:
    labels = [
        Counter(
            file.source.parent.name
            for file in stranger.files
            if is_labelled(file.appearances[0].trajectory)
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
