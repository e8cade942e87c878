"""The describe stage: choose a track's best and most varied faces, and turn them into vectors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from vfr.features import Feature
from vfr.pipeline.crop import cut_out, glimpse, measured, quality
from vfr.pipeline.recipe import Recipe
from vfr.records import Crop, Floats, Sample, Sighting, Stretch
from vfr.unknown import calibration_for, pair_cues
from vfr.vectors import unit

# Between samples a track waits this share of its age, up to a second: new faces tell most.
_SLOWDOWN, _LONGEST_PAUSE = 1 / 4, 1.0
_OPENING = 6.0
# It does not wait if the face's picture correlates less than this with the last sampled one.
_CHANGED = 0.6
# A sample is odd if a stranger could match the track as well, and its own samples match far better.
_STRANGERS_AS_GOOD, _DROP_IN_LOG_ODDS = 0.1, 6.0
# A stretch is passed on when it is this long, which bounds what the stage holds.
_MOST_SAMPLES, _MOST_SIGHTINGS = 32, 512


def describe(
    recipe: Recipe, crops: Sequence[Crop], *, stills: bool = False
) -> tuple[Floats, Floats]:
    """The crops' vectors and their looks."""

    def by(feature: Feature) -> Floats:
        patches = np.stack([feature.patch(crop) for crop in crops])
        return feature.describe_stills(patches) if stills else feature.describe(patches)

    vectors = by(recipe.feature)
    return vectors, unit(vectors if recipe.look is recipe.feature else by(recipe.look))


@dataclass
class _Open:
    """A track that is still in view."""

    number: int
    shot: int
    start: float
    due: float
    end: float = 0.0
    believed: bool = False
    trail: list[tuple[float, ...]] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    odd: list[Sample] = field(default_factory=list)  # the latest, if unlike those before
    best: Sighting | None = None  # since the last sample
    glimpse: Floats | None = None  # of the face when it was last sampled
    look: Floats | float = 0.0  # the weighted sum of all its samples' looks
    weight: float = 0.0
    usual_odds: float = 2.0  # with which a new sample has matched that look

    def accept(self, sample: Sample, sure: float) -> None:
        self.samples.append(sample)
        self.look = self.look + sample.quality * sample.look
        self.weight += sample.quality
        self.believed |= sample.crop.face.certainty >= sure


class Describer:
    def __init__(self, recipe: Recipe, *, stills: bool, sparseness: float, live: bool) -> None:
        self._recipe = recipe
        self._gauge = calibration_for(recipe.look).pair
        self._stills = stills
        self._sparseness = sparseness
        self._batch = 1 if live else _MOST_SAMPLES
        self._open: dict[int, _Open] = {}
        self._numbers = count(1)

    def step(self, sighting: Sighting, shot: int) -> Iterator[Stretch]:
        frame, face = sighting.frame, sighting.face
        if sighting.track not in self._open:
            due = frame.time + self._pause(frame.time, frame.time)
            self._open[sighting.track] = _Open(next(self._numbers), shot, frame.time, due)
        track = self._open[sighting.track]
        track.trail.append((frame.time, *(value * frame.zoom for value in face.box)))
        track.end = frame.time + frame.duration
        seen = glimpse(frame.image, face.box)
        urgent = bool(track.odd) or (track.glimpse is not None and seen @ track.glimpse < _CHANGED)
        if urgent or track.best is None or quality(face) >= quality(track.best.face):
            track.best = sighting
        if urgent or frame.time >= track.due:
            track.due, track.glimpse = frame.time + self._pause(frame.time, track.start), seen
            self._sample(track)
        if len(track.odd) == 2:
            yield from self._split(sighting.track)
        elif not track.odd and (
            len(track.samples) >= self._batch or len(track.trail) >= _MOST_SIGHTINGS
        ):
            yield from self._pass_on(track, is_last=False)

    def close(self, number: int) -> Iterator[Stretch]:
        self._sample(self._open[number])
        if len(self._open[number].odd) == 2:
            yield from self._split(number)
        yield from self._pass_on(self._open.pop(number), is_last=True)

    def _pause(self, time: float, start: float) -> float:
        # A short clip has little evidence to give and costs little, so a clip starts eagerly.
        slowdown = _SLOWDOWN * min(time / _OPENING, 1)
        pause = self._recipe.options.pause + (time - start) * slowdown
        return self._sparseness * min(pause, _LONGEST_PAUSE)

    def _sample(self, track: _Open) -> None:
        sighting, track.best = track.best, None
        recipe = self._recipe
        if sighting is None:
            return
        crop = cut_out(sighting.frame.image, sighting.face)
        if (exact := measured(crop, recipe.detector)) is None:
            return
        (vector,), (look,) = describe(recipe, [exact], stills=self._stills)
        weight = 1.0 if recipe.options.as_published else quality(exact.face)
        sample = Sample(sighting.frame.time, exact, vector, look, weight)
        if self._is_odd(track, sample):
            track.odd.append(sample)
        else:
            # One odd sample between two usual ones was only a bad picture.
            track.odd.clear()
            track.accept(sample, recipe.detector.sure)

    def _is_odd(self, track: _Open, sample: Sample) -> bool:
        if not track.weight or self._recipe.options.as_published:
            return False
        cues = pair_cues(sample.look[None], np.atleast_2d(track.look) / track.weight)
        evidence = self._gauge.evidence(cues)[0, 0]
        odds = float(self._gauge.log_odds(evidence))
        if (
            evidence < self._gauge.bar(_STRANGERS_AS_GOOD)
            and odds < track.usual_odds - _DROP_IN_LOG_ODDS
        ):
            return True
        track.usual_odds += (odds - track.usual_odds) / 4
        return False

    def _split(self, number: int) -> Iterator[Stretch]:
        """Another person has taken this face's place, with no cut to show it."""
        old = self._open[number]
        start = old.odd[0].time
        new = self._open[number] = _Open(next(self._numbers), old.shot, start, old.due, old.end)
        new.trail = [row for row in old.trail if row[0] >= start]
        for sample in old.odd:
            new.accept(sample, self._recipe.detector.sure)
        old.trail = [row for row in old.trail if row[0] < start]
        old.end = old.trail[-1][0] if old.trail else -math.inf
        yield from self._pass_on(old, is_last=True)

    def _pass_on(self, track: _Open, *, is_last: bool) -> Iterator[Stretch]:
        if track.believed:
            trail = np.array(track.trail).reshape(-1, 5)
            yield Stretch(track.number, track.shot, trail, track.end, tuple(track.samples), is_last)
        elif len(track.samples) < _MOST_SAMPLES and len(track.trail) < _MOST_SIGHTINGS:
            return  # it may yet prove to be a face
        track.trail, track.samples = [], []
