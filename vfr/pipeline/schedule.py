"""Which of a track's detections to describe: the best of each pause, and any that has changed."""

from vfr.pipeline.crop import glimpse, quality
from vfr.records import Detection, Floats

# Between samples a track waits this share of its age, up to a second: new faces tell most.
_SLOWDOWN, _LONGEST_PAUSE = 1 / 4, 1.0
# A short clip has few faces to give and costs little, so a clip's first seconds wait less.
_OPENING = 6.0
# A face is sampled at once if its picture correlates this little with the last sampled one.
# If they correlate this well, an old track waits so much longer.
_CHANGED, _UNCHANGED, _SETTLED_PAUSE = 0.6, 0.9, 2.0


class Schedule:
    """`sparseness` scales the pauses; at 0 every detection is due."""

    def __init__(self, start: float, pause: float, sparseness: float) -> None:
        self._start, self._first_pause, self._sparseness = start, pause, sparseness
        self._due = start + self._pause(start)
        self._sampled: Floats | None = None  # the glimpse of the last sample
        self.best: Detection | None = None  # since then

    def is_due(self, detection: Detection, seen: Floats, *, urgent: bool) -> bool:
        """Offer a detection, whose glimpse is `seen`."""
        time = detection.frame.time
        likeness = 1.0 if self._sampled is None else float(seen @ self._sampled)
        urgent |= likeness < _CHANGED
        if urgent or self.best is None or quality(detection.face) >= quality(self.best.face):
            self.best = detection
        settled = likeness > _UNCHANGED and time - self._start > _OPENING
        if due := urgent or time >= self._due + settled * self._sparseness * _SETTLED_PAUSE:
            self._due = time + self._pause(time)
        return due

    def take(self) -> Detection | None:
        best, self.best = self.best, None
        if best:
            self._sampled = glimpse(best.frame.image, best.face.box)
        return best

    def _pause(self, time: float) -> float:
        pause = self._first_pause + (time - self._start) * _SLOWDOWN * min(time / _OPENING, 1)
        return self._sparseness * min(pause, _LONGEST_PAUSE)
