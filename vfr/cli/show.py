from pathlib import Path

import click

from vfr.cli import options
from vfr.cli.terminal import warn


@click.command("show")
@click.argument("people", metavar="[PERSON...]", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    default="gallery.html",
    show_default=True,
    help="The page to write.",
)
@options.together(options.gallery, options.models)
def command(
    people: tuple[str, ...], output: Path, gallery: Path | None, models: Path | None
) -> None:
    """Draw each person's local models on an offline page, to spot a bad enrolment."""
    from vfr.report.people import show_gallery

    show_gallery(output, gallery, people, models=models)
    warn(f"Wrote {output}")
