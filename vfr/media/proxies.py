"""Proxies: the small copies that cameras and editors make of a recording.

Names say which file may be whose proxy. Only their pictures say that it is.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from vfr.errors import MediaError
from vfr.media import kinds
from vfr.media.canvas import resized
from vfr.media.clip import Clip
from vfr.media.opening import open_clip
from vfr.media.paths import absolute, composed
from vfr.records import Floats

_WORD = r"prox(?:y|ies)|prx|low?[ _-]?res"
_FOLDER = re.compile(rf"sub|(?:.*[\W_])?(?:{_WORD})(?:[\W_].*)?")
# Sony ends the name with S03, Canon with _P, and editors with a word.
_ENDING = re.compile(rf"(?:s\d\d|_p|[\W_]*(?:{_WORD})(?:[\W_].*)?)$")
# Cameras number every card from 1, so a name can have many bearers.
_MOST_CANDIDATES = 4
_SAME_SECONDS, _MOMENTS, _THUMBNAIL = 0.25, 5, 48
# Of thumbnails whose greys have a deviation of 1: how much any part may differ, and all of it.
_MOST_ANYWHERE, _MOST_OVERALL = 0.5, 0.12


def candidates(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each video that is named as a proxy, those that may be its original, nearest first."""
    proxies, originals = {}, defaultdict[str, list[Path]](list)
    for path in (each for each in paths if kinds.suffix(each) in kinds.VIDEOS):
        stem = composed(path.stem).casefold()
        names = {_ENDING.sub("", stem)} - {stem}
        # A file in a folder of proxies may still be the original of one further in.
        marks = len(names) + _marks(path.parent)
        originals[stem].append(path)
        if marks:
            proxies[path] = marks, {stem, *names}
    found = {}
    for proxy, (marks, names) in proxies.items():
        own = [
            each
            for name in sorted(names)
            for each in originals[name]
            if each not in proxies or proxies[each][0] < marks
        ]
        own.sort(key=lambda each: -len(os.path.commonprefix([each.parts, proxy.parts])))  # noqa: RUF071
        if own:
            found[proxy] = own[:_MOST_CANDIDATES]
    return found


def is_proxy(proxy: Path, original: Path) -> bool:
    """Whether it is as long and no larger, and shows the same pictures from start to end."""
    with suppress(MediaError):
        small, large = open_clip(proxy), open_clip(original)
        lengths = small.expected_duration or 0, large.expected_duration or 0
        if not min(lengths) or max(lengths) - min(lengths) > _SAME_SECONDS:
            return False
        times = ((moment + 0.5) / _MOMENTS * min(lengths) for moment in range(_MOMENTS))
        is_same = all(_are_alike(_glance(small, time), _glance(large, time)) for time in times)
        return is_same and small.size[0] <= large.size[0]
    return False


@lru_cache(maxsize=16)
def _marks(folder: Path) -> int:
    return sum(bool(_FOLDER.fullmatch(each.casefold())) for each in absolute(folder).parts)


def _glance(clip: Clip, time: float) -> list[Floats]:
    """The frames about then, as two files' clocks can differ by one. Grading is taken out."""
    with closing(clip.frames(None, (max(time - 0.04, 0), time + 0.04))) as frames:
        greys = (cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY) for frame in frames)
        small = [resized(each, (_THUMBNAIL,) * 2).astype(np.float32) for each in greys]
    return [(each - each.mean()) / max(float(each.std()), 8) for each in small]


def _are_alike(some: list[Floats], others: list[Floats]) -> bool:
    differences = (np.abs(one - other) for one in some for other in others)
    return any(
        each.mean() < _MOST_OVERALL and cv2.blur(each, (3, 3)).max() < _MOST_ANYWHERE
        for each in differences
    )
