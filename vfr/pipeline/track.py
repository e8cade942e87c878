"""The track stage: link detections across frames by place and size. It knows no detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from vfr.records import Box, Face

# Seconds for which a hidden or turned face is waited for.
PATIENCE = 1.5
# Seconds for which a hidden face is taken to keep moving.
_COASTING = 0.3
# A weak detection may be a turned face or a vase, so it must fit this much better to be the face.
_WEAK_FIT = 0.7


@dataclass
class _Motion:
    box: Box
    time: float
    velocity: tuple[float, float] = (0.0, 0.0)

    def expected(self, time: float) -> Box:
        ahead = min(time - self.time, _COASTING)
        x, y, width, height = self.box
        return Box(x + self.velocity[0] * ahead, y + self.velocity[1] * ahead, width, height)

    def move(self, box: Box, time: float) -> None:
        # Detections jitter, so one step's velocity counts for little between close frames.
        elapsed = max(time - self.time, 1e-3)
        trust = elapsed / (elapsed + _COASTING)
        vx, vy = (
            (1 - trust) * speed + trust * (new - old) / elapsed
            for speed, new, old in zip(self.velocity, box.centre, self.box.centre, strict=True)
        )
        self.box, self.time, self.velocity = box, time, (vx, vy)

    def misfit(self, box: Box, time: float) -> float:
        """Below 1 if `box` could be this face at `time`."""
        moved = math.dist(box.centre, self.expected(time).centre) / self.box.side
        grown = abs(math.log(box.side / self.box.side))
        # The longer a head is turned away, the more its box may have changed.
        misfit = math.hypot(moved / 0.8, grown / (0.5 * (1 + min(time - self.time, 1))))
        # A detector may box only part of a turned face, or the whole head.
        return min(misfit, 0.99) if box.coincides(self.expected(time)) and grown < 0.8 else misfit


class Tracker:
    """As in ByteTrack (Zhang et al., 2022), detections that score under `strong` start no track."""

    def __init__(self, strong: float = 0.0) -> None:
        self._strong = strong
        self._motions: dict[int, _Motion] = {}
        self._numbers = count(1)

    def expected(self, time: float) -> list[Box]:
        return [motion.expected(time) for motion in self._motions.values()]

    def step(self, faces: Sequence[Face], time: float) -> dict[int, Face]:
        """Give each face its track's number, or a new one."""
        # A face seen a moment ago has first claim: it is what hides the other.
        pairs = sorted(
            (is_weak, misfit + min(time - motion.time, 0.5), track, index)
            for track, motion in self._motions.items()
            for index, face in enumerate(faces)
            if (misfit := motion.misfit(face.box, time))
            < (_WEAK_FIT if (is_weak := face.score < self._strong) else 1)
        )
        free, linked = dict(enumerate(faces)), {}
        for *_, track, index in pairs:
            if track not in linked and index in free:
                linked[track] = free.pop(index)
                self._motions[track].move(linked[track].box, time)
        for face in free.values():
            if face.score >= self._strong:
                track = next(self._numbers)
                linked[track], self._motions[track] = face, _Motion(face.box, time)
        return linked

    def expire(self, time: float = math.inf) -> list[int]:
        """End the tracks that had been missed for too long at `time`; by default, all."""
        lost = [track for track, motion in self._motions.items() if time - motion.time > PATIENCE]
        for track in lost:
            del self._motions[track]
        return lost
