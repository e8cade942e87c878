"""A skim decodes each group of pictures only as far as it must, and checks what comes of that."""

from bisect import bisect
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from math import inf
from typing import NamedTuple

from vfr.media.sampling import Pace, is_over

_REORDERING = 32  # frames: more than can come between two that are shown in turn


class UnskimmableError(Exception):
    """The stream did not give the pictures that its packets promised, so it must be read whole."""


class Coded[T](NamedTuple):
    """A frame not yet decoded, which is shown from `stamp` until `end`."""

    stamp: float
    end: float
    is_key: bool
    data: T


class Step[T](NamedTuple):
    frame: Coded[T]
    follows_on: bool  # otherwise the decoder starts afresh with it
    is_needed: bool  # otherwise it may be skipped if no other frame refers to it


def until_replaced[T](frames: Iterable[Coded[T]]) -> Iterator[Coded[T]]:
    """Each frame with its true end, the next stamp. Packets' durations are in decoding order."""
    waiting: deque[Coded[T]] = deque()
    stamps: list[float] = []

    def settled() -> Coded[T]:
        frame = waiting.popleft()
        later = bisect(stamps, frame.stamp)
        return frame._replace(end=stamps[later]) if later < len(stamps) else frame

    for frame in frames:
        waiting.append(frame)
        place = bisect(stamps, frame.stamp)
        if frame.stamp in stamps[place - 1 : place] or len(stamps) - place > _REORDERING:
            raise UnskimmableError  # the stamps stand still, or start again
        stamps.insert(place, frame.stamp)
        del stamps[: -3 * _REORDERING]
        if len(waiting) > _REORDERING:
            yield settled()
    while waiting:
        yield settled()


class Skim[T]:
    """Picks key frames, and as few others as leave no picture far from one that is decoded.

    Every picture ends within the pace's longest gap of the start of a needed one, or is needed
    itself. Those that are over by the stamp `start` do not count.
    """

    def __init__(self, pace: Pace, start: float = -inf) -> None:
        self._gap, self._start = pace.longest_gap, start
        self._held: deque[Coded[T]] = deque()  # what the decoder would need next, in order
        self._follows_on, self._front = True, -inf
        self._needed: deque[float] = deque(maxlen=2 * _REORDERING)
        self._owed: dict[float, float] = {}  # by stamp, the ends of frames given to the decoder
        self._promised: set[float] = set()
        self._fresh_starts: set[float] = set()

    def steps(self, frames: Iterable[Coded[T]]) -> Iterator[Step[T]]:
        key = None
        for frame, following in pairwise(chain(frames, [None])):
            assert frame
            self._held.append(frame)
            if frame.is_key:
                key = frame
            else:
                yield from self._cover(frame)
            # The leading pictures of an open group come after its key, but need the group before.
            if key and (not following or following.is_key or following.stamp >= key.stamp):
                yield from self._begin_group(key)
                key = None

    def end_of(self, stamp: float | None, is_key: bool) -> float:
        """When a picture that came out of the decoder leaves the screen."""
        is_unsound = stamp in self._fresh_starts and not is_key
        if stamp not in self._owed or is_unsound or min(self._promised, default=inf) < stamp:
            raise UnskimmableError
        end = self._owed[stamp]
        self._owed = {own: end for own, end in self._owed.items() if own > stamp}
        self._promised.discard(stamp)
        self._fresh_starts.discard(stamp)
        return end

    def check_drained(self, but: Coded[T] | None = None) -> None:
        """A key packet need not give a picture: with intra refresh it only begins to build one."""
        if self._promised - {but and but.stamp}:
            raise UnskimmableError

    def _begin_group(self, key: Coded[T]) -> Iterator[Step[T]]:
        if self._held and self._held[0] is not key and any(each is key for each in self._held):
            self._held, self._follows_on = deque([key]), False
        is_due = key.stamp - max(self._needed, default=-inf) >= self._gap / 2
        if is_due and self._counts(key) and self._held and self._held[0] is key:
            yield self._step(key)
        yield from self._cover(key)

    def _cover(self, frame: Coded[T]) -> Iterator[Step[T]]:
        while self._held and not self._is_covered(frame):
            yield self._step(frame)

    def _is_covered(self, frame: Coded[T]) -> bool:
        if not self._counts(frame):  # then it is only a matter of not holding too many
            return frame.stamp - self._held[0].stamp <= self._gap
        earliest = min(frame.end - self._gap, frame.stamp)
        return any(earliest <= stamp <= frame.stamp for stamp in reversed(self._needed))

    def _counts(self, frame: Coded[T]) -> bool:
        return not is_over(frame.stamp, frame.end - frame.stamp, self._start)

    def _step(self, goal: Coded[T]) -> Step[T]:
        frame = self._held.popleft()
        is_needed = self._counts(frame) and (frame is goal or frame.stamp > self._front)
        self._front = max(self._front, frame.stamp)
        self._owed[frame.stamp] = frame.end
        if is_needed:
            self._needed.append(frame.stamp)
            self._promised.add(frame.stamp)
        if not self._follows_on:
            self._fresh_starts.add(frame.stamp)
        step, self._follows_on = Step(frame, self._follows_on, is_needed), True
        return step
