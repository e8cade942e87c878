from pathlib import Path
from typing import Any

import click

from vfr.cli import options, show
from vfr.cli.terminal import counted, plain, print_json, print_table, say
from vfr.gallery import Gallery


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
@options.gallery
@click.option("--yes", is_flag=True, help="Do not ask first.")
def remove(person: str, gallery: Path | None, yes: bool) -> None:
    """Erase a person, and fit the models again without them."""
    store = Gallery(gallery)
    if not yes:
        click.confirm(plain(f"Erase {person} from {store.path} for good?"), abort=True, err=True)
    store.remove(person)
    say(f"Erased {person}.")


@command.command()
@options.together(options.gallery, options.models, options.recipe)
def rebuild(gallery: Path | None, models: Path | None, **recipe: Any) -> None:
    """Derive the models again from the stored crops, with the same recipe or another."""
    store = Gallery(gallery, models)
    say(f"Rebuilt {store.path} with recipe {store.rebuild(**recipe).name}.")
