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
from vfr.pipeline.stitching import finished
from vfr.records import ALL, Footage, Span
from vfr.scorers.base import Scoring

# Each piece costs a fresh start, and the last to end keeps the others waiting.
_PIECES, _SHORTEST_SECONDS, _LONGEST_SECONDS = 12, 15, 120
# A piece reads on for so many seconds into the next, so that nothing falls between them.
_OVERLAP = 0.3


def plan(path: Path, pace: Pace) -> list[Span]:
    """One span, unless it is a long video that can be sought in."""
    with suppress(MediaError):
        clip = open_clip(path) if kinds.suffix(path) in kinds.VIDEOS else None
        if clip and (duration := clip.expected_duration):
            length = np.clip(duration / _PIECES, _SHORTEST_SECONDS, _LONGEST_SECONDS)
            count = min(round(duration / length / (1 + pace.is_skim)), 10_000)
            keys = clip.keys_near([duration * at / count for at in range(1, count)])
            return [(start, end + _OVERLAP) for start, end in pairwise([0.0, *keys, math.inf])]
    return [ALL]


def are_whole(spans: Sequence[Span | None], pieces: Sequence[Footage]) -> bool:
    """Whether each was read to its end. Where stamps mislead, a clip must be read in one pass."""
    ends = [span[1] if span[1] < math.inf else 0 for span in spans if span]
    return len(pieces) == len(ends) and all(
        own.info.duration >= end - 1 for own, end in zip(pieces, ends, strict=True)
    )


def joined(pieces: Sequence[Footage], parts: FrontEnd, scoring: Scoring | None = None) -> Footage:
    if len(pieces) == 1:
        return pieces[0]
    # Every piece thinks that a shot starts with it. The one before knows whether one does.
    cuts = {round(cut, 3): cut for piece in pieces for cut in (piece.info.shots or ())[1:]}
    info = replace(pieces[-1].info, shots=(0.0, *sorted(cuts.values())))
    if fault := next(filter(None, (each.info.damage for each in pieces)), None):
        info = replace(info, damage=read_as_far(fault, info.duration))
    return finished(info, [track for each in pieces for track in each.tracks], parts, scoring)
