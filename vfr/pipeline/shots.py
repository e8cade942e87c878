"""Place each cut on its very frame, and start and end tracks there.

The chain sees only some frames, so it knows a cut only to lie between two of those. It ends its
tracks on suspicion. Where a closer look shows no cut, stitching joins them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from vfr.media import Clip
from vfr.opencv import cut_square
from vfr.pipeline.cuts import NOISE, Jumps, Thumbnail, jump_among
from vfr.records import Box, Frame, Span, Track

_FLASH_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class _Break:
    """Two examined frames, with a suspected cut between them."""

    span: Span
    pictures: tuple[Thumbnail, Thumbnail]
    is_settled: bool  # otherwise the frames between them must be decoded again
    time: float | None  # of the first frame after the cut, if it is known that there is one


class Shots:
    """With `are_apart` the frames have none between them that is worth a look."""

    def __init__(self, are_apart: bool) -> None:
        self._are_apart, self._distances = are_apart, Jumps(NOISE)
        self._latest: tuple[Frame, Thumbnail] | None = None
        self._start, self._breaks = 0.0, list[_Break]()
        self._others: dict[Span, bool] = {}  # for each, whether a part of the picture jumped

    def step(self, frame: Frame, picture: Thumbnail, *, is_cut: bool) -> None:
        latest, self._latest = self._latest, (frame, picture)
        if latest is None:
            self._start = frame.time
            return
        (before, then), span = latest, (latest[0].time, frame.time)
        is_jolt = self._distances.is_jump(then.distance(picture))
        if is_cut:
            is_next = frame.time <= before.time + before.duration + 1e-3
            is_exact = self._are_apart or frame.is_key or is_next
            is_sketched = len(frame.lead_in) > 1
            time = frame.time if is_exact else _cut_among(frame.lead_in) if is_sketched else None
            self._breaks.append(_Break(span, (then, picture), is_exact or is_sketched, time))
        elif not self._are_apart:
            self._others[span] = is_jolt

    def exact(
        self, clip: Clip, tracks: Sequence[Track]
    ) -> tuple[tuple[float, ...], list[Span], list[Track]]:
        """When each shot starts, the suspicions that proved false, and the tracks."""
        flashes = {each for pair in pairwise(self._breaks) if _is_flash(*pair) for each in pair}
        suspects = {each.span: each for each in self._breaks if each not in flashes}
        ends = {each.last_seen: Box(*each.trajectory[-1, 1:]) for each in tracks}
        starts = {each.start: Box(*each.trajectory[0, 1:]) for each in tracks}
        places, swaps = dict[Span, Box](), set[Span]()
        for span, is_jolt in self._others.items():
            old, new = ends.get(span[0]), starts.get(span[1])
            if old and new and old.coincides(new):
                swaps.add(span)
            # A jolt with which no face comes or goes is a caption, or the like.
            if (is_jolt or span in swaps) and (place := old or new):
                places[span] = place
        unsure = {span for span, each in suspects.items() if not each.is_settled}
        # Where the clip cannot be sought in, the middle is the best guess.
        times: dict[Span, float | None] = {span: each.time for span, each in suspects.items()}
        times |= {span: sum(span) / 2 for span in (*unsure, *swaps)}
        for span, frames in clip.frames_within(sorted({*unsure, *places})):
            times[span] = _cut_among(frames, places.get(span))
        moves = {span: time for span, time in times.items() if time is not None}

        def is_cut(span: Span) -> bool:
            """One face for another in a single frame is a jump cut, unless others stay."""
            stays = (each.start <= span[0] < each.last_seen for each in tracks)
            return span in suspects or (span in swaps and not any(stays))

        cuts = {span: time for span, time in moves.items() if is_cut(span)}
        false_cuts = [each.span for each in self._breaks if each.span not in cuts]
        return (self._start, *sorted(cuts.values())), false_cuts, _moved(tracks, moves)


def _moved(tracks: Sequence[Track], moves: dict[Span, float]) -> list[Track]:
    """Those that start or end in one of these spans do so at its time."""
    ends, starts = ({span[side]: time for span, time in moves.items()} for side in (0, 1))

    def moved(track: Track) -> Track:
        rows = track.trajectory
        if (start := starts.get(track.start, track.start)) < track.start:
            rows = np.vstack([[start, *rows[0, 1:]], rows])
        return replace(track, trajectory=rows, end=ends.get(track.last_seen, track.end))

    return list(map(moved, tracks))


def _is_flash(first: _Break, second: _Break) -> bool:
    """Whether the picture came back at once."""
    is_brief = second.span[0] - first.span[1] < _FLASH_SECONDS
    return is_brief and not first.pictures[0].differs(second.pictures[1])


def _cut_among(frames: Sequence[Frame], face: Box | None = None) -> float | None:
    """The time of the first of consecutive frames after a cut: in all the picture, or at a face."""
    if face is None:
        pictures = (Thumbnail.of(each.image) for each in frames)
        at = jump_among([old.change(new) for old, new in pairwise(pictures)])
    else:
        # All faces have much the same structure, so here any difference counts.
        square = Box(*np.divide(Box.around(face.centre, face.side), frames[0].zoom))
        pictures = (Thumbnail.of(cut_square(each.image, square, 64)) for each in frames)
        at = jump_among([old.distance(new) for old, new in pairwise(pictures)], NOISE)
    return frames[at].time if at else None
