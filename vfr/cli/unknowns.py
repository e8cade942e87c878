from pathlib import Path
from typing import Any

import click

from vfr.archive import Index, write_contact_sheet
from vfr.cli import options
from vfr.cli.enroll import print_enrolments
from vfr.cli.outputs import may_print
from vfr.cli.search import print_intervals
from vfr.cli.terminal import plain, print_json, print_table, say, warn
from vfr.report.files import HTML, check_outputs
from vfr.results import Stranger
from vfr.wording import counted, duration


def _seconds(ctx: click.Context, param: click.Parameter, time: str | None) -> float | None:
    if time is None:
        return None
    try:
        return sum(float(part) * 60**place for place, part in enumerate(time.split(":")[::-1]))
    except (ValueError, OverflowError) as error:
        raise click.BadParameter(f"{time!r} is not a time such as 62.5 or 1:02.5") from error


_face = options.together(
    click.argument("person"),
    click.argument("where", metavar="GROUP|FILE"),
    click.option("--at", metavar="TIME", callback=_seconds, help="When in FILE, as in 1:02.5."),
    options.archive,
)


def _archive(index: Path | None, gallery: Path | None, models: Path | None) -> Index:
    """These options may stand before the subcommand as well as after it."""
    context = click.get_current_context()
    outer = (context.parent or context).params
    return Index(
        index or outer.get("index"), gallery or outer.get("gallery"), models or outer.get("models")
    )


def _row(each: Stranger) -> tuple[object, ...]:
    like, longest = (
        f"{each.resembles}?" * bool(each.resembles),
        each.files[0].source if each.files else "",
    )
    return each.id, duration(each.seconds), len(each.files), like, longest


@click.group("unknowns", invoke_without_command=True)
@options.together(options.archive, options.as_json)
@click.option("--limit", type=click.IntRange(1), default=50, help="The most groups.  [default: 50]")
@options.file("--report", "Write a contact sheet.", "OUT.html")
@click.pass_context
def command(
    ctx: click.Context, /, as_json: bool, limit: int, report: Path | None, **files: Any
) -> None:
    """Group an index's strangers across files, longest in view first."""
    if ctx.invoked_subcommand:
        return
    if report:
        check_outputs([(report, HTML)])
    prints = may_print([report] if report else [], as_json)
    strangers = _archive(**files).unknowns(limit)
    for stranger in strangers if as_json else ():
        print_json(stranger.to_json())
    if prints and strangers:
        print_table(("Group", "Screen time>", "Files>", "Like", "Longest in"), map(_row, strangers))
    elif prints:
        say("There are no strangers in the index.")
    if report:
        write_contact_sheet(strangers, report)
        warn(f"Wrote {report}")


@command.command()
@options.together(click.argument("group"), click.argument("person"), options.archive)
def enroll(group: str, person: str, **files: Any) -> None:
    """Give a group a name, new or already enrolled."""
    archive = _archive(**files)
    print_enrolments(archive.enroll(group, person), archive.gallery)


@command.command()
@_face
def reject(person: str, where: str, at: float | None, **files: Any) -> None:
    """Record that a group, or a match in a file, is not PERSON."""
    found = _archive(**files).reject(person, where, at)
    say(f"Recorded that this is not {person}:")
    print_intervals(found)


@command.command()
@_face
def confirm(person: str, where: str, at: float | None, **files: Any) -> None:
    """Record that a group, or a match in a file, is PERSON."""
    found = _archive(**files).confirm(person, where, at)
    say(f"Recorded that this is {person}:")
    print_intervals(found)


@command.command()
@options.together(click.argument("group"), options.archive)
@options.yes
def erase(group: str, yes: bool, **files: Any) -> None:
    """Erase a group's tracks, and keep them out of the index."""
    archive = _archive(**files)
    if not yes:
        click.confirm(plain(f"Erase {group} from {archive.path} for good?"), abort=True, err=True)
    erasure = archive.erase(group)
    say(f"Erased {counted(erasure.tracks, 'track')} in {counted(len(erasure.files), 'file')}.")
