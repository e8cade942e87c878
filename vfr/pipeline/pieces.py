"""Split a long clip at key frames, so that many cores can share it, and join what they find.

The pieces depend on the clip alone, so its result does not depend on the machine.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from vfr.errors import MediaError
from vfr.media import Pace, kinds, open_clip
from vfr.media.damage import read_as_far
from vfr.pipeline.describe import FrontEnd
from vfr.pipeline.stitching import stitched
from vfr.pipeline.track import PATIENCE
from vfr.records import ALL, Footage, Span, Track

# Each piece costs a fresh start, and the last to end keeps the others waiting.
_PIECES, _SHORTEST_SECONDS, _LONGEST_SECONDS = 12, 15, 120


def plan(path: Path, pace: Pace) -> list[Span]:
    """One span, unless it is a long video that can be sought in."""
    with suppress(MediaError):
        clip = open_clip(path) if kinds.suffix(path) in kinds.VIDEOS else None
        if clip and (duration := clip.expected_duration):
            length = np.clip(duration / _PIECES, _SHORTEST_SECONDS, _LONGEST_SECONDS)
            count = min(round(duration / length / (1 + pace.is_skim)), 10_000)
            keys = clip.keys_near([duration * at / count for at in range(1, count)])
            return list(pairwise([0.0, *keys, math.inf]))
    return [ALL]


def are_whole(spans: Sequence[Span], pieces: Sequence[Footage]) -> bool:
    """Whether each was read to its end. Where stamps mislead, a clip must be read in one pass."""
    ends = (end if end < math.inf else 0 for _, end in spans)
    return len(pieces) == len(spans) and all(
        own.info.duration >= end - 1 for own, end in zip(pieces, ends, strict=True)
    )


def joined(
    spans: Sequence[Span], pieces: Sequence[Footage], parts: FrontEnd, fusion: str
) -> Footage:
    shots, tracks, numbers = [0.0], list[Track](), 0
    for (edge, _), piece in zip(spans, pieces, strict=True):
        own = [
            replace(t, number=t.number + numbers, shot=t.shot + len(shots) - 1)
            for t in piece.tracks
        ]
        # Every piece thinks that a shot starts with it. The one before knows whether one does.
        shots += (piece.info.shots or ())[1:]
        numbers += max((each.number for each in piece.tracks), default=0)
        # Only those near the edge, or joining would take the square of a clip's length.
        near = [each for each in tracks if each.end + PATIENCE >= edge]
        tracks = [each for each in tracks if each.end + PATIENCE < edge]
        tracks += stitched([*near, *own], parts, fusion, edge)
    info = pieces[-1].info
    if fault := next(filter(None, (each.info.damage for each in pieces)), None):
        info = replace(info, damage=read_as_far(fault, info.duration))
    return Footage(replace(info, shots=tuple(shots)), tuple(t for t in tracks if t.is_confirmed))
