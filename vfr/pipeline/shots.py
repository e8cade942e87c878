"""Place each cut on its very frame, and start and end tracks there.

The chain sees only some frames, so it knows a cut only to lie between two of those.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from vfr.media import Clip
from vfr.pipeline.cuts import exact_cut
from vfr.records import Footage, Span, Track


def on_exact_cuts(
    clip: Clip, cuts: Sequence[Span], unsure: Sequence[Span], tracks: Sequence[Track]
) -> Footage:
    """Shot n starts within `cuts[n - 1]`, and at its end unless that is one of the `unsure`."""
    looked = {span: exact_cut(frames) for span, frames in clip.frames_within(unsure)}
    starts = [looked.get(span, span[1]) for span in cuts]
    numbers = list(accumulate(start is not None for start in starts))

    def moved(track: Track) -> Track:
        shot, rows, end = track.shot - 1, track.trajectory, track.end
        if track.start == cuts[shot][1] and (start := starts[shot] or track.start) < track.start:
            rows = np.vstack([[start, *rows[0, 1:]], rows])
        if shot + 1 < len(cuts) and rows[-1, 0] == cuts[shot + 1][0]:
            end = starts[shot + 1] or end
        return replace(track, shot=int(numbers[shot]), trajectory=rows, end=end)

    shots = tuple(start for start in starts if start is not None)
    return Footage(clip.info(shots), tuple(map(moved, tracks)))
