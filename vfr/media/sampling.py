"""Which frames to look at, and which need not even be decoded."""

from collections import deque
from dataclasses import dataclass
from math import inf

from vfr.errors import require

OPENING = 2.0  # seconds read whole, so that a short clip gives all its evidence
LONGEST_GAP = 0.2  # an appearance of half a second is then seen at least twice
_ROUNDING, _STAMP_ROUNDING = 1e-6, 2e-3


@dataclass
class Sampler:
    """Keeps the opening, then frames about 1/rate apart, and the last. No rate keeps them all."""

    rate: float | None
    _kept: float = -inf

    def __post_init__(self) -> None:
        require(self.rate is None or self.rate > 0, "the sampling rate must be above 0")

    def spacing(self, time: float) -> float:
        """The wanted seconds between frames at this point of a clip."""
        return 0.0 if self.rate is None or time < OPENING else 1 / self.rate

    def keeps(self, time: float, following: float | None, *, anyway: bool = False) -> bool:
        """Whether to use the frame at `time`, given the time of the next one on offer."""
        keep = (
            anyway
            or following is None
            or following - self._kept > LONGEST_GAP + _ROUNDING
            or (time + following) / 2 - self._kept >= self.spacing(time) - _ROUNDING
        )
        if keep:
            self._kept = time
        return keep


def is_before(time: float, bound: float) -> bool:
    """Stamps are rounded, so a frame that is a hair early counts as on time."""
    return time < bound - _STAMP_ROUNDING


def is_over(time: float, duration: float, by: float) -> bool:
    """Whether a frame has left the screen."""
    return is_before(time, by) and not is_before(by, time + duration)


class Sparer:
    """Picks the packets that lie between two anchors: close frames that will be decoded."""

    def __init__(self) -> None:
        self.saw_reordering = False
        self._before = self._after = -inf
        self._spared: deque[float] = deque(maxlen=64)  # more than a decoder holds back

    def spares_reordered(self, stamp: float, spacing: float) -> bool:
        """For codecs that send a frame after both its anchors."""
        if not self._before < stamp < self._after:
            self._before, self._after = self._after if stamp > self._after else -inf, stamp
            return False
        self.saw_reordering = True
        return self._spare(stamp, self._after - self._before, 1.5 * spacing)

    def spares_standalone(
        self, stamp: float | None, following: float | None, spacing: float
    ) -> bool:
        """For codecs whose every frame stands alone."""
        if stamp is None or following is None:
            return False
        between = self._before < stamp < following
        if between and self._spare(stamp, following - self._before, spacing):
            return True
        self._before = stamp
        return False

    def until_spared(self, stamp: float | None) -> float:
        """Seconds from `stamp` to the next frame that may not have been decoded."""
        if stamp is None:
            return inf
        return min((spared - stamp for spared in self._spared if spared > stamp), default=inf)

    def _spare(self, stamp: float, gap: float, widest: float) -> bool:
        spare = gap <= min(widest, LONGEST_GAP) + _ROUNDING
        if spare:
            self._spared.append(stamp)
        return spare
