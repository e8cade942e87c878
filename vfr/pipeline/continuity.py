"""Notice when another person takes a tracked face's place with no cut to show it."""

from collections import deque

import numpy as np

from vfr.features.context import likeness
from vfr.features.templates import pooled
from vfr.pipeline.crop import glimpsed
from vfr.pipeline.cuts import Jumps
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
_JUMP = 0.2  # the least distance between glimpses that is one


class Continuity:
    """Page's CUSUM test on one track's samples, and the glimpses that tell where it changed.

    A track that takes over from an `earlier` one is expected to move as much as that did.
    """

    def __init__(self, verifier: Verifier, earlier: Continuity | None = None) -> None:
        self._verifier = verifier
        self.latest: Detection | None = None
        self.template: Template | None = None  # of the accepted samples
        self.doubted: list[Sample] = []  # since the last of those
        self.is_broken = False  # whether its picture has jumped since then
        self._has_jumped = False
        self._context: Floats | None = None
        self._evidence, self._usual, self._last_odds = 0.0, verifier.unsteady, SAME
        self._glimpses: deque[tuple[float, Floats]] = deque(maxlen=512)  # since it
        self._steps: Jumps = earlier._steps if earlier else Jumps(_JUMP)

    def see(self, now: Detection) -> bool:
        """Whether the face's picture has changed far more than it usually does."""
        before, self.latest = self.latest, now
        self._glimpses.append((now.frame.time, now.glimpse))
        if before is None:
            return False
        # Boxes jitter and faces move, so a change counts only if it shows in both places.
        views = now.glimpse, glimpsed(now.frame, before.face).glimpse
        step = min(float(np.linalg.norm(each - before.glimpse)) for each in views)
        had_jumped, self._has_jumped = self._has_jumped, self._steps.is_jump(step)
        if had_jumped and self._has_jumped and self._usual + 1 < self._verifier.steady:
            # In an unsteady track, two in a row are the start of a turn, where nothing matches.
            self.is_broken, self._evidence = False, 0.0
            return False
        return self._has_jumped

    def admit(self, sample: Sample, *, is_back: bool) -> list[Sample]:
        """The samples that are now taken to be this person's, in order.

        If it `is_back` after a while unseen, a face's place says nothing of whose it is.
        """
        self.doubted.append(sample)
        if self.template:
            odds = self._verifier.verify(sample.template, self.template)
            # After a jump it must do as well as in the steadiest track, unless it was turning.
            steady = self._verifier.steady
            usual = steady if self.is_broken and self._last_odds >= SAME else self._usual
            against = (SAME if is_back else 2 * usual - _DROP) - odds
            if self._context is not None and sample.context is not None:
                alike = likeness([self._context, sample.context])
                is_other = alike[0, 1] < _SAME_CLOTHES * alike.diagonal().min()
                against += _OTHER_CLOTHES * is_other
            self._evidence += min(against, _MOST)
            if self._evidence > 0:
                return []
            self._usual = min(max(self._usual, (self._usual + odds) / 2), steady)
            self._last_odds = odds
        accepted, self.doubted, self._evidence = self.doubted, [], 0.0
        self.template = pooled([*filter(None, [self.template]), *(s.template for s in accepted)])
        self._context, self.is_broken = sample.context, False
        while len(self._glimpses) > 1:
            self._glimpses.popleft()
        return accepted

    @property
    def is_alarmed(self) -> bool:
        return self._evidence >= _ALARM

    def change_point(self) -> float:
        """When the glimpses stop being like the last accepted face, and become like the doubted."""
        times, glimpses = map(np.array, zip(*self._glimpses, strict=True))
        first, last = np.searchsorted(times, [self.doubted[0].time, self.doubted[-1].time])
        leads = glimpses[:first] @ (glimpses[0] - glimpses[last])
        return float(times[leads.cumsum().argmax() + 1]) if first else float(times[0])
