"""Build a plug-in part from its table row and untrusted settings."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

import msgspec

from vfr.errors import SettingsError, require

Part = TypeVar("Part")


def choose(table: Mapping[str, Part], name: str, kind: str) -> Part:
    require(name in table, f"there is no {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]


def settings_of(part: Any) -> dict[str, Any]:
    """A part's settings, or a part class's defaults."""
    return {field.name: getattr(part, field.name, None) for field in fields(part)}


def build(kind: type[Part], settings: Mapping[str, Any]) -> Part:
    """Numbers and booleans may come as text, as they do from a command line."""
    known = settings_of(kind)
    for key in settings:
        require(key in known, f"there is no setting {key!r}; choose from {', '.join(known)}")
    try:
        return msgspec.convert(settings, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(f"bad setting: {error}".replace("$.", "")) from error
