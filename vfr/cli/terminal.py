"""Results go to stdout; progress and warnings go to stderr."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vfr.paths import Progress

if TYPE_CHECKING:
    from vfr.results import Enrolment, Identification


def plain(text: object) -> str:
    """Text that cannot steer a terminal, whatever a file is called."""
    return "".join(
        c if c.isprintable() or c in "\u200c\u200d\u3000\xa0" else ascii(c)[1:-1] for c in str(text)
    )


def say(text: object) -> None:
    click.echo(plain(text), sys.stdout)


def warn(text: object) -> None:
    click.echo(plain(text), sys.stderr)


def warn_of(result: "Enrolment | Identification") -> None:
    """Say why a file was not used whole."""
    warn(f"{'Error' if result.status == 'error' else 'Warning'}: {result.source}: {result.message}")


def print_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data), sys.stdout)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, indent: int = 0
) -> None:
    """A header that ends in `>` aligns its column to the right. Nothing is cut short or wrapped."""
    from rich.cells import cell_len

    lines = [
        [header.rstrip(">") for header in headers],
        *([plain(cell) for cell in row] for row in rows),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = []
        for header, width, cell in zip(headers, widths, line, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if header.endswith(">") else cell + padding)
        click.secho(" " * indent + "  ".join(cells).rstrip(), sys.stdout, dim=number == 0 or None)


@contextmanager
def progress_bar(label: str, files: int) -> Iterator[Progress | None]:
    """A bar with the time left, if somebody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    shares: dict[Path, float] = {}
    with Bar(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(label, total=files)

        def advance(path: Path, share: float) -> None:
            bar.advance(task, share - shares.get(path, 0))
            shares[path] = share

        yield advance
