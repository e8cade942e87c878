"""What a scorer is.

A scorer is a frozen dataclass of settings. Its `fit` returns a model: another frozen dataclass,
whose fields are arrays, numbers, strings, such dataclasses or tuples of them, so that a gallery
can store it without pickling. Scores are higher for a better match.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Protocol, runtime_checkable

from vfr.plda.fusion import fuse
from vfr.records import FaceSet, Floats


@runtime_checkable
class FrameModel(Protocol):
    def score_frames(self, frames: Floats) -> Floats:
        """(frames, D) to (frames, people), each row independent of the others."""


@runtime_checkable
class SetModel(Protocol):
    def score_set(self, frames: Floats) -> Floats:
        """One track's (frames, D) to (people,)."""


Model = FrameModel | SetModel


class Scorer(Protocol):
    def fit(self, sets: Sequence[FaceSet]) -> Model:
        """Learn the people of `sets`. Annotate the exact model class: loading reads it."""


class Scoring(Protocol):
    """A gallery's way to score faces, whether against everybody or a shortlist."""

    @property
    def fusion(self) -> str: ...

    def score(self, vectors: Floats, weights: Floats, template: Floats) -> Floats:
        """One fused score a person, for (frames, D) vectors whose mean descriptor is `template`."""


def score_track(model: Model, frames: Floats, fusion: str, weights: Floats | None = None) -> Floats:
    """One score a person for a track, from either kind of model."""
    if isinstance(model, SetModel):
        return model.score_set(frames)
    return fuse(model.score_frames(frames), fusion, weights)


def by_person(sets: Sequence[FaceSet]) -> list[list[FaceSet]]:
    """Each person's sets, in the people's order."""
    ordered = sorted(sets, key=lambda each: each.person)
    return [list(own) for _, own in groupby(ordered, key=lambda each: each.person)]
