"""Share clips among all cores or a cluster, a piece at a time. `identify` and `index` both do."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from vfr.errors import CancelledError, MediaError
from vfr.jobs import cores, run_jobs
from vfr.progress import Progress
from vfr.records import Span


@dataclass(frozen=True)
class Piece[Job]:
    """What a worker is given. With no `span` it is other work on the clip, such as hashing it."""

    job: Job
    place: int  # of its clip
    span: Span | None
    pieces: int

    @property
    def threads(self) -> int:
        """For decoding it. A whole clip takes as many as help, which is 0."""
        return max(cores() // self.pieces, 1) if self.pieces > 1 else 0


@dataclass(eq=False)
class Plan[Job, Found]:
    """A clip's pieces, and what is known of them so far."""

    job: Job
    path: Path
    spans: list[Span | None]
    found: dict[Span | None, Found | MediaError] = field(default_factory=dict)
    shares: dict[Span | None, float] = field(default_factory=dict)


def in_pieces[Job, Found](
    plans: Iterable[Plan[Job, Found]],
    here: Callable[[Piece[Job], Progress], Found | MediaError],
    elsewhere: Callable[[Piece[Job]], Found | MediaError] | None,
    progress: Progress,
    scheduler: str | None = None,
    keep: Callable[[Piece[Job], Found], None] = lambda *_: None,
) -> Generator[tuple[int, Plan[Job, Found]]]:
    """Each plan with its place, once all its pieces are found. Each needs one that is not yet.

    Other processes do the work `elsewhere`; without that, threads do it `here`. `keep` is given
    each piece as it comes.
    """
    begun: dict[int, Plan[Job, Found]] = {}
    stopped = threading.Event()

    def pieces() -> Iterator[Piece[Job]]:
        for place, plan in enumerate(plans):
            begun[place], plan.shares = plan, dict.fromkeys(plan.found, 1.0)
            wanted = [span for span in plan.spans if span not in plan.found]
            yield from (Piece(plan.job, place, span, len(plan.spans)) for span in wanted)

    def report(piece: Piece[Job], _: Path, share: float) -> None:
        if stopped.is_set():
            raise CancelledError("cancelled")
        (plan := begun[piece.place]).shares[piece.span] = share
        progress(plan.path, min(sum([*plan.shares.values()]) / piece.pieces, 0.99))

    def reported(piece: Piece[Job]) -> Found | MediaError:
        return here(piece, partial(report, piece))

    results = run_jobs(
        elsewhere or reported,
        pieces(),
        scheduler=scheduler,
        threads=elsewhere is None,
        if_fatal=lambda _: MediaError("reading it ended its worker; it may be out of memory"),
        waiting=lambda piece: progress(begun[piece.place].path, 0),
        alone=reported,
    )
    try:
        with closing(results):
            for piece, found in results:
                if not isinstance(found, MediaError):
                    keep(piece, found)
                (plan := begun[piece.place]).found[piece.span] = found
                if len(plan.found) < len(plan.spans):
                    report(piece, plan.path, 1)
                else:
                    yield piece.place, begun.pop(piece.place)
    finally:
        stopped.set()
