"""The score and fuse stages: fold a track's chunks into one small record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vfr.pipeline.crop import portrait, sharpness
from vfr.plda import fuse_pieces
from vfr.records import Floats, Sample, Track, TrackChunk
from vfr.scorers.base import Scoring
from vfr.vectors import farthest_points


@dataclass
class Accumulator:
    """One track so far. It is scored if there is a `scoring`, and keeps up to `keep` samples."""

    scoring: Scoring | None
    keep: int = 0
    trajectories: list[Floats] = field(default_factory=list)
    end: float = 0.0
    weight: float = 0.0
    total: Floats | float = 0.0  # of the descriptors, weighted
    best: Sample | None = None
    samples: tuple[Sample, ...] = ()
    scores: Floats | None = None

    def add(self, chunk: TrackChunk) -> None:
        self.trajectories.append(chunk.trajectory)
        self.end = max(self.end, chunk.end)
        if not (samples := chunk.samples):
            return
        weights = np.array([sample.quality for sample in samples])
        weight = sum(weights.tolist())
        total = np.asarray(sum(sample.quality * sample.descriptor for sample in samples))
        if self.scoring:
            vectors = np.stack([sample.vector for sample in samples])
            scores = self.scoring.score(vectors, weights, total / weight)
            if self.scores is not None:
                both = np.stack([self.scores, scores])
                scores = fuse_pieces(both, self.scoring.fusion, np.array([self.weight, weight]))
            self.scores = scores
        self.weight, self.total = self.weight + weight, self.total + total
        self.best = max([*samples, self.best or samples[0]], key=lambda sample: sample.quality)
        self.samples = most_varied([*self.samples, *samples], self.keep)

    def track(self, number: int, shot: int) -> Track:
        assert self.best is not None, "a confirmed track has a sample"
        crop, template = self.best.crop, np.asarray(self.total / self.weight, np.float32)
        numbers = number, shot, self.end, self.weight, crop.face.box.side, sharpness(crop)
        trajectory = np.concatenate(self.trajectories)
        return Track(*numbers, trajectory, template, portrait(crop), self.samples, self.scores)


def accumulate(chunks: Iterable[TrackChunk], scoring: Scoring | None, keep: int) -> Iterator[Track]:
    """The finished tracks, in the order in which they end."""
    growing: dict[int, Accumulator] = {}
    for chunk in chunks:
        growing.setdefault(chunk.track, Accumulator(scoring, keep)).add(chunk)
        if chunk.is_last:
            track = growing.pop(chunk.track).track(chunk.track, chunk.shot)
            yield replace(track, is_confirmed=chunk.is_confirmed)


def thinned(tracks: Sequence[Track], most: int) -> list[Track]:
    """With `most` samples among them, by weight. Many light tracks take turns to keep one."""
    weights = np.cumsum([0, *(track.weight * bool(track.samples) for track in tracks)])
    shares = np.diff(np.round(weights * most / weights[-1])).astype(int).tolist()
    pairs = zip(tracks, shares, strict=True)
    return [replace(track, samples=most_varied(track.samples, share)) for track, share in pairs]


def most_varied(samples: Sequence[Sample], most: int) -> tuple[Sample, ...]:
    """Up to `most` samples in time order: the best, then ever the best that is unlike those."""
    if len(samples) > most > 0:
        descriptors = np.stack([sample.descriptor for sample in samples])
        qualities = np.array([sample.quality for sample in samples])
        samples = [samples[index] for index in farthest_points(descriptors, most, qualities)]
    return tuple(sorted(samples[:most], key=lambda sample: sample.time))
