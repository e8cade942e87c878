"""A folder of numbered images as a clip."""

import re
from collections.abc import Generator
from pathlib import Path

from vfr.errors import MediaError
from vfr.media.canvas import Canvas
from vfr.media.clip import Clip
from vfr.media.clock import DEFAULT_RATE
from vfr.media.files import contents, has_photo_suffix, media_files
from vfr.media.limits import VIDEO_SIDE
from vfr.media.photo import photo_size, read_photo
from vfr.media.sampling import Sampler
from vfr.records import Frame


class FrameFolder(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._files = media_files(path)
        self.size = photo_size(self._files[0])
        self.duration = self.expected_duration = len(self._files) / DEFAULT_RATE

    def times(self) -> list[float]:
        return [index / DEFAULT_RATE for index in range(len(self._files))]

    def frames(self, rate: float | None = None) -> Generator[Frame, None, None]:
        sampler = Sampler(rate)
        canvas = Canvas(self.size, VIDEO_SIDE)
        times = self.times()
        for file, time, following in zip(self._files, times, [*times[1:], None], strict=True):
            if sampler.keeps(time, following):
                try:
                    yield Frame(read_photo(file, canvas), time, 1 / DEFAULT_RATE, canvas.zoom)
                except MediaError as error:
                    self.damage = f"{file.name}: {error}"


def is_frame_folder(path: Path) -> bool:
    """Whether `path` holds nothing but two or more numbered images of one size."""
    try:
        files = contents(path)
        if len(files) < 2 or not all(map(has_photo_suffix, files)):
            return False
        if len({re.sub(r"\d+", "#", file.stem) for file in files}) > 1:
            return False
        return len({photo_size(file) for file in files}) == 1
    except MediaError:
        return False
