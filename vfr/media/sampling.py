"""Which frames to look at, and which need not even be decoded."""

from collections import deque
from dataclasses import dataclass
from math import inf

from vfr.errors import require

_ROUNDING, _STAMP_ROUNDING = 1e-6, 2e-3
SHORTEST, SHORTEST_RANGE = 0.5, (0.01, 30.0)


@dataclass(frozen=True)
class Pace:
    """How finely to read, all from the `shortest` appearance that must be found. In seconds."""

    shortest: float = SHORTEST

    def __post_init__(self) -> None:
        least, most = SHORTEST_RANGE
        require(
            least <= self.shortest <= most, f"`shortest` must be from {least} to {most:g} seconds"
        )

    @property
    def is_skim(self) -> bool:
        """Whether frames are too far apart to follow a face, so that each is looked at afresh."""
        return self.shortest >= 2

    @property
    def spacing(self) -> float:
        """Between frames, as a rule."""
        return self.longest_gap if self.is_skim else self.shortest / 3.75

    @property
    def longest_gap(self) -> float:
        """The shortest appearance is then seen twice, or in a skim once."""
        return self.shortest * (0.95 if self.is_skim else 0.4)

    @property
    def scan(self) -> float:
        """Between searches for new faces. With a gap on top, that is the shortest appearance."""
        return 0.0 if self.is_skim else 0.6 * self.shortest

    @property
    def sparseness(self) -> float:
        """The scale of the pauses between the faces of a track that are described."""
        return self.shortest / SHORTEST


@dataclass
class Sampler:
    """Keeps the first frame, others at a pace, and the last. With no pace it keeps them all."""

    pace: Pace | None
    _kept: float = -inf

    @property
    def longest_gap(self) -> float:
        return self.pace.longest_gap if self.pace else 0.0

    @property
    def follows_faces(self) -> bool:
        """Whether the frames kept are close together, but have others between them."""
        return self.pace is not None and not self.pace.is_skim

    @property
    def anchors(self) -> float:
        """Key frames at least so far apart are all kept."""
        return max(1.0, self.pace.spacing / 2) if self.pace else 0.0

    @property
    def spacing(self) -> float:
        """The wanted seconds between frames."""
        return self.pace.spacing if self.pace else 0.0

    def keeps(self, time: float, following: float | None, *, anyway: bool = False) -> bool:
        """Whether to use the frame at `time`, given the time of the next one on offer."""
        keep = (
            anyway
            or following is None
            or self.pace is None
            or following - self._kept > self.pace.longest_gap + _ROUNDING
            or (time + following) / 2 - self._kept >= self.spacing - _ROUNDING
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

    def spares_reordered(self, stamp: float, widest: float) -> bool:
        """For codecs that send a frame after both its anchors."""
        if not self._before < stamp < self._after:
            self._before, self._after = self._after if stamp > self._after else -inf, stamp
            return False
        self.saw_reordering = True
        return self._spare(stamp, self._after - self._before, widest)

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
        spare = gap <= widest + _ROUNDING
        if spare:
            self._spared.append(stamp)
        return spare
