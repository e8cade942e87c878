"""Labelled faces, and ways to divide them. Nothing here has looked at a picture yet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from vfr.records import Floats

Role = Literal["gallery", "probe", "stranger"]


@dataclass(frozen=True, eq=False)
class Item:
    """One clip or image."""

    name: str
    label: str  # a person or a category; a stranger needs none
    content: Path | Floats  # a file or a folder of frames, or (frames, D) features
    role: Role | None = None
    subject: str = ""  # who it shows, where the label is a category


@dataclass(frozen=True)
class Split:
    """Places among a data set's items. A probe whose label the gallery lacks is a stranger."""

    condition: str  # the splits of one condition are the trials of one row of results
    gallery: tuple[int, ...]
    probes: tuple[int, ...]
    frames: int | None = None  # use only so many of each clip's first faces
    block: int = 0
    noise: float = 0.0
    spoiled: frozenset[int] = frozenset()  # the items that get the block or the noise


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    items: Sequence[Item]
    cropped: bool = False  # its files are faces already, and need no detector
    column_major: bool = False  # its rows of pixels are in MATLAB's order
    notes: tuple[str, ...] = ()
    source: Path | None = None  # what it was loaded from
    # What a benchmark prescribes, unless the caller asks for something else.
    splits: Callable[[np.random.Generator], list[Split]] | None = None
    frames: tuple[int, ...] = ()
    recipe: str = "classic"
    scorers: tuple[str, ...] = ()

    @property
    def is_features(self) -> bool:
        return not isinstance(self.items[0].content, Path)

    @property
    def is_footage(self) -> bool:
        return not self.is_features and not self.cropped

    @property
    def paths(self) -> list[Path]:
        return [item.content for item in self.items if isinstance(item.content, Path)]

    @property
    def inputs(self) -> list[Path]:
        return [*self.paths, *filter(None, [self.source])]

    def places(self, role: Role) -> tuple[int, ...]:
        return tuple(place for place, item in enumerate(self.items) if item.role == role)

    def by_label(self, places: Iterable[int] | None = None) -> dict[str, list[int]]:
        """The places of each label's items, in order, without the strangers."""
        found = defaultdict(list)
        for place in range(len(self.items)) if places is None else places:
            if self.items[place].role != "stranger":
                found[self.items[place].label].append(place)
        return dict(found)

    def split(self, condition: str, gallery: Iterable[int]) -> Split:
        """With everything else as a probe."""
        chosen = set(gallery)
        rest = (place for place in range(len(self.items)) if place not in chosen)
        return Split(condition, tuple(sorted(chosen)), tuple(rest))
