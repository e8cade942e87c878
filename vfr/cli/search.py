from collections.abc import Iterator, Sequence
from typing import Any

import click

from vfr.archive import Index
from vfr.cli import options
from vfr.cli.outputs import may_print, output_options, write_outputs
from vfr.cli.terminal import print_json, print_table, say, warn
from vfr.report.outputs import Outputs
from vfr.results import Identification
from vfr.wording import clock, confidence, counted

_MOST_WARNINGS = 10


@click.command("search")
@click.argument("query", metavar="NAME|PHOTO|CLIP")
@options.together(options.archive, options.as_json)
@options.rate("The chance of any stranger in the whole answer.")
@click.option("--likely", is_flag=True, help="Also list matches below the threshold, with '?'.")
@output_options
def command(query: str, as_json: bool, outputs: Outputs, **how: Any) -> None:
    """Find a person in an index, best match first.

    Give an enrolled name, or a photo or clip of them. With several files in the answer, put {name}
    in the path of --vtt, --srt, --mot and --annotate.
    """
    index = Index(how.pop("index"), how.pop("gallery"), how.pop("models"))
    prints, results = may_print(outputs.paths.values(), as_json), index.search(query, **how)
    outputs.check([result.source for result in results], query)
    for result in results if as_json else ():
        print_json(result.to_json())
    if prints and any(result.appearances for result in results):
        print_intervals(results)
    elif prints:
        say(f"{query}: no match{'' if how['likely'] else '; --likely lists weaker ones'}")
    unread = [result for result in results if not result.is_whole]
    for result in unread[:_MOST_WARNINGS]:
        warn(f"Warning: {result.source} was not searched whole: {result.message}")
    if rest := unread[_MOST_WARNINGS:]:
        warn(f"Warning: and {counted(len(rest), 'more file')}; --json and --csv list them all")
    write_outputs(outputs, results, index.gallery)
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
