"""A folder of numbered images as a clip."""

import re
from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from statistics import median

import cv2

from vfr.errors import MediaError
from vfr.media.background import read_ahead
from vfr.media.canvas import resized
from vfr.media.clip import Clip
from vfr.media.clock import DEFAULT_RATE
from vfr.media.files import contents, has_photo_suffix, is_folder, media_files
from vfr.media.imaging import Easel, open_image
from vfr.media.limits import VIDEO_SIDE
from vfr.media.sampling import Sampler
from vfr.records import Frame, Image

_SIZES_CHECKED = 100
_PAIRS_COMPARED = 5
_THUMBNAIL = 32
# Mean change in grey level between thumbnails. A moving close-up stays below it.
_NEW_SHOT = 12


class FrameFolder(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._files = media_files(path)
        self.duration = self.expected_duration = len(self._files) / DEFAULT_RATE

    @cached_property
    def stills(self) -> bool:
        changes = []
        for index in _spread(len(self._files) - 1, _PAIRS_COMPARED):
            with suppress(MediaError):
                first, second = map(_thumbnail, self._files[index : index + 2])
                changes.append(float(cv2.absdiff(first, second).mean()))
        return median(changes or [0]) > _NEW_SHOT

    def frames(self, rate: float | None = None) -> Generator[Frame, None, None]:
        # Anyone may be in just one of a set of stills.
        return read_ahead(self._read(Sampler(None if rate and self.stills else rate)))

    def _read(self, sampler: Sampler) -> Generator[Frame, None, None]:
        easel = Easel(VIDEO_SIDE)
        bad: list[str] = []
        wanted = 0
        for index, file in enumerate(self._files):
            time = index / DEFAULT_RATE
            following = None if file is self._files[-1] else (index + 1) / DEFAULT_RATE
            if not sampler.keeps(time, following):
                continue
            wanted += 1
            try:
                image, whole = easel.read(file)
            except MediaError:
                whole = False
            if whole:
                self.size = easel.canvas.source
                yield Frame(image, time, 1 / DEFAULT_RATE, easel.canvas.zoom)
            else:
                bad.append(file.name)
        if len(bad) == wanted:
            raise MediaError("damaged: none of its frames can be read")
        if bad:
            self.damage = f"damaged at {bad[0]!r}: read {wanted - len(bad)} of {wanted} frames"


def is_frame_folder(path: Path) -> bool:
    """Whether the media in `path` are two or more numbered images of one size, and no more."""
    try:
        files = [entry for entry in contents(path) if not is_folder(entry) or contents(entry)]
    except MediaError:
        return False
    patterns = {re.sub(r"\d+", "0", file.stem) for file in files}
    numbered = len(patterns) == 1 and len({file.stem for file in files}) > 1
    if not numbered or not all(has_photo_suffix(file) and not is_folder(file) for file in files):
        return False
    sizes = set()
    for index in _spread(len(files), _SIZES_CHECKED):
        with suppress(MediaError), open_image(files[index]) as picture:
            sizes.add(picture.size)
    return len(sizes) == 1


def _spread(total: int, most: int) -> list[int]:
    """At most `most` indices, evenly over `total`."""
    count = min(total, most)
    return [step * total // count for step in range(count)]


def _thumbnail(file: Path) -> Image:
    image, _ = Easel(4 * _THUMBNAIL).read(file)
    return resized(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (_THUMBNAIL, _THUMBNAIL))
