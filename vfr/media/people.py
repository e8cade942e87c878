"""Who is to be enrolled from what."""

from collections.abc import Iterable
from os.path import abspath, isdir
from pathlib import Path

from vfr.errors import require
from vfr.media.files import contents, media_files
from vfr.media.frame_folder import FrameFolder, is_frame_folder
from vfr.media.names import clean_name, look_like_one_person
from vfr.media.probes import clips_under


def find_people(paths: Iterable[Path], name: str | None = None) -> list[tuple[str, Path]]:
    """Pairs of a person and one of their clips."""
    if name is not None:
        return [(clean_name(name), clip) for path in paths for clip in _clips(path) or [path]]
    entries = [e for path in paths for e in (contents(path) or [path] if isdir(path) else [path])]
    require(
        not look_like_one_person(entry.stem for entry in entries if not isdir(entry)),
        "these look like one person's clips or photos: say whose with --name",
    )
    return [
        (clean_name(Path(abspath(entry)).name if isdir(entry) else entry.stem), clip)
        for entry in entries
        for clip in _clips(entry) or [entry]
    ]


def _clips(path: Path) -> list[Path]:
    return [
        source
        for clip in clips_under(path, set())
        for source in (
            media_files(clip) if is_frame_folder(clip) and FrameFolder(clip).stills else [clip]
        )
    ]
