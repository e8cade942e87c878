"""Read files for an index, on all cores. A long one goes in pieces, kept as they come."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from vfr.archive.condense import condensed, with_crops
from vfr.errors import MediaError
from vfr.gallery.recipe import DESCRIPTION_VERSION, Recipe
from vfr.jobs import run_jobs
from vfr.media import Pace, fingerprint, media_files
from vfr.media.files import is_folder, joint_fingerprint
from vfr.pipeline.chain import examine
from vfr.pipeline.pieces import are_whole, joined, plan
from vfr.progress import Progress, ignore
from vfr.records import ALL, ClipInfo, Footage, Span
from vfr.store.index import Kept, Tables
from vfr.store.packing import layout, pack, unpack

# The last two bound memory: in a long clip, brief tracks keep only their portraits.
_SAMPLES_OF_A_TRACK, _SAMPLES_OF_A_CLIP, _SAMPLES_OF_A_PIECE = 6, 300, 16

# Begins one, and is told whether to check the whole file first.
Transaction = Callable[[bool], AbstractContextManager[Tables]]


@dataclass(frozen=True)
class Job:
    path: Path
    stamp: str
    size: int
    known: Sequence[str] = ()  # the fingerprints that need no decoding


@dataclass(frozen=True, eq=False)
class Reading:
    fingerprint: str | None = None
    problem: str | None = None
    info: ClipInfo | None = None  # None if it was known
    people: Sequence[Kept] = ()
    piece: Footage | None = None  # in place of the last two, from a piece
    frames: tuple[str, ...] = ()  # the fingerprints of a folder's


@dataclass(frozen=True)
class _Task:
    """A whole file, one of its pieces, or with no `span` the hashing of a file in pieces."""

    job: Job
    span: Span | None = ALL
    pieces: int = 1


@dataclass(frozen=True)
class Reader:
    recipe: Recipe
    pace: Pace

    def readings(
        self,
        jobs: Iterable[Job],
        transaction: Transaction,
        progress: Progress,
        scheduler: str | None,
    ) -> Generator[tuple[Job, Reading]]:
        """As they complete."""
        begun: dict[Path, dict[Span | None, Reading | None]] = {}

        def tasks() -> Iterator[_Task]:
            for job in jobs:
                spans = plan(job.path, self.pace)
                if len(spans) == 1 or (job.known and _hashed(job).fingerprint in job.known):
                    yield _Task(job)
                    continue
                with transaction(False) as tables:
                    stored = {
                        span: tables.piece(job.path, self._stamp(job, span)) for span in spans
                    }
                own = begun[job.path] = {None: None}
                for span, data in stored.items():
                    own[span] = Reading(piece=unpack(Footage, data)) if data else None
                yield from [_Task(job, span, len(spans)) for span in own if own[span] is None]

        found = run_jobs(
            self._read,
            tasks(),
            scheduler=scheduler,
            if_fatal=lambda _: Reading(
                None, "reading it ended its worker; it may be out of memory"
            ),
            waiting=lambda task: progress(task.job.path, 0),
            alone=partial(self._read, progress=progress),
        )
        with closing(found):
            for task, reading in found:
                if (job := task.job).path not in begun:
                    yield job, reading
                    continue
                if task.span and reading.piece:
                    with transaction(False) as tables:
                        tables.add_piece(job.path, self._stamp(job, task.span), pack(reading.piece))
                (own := begun[job.path])[task.span] = reading
                done = {span: each for span, each in own.items() if each}
                progress(job.path, min(len(done) / len(own), 0.99))
                if len(done) == len(own):
                    del begun[job.path]
                    yield job, self._joined(job, done, progress)

    def _read(self, task: _Task, progress: Progress = ignore) -> Reading:
        hashed = _hashed(task.job) if task.span in (None, ALL) else Reading()
        if task.span is None or hashed.problem or hashed.fingerprint in task.job.known:
            return hashed
        try:
            found = examine(
                task.job.path,
                self.recipe.front_end,
                keep=_SAMPLES_OF_A_TRACK,
                keep_in_all=max(_SAMPLES_OF_A_CLIP // task.pieces, _SAMPLES_OF_A_PIECE),
                pace=self.pace,
                span=task.span,
                pieces=task.pieces,
                progress=progress,
            )
        except (MediaError, MemoryError) as error:
            return Reading(hashed.fingerprint, str(error) or "out of memory")
        tracks = with_crops(found.tracks, self.recipe)
        if task.pieces > 1:
            return Reading(piece=Footage(found.info, tracks))
        info = replace(found.info, pictures=hashed.frames or found.info.pictures)
        return Reading(hashed.fingerprint, None, info, condensed(tracks, self.recipe))

    def _joined(self, job: Job, done: dict[Span | None, Reading], progress: Progress) -> Reading:
        hashed, spans = done[None], [span for span in done if span]
        pieces = [piece for span in spans if (piece := done[span].piece)]
        if hashed.problem:
            return hashed
        if not are_whole(spans, pieces):
            return self._read(_Task(job), progress)
        found = joined(spans, pieces, self.recipe.front_end, "mean")
        return Reading(hashed.fingerprint, None, found.info, condensed(found.tracks, self.recipe))

    def _stamp(self, job: Job, span: Span) -> str:
        """Of all that a stored piece depends on."""
        facts = job.stamp, span, self.pace, self.recipe.to_json(), DESCRIPTION_VERSION
        return hashlib.sha256(f"{facts} {layout(Footage)}".encode()).hexdigest()


def _hashed(job: Job) -> Reading:
    try:
        frames = tuple(map(fingerprint, media_files(job.path))) if is_folder(job.path) else ()
        return Reading(
            joint_fingerprint(frames) if frames else fingerprint(job.path), frames=frames
        )
    except MediaError as error:
        return Reading(None, str(error))
