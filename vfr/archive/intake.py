"""Bring an index up to date with files. Workers read them; only this process writes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Protocol

from vfr.archive.evidence import Tracks, condensed
from vfr.archive.inheritance import earlier_states, inherit, scatter
from vfr.archive.marks import reapply, store_people
from vfr.archive.results import Headway, Indexed
from vfr.errors import MediaError, notify
from vfr.jobs import run_jobs
from vfr.media import fingerprint, media_files
from vfr.media.files import has_photo_suffix, is_folder, joint_fingerprint, stamp
from vfr.paths import Progress
from vfr.pipeline.footage import examine
from vfr.pipeline.recipe import Recipe
from vfr.store.index import Content, Tables

# The second bounds a worker's memory: in a long clip, brief tracks keep only their portraits.
_SAMPLES_OF_A_TRACK, _SAMPLES_OF_A_CLIP = 6, 300
# However small a file is, it takes about as long as this much video.
_BYTES_A_FILE = 500_000


class Transaction(Protocol):
    def __call__(self, *, check: bool = False) -> AbstractContextManager[Tables]: ...


@dataclass(frozen=True)
class _Job:
    path: Path
    stamp: str
    size: int
    known: tuple[str, ...] = ()  # the fingerprints that need no decoding


@dataclass(frozen=True, eq=False)
class _Reading:
    fingerprint: str | None = None
    problem: str | None = None
    content: Content | None = None  # None if it was known
    people: Sequence[Tracks] = ()


class Intake:
    def __init__(
        self,
        transaction: Transaction,
        recipe: Recipe,
        progress: Callable[[Headway], None] | None,
        *,
        again: bool,
    ) -> None:
        self._transaction, self._recipe = transaction, recipe
        self._progress, self._again = progress, again
        self._results: dict[Path, Indexed] = {}
        self._jobs: list[_Job] = []
        self._done = self._bytes_done = self._bytes = 0
        self._start = monotonic()

    def run(self, paths: Sequence[Path], scheduler: str | None) -> list[Indexed]:
        self._plan(paths)
        self._report()
        # Only a job in this process can say how far into its file it is.
        alone = len(self._jobs) == 1 and scheduler is None
        within = (lambda _, share: self._report(share * self._bytes)) if alone else None
        work = partial(_read, recipe=self._recipe, progress=within)
        readings = run_jobs(work, self._with_known(), scheduler=scheduler, if_fatal=_fatal)
        with closing(readings):
            for job, found in readings:
                with self._transaction() as tables:
                    self._results[job.path] = _store(tables, job, found)
                self._done, self._bytes_done = self._done + 1, self._bytes_done + job.size
                self._report()
        return [self._results[path] for path in paths]

    def _plan(self, paths: Sequence[Path]) -> None:
        """Files are noted before they are read, so that after a kill searches can name them."""
        found = []
        for path in paths:
            try:
                found.append(_Job(path, *stamp(path)))
            except MediaError as error:
                self._results[path] = Indexed(path, "error", str(error))
        with self._transaction() as tables:
            for job in found:
                stamped, clip = tables.file(job.path)
                if clip is not None and stamped == job.stamp and not self._again:
                    damage = tables.content(clip).damage
                    self._results[job.path] = Indexed(job.path, "known", damage)
                else:
                    self._jobs.append(job)
        with self._transaction(check=bool(self._jobs)) as tables:
            for job in self._jobs:
                stamped, clip = tables.file(job.path)
                if stamped != job.stamp:
                    state = "not indexed yet" if clip is None else "changed since it was indexed"
                    tables.set_file(job.path, clip, problem=f"{state}; run 'vfr index'")
            _split_folders(tables, paths, self._jobs)
            for path, result in self._results.items():
                if result.status == "error" and os.path.lexists(path):
                    tables.set_file(path, tables.file(path)[1], problem=result.message)
        self._bytes, self._start = sum(job.size for job in self._jobs), monotonic()

    def _with_known(self) -> Iterator[_Job]:
        for job in self._jobs:
            with self._transaction() as tables:
                known = [] if self._again else tables.fingerprints(job.size)
            yield _Job(job.path, job.stamp, job.size, tuple(known))

    def _report(self, bytes_in_hand: float = 0) -> None:
        if self._progress and self._jobs:
            share = (self._bytes_done + bytes_in_hand) / max(self._bytes, 1)
            cost = self._bytes_done + bytes_in_hand + self._done * _BYTES_A_FILE
            total = self._bytes + len(self._jobs) * _BYTES_A_FILE
            left = seconds_left(monotonic() - self._start, cost / total, self._done)
            self._progress(Headway(self._done, len(self._jobs), share, left))


def seconds_left(elapsed: float, share: float, files: int) -> float | None:
    """None while the first few files and the workers' start are all that there is to go by."""
    is_telling = share >= 0.1 or (files >= 20 and elapsed >= 60)
    return elapsed * (1 - share) / share if is_telling else None


def _read(job: _Job, recipe: Recipe, progress: Progress | None) -> _Reading:
    digest = None
    try:
        frames = tuple(map(fingerprint, media_files(job.path))) if is_folder(job.path) else ()
        digest = joint_fingerprint(frames) if frames else fingerprint(job.path)
        if digest in job.known:
            return _Reading(digest)
        footage = examine(
            job.path,
            recipe,
            keep=_SAMPLES_OF_A_TRACK,
            keep_in_all=_SAMPLES_OF_A_CLIP,
            progress=progress,
        )
    except (MediaError, MemoryError) as error:
        return _Reading(digest, str(error) or "out of memory")
    facts = footage.is_photo, footage.size, footage.duration, footage.damage, footage.start_offset
    content = Content(digest, *facts, (footage.checksum,) if footage.checksum else frames)
    return _Reading(digest, None, content, condensed(footage.tracks, recipe))


def _fatal(job: _Job) -> _Reading:
    return _Reading(problem="reading it ended the worker's process; it may be out of memory")


def _split_folders(tables: Tables, paths: Sequence[Path], jobs: Sequence[_Job]) -> None:
    """A folder that was indexed as one clip gives way to its photos."""
    given = set(paths)
    for folder in {job.path.parent for job in jobs if has_photo_suffix(job.path)}:
        for state in earlier_states(tables, folder):
            if not scatter(tables, state):
                _tell_of_lost_marks(folder)
        if tables.file(folder) != (None, None) and given.issuperset(media_files(folder)):
            tables.remove_file(folder)


def _succeed(tables: Tables, path: Path, content: Content) -> None:
    """`content` takes over from whatever the index holds at `path`."""
    if is_folder(path):
        earlier = earlier_states(tables, path)
        for frame in media_files(path):
            tables.remove_file(frame)
    else:
        earlier = [tables.content(clip) for clip in tables.file(path)[1:] if clip is not None]
    if tables.has_marks() and not inherit(tables, path, content, earlier):
        _tell_of_lost_marks(path)


def _tell_of_lost_marks(path: Path) -> None:
    notify(f"{path} has other content now, so what was erased or corrected in it no longer applies")


def _store(tables: Tables, job: _Job, found: _Reading) -> Indexed:
    path, (_, before) = job.path, tables.file(job.path)
    # What could not even be hashed may well be what it was.
    clip = before if found.fingerprint is None else tables.clip(found.fingerprint)
    if found.problem or (clip is None and found.content is None):
        problem = found.problem or "the index was changed meanwhile; run 'vfr index' again"
        tables.set_file(path, clip, problem=problem)
        return Indexed(path, "error", problem)
    _succeed(tables, path, found.content or tables.content(clip or 0))
    if found.content:
        clip, damage = tables.set_content(found.content, job.size), found.content.damage
        tracks = store_people(tables, clip, found.people)
        result = Indexed(path, "partial" if damage else "added", damage, tracks)
    assert clip is not None
    if not found.content and before not in (None, clip):
        reapply(tables, clip)
    gone = [other for other in tables.paths(clip) if not os.path.lexists(other)]
    for other in gone:
        tables.remove_file(other)
    tables.set_file(path, clip, stamp=job.stamp)
    if found.content:
        return result
    return Indexed(path, "moved" if gone else "known", tables.content(clip).damage)
