"""Make one track of two that follow one face: over a false cut, a flash or the edge of a piece."""

import math
from bisect import bisect
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from vfr.pipeline.accumulate import fused
from vfr.pipeline.continuity import SAME
from vfr.pipeline.describe import FrontEnd
from vfr.pipeline.track import PATIENCE
from vfr.records import Box, ClipInfo, Footage, Span, Track, boxes_at
from vfr.scorers.base import Scoring
from vfr.spans import joined

_GLIMPSE = 0.5  # seconds
SLIVER = 0.3  # of the shortest appearance that must be found


def finished(
    info: ClipInfo,
    tracks: Sequence[Track],
    parts: FrontEnd,
    scoring: Scoring | None,
    false_cuts: Collection[Span] = (),
) -> Footage:
    """With each track in its shot, stitched, and numbered in the order in which they start."""
    suspicions = sorted(end for _, end in false_cuts)

    def fit(old: Track, new: Track) -> float:
        """Above 0 if one goes on as the other: in the same place, and with a face that matches."""
        last, first = Box(*boxes_at(old.trajectory, new.start)), Box(*new.trajectory[0, 1:])
        # A face that darts away gets a second box, while the first lingers for a moment.
        has_darted = old.start < new.start > old.last_seen - _GLIMPSE and last.is_near(first)
        if old.shot != new.shot or not (last.coincides(first) or has_darted):
            return 0.0
        # Two pieces that see one box in one frame have seen one face. A glimpse is too little to
        # match. Either need only not differ, if just an edge or a false cut has parted them.
        is_shared = np.isclose(old.trajectory[:, 0], new.start, rtol=0, atol=1e-3).any()
        is_parted = bisect(suspicions, old.last_seen) < bisect(suspicions, new.start)
        is_brief = min(each.end - each.start for each in (old, new)) < _GLIMPSE
        is_excused = is_shared or (is_parted and is_brief)
        least = -SAME if is_excused and last.coincides(first) else SAME
        distance = math.dist(last.centre, first.centre) / last.side + max(new.start - old.end, 0)
        return (parts.verifier.verify(old.template, new.template) >= least) / (1 + distance)

    done: list[Track] = []
    going: list[Track] = []
    for number, new in enumerate(sorted(tracks, key=lambda each: each.start), start=1):
        new = replace(new, number=number, shot=bisect(info.shots or (), new.start + 1e-3))
        done += [each for each in going if each.end + PATIENCE < new.start]
        going = [each for each in going if each.end + PATIENCE >= new.start]
        fits = {old: fit(old, new) for old in going if not _is_ousted(old, going, new)}
        if any(fits.values()):
            going.remove(old := max(fits, key=fits.__getitem__))
            new = _continued(old, new, scoring)
        going.append(new)
    return Footage(info, _doubting_slivers(done + going, SLIVER * (info.shortest or 0)))


def _is_ousted(old: Track, going: Sequence[Track], new: Track) -> bool:
    """Whether another track has had this one's place between its end and the start of `new`."""
    place = Box(*old.trajectory[-1, 1:])
    between = (each for each in going if old.last_seen < each.start < new.start - _GLIMPSE)
    return any(place.coincides(Box(*each.trajectory[0, 1:])) for each in between)


def _continued(old: Track, new: Track, scoring: Scoring | None) -> Track:
    times = old.trajectory[:, 0]
    rows = old.trajectory[times < new.start], new.trajectory, old.trajectory[times > new.last_seen]
    end, trajectory = max(old.end, new.end), np.concatenate(rows)
    return replace(fused(old, new, scoring), number=old.number, end=end, trajectory=trajectory)


def _doubting_slivers(tracks: Sequence[Track], least: float) -> tuple[Track, ...]:
    """A glimpse beside a face that lasts is a second box, or a blend of two shots."""
    lasting = (each for each in tracks if each.is_face and each.end - each.start >= least)
    edges = np.ravel(joined((each.start - least, each.end + least) for each in lasting))
    return tuple(
        replace(each, is_face=False)
        if each.end - each.start < least and edges.searchsorted(each.start) % 2
        else each
        for each in tracks
    )
