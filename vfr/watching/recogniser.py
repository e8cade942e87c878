"""Recognise people in frames that the caller pushes, one at a time."""

import math
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from time import monotonic
from typing import Literal

import cv2
import numpy as np

from vfr.errors import NotFoundError, StoreError, require
from vfr.gallery import Gallery, GalleryLike
from vfr.gallery.derived import RefittedError
from vfr.matching.assignment import CLEAR_LEAD, Assignment, Policy, assign, exclusive, judge
from vfr.matching.linking import Cluster
from vfr.matching.matcher import Matcher
from vfr.media.paths import AnyPath
from vfr.media.sampling import SHORTEST
from vfr.pipeline.accumulate import Accumulator
from vfr.pipeline.chain import Chain
from vfr.pipeline.stitching import SLIVER
from vfr.records import Box, Frame, Image, Sample, Track, TrackChunk
from vfr.results import Event

# A track is judged each time that its samples double. Every time is one more chance for a
# stranger, so each gets this share of the false-accept rate.
SHARE_OF_RATE = 1 / 4
_GALLERY_CHECK_SECONDS = 0.5
_MOST_WAITING = 32
_REMEMBERED = 16  # named tracks, which lend their local models to later ones


@dataclass
class _InView:
    so_far: Accumulator
    first: Event
    last: Event
    shot: int
    samples: int = 0
    due: int = 2
    named: Assignment | None = None
    waiting: tuple[Sample, ...] = ()  # to be scored together, as a set scorer needs

    def spanning(self, track: Track, now: float = -math.inf) -> Track:
        """With the time for which the face has been in view: until `now`, if it still is."""
        ends = np.array([[event.time, *event.box] for event in (self.first, self.last)])
        ends[1, 0] = max(ends[1, 0], now)
        return replace(track, number=self.first.track, shot=self.shot, trajectory=ends)

    def claim(self, named: Assignment, now: float = -math.inf) -> Assignment:
        return replace(named, track=self.spanning(named.track, now))


class Recogniser:
    """Gives `enter`, `identified`, `revised` and `leave` events, and follows its gallery's changes.

    Threads may share one, and take turns.
    """

    def __init__(
        self,
        gallery: GalleryLike = None,
        *,
        models: AnyPath | None = None,
        closed_set: bool = False,
        false_accept: float = 0.01,
        channels: Literal["bgr", "rgb"] = "bgr",
    ) -> None:
        require(channels in ("bgr", "rgb"), "channels must be 'bgr' or 'rgb'")
        policy = Policy(false_accept, closed_set)
        self._policy = replace(policy, false_accept=false_accept * SHARE_OF_RATE)
        self._channels, self._gallery = channels, Gallery.of(gallery, models)
        _, self._recipe, matcher = self._gallery.fitted()
        self._matcher: Matcher | None = matcher
        self._chain = Chain(self._recipe.front_end, live=True)
        self._in_view: dict[int, _InView] = {}
        self._departed: dict[str, Assignment] = {}  # the last holder of each name
        self._remembered: deque[Track] = deque(maxlen=_REMEMBERED)
        self._shot = 0
        self._tracks, self._turn = 0, threading.Lock()
        self._time, self._checked = -math.inf, monotonic()

    def push(self, image: Image, seconds: float) -> list[Event]:
        """The events that one picture brings: a (height, width, 3) or grey array of uint8."""
        image = np.asarray(image)
        require(
            image.dtype == np.uint8
            and image.size
            and image.ndim >= 2
            and image.shape[2:] in ((), (3,)),
            f"a picture must be uint8 of shape (height, width, 3) or (height, width), "
            f"not {image.dtype} {image.shape}",
        )
        # Always a copy: the chain looks back at frames, and callers reuse their buffers.
        conversion = cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR
        is_bgr = image.ndim == 3 and self._channels == "bgr"
        image = image.copy() if is_bgr else cv2.cvtColor(image, conversion)
        return self.push_frame(Frame(image, float(seconds)))

    def push_frame(self, frame: Frame) -> list[Event]:
        with self._turn:
            require(
                self._time < frame.time < math.inf,
                f"times must rise, but {frame.time} came after {self._time}",
            )
            self._time = frame.time
            is_due = monotonic() - self._checked >= _GALLERY_CHECK_SECONDS
            events = self._follow_gallery() if is_due else []
            chunks = self._chain.step(frame)
            self._shot += self._chain.is_cut
            return events + list(self._events(chunks))

    def flush(self) -> list[Event]:
        """Everyone leaves. Call it when the source ends or breaks; times may then start again."""
        with self._turn:
            self._time, events = -math.inf, list(self._events(self._chain.flush()))
            self._departed.clear()
            self._remembered.clear()
            return events

    def _follow_gallery(self) -> list[Event]:
        self._checked, events = monotonic(), []
        try:
            _, recipe, matcher = self._gallery.fitted()
        except StoreError, NotFoundError:
            # Emptied or being replaced: name nobody until it is back.
            recipe, matcher = self._recipe, None
        if matcher is self._matcher:
            return []
        if recipe != self._recipe:
            self._matcher = None
            events = list(self._events(self._chain.flush()))
            self._recipe, self._chain = recipe, Chain(recipe.front_end, live=True)
        self._matcher, self._departed = matcher, {}
        self._remembered.clear()
        for face in self._in_view.values():
            face.so_far, face.samples, face.due, face.waiting = self._accumulator(), 0, 1, ()
            if matcher is None or face.last.name not in matcher.names:
                face.last, face.named = replace(face.last, name=None, confidence=None), None
        return events

    def _accumulator(self) -> Accumulator:
        return Accumulator(self._matcher.scoring if self._matcher else None)

    def _events(self, chunks: Iterable[TrackChunk]) -> Iterator[Event]:
        for chunk in chunks:
            if chunk.track not in self._in_view:
                if not (chunk.is_face and len(chunk.trajectory)):
                    continue
                self._tracks += 1
                start, *box = chunk.trajectory[0].tolist()
                yield (entered := Event("enter", self._tracks, start, Box(*box)))
                self._in_view[chunk.track] = _InView(
                    self._accumulator(), entered, entered, self._shot
                )
            face = self._in_view[chunk.track]
            if len(chunk.trajectory):
                time, *box = chunk.trajectory[-1].tolist()
                face.last = replace(face.last, time=time, box=Box(*box))
            if self._matcher:
                yield from self._judge(face, chunk, self._matcher)
            if chunk.is_last:
                if face.named and face.last.name:
                    self._departed[face.last.name] = face.claim(face.named)
                    if not face.named.decision.is_lent:
                        self._remembered.append(face.spanning(face.named.track))
                yield replace(self._in_view.pop(chunk.track).last, event="leave")

    def _judge(self, face: _InView, chunk: TrackChunk, matcher: Matcher) -> Iterator[Event]:
        face.samples, face.waiting = face.samples + len(chunk.samples), face.waiting + chunk.samples
        # As in a file, a mere glimpse earns no name by leaving.
        has_lasted = face.last.time - face.first.time >= SLIVER * SHORTEST
        is_due = face.samples >= (1 if chunk.is_last and has_lasted else face.due)
        if not (is_due or len(face.waiting) >= _MOST_WAITING):
            return
        face.so_far.trajectories.clear()  # or a face that stays for days would fill the memory
        chunk, face.waiting = replace(chunk, samples=face.waiting), ()
        try:
            face.so_far.add(chunk)
        except RefittedError:
            self._checked = -math.inf
            return
        if is_due and (track := face.so_far.track(is_face=True)):
            face.due = 2 * face.samples
            cluster = Cluster((track := face.spanning(track),))
            decision = judge(cluster, matcher, self._policy)
            if not (decision.name or face.named) and self._remembered:
                linked = assign([*self._remembered, track], matcher, self._policy)
                decision = next(e.decision for e in linked if e.track.number == track.number)
            # Poorer frames do not undo a name. Only a better claim does.
            if decision.name or not face.named:
                face.named = Assignment(track, cluster, decision)
                yield from self._settle(matcher, face.last.time)

    def _settle(self, matcher: Matcher, now: float) -> Iterator[Event]:
        """Let the claims of all who are in view compete, and tell what that changes."""
        claims = [
            (face.claim(face.named, now), face) for face in self._in_view.values() if face.named
        ]
        claims.sort(
            key=lambda claim: -claim[0].decision.log_odds - CLEAR_LEAD * bool(claim[1].last.name)
        )
        earlier = list(self._departed.values())
        settled = list(exclusive(earlier + [each for each, _ in claims], matcher))
        # Those who lose a name say so first.
        for each, (_, face) in reversed(list(zip(settled[len(earlier) :], claims, strict=True))):
            name = each.decision.name
            face.named = each if name else None
            if name != face.last.name:
                confidence = each.decision.candidates[0].confidence if name else None
                event: Literal["revised", "identified"] = (
                    "revised" if face.last.name else "identified"
                )
                face.last = replace(face.last, event=event, name=name, confidence=confidence)
                yield face.last
