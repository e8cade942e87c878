"""Notice when another person takes a tracked face's place with no cut to show it."""

from collections import deque
from statistics import median

import numpy as np

from vfr.features.context import likeness
from vfr.features.templates import pooled
from vfr.pipeline.crop import glimpsed
from vfr.pipeline.describe import Verifier
from vfr.records import Detection, Floats, Sample, Template

# The evidence against a track's person, in nats, at which somebody else has taken their place.
# One sample gives at most so much of it, since a grimace or a passing hand is unlike anybody.
_ALARM, _MOST = 3.0, 2.0
# A face must keep twice its track's usual log odds, less this: the steadier, the less it may fall.
_DROP = 6.5
# Log odds from which two faces are one person's, with no help from their following on.
SAME = 1.5
# Hair and clothes that correlate less than this with those before count so much against a face.
_SAME_CLOTHES, _OTHER_CLOTHES = 0.5, 3.0
_JUMP = 0.2  # between glimpses, and at least twice the usual step


class Continuity:
    """Page's CUSUM test on one track's samples, and the glimpses that tell where it changed."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self.latest: Detection | None = None
        self.template: Template | None = None  # of the accepted samples
        self.doubted: list[Sample] = []  # since the last of those
        self._is_broken = False
        self._context: Floats | None = None
        self._evidence, self._usual = 0.0, _DROP / 3
        self._glimpses: deque[tuple[float, Floats]] = deque(maxlen=512)  # since it
        self._steps: deque[float] = deque(maxlen=5)

    def see(self, now: Detection) -> bool:
        """Whether the face's picture has changed far more than it usually does."""
        before, self.latest = self.latest or now, now
        # Boxes jitter and faces move, so a change counts only if it shows in both places.
        views = now.glimpse, glimpsed(now.frame, before.face).glimpse
        step = min(float(np.linalg.norm(each - before.glimpse)) for each in views)
        has_jumped = len(self._steps) > 2 and step > max(_JUMP, 2 * median(self._steps))
        self._is_broken |= has_jumped
        self._steps.append(step)
        self._glimpses.append((now.frame.time, now.glimpse))
        return has_jumped

    def admit(self, sample: Sample, *, is_sparse: bool) -> list[Sample]:
        """The samples that are now taken to be this person's, in order.

        Where frames are sparse, a face's place says nothing of whose it is.
        """
        self.doubted.append(sample)
        if self.template:
            odds = self._verifier.verify(sample.template, self.template)
            # After a jump it must do as well as in a steadier track.
            usual = min(self._usual + self._is_broken, self._verifier.steady)
            against = (SAME if is_sparse else 2 * usual - _DROP) - odds
            if self._context is not None and sample.context is not None:
                alike = likeness([self._context, sample.context])
                is_other = alike[0, 1] < _SAME_CLOTHES * alike.diagonal().min()
                against += _OTHER_CLOTHES * is_other
            self._evidence += min(against, _MOST)
            if self._evidence > 0:
                return []
            self._usual = min(max(self._usual, (self._usual + odds) / 2), self._verifier.steady)
        accepted, self.doubted, self._evidence = self.doubted, [], 0.0
        self.template = pooled([*filter(None, [self.template]), *(s.template for s in accepted)])
        self._context, self._is_broken = sample.context, False
        while len(self._glimpses) > 1:
            self._glimpses.popleft()
        return accepted

    @property
    def is_alarmed(self) -> bool:
        return self._evidence >= _ALARM

    def change_point(self) -> float:
        """When the glimpses stop being like the last accepted face, and become like the doubted."""
        times, glimpses = map(np.array, zip(*self._glimpses, strict=True))
        first = int(np.searchsorted(times, self.doubted[0].time))
        leads = glimpses[:first] @ (glimpses[0] - glimpses[first])
        return float(times[leads.cumsum().argmax() + 1]) if first else float(times[0])
