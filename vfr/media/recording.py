"""Where a video file's pictures lie: in which stream, in which sections, and up to which seams."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from vfr.media.container import JOINABLE_FORMATS, format_of, open_container, open_extents
from vfr.media.files import reading, stamp
from vfr.media.packets import runs_on
from vfr.media.parts import UNSPLIT, Seams, seams_of
from vfr.media.sections import WHOLE, Section, transport_sections
from vfr.media.splice import Extent
from vfr.media.streams import count_pictures, has_several_films, video_stream


class Opened(NamedTuple):
    stream: av.VideoStream
    seams: Seams
    has_more_video: bool  # in other streams, as far as can be told before reading


class Recording:
    """It holds no file open between readings."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self._path, self.format = path, format_of(container)
        self.counts = count_pictures(container)
        self.stream_id = video_stream(container, self.counts).id

    @cached_property
    def sections(self) -> dict[Section, int]:
        """With the number of video streams that each one lists, where a file has such lists."""
        return _sections(self._path, stamp(self._path)) if self.format == "mpegts" else {WHOLE: 0}

    @cached_property
    def seams(self) -> Seams:
        return seams_of(self._path, self.stream_id) if self.format in JOINABLE_FORMATS else UNSPLIT

    @property
    def runs_on(self) -> bool:
        """Whether a file that could be joined from several has stamps that tell the time."""
        return WHOLE in self.sections and _runs_on(self._path, stamp(self._path))

    @contextmanager
    def opened(self, section: Section = WHOLE, *, alone: bool = False) -> Iterator[Opened]:
        """A section's video, with what it needs of a split recording's other parts."""
        start, end = section
        before, after = seams = Seams(
            UNSPLIT.before if start or alone else self.seams.before,
            UNSPLIT.after if end or alone else self.seams.after,
        )
        with reading():
            if before.extents or after.extents:
                own = Extent(self._path, start, (end or self._path.stat().st_size) - start)
                opening = partial(open_extents, [*before.extents, own, *after.extents])
            else:
                opening = partial(open_container, self._path, section)
            counts = self.counts
            if section != WHOLE or (counts and seams != UNSPLIT):
                with opening() as container:  # streams are numbered as they turn up
                    counts = count_pictures(container)
            with opening() as container:
                # PyAV knows nothing of a stream that is first listed in mid-file.
                is_late = self.sections.get(section, 0) > len(container.streams.video)
                stream = video_stream(container, counts)
                yield Opened(stream, seams, is_late or has_several_films(counts))


# These two read the whole file, and each of its pieces asks.
@lru_cache(maxsize=256)
def _sections(path: Path, _stamp: object) -> dict[Section, int]:
    with reading():
        return transport_sections(path)


@lru_cache(maxsize=256)
def _runs_on(path: Path, _stamp: object) -> bool:
    with suppress(av.FFmpegError), reading():
        with open_container(path) as container:
            recording = Recording(path, container)
        with recording.opened(alone=True) as opened:
            return runs_on(opened.stream)
    return False
