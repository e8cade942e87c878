from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from vfr.cli import options
from vfr.cli.terminal import print_json, print_table, progress_bar, say, warn, warn_of
from vfr.gallery import Gallery
from vfr.media import find_people
from vfr.results import Enrolment
from vfr.wording import counted


@click.command("enroll")
@options.paths("paths", "PATH...", required=True)
@click.option("--name", metavar="PERSON", help="Give every path to this one person.")
@options.together(options.gallery, options.models, options.recipe, options.as_json)
def command(
    paths: tuple[Path, ...],
    name: str | None,
    gallery: Path | None,
    models: Path | None,
    as_json: bool,
    **recipe: Any,
) -> None:
    """Add people to a gallery.

    Given videos/, both videos/alice/anything.avi and videos/alice.avi enrol alice. Videos, photos
    and folders of frames may be mixed.
    """
    store = Gallery(gallery, models)
    with progress_bar("Enrolling", len(find_people(paths, name))) as progress:
        results = store.enroll(paths, name=name, progress=progress, **recipe)
    if as_json:
        for result in results:
            print_json(result.to_json())
    else:
        print_enrolments(results, store)
    for result in results:
        if not result.is_whole:
            warn_of(result)
        for doubt in result.warnings:
            warn(f"Warning: {result.source}: {doubt}")
    left_out = {result.name for result in results} - {
        result.name for result in results if result.is_whole
    }
    if left_out or any(result.status in ("partial", "error") for result in results):
        raise SystemExit(1)


def print_enrolments(results: Sequence[Enrolment], gallery: Gallery) -> None:
    rows = [
        (
            result.name,
            result.source,
            result.faces,
            f"{counted(result.bystanders, 'bystander')} left out"
            if result.bystanders
            else result.message or "",
        )
        for result in results
        if result.faces or result.status == "known"
    ]
    if rows:
        print_table(("Person", "From", "Faces>", ""), rows)
        people = counted(len(gallery.people()), "person", "people")
        say(f"{gallery.path} holds {people} (recipe {gallery.recipe().name}).")
