"""Place each cut on its very frame, and start and end tracks there.

The chain sees only some frames, so it knows a cut only to lie between two of those. It ends its
tracks on suspicion. Where a closer look shows no cut, stitching joins them again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from vfr.media import Clip
from vfr.opencv import cut_square
from vfr.pipeline.cuts import Thumbnail, jump_among
from vfr.records import Box, Frame, Span, Track

_FLASH_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Break:
    """Two examined frames, with a suspected cut between them."""

    span: Span
    pictures: tuple[Thumbnail, Thumbnail]
    is_exact: bool  # the second frame is the very first of its shot

    @classmethod
    def between(cls, before: Frame, after: Frame, *, is_sure: bool) -> Self:
        is_next = after.time <= before.time + before.duration + 1e-3
        pictures = Thumbnail.of(before.image), Thumbnail.of(after.image)
        return cls((before.time, after.time), pictures, is_sure or is_next or after.is_key)


def on_exact_cuts(
    clip: Clip, breaks: Sequence[Break], tracks: Sequence[Track], times: Sequence[float]
) -> tuple[dict[Span, float], list[Track]]:
    """When the shot starts in each span that has a cut, and the tracks.

    `times` are the examined frames'.
    """
    flashes = {each for pair in pairwise(breaks) if _is_flash(*pair) for each in pair}
    suspects = {each.span: each.is_exact for each in breaks if each not in flashes}
    takeovers = {span: box for span, box in _takeovers(tracks, times) if span not in suspects}
    unsure = sorted({span for span, is_exact in suspects.items() if not is_exact} | {*takeovers})
    # Where the clip cannot be sought in, the middle is the best guess.
    moves = {span: span[1] for span in suspects} | {span: sum(span) / 2 for span in unsure}
    is_cut = dict.fromkeys(suspects, True)
    for span, frames in clip.frames_within(unsure):
        if box := takeovers.get(span):
            at = jump_among([_face_in(each, box) for each in frames], is_sure=True)
            # One face for another in a single frame is a jump cut, unless others stay.
            is_cut[span] = not any(each.start <= span[0] < each.last_seen for each in tracks)
        else:
            at = jump_among([Thumbnail.of(each.image) for each in frames])
        if at is None:
            del moves[span]
        else:
            moves[span] = frames[at].time
    cuts = {span: time for span, time in moves.items() if is_cut.get(span)}
    ends, starts = ({span[side]: time for span, time in moves.items()} for side in (0, 1))

    def moved(track: Track) -> Track:
        rows = track.trajectory
        if (start := starts.get(track.start, track.start)) < track.start:
            rows = np.vstack([[start, *rows[0, 1:]], rows])
        return replace(track, trajectory=rows, end=ends.get(track.last_seen, track.end))

    return cuts, list(map(moved, tracks))


def _is_flash(first: Break, second: Break) -> bool:
    """Whether the picture came back at once."""
    is_brief = second.span[0] - first.span[1] < _FLASH_SECONDS
    return is_brief and not first.pictures[0].differs(second.pictures[1])


def _takeovers(tracks: Sequence[Track], times: Sequence[float]) -> Iterator[tuple[Span, Box]]:
    """Where one track goes on as another from one examined frame to the next."""
    starting, following = defaultdict(list), dict(pairwise(times))
    for track in tracks:
        starting[track.start].append(Box(*track.trajectory[0, 1:]))
    for track in tracks:
        time, box = following.get(track.last_seen, -1), Box(*track.trajectory[-1, 1:])
        if time > track.end + 1e-3 and any(map(box.coincides, starting[time])):
            yield (track.last_seen, time), box


def _face_in(frame: Frame, box: Box) -> Thumbnail:
    square = Box(*np.divide(Box.around(box.centre, box.side), frame.zoom))
    return Thumbnail.of(cut_square(frame.image, square, 64))
