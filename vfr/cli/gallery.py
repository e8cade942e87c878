from pathlib import Path
from typing import Any

import click

from vfr.cli import options, show
from vfr.cli.terminal import plain, print_json, print_table, say, warn
from vfr.gallery import Gallery
from vfr.wording import counted


@click.group("gallery")
def command() -> None:
    """Look after a gallery."""


command.add_command(show.command)


@command.command("list")
@options.together(options.gallery, options.as_json)
def list_people(gallery: Path | None, as_json: bool) -> None:
    """List the enrolled people."""
    store = Gallery(gallery)
    people = store.people()
    if as_json:
        for person in people:
            print_json(vars(person))
        return
    print_table(
        ("Person", "Sources>", "Faces>"),
        ((each.name, len(each.sources), each.faces) for each in people),
    )
    say(f"{store.path} holds {counted(len(people), 'person', 'people')}.")


@command.command()
@click.argument("person")
@click.argument("new_name")
@click.option("--merge", is_flag=True, help="NEW_NAME is already enrolled, and is the same person.")
@options.gallery
def rename(person: str, new_name: str, merge: bool, gallery: Path | None) -> None:
    """Give a person another name."""
    Gallery(gallery).rename(person, new_name, merge=merge)
    say(f"{person} is now {new_name}.")


@command.command()
@click.argument("person")
@options.together(options.gallery, options.models)
@click.option("--index", type=options.PATH, metavar="FILE", help="Erase their tracks here too.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def remove(
    person: str, gallery: Path | None, models: Path | None, index: Path | None, yes: bool
) -> None:
    """Erase a person, and fit the models again without them."""
    from vfr.archive import Index

    store = Gallery(gallery, models)
    archive, from_index = Index(index, store), index is not None
    unnamed = not from_index and archive.path.is_file()
    if not yes:
        places = f"{store.path} and {archive.path}" if from_index else store.path
        click.confirm(plain(f"Erase {person} from {places} for good?"), abort=True, err=True)
        if unnamed:
            from_index = click.confirm(plain(f"And their tracks from {archive.path}?"), err=True)
    if from_index:
        erasure = archive.remove(person)
        tracks, files = counted(erasure.tracks, "track"), counted(len(erasure.files), "file")
        say(f"Erased {person}, and {tracks} in {files} from {archive.path}.")
        return
    store.remove(person)
    say(f"Erased {person}.")
    if unnamed:
        warn(
            f"Note: {archive.path} was not named with --index, so it keeps any tracks of theirs "
            "as a stranger's. Find them with 'vfr unknowns', then use 'vfr unknowns erase'."
        )


@command.command()
@options.together(options.gallery, options.models, options.recipe)
def rebuild(gallery: Path | None, models: Path | None, **recipe: Any) -> None:
    """Derive the models again from the stored crops, with the same recipe or another."""
    store = Gallery(gallery, models)
    say(f"Rebuilt {store.path} with recipe {store.rebuild(**recipe).name}.")
