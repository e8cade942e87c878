"""Read files for an index, on all cores. A long one goes in pieces, kept as they come."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from pathlib import Path

from vfr.archive.intake.condense import condensed, with_crops
from vfr.errors import MediaError
from vfr.gallery.recipe import DESCRIPTION_VERSION, Recipe
from vfr.media import Pace, fingerprint, media_files
from vfr.media.files import is_folder, joint_fingerprint
from vfr.pipeline.chain import examine
from vfr.pipeline.pieces import are_whole, joined, plan
from vfr.pipeline.runner import Piece, Plan, in_pieces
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

        def plans() -> Iterator[Plan[Job, Reading]]:
            for job in jobs:
                spans = plan(job.path, self.pace)
                if len(spans) == 1 or (job.known and _hashed(job).fingerprint in job.known):
                    yield Plan(job, job.path, [ALL])
                    continue
                clip = Plan[Job, Reading](job, job.path, [None, *spans])
                with transaction(False) as tables:
                    for span in spans:
                        if data := tables.piece(job.path, self._stamp(job, span)):
                            clip.found[span] = Reading(piece=unpack(Footage, data))
                yield clip

        def keep(piece: Piece[Job], reading: Reading) -> None:
            if piece.span and reading.piece:
                with transaction(False) as tables:
                    stamp = self._stamp(piece.job, piece.span)
                    tables.add_piece(piece.job.path, stamp, pack(reading.piece))

        with closing(in_pieces(plans(), self._read, self._read, progress, scheduler, keep)) as done:
            yield from ((clip.job, self._joined(clip, progress)) for _, clip in done)

    def _read(self, piece: Piece[Job], progress: Progress = ignore) -> Reading:
        job = piece.job
        hashed = _hashed(job) if piece.span in (None, ALL) else Reading()
        if piece.span is None or hashed.problem or hashed.fingerprint in job.known:
            return hashed
        try:
            found = examine(
                job.path,
                self.recipe.front_end,
                keep=_SAMPLES_OF_A_TRACK,
                keep_in_all=max(_SAMPLES_OF_A_CLIP // piece.pieces, _SAMPLES_OF_A_PIECE),
                pace=self.pace,
                span=piece.span,
                threads=piece.threads,
                progress=progress,
            )
        except (MediaError, MemoryError) as error:
            return Reading(hashed.fingerprint, str(error) or "out of memory")
        tracks = with_crops(found.tracks, self.recipe)
        if piece.pieces > 1:
            return Reading(piece=Footage(found.info, tracks))
        info = replace(found.info, pictures=hashed.frames or found.info.pictures)
        return Reading(hashed.fingerprint, None, info, condensed(tracks, self.recipe))

    def _joined(self, clip: Plan[Job, Reading], progress: Progress) -> Reading:
        own = (clip.found[span] for span in clip.spans)
        first, *rest = (Reading(None, str(r)) if isinstance(r, MediaError) else r for r in own)
        if first.problem or not rest:
            return first
        if not are_whole(clip.spans, pieces := [each.piece for each in rest if each.piece]):
            return self._read(Piece(clip.job, 0, ALL, 1), progress)
        found = joined(pieces, self.recipe.front_end)
        return Reading(first.fingerprint, None, found.info, condensed(found.tracks, self.recipe))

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
