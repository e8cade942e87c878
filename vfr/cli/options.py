"""Options that several commands share."""

import os
from collections.abc import Callable, Iterable
from glob import glob
from pathlib import Path
from typing import Any

import click

from vfr.detectors import DETECTORS
from vfr.features import FEATURES
from vfr.paths import as_path
from vfr.pipeline.recipe import RECIPES
from vfr.scorers import SCORERS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Its shells leave patterns and ~ to the program.
_WINDOWS = os.name == "nt"


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return path_of(value)


# Whether a file can be read is for the command to say, so that one bad file stops no batch.
PATH = _Path()


def path_of(word: str) -> Path:
    return as_path(os.path.expandvars(os.path.expanduser(word)) if _WINDOWS else word)  # noqa: PTH111


def paths(name: str, metavar: str, *, required: bool = False) -> Decorator:
    """An argument of any number of files and folders."""

    def expand(_: click.Context, __: click.Parameter, given: Iterable[Path]) -> tuple[Path, ...]:
        return tuple(match for path in given for match in _matches(path) or [path])

    return click.argument(
        name, metavar=metavar, nargs=-1, required=required, type=PATH, callback=expand
    )


def _matches(path: Path) -> list[Path]:
    is_pattern = _WINDOWS and not os.path.lexists(path)
    return sorted(map(Path, glob(str(path), recursive=True))) if is_pattern else []  # noqa: PTH207


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _settings(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{bad[0]!r} is not KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs)}


gallery = click.option(
    "--gallery",
    type=PATH,
    metavar="FILE",
    help="The gallery.  [default: VFR_GALLERY, or gallery.vfr]",
)
models = click.option(
    "--models",
    type=PATH,
    metavar="DIR",
    help="A folder of networks with a models.toml.  [default: VFR_MODELS]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON a result.")
settings = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_settings,
    help="Change one setting of the recipe.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, not on the local cores."
)
false_accept = click.option(
    "--false-accept",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    show_default=True,
    metavar="RATE",
    help="The chance that a stranger gets a name.",
)
policy = together(
    click.option(
        "--closed-set", is_flag=True, help="Everyone is enrolled: always name the best candidate."
    ),
    false_accept,
)
recipe = together(
    click.option(
        "--recipe",
        type=click.Choice(list(RECIPES)),
        help="For a new gallery or index.  [default: neural, or classic if offline]",
    ),
    click.option(
        "--detector", type=click.Choice(list(DETECTORS)), help="In place of the recipe's."
    ),
    click.option("--feature", type=click.Choice(list(FEATURES)), help="In place of the recipe's."),
    click.option(
        "--scorer",
        type=click.Choice(list(SCORERS)),
        metavar="NAME",
        help=f"In place of the recipe's: {', '.join(SCORERS)}.",
    ),
    settings,
)
