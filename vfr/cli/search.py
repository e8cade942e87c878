from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vfr.archive import Index
from vfr.cli import options
from vfr.cli.index import archive_options
from vfr.cli.outputs import may_print, output_options, write_outputs
from vfr.cli.terminal import print_json, print_table, say, warn
from vfr.results import Identification
from vfr.wording import clock, confidence, counted

if TYPE_CHECKING:
    from vfr.report.outputs import Outputs

_MOST_WARNINGS = 10


@click.command("search")
@click.argument("query", metavar="NAME|PHOTO|CLIP")
@options.together(archive_options, options.as_json)
@click.option(
    "--false-accept",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    show_default=True,
    metavar="RATE",
    help="The chance of any stranger in the whole answer.",
)
@click.option("--likely", is_flag=True, help="Also list matches below the bar, marked with '?'.")
@output_options
def command(
    query: str,
    index: Path | None,
    gallery: Path | None,
    models: Path | None,
    as_json: bool,
    false_accept: float,
    likely: bool,
    outputs: "Outputs | None",
) -> None:
    """Find a person in an index, best match first.

    Give an enrolled name, or a photo or clip of them. With several files in the answer, put {name}
    in the path of --vtt, --srt, --mot and --annotate.
    """
    archive = Index(index, gallery, models)
    prints = may_print(vars(outputs).values() if outputs else (), as_json)
    results = archive.search(query, false_accept=false_accept, likely=likely)
    if outputs:
        outputs.check([result.source for result in results], query)
    if as_json:
        for result in results:
            print_json(result.to_json())
    elif prints and (found := [result for result in results if result.appearances]):
        print_intervals(found)
    elif prints:
        say(f"{query}: no match{'' if likely else '; --likely lists weaker ones'}")
    unread = [result for result in results if not result.is_whole]
    for result in unread[:_MOST_WARNINGS]:
        warn(f"Warning: {result.source} was not searched whole: {result.message}")
    if rest := unread[_MOST_WARNINGS:]:
        warn(f"Warning: and {counted(len(rest), 'more file')}; --json and --csv list them all")
    if outputs:
        write_outputs(outputs, results, archive.gallery if archive.gallery.exists() else None)
    if unread:
        raise SystemExit(1)


def print_intervals(results: Sequence[Identification]) -> None:
    def rows(result: Identification) -> Iterator[tuple[object, ...]]:
        for place, each in enumerate(result.appearances):
            times = (clock(each.start), clock(each.end)) if result.duration else ("", "")
            sureness = confidence(each.confidence) if each.name else ""
            yield "" if place else result.source, each.label, *times, sureness

    headers = "File", "Who", "Start>", "End>", "Confidence>"
    print_table(headers, (row for result in results for row in rows(result)))
