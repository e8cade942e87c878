"""Standard and heteroscedastic PLDA as per-frame scorers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from vfr import plda
from vfr.records import FaceSet, Floats, Ints
from vfr.scorers.base import by_person
from vfr.settings import Count, Range, Settings
from vfr.vectors import best_by_owner, evenly

# μ, F and Σ are learnt from at most this many values, which bounds a fit's time and memory.
_TRAINING_VALUES = 12_000_000


@dataclass(frozen=True, eq=False)
class PldaModel:
    local: plda.LocalModels
    owners: Ints  # each local model's person
    relative: bool  # whether scores are log ratios to "anybody", rather than log densities

    def score_frames(self, frames: Floats) -> Floats:
        scores = best_by_owner(self.local.score(frames), self.owners)
        return (
            scores - self.local.shared.log_densities(frames)[:, None] if self.relative else scores
        )


@dataclass(frozen=True, eq=False)
class PersonModels:
    """One person's local models, without the part that everyone shares."""

    within: Floats
    counts: Floats
    means: Floats


@dataclass(frozen=True)
class StandardPlda(Settings):
    """One class a video, all with the same within-class covariance."""

    identity_rank: Annotated[int, Range(1, 512)] = 64  # p
    within_rank: Annotated[int, Range(0, 256)] = 32  # q
    iterations: Annotated[int, Range(0, 200)] = 3
    noise_floor: Annotated[float, Range(1e-6, 100)] = 0.01  # of Σ, over the mean variance
    # Learn F from one class a person, on a bounded sample. The paper has one a video, on all.
    pooled: bool = True

    def fit(self, sets: Sequence[FaceSet]) -> PldaModel:
        sets = sorted(sets, key=lambda each: each.person)
        local = plda.LocalModels.of(self.fit_shared(sets), [each.with_augmented() for each in sets])
        return PldaModel(local, np.array([each.person for each in sets]), self.pooled)

    def fit_shared(self, sets: Sequence[FaceSet]) -> plda.Plda:
        if self.pooled:
            people = by_person(sets)
            most = max(_TRAINING_VALUES // (sets[0].vectors.shape[1] * len(people)), 8)
            rows = (np.concatenate([each.with_augmented() for each in own]) for own in people)
            classes = [frames[evenly(len(frames), most)] for frames in rows]
        else:
            classes = [each.with_augmented() for each in sets]
        return plda.train(
            classes,
            self.identity_rank,
            self.within_rank,
            iterations=self.iterations,
            noise_floor=self.noise_floor,
        )


@dataclass(frozen=True)
class Hplda(StandardPlda):
    """Each video is clustered into local models, each with a within-class covariance of its own."""

    threshold: Annotated[float, Range()] = 0.0  # δ
    smallest_cluster: Count = 4  # η
    # Imaginary frames that draw each G towards the shared one. 0 is the paper's free, joint fit.
    shrinkage: Annotated[float, Range(0, 1e12)] = 1000.0
    fade: Annotated[float, Range(0, 10)] = 0.2  # see `LocalModels.fading`

    def fit(self, sets: Sequence[FaceSet]) -> PldaModel:
        shared, people = self.fit_shared(sets), by_person(sets)
        if self.shrinkage:
            return self.assemble(shared, [self.fit_person(shared, own) for own in people])
        clusters = [self._clusters(shared, own) for own in people]
        local = plda.train_local(
            [frames for own in clusters for frames in own],
            self.identity_rank,
            self.within_rank,
            iterations=self.iterations,
            noise_floor=self.noise_floor,
        )
        return self._model(local, [len(own) for own in clusters])

    def fit_person(self, shared: plda.Plda, sets: Sequence[FaceSet]) -> PersonModels:
        """Needs nobody else's frames, so a large gallery grows one person at a time."""
        local = plda.adapt(
            shared, self._clusters(shared, sets), shrinkage=self.shrinkage, iterations=1
        )
        return PersonModels(
            local.within.astype(np.float32), local.counts, local.means.astype(np.float32)
        )

    def assemble(self, shared: plda.Plda, people: Sequence[PersonModels]) -> PldaModel:
        within, counts, means = map(
            np.concatenate, zip(*(vars(own).values() for own in people), strict=True)
        )
        local = plda.LocalModels(shared, within, counts, means)
        return self._model(local, [len(own.counts) for own in people])

    def cluster(self, shared: plda.Plda, frames: Floats) -> Ints:
        """Each frame's local model, for one video."""
        return plda.cluster(
            shared, frames, threshold=self.threshold, smallest=self.smallest_cluster
        )

    def _clusters(self, shared: plda.Plda, sets: Sequence[FaceSet]) -> list[Floats]:
        labelled = ((each, self.cluster(shared, each.vectors)) for each in sets)
        return [
            each.with_augmented(labels == label)
            for each, labels in labelled
            for label in range(labels.max() + 1)
        ]

    def _model(self, local: plda.LocalModels, sizes: Sequence[int]) -> PldaModel:
        owners = np.repeat(np.arange(len(sizes)), sizes)
        return PldaModel(local.fading(self.fade) if self.fade else local, owners, self.pooled)
