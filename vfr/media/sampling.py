"""Which frames to look at."""

from dataclasses import dataclass
from math import inf

from vfr.errors import require

OPENING = 2.0  # seconds read whole, so that a short clip gives all its evidence
LONGEST_GAP = 0.2  # an appearance of half a second is then seen at least twice
_ROUNDING = 1e-6


@dataclass
class Sampler:
    """Keeps the opening, then frames about 1/rate apart, and the last. No rate keeps them all."""

    rate: float | None
    _kept: float = -inf

    def __post_init__(self) -> None:
        require(self.rate is None or self.rate > 0, "the sampling rate must be above 0")

    def keeps(self, time: float, following: float | None) -> bool:
        """Whether to use the frame at `time`, given the time of the next one on offer."""
        keep = (
            self.rate is None
            or following is None
            or time < OPENING
            or following - self._kept > LONGEST_GAP + _ROUNDING
            or (time + following) / 2 - self._kept >= 1 / self.rate - _ROUNDING
        )
        if keep:
            self._kept = time
        return keep

    def can_bridge(self, start: float, length: float) -> bool:
        """Whether the frames inside this stretch can be spared, given those at its ends."""
        return (
            self.rate is not None
            and start >= OPENING
            and length <= min(LONGEST_GAP, 1.5 / self.rate) + _ROUNDING
        )
