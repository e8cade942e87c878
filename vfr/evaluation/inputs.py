"""Each item's vectors for a trial: from footage, from cropped images, or as they were given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from vfr.errors import MediaError, SettingsError
from vfr.evaluation.cache import code_digest, digest
from vfr.evaluation.context import Context
from vfr.evaluation.data import Split
from vfr.evaluation.images import as_images, describe_images, read_images, spoiled
from vfr.features.base import GreyFeature
from vfr.gallery.enrolment import EnrolledVectors, main_subject
from vfr.gallery.recipe import Recipe
from vfr.matching.linking import united
from vfr.networks import Network
from vfr.pipeline.chain import examine
from vfr.records import Floats, Footage, Image
from vfr.scorers import Hplda

# Samples kept of a track: half an hour of one face, at the slowest rate of sampling.
_MOST_SAMPLES = 2000

# A probe's tracks, for vfr to decide on; or one person's frames; or no face.
Faces = Footage | EnrolledVectors | None


def front_end_key(recipe: Recipe) -> str:
    """The same for recipes that get the same vectors from a clip, whatever then scores them."""
    parts = [recipe.detector, recipe.feature, recipe.descriptor]
    placeless = [replace(part, file="") if isinstance(part, Network) else part for part in parts]
    return digest(placeless, replace(recipe.options, fusion="mean"))


@dataclass(frozen=True, eq=False)
class Extracted:
    faces: Faces
    damage: str | None
    unreadable: bool = False


@dataclass(frozen=True)
class Extraction:
    """A job: a clip through the chain, as `enroll` or as `identify` would take it."""

    path: Path
    recipe: Recipe
    to_enrol: bool

    def __call__(self) -> Extracted:
        recipe = self.recipe
        try:
            if self.to_enrol:
                subject = main_subject(self.path, recipe)
                return Extracted(subject.vectors, subject.info.damage)
            footage = examine(self.path, recipe.front_end, keep=_MOST_SAMPLES)
        except MediaError as error:
            return Extracted(None, str(error), unreadable=True)
        info, tracks = footage.info, tuple(track.without_pictures() for track in footage.tracks)
        has_face = any(track.is_face for track in tracks)
        if not (has_face and recipe.options.as_published):
            return Extracted(Footage(info, tracks) if has_face else None, info.damage)
        own = united(recipe.linker.main_subject(recipe.linker.link(tracks), info.size)).tracks
        samples = sorted((each for track in own for each in track.samples), key=lambda s: s.time)
        frames = np.stack([each.vector for each in samples])
        return Extracted(EnrolledVectors(info.is_photo, frames[:, None]), info.damage)


class ClipInputs:
    """A recipe that samples its frames takes a clip one way to enrol it, another to identify it."""

    def __init__(self, context: Context, recipe: Recipe, splits: Sequence[Split]) -> None:
        recipe.check_models()
        self.key, self.can_decide = front_end_key(recipe), not recipe.options.as_published
        wanted = {(place, False) for split in splits for place in split.probes}
        wanted |= {(place, self.can_decide) for split in splits for place in split.gallery}
        # What is kept of an enrolled clip has no bearing on a probe.
        probing = replace(recipe, options=replace(recipe.options, faces=1, variants=0))
        ways, paths = (front_end_key(probing), self.key), context.dataset.paths
        keys = {
            (at, how): digest(code_digest(trials=False), ways[how], context.fingerprints[at], how)
            for at, how in sorted(wanted)
        }
        recipe = replace(recipe, scorer=Hplda())  # the user's scorer need not travel
        jobs = {
            key: partial(Extraction, paths[at].absolute(), recipe, how)
            for (at, how), key in keys.items()
        }
        found = context.compute(Extracted, jobs)
        self._faces = {each: found[key].faces for each, key in keys.items()}
        for (place, _), key in keys.items():
            if damage := found[key].damage:
                context.problems[context.dataset.items[place].name] = damage

    def faces(self, place: int, split: Split, *, to_enrol: bool) -> Faces:
        return self._faces[place, to_enrol and self.can_decide]


class ArrayInputs:
    """Features as they are, unless they are pixels to be described or spoiled."""

    can_decide = False

    def __init__(self, context: Context, recipe: Recipe, *, describe: bool) -> None:
        self._context, self._feature, self._describe = context, recipe.feature, describe
        self._items, self._column_major = context.dataset.items, context.dataset.column_major
        self.key = digest(front_end_key(recipe), describe, self._column_major, context.seed)
        # Everything is read now, so that a bad file is reported even if every trial is cached.
        self._made = {(at, 0, 0.0): self._make(at, 0, 0.0) for at in range(len(self._items))}

    def faces(self, place: int, split: Split, *, to_enrol: bool) -> Faces:
        key = (place, split.block, split.noise) if place in split.spoiled else (place, 0, 0.0)
        if key not in self._made:
            self._made[key] = self._make(*key)
        frames = self._made[key]
        return None if frames is None else EnrolledVectors(len(frames) == 1, frames[:, None])

    def _make(self, place: int, block: int, noise: float) -> Floats | None:
        content = self._items[place].content
        if not (isinstance(content, Path) or self._describe or block or noise):
            return np.asarray(content, np.float32)
        if (images := self._images(place)) is None:
            return None
        if block or noise:
            images = spoiled(
                images, block, noise, np.random.default_rng([self._context.seed, place])
            )
        if not self._describe:
            black, white = self._span
            rows = (images.mT if self._column_major else images).astype(np.float32)
            return rows.reshape(len(rows), -1) * ((white - black) / 255) + black
        if not isinstance(self._feature, GreyFeature):
            raise SettingsError("an embedding needs landmarks, which cropped faces do not have")
        return describe_images(images, self._feature)

    def _images(self, place: int) -> Image | None:
        item = self._items[place]
        if not isinstance(item.content, Path):
            return as_images(item.content, self._span, column_major=self._column_major)
        try:
            images, damage = read_images(item.content)
        except MediaError as error:
            images, damage = None, str(error)
        if damage:
            self._context.problems[item.name] = damage
        return images

    @cached_property
    def _span(self) -> tuple[float, float]:
        """The values of black and white: 0 and 1, or 0 and 255, unless the pixels go further."""
        arrays = [np.asarray(item.content) for item in self._items]
        low, high = min(float(a.min()) for a in arrays), max(float(a.max()) for a in arrays)
        return min(low, 0), 1 if high <= 1 else max(high, 255)
