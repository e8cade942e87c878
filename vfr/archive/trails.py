"""Know a face again by its time and place, however another reading of the clip cuts its tracks."""

from collections.abc import Sequence

import numpy as np

from vfr.records import Box, Floats, Snapshot, Track, boxes_at

_ROUNDING = 1e-3


class Trails:
    """Some trajectories in one clip."""

    def __init__(self, trajectories: Sequence[Floats]) -> None:
        self._all = trajectories
        self._spans = np.array([each[[0, -1], 0] for each in trajectories]).reshape(-1, 2)

    def followed_by(self, track: Track) -> list[int]:
        """The places of those that the track is, the closest first."""
        ours = track.trajectory
        shares = {
            at: (_share_along(ours, self._all[at]), _share_along(self._all[at], ours))
            for at in self._during(track.start, track.last_seen)
        }
        same = (at for at, both in shares.items() if max(both) >= 0.5)
        return sorted(same, key=lambda at: -sum(shares[at]))

    def show_in(self, crop: Snapshot, track: Track) -> bool:
        """Whether one of these faces is in the margin of a track's crop."""
        own = Box(*boxes_at(track.trajectory, crop.time))
        margin, places = Box.around(own.centre, 2 * own.side), self._during(crop.time, crop.time)
        boxes = (Box(*boxes_at(self._all[at], crop.time)) for at in places)
        return any(margin.shared_area(box) > box.area / 4 for box in boxes)

    def _during(self, start: float, end: float) -> list[int]:
        starts, ends = self._spans.T
        return np.flatnonzero((starts <= end + _ROUNDING) & (start <= ends + _ROUNDING)).tolist()


def _share_along(trajectory: Floats, other: Floats) -> float:
    """The share of a trajectory's detections that have `other` in the same place and time."""
    times, ours, theirs = trajectory[:, 0], trajectory[:, 1:], boxes_at(other, trajectory[:, 0])
    gaps = np.abs(ours[:, :2] + ours[:, 2:] / 2 - theirs[:, :2] - theirs[:, 2:] / 2)
    is_near = (gaps < np.minimum(ours, theirs)[:, 2:] / 2).all(axis=1)
    is_during = (other[0, 0] - _ROUNDING <= times) & (times <= other[-1, 0] + _ROUNDING)
    return float(np.mean(is_during & is_near))
