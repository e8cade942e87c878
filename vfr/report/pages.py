"""Self-contained offline pages, from the Jinja templates that extend `base.html`."""

import secrets
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vfr.media.paths import AnyPath
from vfr.report.files import HTML, check_outputs, writing_text
from vfr.results import Group
from vfr.wording import clock, confidence, counted, duration, percent

if TYPE_CHECKING:
    from jinja2 import Environment


def write_page(path: AnyPath, template: str, *, private: bool = True, **context: Any) -> None:
    """Render a template to `path`. Only a page without faces should not be `private`."""
    check_outputs([(Path(path), HTML)])
    page = _environment().get_template(template)
    with writing_text(Path(path), private=private) as file:
        file.writelines(page.generate(nonce=secrets.token_urlsafe(16), **context))


def write_contact_sheet(strangers: Sequence[Group], path: AnyPath) -> None:
    """An index's strangers on an offline page, readable by its owner only."""
    write_page(path, "strangers.html", strangers=strangers)


@cache
def _environment() -> "Environment":
    """Everything is escaped, and a misspelt variable is an error."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    tidy: Any = {"trim_blocks": True, "lstrip_blocks": True}
    loader = PackageLoader("vfr.report")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, **tidy)
    for each in (clock, confidence, counted, duration, percent):
        templates.filters[each.__name__] = each
    templates.filters["jpeg"] = lambda jpeg: f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    templates.filters["file_name"] = lambda path: Path(path).absolute().name
    return templates
