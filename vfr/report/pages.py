"""Self-contained offline pages, from the Jinja templates that extend `base.html`."""

import secrets
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vfr.report.files import HTML, check_outputs, writing_text
from vfr.wording import clock, confidence, counted, duration, percent


def write_page(path: Path, template: str, *, private: bool = True, **context: Any) -> None:
    """Render a template to `path`. Only a page without faces should not be `private`."""
    check_outputs([(path, HTML)])
    page = environment().get_template(template)
    with writing_text(path, private=private) as file:
        file.writelines(page.generate(nonce=secrets.token_urlsafe(16), **context))


@cache
def environment() -> Environment:
    """Everything is escaped, and a misspelt variable is an error."""
    templates = Environment(
        loader=PackageLoader("vfr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for each in (clock, confidence, counted, duration, percent):
        templates.filters[each.__name__] = each
    templates.filters |= {"jpeg": _data_url, "file_name": lambda path: Path(path).absolute().name}
    return templates


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
