"""Who is in view, as WebVTT and SubRip subtitles."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from vfr.errors import MediaError
from vfr.media import open_clip
from vfr.media.content import unchanged
from vfr.report.files import Kind, writing_text
from vfr.report.subjects import INCOMPLETE, PHOTO_SECONDS, InView, shown_until, subjects_of
from vfr.results import Identification

VTT = Kind("a WebVTT file", rb"WEBVTT", (".vtt",))
SRT = Kind("a SubRip file", rb"1\r?\n\d+:\d\d:\d\d,", (".srt",))
_WORD_JOINER = "\u2060"


def write_vtt(result: Identification, path: Path) -> None:
    with writing_text(path) as file:
        file.write("WEBVTT\n\n")
        file.writelines(_cues(result, ".", lambda text: html.escape(text, quote=False)))


def write_srt(result: Identification, path: Path) -> None:
    with writing_text(path) as file:
        file.writelines(_cues(result, ",", _without_markup))


def _without_markup(text: str) -> str:
    """SubRip has no escapes, so an invisible character breaks up tags, entities and arrows."""
    return re.sub(r"[<{\\]|&(?=\S)|--(?=>)", rf"\g<0>{_WORD_JOINER}", text)


def _cues(result: Identification, point: str, escape: Callable[[str], str]) -> Iterator[str]:
    offset = round(1000 * _start_offset(result))
    for number, (start, end, lines) in enumerate(_spans(result), start=1):
        text = "\n".join(map(escape, lines))
        times = " --> ".join(_stamp(offset + time, point) for time in (start, end))
        yield f"{number}\n{times}\n{text}\n\n"


def _start_offset(result: Identification) -> float:
    if result.start_offset is None:
        with suppress(MediaError):
            return open_clip(unchanged(result.source, result.content)).start_offset
    return result.start_offset or 0.0


def _spans(result: Identification) -> Iterator[tuple[int, int, list[str]]]:
    """Milliseconds in which nobody comes or goes. Many players show only one cue at a time."""
    in_view, caveat = InView(subjects_of(result)), [] if result.is_whole else [INCOMPLETE]
    changes = {0, result.duration or PHOTO_SECONDS}
    changes.update(time for each in result.appearances for time in (each.start, shown_until(each)))
    for start, end in pairwise(sorted({round(time * 1000) for time in changes})):
        if lines := [subject.label for subject, _ in in_view.at((start + end) / 2000)] + caveat:
            yield start, end, lines


def _stamp(milliseconds: int, point: str) -> str:
    seconds, milliseconds = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"
