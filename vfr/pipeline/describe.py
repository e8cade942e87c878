"""The describe stage: choose a track's best and most varied faces, and turn them into vectors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from vfr.features import Feature
from vfr.pipeline.continuity import Continuity
from vfr.pipeline.crop import cut_out, measured, quality
from vfr.pipeline.recipe import Recipe
from vfr.records import Crop, Face, Floats, Sample, Sighting, Stretch
from vfr.unknown import calibration_for
from vfr.vectors import unit

# Between samples a track waits this share of its age, up to a second: new faces tell most.
_SLOWDOWN, _LONGEST_PAUSE = 1 / 4, 1.0
# A short clip has little evidence to give and costs little, so a clip's first seconds wait less.
_OPENING = 6.0
# A face is sampled at once if its picture correlates this little with the last sampled one.
# If they correlate this well, an old track waits so much longer.
_CHANGED, _UNCHANGED, _SETTLED_PAUSE = 0.6, 0.9, 2.0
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
    continuity: Continuity
    end: float = 0.0
    believed: bool = False
    trail: list[tuple[float, ...]] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    odd: list[Sample] = field(default_factory=list)  # the latest, if unlike those before
    best: Sighting | None = None  # since the last sample
    measured: tuple[tuple[float, ...], Face] | None = None  # a detection's shape, and exact place

    @property
    def is_full(self) -> bool:
        return len(self.samples) >= _MOST_SAMPLES or len(self.trail) >= _MOST_SIGHTINGS


class Describer:
    def __init__(self, recipe: Recipe, *, stills: bool, sparseness: float, live: bool) -> None:
        self._recipe = recipe
        self._gauge = calibration_for(recipe.look).pair
        self._stills = stills
        self._sparseness = sparseness
        self._reuses_places = not (sparseness or recipe.options.as_published)
        self._batch = 1 if live else _MOST_SAMPLES
        self._open: dict[int, _Open] = {}
        self._numbers = count(1)

    def step(self, sighting: Sighting, shot: int) -> Iterator[Stretch]:
        frame, face = sighting.frame, sighting.face
        if sighting.track not in self._open:
            self._open[sighting.track] = self._new(shot, frame.time)
        track = self._open[sighting.track]
        track.trail.append((frame.time, *(value * frame.zoom for value in face.box)))
        track.end = frame.time + frame.duration
        likeness = track.continuity.see(sighting)
        urgent = likeness < _CHANGED or bool(track.odd)
        if urgent or track.best is None or quality(face) >= quality(track.best.face):
            track.best = sighting
        settled = likeness > _UNCHANGED and frame.time - track.start > _OPENING
        if urgent or frame.time >= track.due + settled * self._sparseness * _SETTLED_PAUSE:
            track.due = frame.time + self._pause(frame.time, track.start)
            self._sample(track)
        if len(track.odd) == 2:
            yield from self._split(sighting.track)
        elif track.is_full or (len(track.samples) >= self._batch and not track.odd):
            track.odd.clear()
            yield from self._pass_on(track, is_last=False)

    def close(self, number: int) -> Iterator[Stretch]:
        self._sample(self._open[number])
        if self._open[number].odd:
            yield from self._split(number)
        yield from self._pass_on(self._open.pop(number), is_last=True)

    def _new(self, shot: int, start: float) -> _Open:
        due = start + self._pause(start, start)
        return _Open(next(self._numbers), shot, start, due, Continuity(self._gauge))

    def _pause(self, time: float, start: float) -> float:
        slowdown = _SLOWDOWN * min(time / _OPENING, 1)
        pause = self._recipe.options.pause + (time - start) * slowdown
        return self._sparseness * min(pause, _LONGEST_PAUSE)

    def _sample(self, track: _Open) -> None:
        sighting, track.best = track.best, None
        recipe = self._recipe
        if sighting is None:
            return
        track.continuity.mark_sampled(sighting)
        if (exact := self._crop(track, sighting)) is None:
            return
        (vector,), (look,) = describe(recipe, [exact], stills=self._stills)
        weight = 1.0 if recipe.options.as_published else quality(exact.face)
        sample = Sample(sighting.frame.time, exact, vector, look, weight)
        # A small face looks less like one when it is enlarged to be measured.
        self._offer(track, sample, max(exact.face.certainty, sighting.face.certainty))

    def _crop(self, track: _Open, sighting: Sighting) -> Crop | None:
        crop, face = cut_out(sighting.frame.image, sighting.face), sighting.face
        # A face that was followed by its picture sits in its crop just as it did before.
        shape = (face.box.width, face.box.height, face.certainty)
        if self._reuses_places and track.measured and track.measured[0] == shape:
            return Crop(crop.image, track.measured[1])
        exact = measured(crop, self._recipe.detector)
        track.measured = (shape, exact.face) if exact else None
        return exact

    def _offer(self, track: _Open, sample: Sample, certainty: float) -> None:
        if self._recipe.options.as_published or track.continuity.admit(sample):
            # One odd sample between two usual ones was only a bad picture.
            track.odd.clear()
            track.samples.append(sample)
            track.believed |= certainty >= self._recipe.detector.sure
        else:
            track.odd.append(sample)

    def _split(self, number: int) -> Iterator[Stretch]:
        """Another person has taken over. Frames that could show either belong to neither."""
        old = self._open[number]
        end, start = old.continuity.handover(old.odd[0])
        new = self._open[number] = self._new(old.shot, start)
        new.trail, new.end = [row for row in old.trail if row[0] >= start], old.end
        for sample in old.odd:
            self._offer(new, sample, sample.crop.face.certainty)
        old.trail = [row for row in old.trail if row[0] < end]
        old.end = old.trail[-1][0] if old.trail else -math.inf
        yield from self._pass_on(old, is_last=True)

    def _pass_on(self, track: _Open, *, is_last: bool) -> Iterator[Stretch]:
        if not (track.believed or track.is_full):
            return  # it may yet prove to be a face
        # What came after the latest sample may yet prove to be somebody else.
        until = track.samples[-1].time if track.samples and not is_last else math.inf
        if track.believed:
            trail = np.array([row for row in track.trail if row[0] <= until]).reshape(-1, 5)
            end = min(track.end, until)
            yield Stretch(track.number, track.shot, trail, end, tuple(track.samples), is_last)
        track.trail = [row for row in track.trail if row[0] > until]
        track.samples, track.best = [], track.best if track.trail else None
