"""The one chain that every frame passes through: detect, track, crop, describe."""

import math
from collections.abc import Iterable, Iterator

from vfr.features.base import resize
from vfr.pipeline.cuts import Cuts
from vfr.pipeline.describe import Describer
from vfr.pipeline.detect import Finder
from vfr.pipeline.recipe import Recipe
from vfr.pipeline.track import Tracker
from vfr.records import Frame, Image, Sighting, Stretch

_THUMBNAIL_SIDE = 160


class Chain:
    """Frames in, stretches of tracks out, holding a bounded state.

    With `stills` each frame is a shot of its own. With `live` each sample is passed on at once.
    `sparseness` scales the pauses between samples; at 0 every sighting is one.
    """

    def __init__(
        self, recipe: Recipe, *, stills: bool = False, sparseness: float = 1.0, live: bool = False
    ) -> None:
        sparseness = 0 if stills or recipe.options.as_published else sparseness
        self._stills = stills
        self._cuts = Cuts()
        self._finder = Finder(
            recipe.detector, stills=stills, exhaustive=recipe.options.as_published
        )
        self._tracker = Tracker()
        self._describer = Describer(recipe, stills=stills, sparseness=sparseness, live=live)
        self._shot = 0
        self._newest_track = 0

    def step(self, frame: Frame) -> list[Stretch]:
        thumbnail = _thumbnail(frame.image)
        if self._cuts.step(thumbnail, frame.time) or self._stills:
            stretches = self.flush()
        else:
            stretches = self._expire(frame.time)
        faces = self._finder.step(frame, thumbnail, self._tracker.expected(frame.time))
        for track, face in sorted(self._tracker.step(faces, frame.time).items()):
            earlier = self._finder.before(face) if track > self._newest_track else []
            self._newest_track = max(track, self._newest_track)
            for seen in [*earlier, (frame, face)]:
                stretches += self._describer.step(Sighting(track, *seen), self._shot)
        return stretches

    def flush(self) -> list[Stretch]:
        """End the shot, and every track with it."""
        self._shot += 1
        self._finder.new_shot()
        return self._expire(math.inf)

    def run(self, frames: Iterable[Frame]) -> Iterator[Stretch]:
        for frame in frames:
            yield from self.step(frame)
        yield from self.flush()

    def _expire(self, time: float) -> list[Stretch]:
        return [last for lost in self._tracker.expire(time) for last in self._describer.close(lost)]


def _thumbnail(image: Image) -> Image:
    scale = min(_THUMBNAIL_SIDE / max(image.shape[:2]), 1)
    height, width = (max(round(length * scale), 1) for length in image.shape[:2])
    return resize(image, width, height)
