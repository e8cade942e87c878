import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from vfr.archive import Index, write_contact_sheet
from vfr.cli import options
from vfr.cli.asking import ask_for_face, can_ask
from vfr.cli.enroll import print_enrolments
from vfr.cli.outputs import may_print
from vfr.cli.search import print_intervals
from vfr.cli.terminal import plain, print_json, print_table, say, warn
from vfr.errors import AmbiguousError
from vfr.report.files import HTML, check_outputs
from vfr.results import Group, Identification
from vfr.wording import counted, duration, some

_where = click.argument("where", metavar="ID...|FILE", nargs=-1, required=True)
_which = options.together(
    click.option("--at", metavar="TIME", help="When in FILE: 62.5, 1:02.5, 1500f or 01:00:02:12."),
    options.face,
    options.archive,
)


def _archive(index: Path | None, gallery: Path | None, models: Path | None) -> Index:
    """These options may stand before the subcommand as well as after it."""
    context = click.get_current_context()
    outer = (context.parent or context).params
    return Index(
        index or outer.get("index"), gallery or outer.get("gallery"), models or outer.get("models")
    )


def _pointed[Result](
    act: Callable[..., Result], where: tuple[str, ...], how: dict[str, Any]
) -> Result:
    """Calls a method of the index, and asks which face is meant if it must and can."""
    at, face = how.pop("at"), how.pop("face")
    try:
        return act(_archive(**how), where=where, at=at, face=face)
    except AmbiguousError as error:
        if not can_ask():
            raise
        if not (face := ask_for_face(where[0], error.choices)):
            raise click.Abort from error
    return act(_archive(**how), where=where, at=at, face=face)


def _row(each: Group) -> tuple[object, ...]:
    who = each.name or f"{each.resembles}?" * bool(each.resembles)
    return each.id, duration(each.seconds), len(each.files), who, each.files[0].source


@click.group("unknowns", invoke_without_command=True)
@options.together(options.archive, options.as_json)
@click.option("--limit", type=click.IntRange(1), default=50, help="The most groups.  [default: 50]")
@click.option("--all", "named", is_flag=True, help="List the groups that have a name too.")
@options.file("--report", "Write a contact sheet.", "OUT.html")
@click.pass_context
def command(
    ctx: click.Context, /, as_json: bool, limit: int, named: bool, report: Path | None, **files: Any
) -> None:
    """List an index's groups of strangers, longest in view first; name and correct its faces.

    An ID is a group's, from here, or an appearance's, from 'vfr search'. A FILE with --at means
    the face in view then.
    """
    if ctx.invoked_subcommand:
        return
    if report:
        check_outputs([(report, HTML)])
    prints = may_print([report] if report else [], as_json)
    found = (index := _archive(**files)).groups(limit + 1, named=named)
    strangers, unread = found[:limit], index.unread()
    for stranger in strangers if as_json else ():
        print_json(stranger.to_json())
    if prints and strangers:
        print_table(("Group", "Screen time>", "Files>", "Who", "Longest in"), map(_row, strangers))
    elif prints:
        say("There are no strangers in the index.")
    if found[limit:]:
        warn(f"Note: these are the {limit} longest in view; --limit shows more")
    if unread:
        warn(f"Warning: people may be missing from what was not read whole: {some(unread)}")
    if report:
        places = {
            "--index": index.path,
            "--gallery": index.gallery.path,
            "--models": index.gallery.models,
        }
        words = [word for k, path in places.items() if path for word in (k, str(path.absolute()))]
        write_contact_sheet(
            strangers, report, options=words, unread=unread, is_all=not found[limit:]
        )
        warn(f"Wrote {report}")


@command.command()
@options.together(_where, click.argument("person"), _which)
def enroll(where: tuple[str, ...], person: str, **how: Any) -> None:
    """Give faces a name, new or already enrolled."""
    results = _pointed(partial(Index.enroll, name=person), where, how)
    print_enrolments(results, _archive(**how).gallery)


@command.command()
@options.together(click.argument("person"), _where, _which)
def confirm(person: str, where: tuple[str, ...], **how: Any) -> None:
    """Record that faces are PERSON."""
    _recorded(f"is {person}", _pointed(partial(Index.confirm, name=person), where, how))


@command.command()
@options.together(click.argument("person"), _where, _which)
def reject(person: str, where: tuple[str, ...], **how: Any) -> None:
    """Record that faces are not PERSON."""
    _recorded(f"is not {person}", _pointed(partial(Index.reject, name=person), where, how))


@command.command()
@options.together(_where, _which)
def ignore(where: tuple[str, ...], **how: Any) -> None:
    """Leave faces out of all answers."""
    _recorded("is to be ignored", _pointed(Index.ignore, where, how))


@command.command("not-a-face")
@options.together(_where, _which)
def not_a_face(where: tuple[str, ...], **how: Any) -> None:
    """Record that the detector was wrong."""
    _recorded("is not a face", _pointed(Index.not_a_face, where, how))


@command.command()
@options.together(_where, click.argument("group"), _which)
def move(where: tuple[str, ...], group: str, **how: Any) -> None:
    """Put faces into another group."""
    _pointed(partial(Index.move, group=group), where, how)
    say(f"Moved to group {group}.")


@command.command()
@options.together(_where, _which)
def split(where: tuple[str, ...], **how: Any) -> None:
    """Record that some of a group's appearances are another person."""
    say(f"They are now group {_pointed(Index.split, where, how)}.")


@command.command()
@options.together(click.argument("groups", metavar="GROUP GROUP...", nargs=-1), options.archive)
def merge(groups: tuple[str, ...], **files: Any) -> None:
    """Record that groups are one person."""
    say(f"They are now group {_archive(**files).merge(*groups)}.")


@command.command()
@options.together(options.archive, options.as_json)
def history(as_json: bool, **files: Any) -> None:
    """List the corrections that can be undone."""
    corrections = _archive(**files).history()
    for each in corrections if as_json else ():
        print_json(each.to_json())
    if not as_json:
        rows = ((e.number, (e.time and time.ctime(e.time)) or "", e.tracks, e) for e in corrections)
        print_table(("Number>", "When", "Tracks>", "Said"), rows)


@command.command()
@options.together(click.argument("number", type=int, required=False), options.archive)
def undo(number: int | None, **files: Any) -> None:
    """Take back a correction, by default the latest."""
    undone = _archive(**files).undo(number)
    say(f"Undid correction {undone.number}, of {counted(undone.tracks, 'track')}: {undone}.")


@command.command()
@options.together(click.argument("ids", metavar="ID...", nargs=-1, required=True), options.archive)
@options.yes
def erase(ids: tuple[str, ...], yes: bool, **files: Any) -> None:
    """Erase faces for good, and keep them out of the index."""
    archive = _archive(**files)
    if not yes:
        question = f"Erase {some(ids)} from {archive.path} for good?"
        click.confirm(plain(question), abort=True, err=True)
    erasure = archive.erase(ids)
    say(f"Erased {counted(erasure.tracks, 'track')} in {counted(len(erasure.files), 'file')}.")


def _recorded(words: str, found: list[Identification]) -> None:
    say(f"Recorded that this {words}:")
    print_intervals(found)
