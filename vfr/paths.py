"""Paths as callers give them, and reports of progress through them."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
# Called with a file and the share of it that is done, from any thread.
Progress = Callable[[Path, float], None]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(each) for each in paths]
