"""Range checks on the fields of a settings dataclass. NaN and infinity fail them all."""

from math import inf
from typing import get_args

from vfr.errors import require


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        require(0 < getattr(settings, name) < inf, f"{name} must be above 0")


def require_non_negative(settings: object, *names: str) -> None:
    for name in names:
        require(0 <= getattr(settings, name) < inf, f"{name} must be 0 or more")


def require_share(settings: object, *names: str) -> None:
    for name in names:
        require(0 < getattr(settings, name) <= 1, f"{name} must be above 0 and at most 1")


def require_choice(settings: object, name: str, literal: object) -> None:
    choices = get_args(literal)
    require(getattr(settings, name) in choices, f"{name} must be one of {', '.join(choices)}")
