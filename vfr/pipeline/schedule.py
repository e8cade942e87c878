"""Which of a track's detections to describe: many while its identity is in doubt, then few."""

from vfr.media.sampling import OPENING
from vfr.pipeline.crop import glimpse, quality
from vfr.records import Detection, Floats

# Between samples a track waits this share of its age, up to a second: new faces tell most.
_SLOWDOWN, _LONGEST_PAUSE = 1 / 4, 1.0
# A short clip has few faces to give and costs little, so a clip's first seconds wait less.
_RAMP = 3 * OPENING
# Faces of this total quality settle who it is. After that a sample only checks for a take-over.
_ENOUGH, _SETTLED_PAUSE = 2.5, 2.0
# Below this, even the same picture is worth measuring again: a poor face's landmarks are noisy.
_IN_DOUBT = 0.5
# A picture that correlates this well with the last sampled one would tell nothing new.
# One that correlates this little may be another person's, and waits at most so long.
_UNCHANGED, _CHANGED, _BRIEF_PAUSE = 0.9, 0.6, 0.3


class Schedule:
    """The best face of each pause is taken. `sparseness` scales those; at 0 every face is due."""

    def __init__(self, start: float, pause: float, sparseness: float) -> None:
        self._start, self._first_pause, self._sparseness = start, pause, sparseness
        self._last, self._weight = start, 0.0  # when it last took one, and the quality of all
        self._sampled: Floats | None = None  # the glimpse of that one
        self._likeness = 0.0  # of the latest face to that
        self.best: Detection | None = None  # since then

    @property
    def has_news(self) -> bool:
        """Whether the faces since the last sample are worth another."""
        is_sparing = self._sparseness and self._last >= OPENING
        return not is_sparing or self._likeness <= _UNCHANGED or self._weight < _IN_DOUBT

    def is_due(self, detection: Detection, seen: Floats, *, urgent: bool) -> bool:
        """Offer a detection, whose glimpse is `seen`."""
        time, has_changed = detection.frame.time, False
        if self._sampled is not None:
            self._likeness = float(seen @ self._sampled)
            has_changed = self._likeness < _CHANGED
        due = urgent or time - self._last >= self._sparseness * self._pause(has_changed)
        is_best = self.best is None or quality(detection.face) >= quality(self.best.face)
        if is_best or urgent or (due and has_changed):
            self.best = detection
        if due:
            self._last = time
        return due

    def take(self) -> Detection | None:
        best, self.best = self.best, None
        if best:
            self._sampled = glimpse(best.frame.image, best.face.box)
            self._weight += quality(best.face)
        return best

    def _pause(self, has_changed: bool) -> float:
        age, ramp = self._last - self._start, min(self._last / _RAMP, 1)
        # The poorer a track's faces are, the more it needs.
        slowdown = _SLOWDOWN * ramp * min(max(self._weight, 1 / 3), 1)
        pause = min(self._first_pause + age * slowdown, _LONGEST_PAUSE)
        if has_changed:
            return min(pause, _BRIEF_PAUSE) * ramp
        if self._weight >= _ENOUGH:
            pause = max(pause, _LONGEST_PAUSE * ramp**2)
        return pause if self.has_news else pause + _SETTLED_PAUSE * ramp**2
