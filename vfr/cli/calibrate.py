from pathlib import Path

import click

from vfr.api import calibrate
from vfr.cli import options
from vfr.cli.terminal import progress_bar, say, warn
from vfr.gallery import Gallery
from vfr.wording import counted


@click.command("calibrate")
@options.paths("strangers", "STRANGERS...")
@options.together(options.gallery, options.models)
@click.option("--reset", is_flag=True, help="First undo earlier calibrations.")
def command(
    strangers: tuple[Path, ...], gallery: Path | None, models: Path | None, reset: bool
) -> None:
    """Tighten a gallery with footage in which nobody enrolled appears.

    It never loosens one, and it stores nothing of the strangers but one number.
    """
    if not (strangers or reset):
        raise click.UsageError("give footage of strangers, or --reset")
    store = Gallery(gallery, models)
    if reset:
        store.raise_threshold(None)
        say(f"{store.path} has its default threshold again.")
    if not strangers:
        return
    with progress_bar("Calibrating") as progress:
        result = calibrate(strangers, store, progress=progress)
    say(
        f"Of {counted(result.strangers, 'stranger')}, {result.named_before} passed the threshold "
        f"before and {result.named_after} now."
    )
    for message in result.unread:
        warn(f"Error: {message}")
    if result.unread:
        raise SystemExit(1)
