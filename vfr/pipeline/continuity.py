"""Notice when another person takes a tracked face's place with no cut to show it."""

from collections import deque
from itertools import islice

import numpy as np

from vfr.pipeline.crop import GOOD, glimpse
from vfr.pipeline.describe import Verifier
from vfr.records import Box, Detection, Floats, Sample

# To LBP a head that keeps turning never matches, so an outlier must do so much worse than is usual,
# unless the track's usual log odds are those of a steady face.
_DROP, _STEADY = 4.0, 3.5
_JUMP, _JUMP_RATIO = 0.25, 2.0  # between glimpses of unit length
_USUAL_STEPS = 5
_SUSPECT = 2 / 3  # of the greatest change: a dissolve has many such steps, and a jump only one
_SAME_PICTURE = 12.0  # log odds beyond this come from repeated frames, and say nothing more


class Continuity:
    """Watches one track: cheaply at each detection, and by its descriptor at each sample."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._latest: tuple[Floats, Box] | None = None  # a glimpse, and where it was taken
        self._steps: deque[tuple[float, float]] = deque(maxlen=512)  # when, and how much change
        self._accepted = -np.inf
        self._sum: Floats | float = 0.0  # of the accepted descriptors, weighted
        self._weight = 0.0
        self._usual_odds = 2.0
        self._has_good = False

    def see(self, detection: Detection) -> Floats:
        """Note how much the face's picture has changed, and give its glimpse."""
        image, box = detection.frame.image, detection.face.box
        seen = glimpse(image, box)
        if self._latest is not None:
            # Boxes jitter and faces move, so a change counts only if it shows in both places.
            before, place = self._latest
            views = (seen,) if place == box else (seen, glimpse(image, place))
            change = min(float(np.linalg.norm(view - before)) for view in views)
            self._steps.append((detection.frame.time, change))
        self._latest = seen, box
        return seen

    @property
    def has_jumped(self) -> bool:
        """Whether the picture has just changed far more than it usually does, as at a jump cut."""
        if len(self._steps) <= _USUAL_STEPS:
            return False
        latest, *usual = (change for _, change in islice(reversed(self._steps), _USUAL_STEPS + 1))
        return latest > max(_JUMP, _JUMP_RATIO * max(usual))

    def admit(self, sample: Sample, *, strict: bool, is_sparse: bool) -> bool | None:
        """Take a sample as this person's, unless it is an outlier. None is "too poor to tell".

        With `strict` it must match, even if the descriptor does not bear a change of pose.
        Where frames are sparse, so must a poor one: its place says nothing of whose it is.
        """
        verifier = self._verifier
        # Only good faces on both sides can disagree: a profile, or a blur, is unlike its owner too.
        is_good = sample.quality >= GOOD and not verifier.is_unrecognisable(sample.descriptor)
        if self._has_good or (is_sparse and self._weight):
            template = np.asarray(self._sum) / self._weight
            log_odds, matches = verifier.verify(sample.descriptor, template)
            change = min(log_odds, _SAME_PICTURE) - self._usual_odds
            must_match = strict or is_sparse or verifier.bears_pose or self._usual_odds > _STEADY
            if not matches and (must_match or change < -_DROP):
                return False if is_good or is_sparse else None
            # What is usual falls slowly, or a dissolve to another person would take it along.
            self._usual_odds += change / (4 if change > 0 else 20)
        self._sum = self._sum + sample.quality * sample.descriptor
        self._weight += sample.quality
        self._accepted, self._has_good = sample.time, self._has_good or is_good
        return True

    def handover(self, outlier: Sample) -> tuple[float, float]:
        """The first and last times at which the person of an outlier may have come in."""
        steps = {at: change for at, change in self._steps if self._accepted < at <= outlier.time}
        greatest = max(steps.values(), default=0)
        suspects = [at for at, change in steps.items() if change >= _SUSPECT * greatest]
        return min(suspects, default=outlier.time), max(suspects, default=outlier.time)
