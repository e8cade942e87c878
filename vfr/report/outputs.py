"""The files to make of a run's results."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vfr.api import GalleryLike, as_gallery
from vfr.errors import require
from vfr.media.files import is_folder
from vfr.paths import AnyPath, Paths, Progress, as_paths
from vfr.report.annotate import MP4, check_video_output, write_annotated
from vfr.report.files import CSV, HTML, Kind, check_outputs
from vfr.report.subtitles import write_srt, write_vtt
from vfr.report.tables import write_csv, write_mot
from vfr.report.timeline import write_report
from vfr.results import Identification

_NAME = "{name}"
_TEXT_WRITERS = {"vtt": write_vtt, "srt": write_srt, "mot": write_mot}
_KINDS = {
    "vtt": Kind("a WebVTT file", rb"WEBVTT", (".vtt",)),
    "srt": Kind("a SubRip file", rb"1\r?\n\d+:\d\d:\d\d,", (".srt",)),
    "mot": Kind("a MOTChallenge file", rb"(-?[\d.]+, ?){8}"),
    "annotate": MP4,
}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """`csv` and `report` hold every probe. The others hold one, so for several probes their paths
    need `{name}`, which stands for a probe's file name without its suffix. `-` is stdout.
    """

    csv: AnyPath | None = None
    vtt: AnyPath | None = None
    srt: AnyPath | None = None
    mot: AnyPath | None = None
    annotate: AnyPath | None = None
    report: AnyPath | None = None

    def check(self, sources: Paths, also_keep: Paths = ()) -> None:
        """Raise SettingsError now, not after the work, if these clips' files cannot be written."""
        names = clip_names(sources := as_paths(sources))
        outputs = [(Path(at), kind) for at, kind in ((self.csv, CSV), (self.report, HTML)) if at]
        for option, kind in _KINDS.items():
            outputs += [(path, kind) for path in self._paths(option, names).values()]
        check_outputs(outputs, sources + as_paths(also_keep))
        for path in self._paths("annotate", names).values():
            check_video_output(path)

    def write(
        self,
        results: Identification | Iterable[Identification],
        gallery: GalleryLike = None,
        progress: Progress | None = None,
    ) -> dict[Path, list[str]]:
        """The files written, each with its warnings. An unreadable probe gets none of its own.

        With a `gallery`, the report shows the enrolled faces. `progress` follows the videos.
        """
        results = [results] if isinstance(results, Identification) else list(results)
        self.check([result.source for result in results])
        names = clip_names([result.source for result in results])
        readable = {result.source: result for result in results if result.status != "error"}
        written: dict[Path, list[str]] = {}
        if self.csv:
            write_csv(results, Path(self.csv))
            written[Path(self.csv)] = []
        for kind, write in _TEXT_WRITERS.items():
            for source, path in self._paths(kind, names).items():
                if source in readable:
                    write(readable[source], path)
                    written[path] = []
        videos = self._paths("annotate", names)
        for source, path in videos.items():
            if source in readable:
                written[path] = write_annotated(readable[source], path, progress)
        if self.report:
            enrolled = None if gallery is None else as_gallery(gallery)
            write_report(results, Path(self.report), enrolled, videos)
            written[Path(self.report)] = []
        return written

    def _paths(self, kind: str, names: Mapping[Path, str]) -> dict[Path, Path]:
        if not (pattern := getattr(self, kind)):
            return {}
        require(
            len(names) <= 1 or _NAME in str(pattern),
            f"--{kind} holds one clip, and there are {len(names)}; "
            f"put {_NAME} in its path, as in '{_NAME}-faces{Path(pattern).suffix}'",
        )
        return {source: Path(str(pattern).replace(_NAME, name)) for source, name in names.items()}


def clip_names(sources: Iterable[Path]) -> dict[Path, str]:
    """A name for each that is its own on any file system: its stem, or as much more as it takes."""
    spellings = {source: _spellings(source) for source in sources}
    takers = Counter(each for own in spellings.values() for each in set(map(_folded, own)))
    return {
        source: next((each for each in own if takers[_folded(each)] == 1), f"{own[0]}-{number}")
        for number, (source, own) in enumerate(spellings.items(), start=1)
    }


def _spellings(source: Path) -> list[str]:
    """Such as `1`, `1.mp4`, `day1-1` and `day1-1.mp4`."""
    *folders, name = Path(os.path.abspath(source)).parts[1:] or ["clip"]  # noqa: PTH100
    ends = (name,) if is_folder(source) else (source.stem, name)
    depths = range(len(folders), -1, -1)
    return ["-".join([*folders[depth:], end]) for depth in depths for end in ends]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
