"""The score and fuse stages: fold a track's stretches into one small record."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from vfr.pipeline.crop import portrait, sharpness
from vfr.plda import fuse_pieces
from vfr.records import Floats, Sample, Stretch, Track
from vfr.vectors import farthest_points

Score = Callable[[Sequence[Sample]], Floats]


@dataclass
class Gathering:
    """One track so far. It is scored if there is a `score`, and keeps up to `keep` samples."""

    score: Score | None
    fusion: str
    keep: int
    trails: list[Floats] = field(default_factory=list)
    end: float = 0.0
    weight: float = 0.0
    look: Floats | float = 0.0
    best: Sample | None = None
    samples: list[Sample] = field(default_factory=list)
    scores: Floats | None = None

    def add(self, stretch: Stretch) -> None:
        self.trails.append(stretch.trail)
        self.end = max(self.end, stretch.end)
        if not (samples := stretch.samples):
            return
        weight = sum(sample.quality for sample in samples)
        if self.score is not None:
            scores = self.score(samples)
            if self.scores is not None:
                both = np.stack([self.scores, scores])
                scores = fuse_pieces(both, self.fusion, np.array([self.weight, weight]))
            self.scores = scores
        self.weight += weight
        self.look = self.look + sum(sample.quality * sample.look for sample in samples)
        self.best = max([*samples, self.best or samples[0]], key=lambda sample: sample.quality)
        self.samples = most_varied([*self.samples, *samples], self.keep)

    def track(self, number: int, shot: int) -> Track:
        assert self.best is not None, "a believed track has a sample"
        crop = self.best.crop
        return Track(
            number,
            shot,
            np.concatenate(self.trails),
            self.end,
            self.weight,
            np.asarray(self.look / self.weight, np.float32),
            portrait(crop),
            crop.face.box.side,
            sharpness(crop),
            tuple(self.samples),
            self.scores,
        )


def gather(
    stretches: Iterable[Stretch], *, score: Score | None = None, fusion: str = "mean", keep: int = 0
) -> Iterator[Track]:
    """The finished tracks, in the order in which they end."""
    growing: dict[int, Gathering] = {}
    for stretch in stretches:
        growing.setdefault(stretch.track, Gathering(score, fusion, keep)).add(stretch)
        if stretch.is_last:
            yield growing.pop(stretch.track).track(stretch.track, stretch.shot)


def most_varied(samples: Sequence[Sample], most: int) -> list[Sample]:
    """Up to `most` samples in time order: the best, then ever the best that is unlike those."""
    if len(samples) > most > 0:
        looks = np.stack([sample.look for sample in samples])
        qualities = np.array([sample.quality for sample in samples])
        samples = [samples[index] for index in farthest_points(looks, most, qualities)]
    return sorted(samples[:most], key=lambda sample: sample.time)
