"""Know a face again by its time and place, however another reading of the clip cuts its tracks."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vfr.pipeline.track import PATIENCE
from vfr.records import Floats, Track, boxes_at

_ROUNDING = 1e-3
# Rows further apart than the tracker waits come from a skim. Anybody may have been between them.
_BREAK = PATIENCE + 0.2


class Trails:
    """Some trajectories in one clip."""

    def __init__(self, trajectories: Sequence[Floats]) -> None:
        parts = [(at, part) for at, each in enumerate(trajectories) for part in _unbroken(each)]
        self._places, self._all = [at for at, _ in parts], [part for _, part in parts]
        self._spans = np.array([each[[0, -1], 0] for each in self._all]).reshape(-1, 2)

    def followed_by(self, track: Track) -> list[int]:
        """The places of those that the track is, the closest first."""
        fits: dict[int, float] = defaultdict(float)
        for ours in _unbroken(track.trajectory):
            for at in self._during(ours[0, 0], ours[-1, 0]):
                shares = _share_along(ours, self._all[at]), _share_along(self._all[at], ours)
                if max(shares) >= 0.5:
                    fits[self._places[at]] += sum(shares)
        return sorted(fits, key=lambda place: -fits[place])

    def come_near(self, track: Track, time: float | None = None) -> bool:
        """Whether any is in the margin of a track's crop at this time, or at any."""
        start, end = (track.start, track.last_seen) if time is None else (time, time)
        for other in (self._all[at] for at in self._during(start, end)):
            times = np.clip(np.append(track.trajectory[:, 0], other[:, 0]), start, end)
            times = times[(other[0, 0] - _ROUNDING <= times) & (times <= other[-1, 0] + _ROUNDING)]
            ours, theirs = boxes_at(track.trajectory, times), boxes_at(other, times)
            reach = np.sqrt(ours[:, 2:].prod(axis=1, keepdims=True)) + theirs[:, 2:] / 2
            if (_gaps(ours, theirs) < reach).all(axis=1).any():
                return True
        return False

    def _during(self, start: float, end: float) -> list[int]:
        starts, ends = self._spans.T
        return np.flatnonzero((starts <= end + _ROUNDING) & (start <= ends + _ROUNDING)).tolist()


def _gaps(ours: Floats, theirs: Floats) -> Floats:
    return np.abs(ours[:, :2] + ours[:, 2:] / 2 - theirs[:, :2] - theirs[:, 2:] / 2)


def _unbroken(trajectory: Floats) -> list[Floats]:
    return np.split(trajectory, np.flatnonzero(np.diff(trajectory[:, 0]) > _BREAK) + 1)


def _share_along(trajectory: Floats, other: Floats) -> float:
    """The share of a trajectory's detections that have `other` in the same place and time."""
    times, ours, theirs = trajectory[:, 0], trajectory[:, 1:], boxes_at(other, trajectory[:, 0])
    is_near = (_gaps(ours, theirs) < np.minimum(ours, theirs)[:, 2:] / 2).all(axis=1)
    is_during = (other[0, 0] - _ROUNDING <= times) & (times <= other[-1, 0] + _ROUNDING)
    return float(np.mean(is_during & is_near))
