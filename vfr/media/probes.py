"""Finding the clips under the paths that a user gives."""

from collections.abc import Iterable, Iterator
from os.path import isdir
from pathlib import Path

from vfr.errors import MediaError
from vfr.media.files import contents
from vfr.media.frame_folder import is_frame_folder


def find_probes(paths: Iterable[Path]) -> list[Path]:
    """One path for each clip. What cannot be read stays, so that `open_clip` can say why."""
    return [probe for path in paths for probe in list(clips_under(path, set())) or [path]]


def clips_under(path: Path, seen: set[Path]) -> Iterator[Path]:
    """The files and frame folders at or under `path`. Folders in `seen` are not entered again."""
    if not isdir(path):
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
                yield from clips_under(child, seen)
