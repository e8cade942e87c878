"""What every kind of footage offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from vfr.media.sampling import Pace
from vfr.records import ALL, ClipInfo, Frame, Span


class Clip(ABC):
    """A video, a photo or a folder of frames. It holds no file open between readings."""

    is_photo = False
    threads = 0  # for decoding: by default as many as help, and with 1 the caller's own
    side: int | None = None  # pictures are read at most so long; by default as in `limits`
    frame_rate: str | None = None
    start_timecode: str | None = None
    pictures: tuple[str, ...] = ()  # a photo's pixels' hash, which outlasts an edit of its tags
    size = (0, 0)  # upright width and height in square source pixels, once a frame is read
    expected_duration: float | None = None  # the file's own claim, for progress bars
    # These two are known once `frames` is exhausted.
    duration = 0.0  # from the first frame's start to the last frame's end
    damage: str | None = None  # what went wrong and how far the clip was read

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def stills(self) -> bool:
        """Whether its pictures are separate shots that do not follow on from each other."""
        return False

    @property
    def start_offset(self) -> float:
        """Seconds for which a player has sound alone before the first frame."""
        return 0.0

    @abstractmethod
    def frames(self, pace: Pace | None = None, span: Span = ALL) -> Generator[Frame]:
        """Every frame that shows during `span`, or some of them at a `pace`.

        Raises MediaError if not one can be read.
        """

    def frames_within(self, spans: Sequence[Span]) -> Iterator[tuple[Span, list[Frame]]]:
        """Once `frames` is exhausted: all from one of those to a later one, where it can seek."""
        return iter(())

    def keys_near(self, times: Sequence[float]) -> list[float]:
        """Where reading could as well start afresh, near each of these times."""
        return []

    def info(self, shots: tuple[float, ...]) -> ClipInfo:
        """Once `frames` is exhausted."""
        timing = self.frame_rate, self.start_timecode, self.start_offset, shots
        return ClipInfo(
            self.is_photo, self.size, self.duration, self.damage, *timing, self.pictures
        )

    def times(self) -> list[float]:
        """Every frame's time."""
        return [frame.time for frame in self.frames()]
