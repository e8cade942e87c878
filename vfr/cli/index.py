import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import click

from vfr.archive import Headway, Index, Indexed
from vfr.cli import options
from vfr.cli.terminal import print_json, say, warn
from vfr.wording import counted, duration

_SECONDS_BETWEEN_LOG_LINES = 30

archive_options = options.together(
    click.option(
        "--index",
        type=options.PATH,
        metavar="FILE",
        help="The index.  [default: VFR_INDEX, or index.vfrx]",
    ),
    options.gallery,
    options.models,
)


@click.command("index")
@options.paths("footage", "FOOTAGE...")
@options.together(archive_options, options.recipe, options.scheduler, options.as_json)
@click.option("--again", is_flag=True, help="Decode these files even if they are indexed.")
@click.option("--prune", is_flag=True, help="Forget the files that no longer exist.")
@click.option("--rebuild", is_flag=True, help="Convert to another recipe from the stored crops.")
def command(
    footage: tuple[Path, ...],
    index: Path | None,
    gallery: Path | None,
    models: Path | None,
    scheduler: str | None,
    as_json: bool,
    again: bool,
    prune: bool,
    rebuild: bool,
    **recipe: Any,
) -> None:
    """Decode an archive once, and keep what searches need.

    Run it again to resume, or to take in new, changed and moved files. The recipe is the gallery's,
    if there is one.
    """
    if not (footage or prune or rebuild):
        raise click.UsageError("Missing argument 'FOOTAGE...'.")
    archive, results = Index(index, gallery, models), []
    if rebuild:
        lost = archive.rebuild(**recipe)
        warn(f"Rebuilt {archive.path} from its crops.")
        if lost:
            tracks = counted(lost, "track")
            warn(f"Warning: the detector saw no face in {tracks}; --again decodes files anew")
    if footage:
        with _time_left() as progress:
            results = archive.add(
                footage, again=again, scheduler=scheduler, progress=progress, **recipe
            )
        _print(results, archive, as_json)
    if prune:
        warn(f"Forgot {counted(len(archive.prune()), 'missing file')}.")
    if not all(result.is_whole for result in results):
        raise SystemExit(1)


def _print(results: list[Indexed], archive: Index, as_json: bool) -> None:
    for result in results:
        if as_json:
            print_json(result.to_json())
        if not result.is_whole:
            level = "Error" if result.status == "error" else "Warning"
            warn(f"{level}: {result.source}: {result.message}")
    if not as_json:
        words = {"known": "already indexed", "partial": "added in part", "error": "failed"}
        tally = Counter(words.get(result.status, result.status) for result in results)
        files = ", ".join(f"{counted(count, 'file')} {word}" for word, count in tally.items())
        tracks = counted(sum(result.tracks for result in results), "new track")
        say(f"{archive.path}: {files}; {tracks}.")


@contextmanager
def _time_left() -> Iterator[Callable[[Headway], None]]:
    """A bar in a terminal. A run of hours is as often logged, and there it is a line at times."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    logged = monotonic()
    with Progress(
        "Indexing",
        BarColumn(),
        "{task.description}",
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("", total=1)

        def show(headway: Headway) -> None:
            nonlocal logged
            text = f"{headway.done} of {counted(headway.files, 'file')} read"
            if headway.seconds_left:
                text += f", about {duration(headway.seconds_left)} left"
                if bar.disable and monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                    logged = monotonic()
                    warn(text)
            bar.update(task, completed=headway.share, description=text)

        yield show
