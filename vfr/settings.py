"""A plug-in part is a frozen dataclass of settings, whose types say which values they take."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from math import inf
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from vfr.errors import SettingsError, require


@dataclass(frozen=True)
class Range:
    """The finite values from `least`, or from just `above` it, to `most`."""

    least: float = -inf
    most: float = inf
    above: bool = False

    def holds(self, value: float) -> bool:
        is_enough = value > self.least if self.above else value >= self.least
        return is_enough and value <= self.most and abs(value) < inf

    def __str__(self) -> str:
        low = f"above {self.least:g}" if self.above else f"{self.least:g} or more"
        high = f" and at most {self.most:g}" if self.most < inf else ""
        return low + high if self.least > -inf else "a finite number"


Count = Annotated[int, Range(1)]
Positive = Annotated[float, Range(0, above=True)]
NonNegative = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1, above=True)]


class Settings:
    """Checks each field that is a `Literal`, and each number in one that has a `Range`."""

    def __post_init__(self) -> None:
        for name, hint in _hints(type(self)).items():  # type: ignore[arg-type]
            value, rules = getattr(self, name, None), get_args(hint)
            if get_origin(hint) is Literal:
                require(value in rules, f"`{name}` must be one of {', '.join(rules)}")
            elif get_origin(hint) is Annotated and value is not None:
                require(all(map(rules[1].holds, np.ravel(value))), f"`{name}` must be {rules[1]}")


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def choose[Part](table: Mapping[str, Part], name: str, kind: str) -> Part:
    require(name in table, f"there is no {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]


def settings_of(part: Any) -> dict[str, Any]:
    """A part's settings, or a part class's defaults."""
    return {field.name: getattr(part, field.name, None) for field in fields(part)}


def build[Part](kind: type[Part], settings: Mapping[str, Any]) -> Part:
    """Numbers and booleans may come as text, as they do from a command line."""
    known = settings_of(kind)
    for key in settings:
        require(key in known, f"there is no setting {key!r}; choose from {', '.join(known)}")
    try:
        return msgspec.convert(settings, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(f"bad setting: {error}".replace("$.", "")) from error
