"""Finding the clips under the paths that a user gives."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vfr.errors import MediaError
from vfr.media.files import contents, is_folder
from vfr.media.frame_folder import is_frame_folder


def find_probes(paths: Iterable[Path]) -> list[Path]:
    """One path for each clip. What cannot be read stays, so that `open_clip` can say why."""
    return [probe for path in paths for probe in list(_clips_under(path, set())) or [path]]


def _clips_under(path: Path, seen: set[Path]) -> Iterator[Path]:
    """The files and frame folders at or under `path`. Folders in `seen` are not entered again."""
    if not is_folder(path):
        yield path
    elif path.resolve() not in seen:
        seen.add(path.resolve())
        try:
            children = contents(path)
        except MediaError:
            yield path
            return
        if is_frame_folder(path):
            yield path
        else:
            for child in children:
                yield from _clips_under(child, seen)
