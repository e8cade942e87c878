"""A live source read in the background, so that its consumer always gets the newest frame."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from threading import Condition, Event, Thread
from time import monotonic

import av

from vfr.errors import MediaError
from vfr.records import Frame
from vfr.watching.live import Picture, Source

# Seconds before the first attempt to reconnect, and between later ones at most.
BACK_OFF = (0.5, 15.0)
_STEADY_SECONDS = 10.0  # a connection that lasted this long starts the back-off anew
_POLL_SECONDS = 0.1


@dataclass
class Tally:
    """How a watch has gone so far."""

    frames: int = 0  # examined
    dropped: int = 0
    breaks: int = 0
    seconds: float = 0.0  # since the first frame
    worst_lag: float = 0.0  # seconds from a frame's arrival until its events had been taken


@dataclass(frozen=True)
class Break:
    message: str


class Feed:
    """Frames and breaks. Times are seconds from the first frame, and run on through breaks."""

    def __init__(self, source: Source, tally: Tally, stop: Event) -> None:
        self._source, self._tally, self._stop = source, tally, stop
        self._closed = Event()
        self._origin: float | None = None
        self._time = -math.inf
        # What waits for the consumer, in the order in which it is handed over.
        self._changed = Condition()
        self._break: Break | None = None
        self._newest: tuple[Picture, float] | None = None
        self._error: Exception | None = None
        self._has_ended = False

    def read(self) -> Generator[Frame | Break]:
        """Until a recording ends or `stop` is set. Raises MediaError if no frame comes."""
        self._source.prepare()
        reader = Thread(target=self._run, name="vfr-live", daemon=True)
        reader.start()
        try:
            while not self._stop.is_set():
                with self._changed:
                    self._changed.wait_for(
                        lambda: self._break or self._newest or self._has_ended, _POLL_SECONDS
                    )
                    broken, newest, has_ended = self._break, self._newest, self._has_ended
                    self._break = self._newest = None
                if broken:
                    yield broken
                if newest:
                    yield from self._hand_over(*newest)
                if has_ended and self._error:
                    raise self._error
                if has_ended:
                    return
        finally:
            self._closed.set()
            reader.join(1.0)  # no longer: a stalled connection holds it until its timeout

    def _hand_over(self, picture: Picture, time: float) -> Iterator[Frame]:
        try:
            frame = picture.develop(time)
        except av.FFmpegError:
            self._tally.dropped += 1
            return
        self._tally.frames += 1
        self._tally.seconds = time
        yield frame
        self._tally.worst_lag = max(self._tally.worst_lag, self._now() - time)

    def _run(self) -> None:
        try:
            self._keep_connected()
        except Exception as error:
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def _keep_connected(self) -> None:
        pause, longest = BACK_OFF
        while not self._closed.is_set():
            began = monotonic()
            try:
                return self._play()
            except MediaError as error:
                message = f"{self._source.name}: {error}"
            # A source that never gave a picture is more likely mistyped than down.
            if self._origin is None or not self._source.reconnects:
                raise MediaError(message)
            was_up = self._origin + self._time >= began
            if self._origin + self._time - began > _STEADY_SECONDS:
                pause = BACK_OFF[0]
            with self._changed:
                self._tally.breaks += was_up
                self._offer(None)
                self._break = Break(f"{message}; trying again in {pause:g} s")
            self._closed.wait(pause)
            pause = min(2 * pause, longest)
        return None

    def _play(self) -> None:
        start = None
        with closing(self._source.pictures()) as pictures:
            for picture in pictures:
                time = self._now()
                start = time if start is None else start
                if picture.due is not None:
                    time = start + picture.due
                if self._closed.wait(max(time - self._now(), 0)):
                    return
                self._time = max(time, self._time + 1e-6)
                self._offer((picture, self._time))
        if start is None:
            raise MediaError("no picture of it can be decoded")

    def _offer(self, newest: tuple[Picture, float] | None) -> None:
        with self._changed:
            self._tally.dropped += self._newest is not None
            self._newest = newest
            self._changed.notify()

    def _now(self) -> float:
        now = monotonic()
        if self._origin is None:
            self._origin = now
        return now - self._origin
