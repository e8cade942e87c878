"""The files to make of a run's results."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vfr.api import GalleryLike, as_gallery
from vfr.errors import require
from vfr.media.files import is_folder
from vfr.paths import AnyPath, Paths, Progress, as_paths
from vfr.report.annotate import check_video_output, write_annotated
from vfr.report.files import check_not_footage, check_outputs
from vfr.report.subtitles import write_srt, write_vtt
from vfr.report.tables import write_csv, write_mot
from vfr.report.timeline import write_report
from vfr.results import Identification

_NAME = "{name}"
_TEXT_WRITERS = {"vtt": write_vtt, "srt": write_srt, "mot": write_mot}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """`csv` and `report` hold every probe. The others hold one, so for several probes their paths
    need `{name}`, which stands for a probe's file name without its suffix.
    """

    csv: AnyPath | None = None
    vtt: AnyPath | None = None
    srt: AnyPath | None = None
    mot: AnyPath | None = None
    annotate: AnyPath | None = None
    report: AnyPath | None = None

    def check(self, sources: Paths, also_keep: Paths = ()) -> None:
        """Raise SettingsError now, not after the work, if these clips' files cannot be written."""
        sources = as_paths(sources)
        texts = [Path(path) for path in (self.csv, self.report) if path]
        texts += [path for kind in _TEXT_WRITERS for path in self._paths(kind, sources)]
        videos = self._paths("annotate", sources)
        check_outputs(texts + videos, sources + as_paths(also_keep))
        for path in texts:
            check_not_footage(path)
        for path in videos:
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
        readable = [result for result in results if result.status != "error"]
        sources = [result.source for result in readable]
        written: dict[Path, list[str]] = {}
        if self.csv:
            write_csv(results, Path(self.csv))
            written[Path(self.csv)] = []
        for kind, write in _TEXT_WRITERS.items():
            for result, path in zip(readable, self._paths(kind, sources), strict=False):
                write(result, path)
                written[path] = []
        videos = dict(zip(sources, self._paths("annotate", sources), strict=False))
        for result, path in zip(readable, videos.values(), strict=False):
            written[path] = write_annotated(result, path, progress)
        if self.report:
            enrolled = None if gallery is None else as_gallery(gallery)
            write_report(results, Path(self.report), enrolled, videos)
            written[Path(self.report)] = []
        return written

    def _paths(self, kind: str, sources: list[Path]) -> list[Path]:
        if not (pattern := getattr(self, kind)):
            return []
        require(
            len(sources) <= 1 or _NAME in str(pattern),
            f"--{kind} holds one clip, and there are {len(sources)}; "
            f"put {_NAME} in its path, as in '{_NAME}-faces{Path(pattern).suffix}'",
        )
        return [Path(str(pattern).replace(_NAME, _name(source))) for source in sources]


def _name(source: Path) -> str:
    return source.resolve().name if is_folder(source) else source.stem
