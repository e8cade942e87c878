"""From a gallery's face sets to the bounded, unit-length rows that a scorer learns from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vfr.errors import require
from vfr.records import FaceSet, Floats, Ints
from vfr.solvers.checks import require_positive
from vfr.solvers.linear import squared_lengths
from vfr.vectors import unit


def varied_rows(rows: Floats, limit: int) -> Floats:
    """At most `limit` rows at unit length, each chosen as the least like those chosen before."""
    rows = unit(rows)
    if len(rows) <= limit:
        return rows
    chosen = [int(squared_lengths(rows - rows.mean(axis=0)).argmin())]
    likeness = np.full(len(rows), -np.inf)
    while len(chosen) < limit:
        likeness = np.maximum(likeness, rows @ rows[chosen[-1]])
        likeness[chosen[-1]] = np.inf
        chosen.append(int(likeness.argmin()))
    return rows[sorted(chosen)]


def stacked(groups: Sequence[Floats]) -> tuple[Floats, Ints]:
    """The rows of all groups, and the number of each row's group."""
    return np.vstack(groups), np.repeat(np.arange(len(groups)), [len(rows) for rows in groups])


def _by_person(sets: Sequence[FaceSet]) -> list[list[Floats]]:
    people = defaultdict(list)
    for face_set in sets:
        if len(face_set.vectors):
            people[face_set.person].append(face_set.vectors)
    require(people and len(people) == max(people) + 1, "every person needs at least one face")
    return [people[person] for person in sorted(people)]


@dataclass(frozen=True)
class Sampled:
    """The setting that bounds a scorer's time and memory, however long the videos are."""

    exemplars: int = 100  # the most frames kept of a person, or of a set by the set scorers

    def __post_init__(self) -> None:
        require_positive(self, "exemplars")

    def people(self, sets: Sequence[FaceSet]) -> list[Floats]:
        """Each person's exemplars."""
        return [varied_rows(np.vstack(own), self.exemplars) for own in _by_person(sets)]

    def image_sets(self, sets: Sequence[FaceSet]) -> tuple[list[Floats], Ints]:
        """Each set's exemplars, and whose it is. Lone photos form one set."""
        kept: list[Floats] = []
        owners: list[int] = []
        for person, own in enumerate(_by_person(sets)):
            kept += [rows for rows in own if len(rows) > 1]
            if photos := [rows for rows in own if len(rows) == 1]:
                kept.append(np.vstack(photos))
            owners += [person] * (len(kept) - len(owners))
        return [varied_rows(rows, self.exemplars) for rows in kept], np.array(owners)
