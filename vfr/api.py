"""The main jobs as single calls, and a session for a program that runs them for long."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeVar, Unpack

import numpy as np

from vfr.archive import Index
from vfr.errors import MediaError, notify, require
from vfr.gallery import Gallery, GalleryLike
from vfr.gallery.derived import RefittedError
from vfr.jobs import in_threads
from vfr.matching.assignment import Policy
from vfr.matching.timeline import decide
from vfr.media import find_probes
from vfr.media.paths import AnyPath, Paths, as_path, as_paths
from vfr.pipeline.chain import examine
from vfr.pipeline.orientation import turning_advice
from vfr.progress import Meter, Progress, announced, ignore
from vfr.results import Enrolment, Identification
from vfr.wording import some

Result = TypeVar("Result")


class Options(TypedDict, total=False):
    """Of `identify`."""

    models: AnyPath | None
    closed_set: bool
    false_accept: float
    every_frame: bool
    progress: Progress | None


def enroll(
    paths: Paths, gallery: GalleryLike = None, *, models: AnyPath | None = None, **how: Any
) -> list[Enrolment]:
    """Add people to a gallery, which is made if need be. See `Gallery.enroll`."""
    return Gallery.of(gallery, models).enroll(paths, **how)


def identify(probe: AnyPath, gallery: GalleryLike = None, **how: Unpack[Options]) -> Identification:
    """Who appears when in one video, photo or folder of frames. Raises if it cannot be read."""
    job = _Identifier(gallery, **how)
    (path,) = announced([as_path(probe)], job.progress)
    try:
        return job.identify(path)
    except MediaError as error:
        raise type(error)(f"{path}: {error}") from error


def identify_all(
    probes: Paths, gallery: GalleryLike = None, **how: Unpack[Options]
) -> Iterator[Identification]:
    """A result for each clip in `probes`, in order. One that cannot be read has status `error`."""
    job = _Identifier(gallery, **how)
    return in_threads(job.result, announced(find_probes(as_paths(probes)), job.progress))


class _Identifier:
    def __init__(
        self,
        gallery: GalleryLike,
        *,
        models: AnyPath | None = None,
        closed_set: bool = False,
        false_accept: float = 0.01,
        every_frame: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self._policy, self._every_frame = Policy(false_accept, closed_set), every_frame
        self._gallery, self.progress = Gallery.of(gallery, models), progress or ignore
        self._gallery.fitted()  # refuses a bad gallery now, not at the first result

    def identify(self, path: Path) -> Identification:
        _, recipe, matcher = self._gallery.fitted()
        how: Any = {"every_frame": self._every_frame, "progress": self.progress}
        try:
            footage = examine(path, recipe.front_end, scoring=matcher.scoring, **how)
        except RefittedError:
            return self.identify(path)
        finally:
            self.progress(path, 1)
        calibrator = matcher.linker.calibrator
        is_blind = all(calibrator.is_unrecognisable(track.template) for track in footage.tracks)
        if is_blind and (advice := turning_advice(path, recipe.detector)):
            notify(f"{path}: {advice}")
        return decide(path, footage, matcher, self._policy)

    def result(self, path: Path) -> Identification:
        try:
            return self.identify(path)
        except MediaError as error:
            return Identification(path, "error", str(error))


@dataclass(frozen=True)
class Calibrated:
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
) -> Calibrated:
    """Make a gallery stricter, if footage of people who are not in it shows that it must be."""
    gallery, report, unread = Gallery.of(gallery, models), progress or ignore, []
    _, recipe, matcher = gallery.fitted()
    require(not matcher.categories, 'a gallery of categories has no "unknown" to calibrate')

    def best_matches(path: Path) -> list[tuple[float, str]]:
        try:
            footage = examine(path, recipe.front_end, progress=report)
            problem, clusters = footage.info.damage, matcher.linker.link(footage.tracks)
        except MediaError as error:
            problem, clusters = str(error), []
        if problem:
            unread.append(f"{path}: {problem}")
        report(path, 1)
        rows = (matcher.calibrated(each.template[None])[0] for each in clusters)
        return [(row.max(), f"{matcher.names[row.argmax()]} in {path}") for row in rows]

    paths = announced(find_probes(as_paths(strangers)), report)
    if not (matches := [each for own in in_threads(best_matches, paths) for each in own]):
        raise MediaError(unread[0] if unread else "no face was found in the strangers' footage")
    scores, places = map(np.array, zip(*matches, strict=True))
    if len(enrolled := places[matcher.calibrator.outliers(scores)]):
        raise MediaError(f"nothing was changed, as not all are strangers: {some(enrolled)}")
    gallery.raise_threshold(offset := matcher.calibrator.shortfall(scores))
    threshold = matcher.calibrator.threshold(0.01)
    before, after = (int((scores >= threshold + rise).sum()) for rise in (0, offset))
    return Calibrated(len(scores), before, after, tuple(unread))


class Task(Meter, Generic[Result]):
    """Work in a thread of its own. After `cancel`, `result` raises CancelledError."""

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        super().__init__()
        future: Future[Result] = Future()
        self.result, self.is_finished = future.result, future.done

        def run() -> None:
            try:
                future.set_result(work(self))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, name="vfr-task", daemon=True).start()


class Session:
    """A gallery, with its models in memory, and an index. Neither need exist yet.

    Any thread may use it, and it follows changes that other programs make.
    """

    def __init__(
        self,
        gallery: GalleryLike = None,
        index: AnyPath | None = None,
        models: AnyPath | None = None,
    ) -> None:
        self.gallery = Gallery.of(gallery, models)
        self.index = Index(index, self.gallery)

    def enroll(self, paths: Paths, **how: Any) -> list[Enrolment]:
        """As `Gallery.enroll`, but a new gallery takes the recipe of the index, if there is one."""
        if self.index.exists() and not self.gallery.exists():
            self.gallery.create(self.index.file.refreshed())
        return self.gallery.enroll(paths, **how)

    def identify(self, probes: Paths, **how: Unpack[Options]) -> list[Identification]:
        return list(identify_all(probes, self.gallery, **how))

    def start(self, job: Callable[..., Result], *args: Any, **how: Any) -> Task[Result]:
        """Run any method that takes `progress`, such as `self.index.add`, in the background."""
        return Task(lambda progress: job(*args, progress=progress, **how))
