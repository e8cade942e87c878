"""The main jobs as single calls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vfr.errors import MediaError, require
from vfr.gallery import Gallery
from vfr.gallery.derived import RefittedError
from vfr.media import find_probes
from vfr.paths import AnyPath, Paths, Progress, as_path, as_paths
from vfr.pipeline.decide import decide
from vfr.pipeline.footage import examine
from vfr.pipeline.join import join
from vfr.pipeline.match import Matcher, Policy
from vfr.results import Enrolment, Identification
from vfr.workers import in_threads

GalleryLike = Gallery | AnyPath | None


def as_gallery(gallery: GalleryLike, models: AnyPath | None = None) -> Gallery:
    if isinstance(gallery, Gallery):
        return Gallery(gallery.path, models or gallery.models)
    return Gallery(gallery, models)


def enroll(
    paths: Paths,
    gallery: GalleryLike = None,
    *,
    name: str | None = None,
    recipe: str | None = None,
    models: AnyPath | None = None,
    detector: str | None = None,
    feature: str | None = None,
    scorer: str | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> list[Enrolment]:
    """Add people to a gallery, which is made if need be. See `Gallery.enroll`."""
    return as_gallery(gallery, models).enroll(
        paths,
        name=name,
        recipe=recipe,
        detector=detector,
        feature=feature,
        scorer=scorer,
        settings=settings,
        progress=progress,
    )


def identify(
    probe: AnyPath,
    gallery: GalleryLike = None,
    *,
    models: AnyPath | None = None,
    closed_set: bool = False,
    false_accept: float = 0.01,
    every_frame: bool = False,
    progress: Progress | None = None,
) -> Identification:
    """Who appears when in one video, photo or folder of frames. Raises if it cannot be read."""
    job = _Job(as_gallery(gallery, models), Policy(false_accept, closed_set), every_frame, progress)
    result = job.run(as_path(probe))
    if result.status == "error":
        raise MediaError(f"{result.source}: {result.message}")
    return result


def identify_all(
    probes: Paths,
    gallery: GalleryLike = None,
    *,
    models: AnyPath | None = None,
    closed_set: bool = False,
    false_accept: float = 0.01,
    every_frame: bool = False,
    progress: Progress | None = None,
) -> Iterator[Identification]:
    """A result for each clip in `probes`, in order. One that cannot be read has status `error`."""
    job = _Job(as_gallery(gallery, models), Policy(false_accept, closed_set), every_frame, progress)
    return in_threads(job.run, find_probes(as_paths(probes)))


@dataclass(frozen=True)
class Tightening:
    strangers: int
    named_before: int
    named_after: int
    unread: tuple[str, ...]  # a message for each file that was not read whole


def calibrate(
    strangers: Paths,
    gallery: GalleryLike = None,
    *,
    models: AnyPath | None = None,
    progress: Progress | None = None,
) -> Tightening:
    """Make a gallery stricter, if footage of people who are not in it shows that it must be."""
    gallery = as_gallery(gallery, models)
    before, unread = gallery.matcher(), []

    def looks_in(path: Path) -> list[Any]:
        try:
            footage = examine(path, before.recipe, progress=progress)
            problem, groups = footage.damage, join(footage.tracks, before.recipe)
        except MediaError as error:
            problem, groups = str(error), []
        if problem:
            unread.append(f"{path}: {problem}")
        if progress:
            progress(path, 1.0)
        return [group.look for group in groups]

    def named(matcher: Matcher) -> int:
        return sum(
            bool(matcher.evidence(look[None]).max() >= matcher.gauge.bar(0.01)) for look in looks
        )

    require(
        not before.recipe.options.categories,
        'a gallery of categories has no "unknown" to calibrate',
    )
    looks = [
        look for found in in_threads(looks_in, find_probes(as_paths(strangers))) for look in found
    ]
    if not looks:
        raise MediaError(unread[0] if unread else "no face was found in the strangers' footage")
    named_before = named(before)
    gallery.tighten(np.stack(looks))
    return Tightening(len(looks), named_before, named(gallery.matcher()), tuple(unread))


class _Job:
    def __init__(
        self, gallery: Gallery, policy: Policy, every_frame: bool, progress: Progress | None
    ) -> None:
        self._gallery, self._matcher = gallery, gallery.matcher()
        self._policy, self._every_frame, self._progress = policy, every_frame, progress

    def run(self, path: Path) -> Identification:
        matcher = self._matcher
        try:
            footage = examine(
                path,
                matcher.recipe,
                score=matcher.score,
                every_frame=self._every_frame,
                progress=self._progress,
            )
            result = decide(footage, matcher, self._policy)
        except MediaError as error:
            result = Identification(path, "error", str(error))
        except RefittedError:
            self._matcher = self._gallery.matcher()
            return self.run(path)
        if self._progress:
            self._progress(path, 1.0)
        return result
