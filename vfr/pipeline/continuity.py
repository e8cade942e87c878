"""Notice when another person takes a tracked face's place with no cut to show it."""

from collections import deque

import numpy as np

from vfr.pipeline.crop import glimpse
from vfr.records import Box, Floats, Sample, Sighting
from vfr.unknown import Gauge, pair_cues

# A sample is odd if strangers could match the track as well, and its own samples match far better.
_STRANGERS_AS_GOOD, _DROP_IN_LOG_ODDS = 0.005, 6.0
_SAME_PICTURE = 12.0  # log odds beyond this come from repeated frames, and say nothing more


class Continuity:
    """Watches one track: cheaply at each sighting, and by its look at each sample."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._latest: tuple[Floats, Box] | None = None  # a glimpse, and where it was taken
        self._sampled: Floats | None = None  # the glimpse at the last sample
        self._steps: deque[tuple[float, float]] = deque(maxlen=512)  # when, and how much change
        self._accepted = -np.inf
        self._look: Floats | float = 0.0  # the weighted sum over the samples accepted
        self._weight = 0.0
        self._usual_odds = 2.0

    def see(self, sighting: Sighting) -> float:
        """How the face's picture correlates with the last sampled one."""
        image, box = sighting.frame.image, sighting.face.box
        seen = glimpse(image, box)
        if self._latest is not None:
            # Boxes jitter and faces move, so a change counts only if it shows in both places.
            before, place = self._latest
            views = (seen,) if place == box else (seen, glimpse(image, place))
            change = min(float(np.linalg.norm(view - before)) for view in views)
            self._steps.append((sighting.frame.time, change))
        self._latest = seen, box
        return 1.0 if self._sampled is None else float(seen @ self._sampled)

    def mark_sampled(self, sighting: Sighting) -> None:
        self._sampled = glimpse(sighting.frame.image, sighting.face.box)

    def admit(self, sample: Sample) -> bool:
        """Take a sample as this person's, unless it is odd."""
        if self._weight:
            cues = pair_cues(sample.look[None], np.atleast_2d(self._look) / self._weight)
            evidence = self._gauge.evidence(cues)[0, 0]
            change = min(float(self._gauge.log_odds(evidence)), _SAME_PICTURE) - self._usual_odds
            if change < -_DROP_IN_LOG_ODDS and evidence < self._gauge.bar(_STRANGERS_AS_GOOD):
                return False
            # What is usual falls slowly, or a dissolve to another person would take it along.
            self._usual_odds += change / (4 if change > 0 else 20)
        self._look = self._look + sample.quality * sample.look
        self._weight += sample.quality
        self._accepted = sample.time
        return True

    def handover(self, odd: Sample) -> tuple[float, float]:
        """The first and last times at which the person of an odd sample may have come in."""
        steps = {time: change for time, change in self._steps if self._accepted < time <= odd.time}
        greatest = max(steps.values(), default=0)
        suspects = [time for time, change in steps.items() if change >= greatest / 2] or [odd.time]
        return suspects[0], suspects[-1]
