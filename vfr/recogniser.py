"""Recognise people in frames that the caller pushes, one at a time."""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from time import monotonic
from typing import Literal

import cv2
import numpy as np

from vfr.api import GalleryLike, as_gallery
from vfr.errors import StoreError, require
from vfr.gallery.derived import RefittedError
from vfr.paths import AnyPath
from vfr.pipeline.chain import Chain
from vfr.pipeline.gather import Gathering
from vfr.pipeline.join import Group
from vfr.pipeline.match import Matcher, Policy
from vfr.records import Box, Frame, Image, Stretch
from vfr.results import Event

# A track is judged each time that its samples double. Every look is one more chance for a
# stranger, so each gets this share of the false-accept rate.
_SHARE_OF_RATE = 1 / 4
_GALLERY_CHECK_SECONDS = 0.5


@dataclass
class _InView:
    gathering: Gathering
    start: float
    last: Event
    samples: int = 0
    due: int = 2


class Recogniser:
    """Gives `enter`, `identified` and `leave` events, and follows changes to its gallery.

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
        self._policy = replace(
            Policy(false_accept, closed_set), false_accept=false_accept * _SHARE_OF_RATE
        )
        self._channels = channels
        self._gallery = as_gallery(gallery, models)
        self._revision = self._gallery.revision()
        self._matcher: Matcher | None = self._gallery.matcher()
        self._recipe = self._matcher.recipe
        self._chain = Chain(self._recipe, live=True)
        self._in_view: dict[int, _InView] = {}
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
        if image.ndim == 2:
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        else:
            image = (
                cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if self._channels == "rgb" else image.copy()
            )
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
            return events + list(self._events(self._chain.step(frame)))

    def flush(self) -> list[Event]:
        """Everyone leaves. Call it when the source ends or breaks; times may then start again."""
        with self._turn:
            self._time = -math.inf
            return list(self._events(self._chain.flush()))

    def _follow_gallery(self) -> list[Event]:
        self._checked = monotonic()
        try:
            if (revision := self._gallery.revision()) == self._revision:
                return []
            matcher = self._gallery.matcher()
        except StoreError:
            # Emptied or being replaced: name nobody until it is back.
            revision, matcher = "", None
        self._revision, events = revision, []
        if matcher and matcher.recipe != self._recipe:
            self._matcher = None
            events = list(self._events(self._chain.flush()))
            self._recipe, self._chain = matcher.recipe, Chain(matcher.recipe, live=True)
        self._matcher = matcher
        for face in self._in_view.values():
            face.gathering, face.samples, face.due = self._gathering(), 0, 1
            if matcher is None or face.last.name not in matcher.names:
                face.last = replace(face.last, name=None, confidence=None)
        return events

    def _gathering(self) -> Gathering:
        return Gathering(
            self._matcher.score if self._matcher else None, self._recipe.options.fusion, keep=0
        )

    def _events(self, stretches: Iterable[Stretch]) -> Iterator[Event]:
        for stretch in stretches:
            if stretch.track not in self._in_view:
                self._tracks += 1
                start, *box = stretch.trail[0].tolist()
                entered = Event("enter", self._tracks, start, Box(*box))
                self._in_view[stretch.track] = _InView(self._gathering(), start, entered)
                yield entered
            face = self._in_view[stretch.track]
            if len(stretch.trail):
                time, *box = stretch.trail[-1].tolist()
                face.last = replace(face.last, time=time, box=Box(*box))
            if face.last.name is None:
                yield from self._judge(face, stretch)
            if stretch.is_last:
                yield replace(self._in_view.pop(stretch.track).last, event="leave")

    def _judge(self, face: _InView, stretch: Stretch) -> Iterator[Event]:
        if self._matcher is None:
            return
        face.gathering.trails.clear()  # or a face that stays for days would fill the memory
        try:
            face.gathering.add(stretch)
        except RefittedError:
            self._checked = -math.inf
            return
        face.samples += len(stretch.samples)
        if face.samples < (1 if stretch.is_last else face.due):
            return
        face.due = 2 * face.samples
        track = face.gathering.track(stretch.track, stretch.shot)
        verdict = self._matcher.verdict(Group((track,)), self._policy)
        taken = {
            other.last.name for other in self._in_view.values() if other.last.time >= face.start
        }
        if verdict.name and (verdict.name not in taken or self._recipe.options.categories):
            confidence = verdict.candidates[0].confidence
            face.last = replace(
                face.last, event="identified", name=verdict.name, confidence=confidence
            )
            yield face.last
