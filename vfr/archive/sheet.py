"""The contact sheet of an index's strangers."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from vfr.archive.results import Stranger
from vfr.paths import AnyPath


def write_contact_sheet(strangers: Sequence[Stranger], path: AnyPath) -> None:
    """An offline page, readable by its owner only."""
    from vfr.report.pages import environment, write_page

    source = files(__package__).joinpath("sheet.html").read_text(encoding="utf-8")
    # Jinja takes a template wherever it takes a template's name.
    template = environment().from_string(source)
    write_page(Path(path), template, strangers=strangers)  # type: ignore[arg-type]
