from pathlib import Path
from typing import Any

import click

from vfr.archive import Index, write_contact_sheet
from vfr.cli import options
from vfr.cli.enroll import print_enrolments
from vfr.cli.index import archive_options
from vfr.cli.outputs import may_print
from vfr.cli.search import print_intervals
from vfr.cli.terminal import plain, print_json, print_table, say, warn, warn_of
from vfr.report.files import HTML, check_outputs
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
    archive_options,
)


def _archive(index: Path | None, gallery: Path | None, models: Path | None) -> Index:
    """These options may stand before the subcommand as well as after it."""
    context = click.get_current_context()
    outer = (context.parent or context).params
    return Index(
        index or outer.get("index"), gallery or outer.get("gallery"), models or outer.get("models")
    )


@click.group("unknowns", invoke_without_command=True)
@options.together(archive_options, options.as_json)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    metavar="COUNT",
    help="The most groups to list.",
)
@click.option("--report", type=options.PATH, metavar="OUT.html", help="Write a contact sheet.")
@click.pass_context
def command(
    ctx: click.Context, /, as_json: bool, limit: int, report: Path | None, **files: Any
) -> None:
    """Group an index's strangers across files, longest in view first."""
    if ctx.invoked_subcommand:
        return
    if report:
        check_outputs([(report, HTML)])
    prints = may_print([report], as_json)
    strangers = _archive(**files).unknowns(limit)
    if as_json:
        for stranger in strangers:
            print_json(stranger.to_json())
    elif strangers and prints:
        rows = (
            (
                each.id,
                duration(each.seconds),
                len(each.files),
                f"{each.resembles}?" if each.resembles else "",
                each.files[0].source if each.files else "",
            )
            for each in strangers
        )
        print_table(("Group", "Screen time>", "Files>", "Like", "Longest in"), rows)
    elif prints:
        say("There are no strangers in the index.")
    if report:
        write_contact_sheet(strangers, report)
        warn(f"Wrote {report}")


@command.command()
@options.together(click.argument("group"), click.argument("person"), archive_options)
def enroll(group: str, person: str, **files: Any) -> None:
    """Give a group a name, new or already enrolled."""
    archive = _archive(**files)
    results = archive.enroll(group, person)
    print_enrolments(results, archive.gallery)
    for result in results:
        if not result.is_whole:
            warn_of(result)
        for doubt in result.warnings:
            warn(f"Warning: {result.source}: {doubt}")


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
@options.together(click.argument("group"), archive_options)
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(group: str, yes: bool, **files: Any) -> None:
    """Erase a group's tracks, and keep them out of the index."""
    archive = _archive(**files)
    if not yes:
        click.confirm(plain(f"Erase {group} from {archive.path} for good?"), abort=True, err=True)
    erasure = archive.erase(group)
    say(f"Erased {counted(erasure.tracks, 'track')} in {counted(len(erasure.files), 'file')}.")
