"""Bring an index up to date with files. Workers read them; only this process writes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from vfr.archive.condense import condensed
from vfr.archive.inheritance import inherit, scatter
from vfr.archive.tracks import reapply, store_people
from vfr.errors import MediaError
from vfr.gallery.recipe import Recipe
from vfr.jobs import run_jobs
from vfr.matching.calibration import Calibrator
from vfr.media import fingerprint, media_files, open_clip
from vfr.media.files import has_photo_suffix, is_folder, joint_fingerprint, stamp
from vfr.pipeline.chain import examine
from vfr.progress import Progress, announced, ignore
from vfr.records import ClipInfo
from vfr.results import Indexed
from vfr.store.index import Kept, Tables

# The second bounds a worker's memory: in a long clip, brief tracks keep only their portraits.
_SAMPLES_OF_A_TRACK, _SAMPLES_OF_A_CLIP = 6, 300
# What is said of a file until it is read.
WAITING = "not indexed yet; run 'vfr index'", "changed since it was indexed; run 'vfr index'"

# Begins one, and is told whether to check the whole file first.
Transaction = Callable[[bool], AbstractContextManager[Tables]]


@dataclass(frozen=True)
class _Job:
    path: Path
    stamp: str
    size: int
    known: Sequence[str] = ()  # the fingerprints that need no decoding


@dataclass(frozen=True, eq=False)
class _Reading:
    fingerprint: str | None = None
    problem: str | None = None
    info: ClipInfo | None = None  # None if it was known
    people: Sequence[Kept] = ()


def take_in(
    paths: Sequence[Path],
    transaction: Transaction,
    recipe: Recipe,
    progress: Progress,
    *,
    again: bool,
    scheduler: str | None,
) -> list[Indexed]:
    results: dict[Path, Indexed] = {}
    calibrator = recipe.linker.calibrator
    jobs = _plan(paths, transaction, results, calibrator, again=again)
    announced([job.path for job in jobs], progress)

    def with_known() -> Iterator[_Job]:
        for job in jobs:
            with transaction(False) as tables:
                known = [] if again else tables.fingerprints(job.size)
            yield replace(job, known=known)

    # Only a job in this process can say how far into its file it is.
    within = progress if len(jobs) == 1 and scheduler is None else ignore
    readings = run_jobs(
        partial(_read, recipe=recipe, progress=within),
        with_known(),
        scheduler=scheduler,
        if_fatal=lambda _: _Reading(None, "reading it ended its worker; it may be out of memory"),
        waiting=lambda job: progress(job.path, 0),
    )
    with closing(readings):
        for job, found in readings:
            with transaction(False) as tables:
                results[job.path] = _store(tables, job, found, calibrator)
            progress(job.path, 1)
    return [results[path] for path in paths]


def _plan(
    paths: Sequence[Path],
    transaction: Transaction,
    results: dict[Path, Indexed],
    calibrator: Calibrator,
    *,
    again: bool,
) -> list[_Job]:
    """Files are noted before they are read, so that after a kill searches can name them."""
    found = []
    for path in paths:
        try:
            found.append(_Job(path, *stamp(path)))
        except MediaError as error:
            results[path] = Indexed(path, "error", str(error))
    with transaction(False) as tables:
        for job in [] if again else found:
            stamped, clip = tables.file(job.path)
            if clip is not None and stamped == job.stamp:
                results[job.path] = Indexed(job.path, "known", tables.info(clip).damage)
                read_timing(tables, clip)
    jobs, given = [job for job in found if job.path not in results], set(paths)
    with transaction(bool(jobs)) as tables:
        for job in jobs:
            stamped, clip = tables.file(job.path)
            if stamped != job.stamp:
                tables.set_file(job.path, clip, problem=WAITING[clip is not None])
        # A folder that was indexed as one clip gives way to its photos.
        for folder in {job.path.parent for job in jobs if has_photo_suffix(job.path)}:
            scatter(tables, folder, calibrator)
            if tables.file(folder) != (None, None) and given.issuperset(media_files(folder)):
                tables.remove_file(folder)
        for path, result in results.items():
            if result.status == "error" and os.path.lexists(path):
                tables.set_file(path, tables.file(path)[1], problem=result.message)
    return jobs


def read_timing(tables: Tables, clip: int) -> None:
    """Format 1 kept no frame rate or timecode. They are in the header, if the file is at hand."""
    info = tables.info(clip)
    for path in [] if info.is_photo or info.frame_rate else tables.paths(clip):
        with suppress(MediaError):
            if stamp(path)[0] == tables.file(path)[0]:
                own = open_clip(path)
                timed = replace(info, frame_rate=own.frame_rate, start_timecode=own.start_timecode)
                tables.set_clip(tables.fingerprint(clip), tables.size(clip), timed)


def _read(job: _Job, recipe: Recipe, progress: Progress) -> _Reading:
    digest = None
    try:
        frames = tuple(map(fingerprint, media_files(job.path))) if is_folder(job.path) else ()
        if (digest := joint_fingerprint(frames) if frames else fingerprint(job.path)) in job.known:
            return _Reading(digest)
        keep, in_all = _SAMPLES_OF_A_TRACK, _SAMPLES_OF_A_CLIP
        found = examine(
            job.path, recipe.front_end, keep=keep, keep_in_all=in_all, progress=progress
        )
    except (MediaError, MemoryError) as error:
        return _Reading(digest, str(error) or "out of memory")
    info = replace(found.info, pictures=frames or found.info.pictures)
    return _Reading(digest, None, info, condensed(found.tracks, recipe))


def _store(tables: Tables, job: _Job, found: _Reading, calibrator: Calibrator) -> Indexed:
    path, (_, before) = job.path, tables.file(job.path)
    # What could not even be hashed may well be what it was.
    clip = before if found.fingerprint is None else tables.clip(found.fingerprint)
    if found.fingerprint and found.info:
        clip = tables.set_clip(found.fingerprint, job.size, found.info)
    if found.problem or clip is None:
        problem = found.problem or "the index was changed meanwhile; run 'vfr index' again"
        tables.set_file(path, clip, problem=problem)
        return Indexed(path, "error", problem)
    info, tracks = tables.info(clip), 0
    if tables.has_annotations():
        inherit(tables, path, tables.fingerprint(clip), info.pictures)
    if found.info:
        tracks = store_people(tables, clip, found.people, calibrator)
    elif before not in (None, clip):
        reapply(tables, clip, calibrator)
    gone = [other for other in tables.paths(clip) if not os.path.lexists(other)]
    for other in gone + (media_files(path) if is_folder(path) else []):
        tables.remove_file(other)
    tables.set_file(path, clip, stamp=job.stamp)
    if found.info:
        return Indexed(path, "partial" if info.damage else "added", info.damage, tracks)
    return Indexed(path, "moved" if gone else "known", info.damage)
