"""The track stage: link detections across frames by place and size. It knows no detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from vfr.records import Box, Detection

# Seconds for which a hidden or turned face is waited for, and for which it keeps moving.
PATIENCE, _COASTING = 1.5, 0.3
# From one frame to the next a face may move by this share of its side, and grow by so much.
_REACH, _GROWTH = 0.8, 0.5
# A weak detection may be a turned face or a vase, so it must correlate so well with the last one.
_ALIKE = 0.5


@dataclass
class _Motion:
    last: Detection
    velocity: tuple[float, float] = (0.0, 0.0)

    def since(self, time: float) -> float:
        return time - self.last.frame.time

    def expected(self, time: float) -> Box:
        ahead, (x, y, width, height) = min(self.since(time), _COASTING), self.last.face.box
        return Box(x + self.velocity[0] * ahead, y + self.velocity[1] * ahead, width, height)

    def move(self, now: Detection) -> None:
        # Detections jitter, so one step's velocity counts for little between close frames.
        elapsed = max(self.since(now.frame.time), 1e-3)
        steps = zip(self.velocity, now.face.box.centre, self.last.face.box.centre, strict=True)
        x, y = (
            (_COASTING * speed + new - old) / (_COASTING + elapsed) for speed, new, old in steps
        )
        self.last, self.velocity = now, (x, y)

    def misfit(self, now: Detection) -> float:
        """Below 1 if this could be the same face."""
        box, expected = now.face.box, self.expected(now.frame.time)
        moved = math.dist(box.centre, expected.centre) / expected.side
        # A detector may box only part of a turned face, or the whole head.
        slack = 2 if box.coincides(expected) else 1
        return math.hypot(moved / _REACH, math.log(box.side / expected.side) / _GROWTH) / slack


class Tracker:
    """As in ByteTrack (Zhang et al., 2022), detections that score under `strong` start no track."""

    def __init__(self, strong: float = 0.0) -> None:
        self._strong = strong
        self._motions: dict[int, _Motion] = {}
        self._numbers = count(1)

    def expected(self, time: float) -> list[Box]:
        return [motion.expected(time) for motion in self._motions.values()]

    def step(self, detections: Sequence[Detection]) -> dict[int, Detection]:
        """Give each of one frame's detections its track's number, or a new one."""
        # A face seen a moment ago has first claim: it is what hides the other.
        pairs = sorted(
            (is_weak, misfit + min(motion.since(now.frame.time), _COASTING), track, index)
            for track, motion in self._motions.items()
            for index, now in enumerate(detections)
            if (misfit := motion.misfit(now)) < 1
            if not (is_weak := now.face.score < self._strong)
            or now.glimpse @ motion.last.glimpse > _ALIKE
        )
        free, linked = dict(enumerate(detections)), {}
        for *_, track, index in pairs:
            if track not in linked and index in free:
                linked[track] = free.pop(index)
                self._motions[track].move(linked[track])
        for now in free.values():
            if now.face.score >= self._strong:
                track = next(self._numbers)
                linked[track], self._motions[track] = now, _Motion(now)
        return linked

    def expire(self, time: float = math.inf) -> list[int]:
        """End the tracks that had been missed for too long at `time`; by default, all."""
        lost = [track for track, motion in self._motions.items() if motion.since(time) > PATIENCE]
        for track in lost:
            del self._motions[track]
        return lost
