"""The score and fuse stages: fold a track's chunks into one small record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vfr.features.templates import pooled, sharpness
from vfr.pipeline.crop import portrait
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
    so_far: Track | None = None

    def add(self, chunk: TrackChunk) -> None:
        self.trajectories.append(chunk.trajectory)
        self.end = max(self.end, chunk.end)
        if chunk.samples:
            part = self._part(chunk)
            whole = fused(self.so_far, part, self.scoring) if self.so_far else part
            self.so_far = replace(whole, samples=most_varied(whole.samples, self.keep))

    def track(self, is_face: bool) -> Track | None:
        """None if no face of it could be described."""
        trajectory = np.concatenate(self.trajectories)
        return self.so_far and replace(
            self.so_far, trajectory=trajectory, end=self.end, is_face=is_face
        )

    def _part(self, chunk: TrackChunk) -> Track:
        samples, scores = chunk.samples, None
        template = pooled([each.template for each in samples])
        if self.scoring:
            vectors = np.stack([each.vector for each in samples])
            weights = np.array([each.quality for each in samples])
            scores = self.scoring.score(vectors, weights, template.mean)
        crop = max(samples, key=lambda each: each.quality).crop
        contexts = [each.context for each in samples if each.context is not None]
        return Track(
            *(chunk.track, 0, chunk.end, crop.face.box.side, sharpness(crop), chunk.trajectory),
            *(template, portrait(crop), samples, scores),
            context=np.sum(contexts, axis=0) if contexts else None,
        )


def fused(old: Track, new: Track, scoring: Scoring | None) -> Track:
    """The evidence of two parts of one track, with the place and picture of the heavier."""
    scores, context = old.scores, old.context
    if scoring:
        weights = np.array([old.weight, new.weight])
        scores = fuse_pieces(np.array([old.scores, new.scores]), scoring.fusion, weights)
    if old.context is not None and new.context is not None:
        context = old.context + new.context
    return replace(
        max(old, new, key=lambda each: each.weight),
        template=pooled([old.template, new.template]),
        samples=old.samples + new.samples,
        scores=scores,
        crops=old.crops + new.crops,
        context=context,
        is_face=old.is_face or new.is_face,
    )


def accumulate(chunks: Iterable[TrackChunk], scoring: Scoring | None, keep: int) -> Iterator[Track]:
    """The finished tracks, in the order in which they end."""
    growing: dict[int, Accumulator] = {}
    for chunk in chunks:
        growing.setdefault(chunk.track, Accumulator(scoring, keep)).add(chunk)
        if chunk.is_last and (track := growing.pop(chunk.track).track(chunk.is_face)):
            yield track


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
