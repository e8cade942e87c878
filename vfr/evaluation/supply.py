"""Supply each trial with vectors: from footage, from cropped images, or as they were given."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from vfr.errors import MediaError, SettingsError
from vfr.evaluation.cache import Cache, code_digest, digest
from vfr.evaluation.data import Dataset, Split
from vfr.evaluation.images import as_images, describe_images, read_images, spoiled
from vfr.evaluation.seeing import Faces, Look, Probe, Seen, see
from vfr.features.base import GreyFeature
from vfr.jobs import run_jobs
from vfr.media import fingerprint
from vfr.networks import Network
from vfr.paths import Progress
from vfr.pipeline.enrol import Described
from vfr.pipeline.recipe import Recipe
from vfr.records import Floats, Image
from vfr.scorers import Hplda

# Given a stage's name and its number of steps, the callback for each step. A progress bar is one.
Stages = Callable[[str, int], AbstractContextManager[Progress | None]]


@dataclass
class Workshop:
    """What every part of one run shares."""

    dataset: Dataset
    cache: Cache
    scheduler: str | None
    stages: Stages
    seed: int
    notes: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by item, why it was not read whole

    @cached_property
    def fingerprints(self) -> list[str]:
        def of(name: str, content: Path | Floats) -> str:
            if not isinstance(content, Path):
                data = np.ascontiguousarray(content)
                return digest(data.dtype, data.shape, hashlib.sha256(data.data).hexdigest())
            try:
                return fingerprint(content)
            except MediaError:
                return digest("unreadable", name)  # reading it will say why

        return [of(item.name, item.content) for item in self.dataset.items]


def way_of_seeing(recipe: Recipe) -> str:
    """The same for recipes that get the same vectors from a clip, whatever then scores them."""
    parts = [recipe.detector, recipe.feature, recipe.look]
    placeless = [replace(part, file="") if isinstance(part, Network) else part for part in parts]
    return digest(placeless, replace(recipe.options, fusion="mean"))


class Supply(ABC):
    """Every item as a plain set of frames, which serves as a gallery item and a probe alike."""

    can_decide = False  # whether its probes let vfr give its own answer

    def __init__(self, shop: Workshop, recipe: Recipe) -> None:
        self._shop, self._recipe = shop, recipe

    @property
    def key(self) -> str:
        return digest(type(self).__name__, way_of_seeing(self._recipe))

    def enrolled(self, place: int, split: Split) -> Described | None:
        frames, is_photo = self._frames(place, split)
        return None if frames is None else Described(is_photo, frames[: split.frames, None], None)

    def probe(self, place: int, split: Split) -> Probe:
        if (frames := self._frames(place, split)[0]) is None:
            return Probe()
        frames = frames[: split.frames]
        return Probe((Faces(frames, np.ones(len(frames))),), (0,))

    @abstractmethod
    def _frames(self, place: int, split: Split) -> tuple[Floats | None, bool]:
        """An item's vectors, if it has any, and whether it is a photo."""


class Filmed(Supply):
    """Clips through the chain. A recipe that samples sees one way to enrol, another to identify."""

    def __init__(self, shop: Workshop, recipe: Recipe, splits: Sequence[Split]) -> None:
        super().__init__(shop, recipe)
        recipe.check_models()
        self.can_decide = not recipe.options.as_published
        wanted = {(place, False) for split in splits for place in split.probes}
        wanted |= {(place, self.can_decide) for split in splits for place in split.gallery}
        self._seen = self._see(sorted(wanted))
        for (place, _), seen in self._seen.items():
            if seen.damage:
                shop.problems[shop.dataset.items[place].name] = seen.damage

    def enrolled(self, place: int, split: Split) -> Described | None:
        if self.can_decide:
            return self._seen[place, True].enrolled
        return super().enrolled(place, split)

    def probe(self, place: int, split: Split) -> Probe:
        return self._seen[place, False].probe or super().probe(place, split)

    def _frames(self, place: int, split: Split) -> tuple[Floats | None, bool]:
        return self._seen[place, False].frames, self._seen[place, False].is_photo

    def _see(self, wanted: Iterable[tuple[int, bool]]) -> dict[tuple[int, bool], Seen]:
        shop, paths = self._shop, self._shop.dataset.paths
        way = digest(code_digest(matching=False), self.key)
        keys = {each: digest(way, shop.fingerprints[each[0]], each[1]) for each in wanted}
        found = {key: seen for key in set(keys.values()) if (seen := shop.cache.get(Seen, key))}
        recipe = replace(self._recipe, scorer=Hplda())  # the user's scorer need not travel
        looks = {
            key: Look(paths[place].absolute(), recipe, to_enrol)
            for (place, to_enrol), key in keys.items()
            if key not in found
        }
        with shop.stages(f"Finding faces ({recipe.name})", len(looks)) as progress:
            for (key, _), seen in run_jobs(_see_keyed, looks.items(), scheduler=shop.scheduler):
                found[key] = seen
                if not seen.unreadable:
                    shop.cache.put(key, seen)
                if progress:
                    progress(Path(key), 1.0)
        return {each: found[key] for each, key in keys.items()}


def _see_keyed(job: tuple[str, Look]) -> Seen:
    return see(job[1])


class Given(Supply):
    """Features as they are, unless they are pixels to be described or spoiled."""

    def __init__(self, shop: Workshop, recipe: Recipe, *, describe: bool) -> None:
        super().__init__(shop, recipe)
        self._describe = describe
        # Everything is read now, so that a bad file is reported even if every trial is cached.
        self._made = {(at, 0, 0.0): self._make(at, 0, 0.0) for at in range(len(shop.dataset.items))}

    @property
    def key(self) -> str:
        shop = self._shop
        return digest(super().key, self._describe, shop.dataset.column_major, shop.seed)

    def _frames(self, place: int, split: Split) -> tuple[Floats | None, bool]:
        harm = (split.block, split.noise) if place in split.spoiled else (0, 0.0)
        if (place, *harm) not in self._made:
            self._made[place, *harm] = self._make(place, *harm)
        frames = self._made[place, *harm]
        return frames, frames is not None and len(frames) == 1

    def _make(self, place: int, block: int, noise: float) -> Floats | None:
        content, feature = self._shop.dataset.items[place].content, self._recipe.feature
        if not (isinstance(content, Path) or self._describe or block or noise):
            return np.asarray(content, np.float32)
        if (images := self._images(place)) is None:
            return None
        if block or noise:
            images = spoiled(images, block, noise, np.random.default_rng([self._shop.seed, place]))
        if not self._describe:
            black, white = self._span
            rows = (images.mT if self._shop.dataset.column_major else images).astype(np.float32)
            return rows.reshape(len(rows), -1) * ((white - black) / 255) + black
        if not isinstance(feature, GreyFeature):
            raise SettingsError("an embedding needs landmarks, which cropped faces do not have")
        return describe_images(images, feature)

    def _images(self, place: int) -> Image | None:
        item = self._shop.dataset.items[place]
        if not isinstance(item.content, Path):
            return as_images(item.content, self._span, column_major=self._shop.dataset.column_major)
        try:
            images, damage = read_images(item.content)
        except MediaError as error:
            images, damage = None, str(error)
        if damage:
            self._shop.problems[item.name] = damage
        return images

    @cached_property
    def _span(self) -> tuple[float, float]:
        """The values of black and white: 0 and 1, or 0 and 255, unless the pixels go further."""
        arrays = [np.asarray(item.content) for item in self._shop.dataset.items]
        low, high = min(float(a.min()) for a in arrays), max(float(a.max()) for a in arrays)
        return min(low, 0), 1 if high <= 1 else max(high, 255)
