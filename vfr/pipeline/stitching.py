"""Make one track of two that follow one face: across pieces, or where the tracker had two boxes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vfr.pipeline.crop import GOOD
from vfr.pipeline.describe import FrontEnd
from vfr.pipeline.segment import GAP
from vfr.pipeline.track import PATIENCE
from vfr.plda import fuse_pieces
from vfr.records import Box, Track, boxes_at
from vfr.vectors import unit

_LONGEST_OVERLAP = 0.5  # seconds


def stitched(
    tracks: Sequence[Track], parts: FrontEnd, fusion: str, edge: float | None = None
) -> list[Track]:
    """Those that overlap for a moment, or with an `edge` those that end and start on its sides."""

    def may_go_on(old: Track, new: Track) -> bool:
        if edge is None:
            return (
                old.start
                < new.start
                <= old.last_seen
                <= min(new.start + _LONGEST_OVERLAP, new.last_seen)
            )
        return old.last_seen < edge <= new.start + 0.01 <= old.end + PATIENCE

    done: list[Track] = []
    going: list[Track] = []
    for new in sorted(tracks, key=lambda each: each.start):
        done += [each for each in going if each.end + PATIENCE < new.start]
        going = [each for each in going if each.end + PATIENCE >= new.start]
        fits = {old: _fit(old, new, parts) for old in going if may_go_on(old, new)}
        if any(fits.values()):
            going.remove(old := max(fits, key=fits.__getitem__))
            new = _continued(old, new, fusion)
        going.append(new)
    return done + going


def _fit(old: Track, new: Track, parts: FrontEnd) -> float:
    """Above 0 if one goes on as the other: in the same place, and not plainly another person."""
    last, first = Box(*boxes_at(old.trajectory, new.start)), Box(*new.trajectory[0, 1:])
    if old.shot != new.shot or last.iou(first) < 0.1:
        return 0.0
    verifier, template = parts.verifier, old.template.astype(np.float32)
    is_poor = any(t.weight < GOOD or verifier.is_unrecognisable(t.template) for t in (old, new))
    # Of two faces in view at once, or in sparse frames, even a poor one must show whose it is.
    is_poor &= old.last_seen < new.start and old.end - old.last_seen <= GAP
    is_same = is_poor or verifier.verify(unit(new.template), template)[1]
    return last.iou(first) / (1 + max(new.start - old.end, 0)) * is_same


def _continued(old: Track, new: Track, fusion: str) -> Track:
    weights = np.array([old.weight, new.weight])
    scores = (
        None
        if old.scores is None
        else fuse_pieces(np.array([old.scores, new.scores]), fusion, weights)
    )
    return replace(
        max(old, new, key=lambda each: each.weight),
        number=old.number,
        end=new.end,
        weight=old.weight + new.weight,
        trajectory=np.concatenate(
            [old.trajectory[old.trajectory[:, 0] < new.start], new.trajectory]
        ),
        template=np.average([old.template, new.template], 0, weights).astype(old.template.dtype),
        scores=scores,
        samples=old.samples + new.samples,
        crops=old.crops + new.crops,
        is_confirmed=old.is_confirmed or new.is_confirmed,
    )
