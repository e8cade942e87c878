"""Measure an index's groups and searches, on the LFW photos and on edited footage.

python scripts/benchmark_archive.py photos LFW_FOLDER --models DIR
python scripts/benchmark_archive.py edited CASES.json FOLDER --models DIR
"""

import json
import os
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from measuring.edited import seconds_named, summary
from timing.archives import add_strangers

import vfr
from vfr.archive import Index
from vfr.cli import options
from vfr.records import Floats, Template
from vfr.spans import overlap

setup = options.together(
    click.option("--recipe", default="neural"),
    options.models,
    click.option("--keep", type=options.PATH, help="Work in this folder, and reuse what is there."),
)


@click.group()
def main() -> None:
    pass


def index_in(keep: Path | None, models: Path | None) -> Index:
    folder = keep or Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))
    os.environ["VFR_CACHE"] = str(folder / "cache")  # as an erasure empties it
    return Index(folder / "index.vfrx", folder / "gallery.vfr", models)


@main.command()
@click.argument("lfw", type=options.PATH)
@setup
def photos(lfw: Path, recipe: str, models: Path | None, keep: Path | None) -> None:
    """LFW has `enrol`, `probe` and `strangers`, each with a folder of photos a person."""
    index = index_in(keep, models)
    vfr.enroll(lfw / "enrol", index.gallery, recipe=recipe)
    paths = [path for part in ("probe", "strangers") for path in (lfw / part).glob("*/*")]
    index.add(paths)
    owned = Counter(path.parent.name for path in paths)
    grouped(Index(index.path, index.path.with_name("none.vfr"), models), len(paths))
    by_photo(index, sorted((lfw / "enrol").iterdir()), owned)
    by_name(index, owned)
    add_strangers(index, 100_000, 100_000)
    print("With 100,000 synthetic strangers:")
    by_name(index, owned)


@main.command()
@click.argument("cases", type=options.PATH)
@click.argument("footage", type=options.PATH)
@setup
def edited(cases: Path, footage: Path, recipe: str, models: Path | None, keep: Path | None) -> None:
    """All clips in one index: searched with all casts enrolled, then named from groups alone."""
    index = index_in(keep, models)
    # In the other cases the casts are called A, B and C, so they cannot share a gallery.
    labels = {
        (footage / name / "clip.mp4").absolute(): case
        for name, case in json.loads(cases.read_text("utf-8")).items()
        if case["photos"] and "A" not in case["photos"]
    }
    truth = {
        clip: {name: case["in_view"].get(name, []) for name in case["photos"]}
        for clip, case in labels.items()
    }
    everybody = {name: [] for in_view in truth.values() for name in in_view}
    index.add(list(truth), recipe=recipe)

    def report(label: str, results: list[vfr.Identification]) -> None:
        cast = {"photos": everybody}
        seconds = [
            seconds_named(
                cases.parents[1], labels[e.source] | cast | {"in_view": truth[e.source]}, [e]
            )
            for e in results
        ]
        print("{}: {:.1%} named, {:.1%} wrongly".format(label, *summary(seconds)))

    def who(group) -> str | None:
        """Stands in for a user: of those in view for most of its time, whom it is most like."""
        seconds = Counter[str]()
        for file in group.files:
            for name, spans in truth[file.source].items():
                both = overlap(spans, [(each.start, each.end) for each in file.appearances])
                seconds[name] += sum(end - start for start, end in both)
        if not seconds or max(seconds.values()) < group.seconds / 2:
            return None
        template = np.mean([e.template for file in group.files for e in file.appearances], axis=0)
        scores = dict(
            zip(matcher.names, matcher.calibrated([Template.of(template)])[0], strict=True)
        )
        return max((name for name in seconds if seconds[name] >= group.seconds / 2), key=scores.get)

    casts = vfr.Gallery(index.path.with_name("casts.vfr"), models)
    for clip in truth:
        vfr.enroll(clip.with_name("people"), casts, recipe=recipe)
    matcher, groups = casts.fitted().matcher, index.unknowns(None)
    report("identify", list(vfr.identify_all(list(truth), casts)))
    report("search", Index(index.path, casts).search())
    for group in groups:
        if len(group.files) > 1:
            print(f"{who(group)} in", *(file.source.parent.name for file in group.files))
    for group in groups[:15]:
        index.enroll(group.id, who(group) or group.id)
    found = [
        replace(result, appearances=tuple(e for e in result.appearances if e.name in everybody))
        for result in index.search()
    ]
    report("the fifteen largest groups", found)


def is_labelled(trajectory: Floats) -> bool:
    """LFW names only the face in the middle of its 250 pixels."""
    return bool(np.abs(trajectory[0, 1:3] + trajectory[0, 3:] / 2 - 125).max() < 25)


def by_name(index: Index, owned: Counter[str]) -> None:
    names = [person.name for person in index.gallery.people()]
    found = [
        (result.source.parent.name == each.label.rstrip("?"), bool(each.name))
        for result in index.search(*names, likely=True)
        for each in result.appearances
        if result.source.parent.name == "synthetic" or is_labelled(each.trajectory)
    ]
    print(
        f"{len(names)} names: {found.count((True, True))} of {sum(owned[n] for n in names)} found, "
        f"{found.count((False, True))} wrong; likely: {found.count((True, False))} more, "
        f"{found.count((False, False))} wrong"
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


def grouped(index: Index, photos: int) -> None:
    groups = [
        Counter(
            file.source.parent.name
            for file in group.files
            if is_labelled(file.appearances[0].trajectory)
        )
        for group in index.unknowns(None)
    ]
    main_groups = Counter[str]()
    for group in (groups := list(filter(None, groups))):
        main_groups |= Counter(dict(group.most_common(1)))
    strays = sum(each.total() - max(each.values()) for each in groups)
    print(
        f"{photos} photos in {len(groups)} groups: {main_groups.total()} in their person's main "
        f"group, {strays} in another's"
    )


if __name__ == "__main__":
    main()
