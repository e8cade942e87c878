"""`identify` on every core: clips become pieces, and the pieces' tracks become a result a clip."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from vfr.errors import CancelledError, MediaError, notify
from vfr.gallery import Gallery, GalleryLike
from vfr.gallery.derived import RefittedError
from vfr.gallery.gallery import Fitted
from vfr.jobs import needs_processes, run_jobs
from vfr.matching.assignment import Policy
from vfr.matching.timeline import decide
from vfr.media import Pace
from vfr.media.paths import AnyPath, absolute
from vfr.media.sampling import SHORTEST
from vfr.pipeline.chain import examine
from vfr.pipeline.orientation import turning_advice
from vfr.pipeline.pieces import are_whole, joined, plan
from vfr.progress import Progress, announced, ignore
from vfr.records import ALL, Footage, Span
from vfr.results import Identification

# Less work than so many bytes, or files, is done before other processes would have started.
_MUCH_FOOTAGE, _MANY_FILES = 20_000_000, 200

# None if the gallery changed meanwhile.
_Found = Footage | MediaError | None


@dataclass(frozen=True)
class _Piece:
    place: int  # of its clip
    path: Path
    span: Span
    pieces: int
    pace: Pace
    every_frame: bool
    revision: str  # of the gallery

    def examined(self, fitted: Fitted, progress: Progress = ignore) -> _Found:
        try:
            return examine(
                self.path,
                fitted.recipe.front_end,
                scoring=fitted.matcher.scoring,
                every_frame=self.every_frame,
                pace=self.pace,
                span=self.span,
                pieces=self.pieces,
                progress=progress,
            )
        except RefittedError:
            return None
        except MediaError as error:
            return error


@dataclass
class _Clip:
    path: Path
    fitted: Fitted
    spans: list[Span]
    found: dict[Span, _Found] = field(default_factory=dict)
    shares: dict[Span, float] = field(default_factory=dict)


class Identifier:
    def __init__(
        self,
        gallery: GalleryLike,
        *,
        models: AnyPath | None = None,
        closed_set: bool = False,
        false_accept: float = 0.01,
        every_frame: bool = False,
        shortest: float = SHORTEST,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._policy, self._pace = Policy(false_accept, closed_set), Pace(shortest)
        self._every_frame, self._scheduler = every_frame, scheduler
        self._gallery, self._progress = Gallery.of(gallery, models), progress or ignore
        self._gallery.fitted()  # refuses a bad gallery now, not at the first result

    def outcomes(
        self, paths: Sequence[Path], *, split: bool = True
    ) -> Iterator[Identification | MediaError]:
        """In order."""
        clips: dict[int, _Clip] = {}
        stopped, turn = threading.Event(), 0

        def pieces() -> Iterator[_Piece]:
            for place, path in enumerate(announced(list(paths), self._progress)):
                spans = plan(path, self._pace) if split else [ALL]
                clips[place] = clip = _Clip(path, self._gallery.fitted(), spans)
                how = len(spans), self._pace, self._every_frame, clip.fitted.revision
                yield from (_Piece(place, absolute(path), span, *how) for span in spans)

        def report(piece: _Piece, _: Path, share: float) -> None:
            if stopped.is_set():
                raise CancelledError("cancelled")
            (clip := clips[piece.place]).shares[piece.span] = share
            self._progress(clip.path, min(sum([*clip.shares.values()]) / piece.pieces, 0.99))

        def here(piece: _Piece) -> _Found:
            return piece.examined(clips[piece.place].fitted, partial(report, piece))

        threads = not (self._scheduler or (needs_processes() and _is_much(paths)))
        files = (
            absolute(self._gallery.path),
            self._gallery.models and absolute(self._gallery.models),
        )
        found = run_jobs(
            here if threads else partial(_elsewhere, *files),
            pieces(),
            scheduler=self._scheduler,
            threads=threads,
            if_fatal=lambda _: MediaError("reading it ended its worker; it may be out of memory"),
            waiting=lambda piece: self._progress(paths[piece.place], 0),
        )
        try:
            with closing(found):
                for piece, footage in found:
                    report(piece, piece.path, 1)
                    clips[piece.place].found[piece.span] = footage
                    while turn in clips and len(clips[turn].found) == len(clips[turn].spans):
                        yield self._decided(clips.pop(turn))
                        turn += 1
        finally:
            stopped.set()

    def _decided(self, clip: _Clip) -> Identification | MediaError:
        found, (_, recipe, matcher) = [clip.found[span] for span in clip.spans], clip.fitted
        pieces = [each for each in found if isinstance(each, Footage)]
        if None in found or (len(found) > 1 and not are_whole(clip.spans, pieces)):
            (again,) = self.outcomes([clip.path], split=None in found)
            return again
        self._progress(clip.path, 1)
        if isinstance(found[0], MediaError):
            return found[0]
        footage = joined(clip.spans, pieces, recipe.front_end, matcher.scoring.fusion)
        calibrator = matcher.linker.calibrator
        is_blind = all(calibrator.is_unrecognisable(track.template) for track in footage.tracks)
        if is_blind and (advice := turning_advice(clip.path, recipe.detector)):
            notify(f"{clip.path}: {advice}")
        return decide(clip.path, footage, matcher, self._policy)


def _elsewhere(gallery: Path, models: Path | None, piece: _Piece) -> _Found:
    """In another process, which reads the gallery for itself."""
    fitted = _opened(gallery, models).fitted()
    return piece.examined(fitted) if fitted.revision == piece.revision else None


_opened = lru_cache(maxsize=1)(Gallery)


def _is_much(paths: Sequence[Path]) -> bool:
    sizes = (each.stat().st_size for each in paths if os.path.isfile(each))  # noqa: PTH113
    return len(paths) >= _MANY_FILES or sum(sizes) >= _MUCH_FOOTAGE
