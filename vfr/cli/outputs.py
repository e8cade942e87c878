"""How commands present identifications: the table, and the options that write files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vfr.cli import options
from vfr.cli.terminal import print_table, progress_bar, say, warn
from vfr.errors import require
from vfr.paths import AnyPath
from vfr.results import Identification
from vfr.wording import clock, confidence, counted, duration

if TYPE_CHECKING:
    from vfr.gallery import Gallery
    from vfr.report.cast import Role
    from vfr.report.outputs import Outputs

_FILES = {
    "csv": ("FILE", "Write a row an appearance; - is stdout."),
    "vtt": ("FILE", "Write who is in view as WebVTT subtitles."),
    "srt": ("FILE", "Write who is in view as SubRip subtitles."),
    "mot": ("FILE", "Write each frame's boxes in MOTChallenge form."),
    "annotate": ("OUT.mp4", "Write the video with boxes and names."),
    "report": ("OUT.html", "Write an offline page with a timeline."),
}
_MOST_STRANGERS = 10


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the file options. The command gets them as `outputs`: None if there are none."""

    @wraps(command)
    def with_outputs(**arguments: Any) -> Any:
        paths = {kind: path for kind in _FILES if (path := arguments.pop(kind))}
        if not paths:
            return command(outputs=None, **arguments)
        from vfr.report.outputs import Outputs

        return command(outputs=Outputs(**paths), **arguments)

    return options.together(
        *(
            click.option(f"--{kind}", type=options.PATH, metavar=metavar, help=text)
            for kind, (metavar, text) in _FILES.items()
        )
    )(with_outputs)


def may_print(paths: Iterable[AnyPath | None], as_json: bool) -> bool:
    """Whether stdout is free for the command's own table: no output goes there."""
    if not (given := [Path(path) for path in paths if path]):
        return True
    from vfr.report.files import is_stdout

    is_taken = any(map(is_stdout, given))
    require(not (is_taken and as_json), "--json and another output cannot share stdout")
    return not is_taken


def write_outputs(
    outputs: "Outputs", results: Sequence[Identification], gallery: "Gallery | None"
) -> None:
    from vfr.report.files import is_stream

    with progress_bar("Writing", len(results)) as progress:
        written = outputs.write(results, gallery, progress)
    for path, warnings in written.items():
        if not is_stream(path):
            warn(f"Wrote {path}")
        for warning in warnings:
            warn(f"Warning: {path}: {warning}")


def print_identification(result: Identification) -> None:
    """The main subject, then a table by person."""
    from vfr.report.cast import cast

    answer = result.name or (f"unknown ({result.reason})" if result.appearances else "no face")
    say(f"{result.source}: {answer}{'' if result.is_whole else ', in the part that could be read'}")
    if not (roles := cast(result)):
        return
    listed = sum(role.name is not None for role in roles) + _MOST_STRANGERS
    shown, rest = (roles, []) if len(roles) <= listed + 1 else (roles[:listed], roles[listed:])
    lines = [("Who", "Screen time>", "Start>", "End>", "Confidence>", "")]
    lines += [row for role in shown for row in _rows(role)]
    headers, *rows = lines if result.duration else [(line[0], *line[4:]) for line in lines]
    print_table(headers, rows, indent=2)
    if rest:
        each = f", each for {duration(rest[0].seconds)} or less" if result.duration else ""
        say(f"  and {counted(len(rest), 'more stranger')}{each}; --json and --csv list them all")


def _rows(role: "Role") -> Iterator[tuple[str, str, str, str, str, str]]:

    who = role.label, duration(role.seconds)
    for each in role.appearances:
        sure = confidence(each.confidence) if each.name else ""
        yield *who, clock(each.start), clock(each.end), sure, each.reason or ""
        who = "", ""
