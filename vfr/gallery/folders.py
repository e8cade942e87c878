"""Who is to be enrolled from what."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from vfr.errors import MediaError, require
from vfr.media.files import contents, is_folder
from vfr.media.names import clean_name, name_recordings, names_a_recording
from vfr.media.probes import Finder
from vfr.wording import some


def find_people(paths: Iterable[Path], name: str | None = None) -> list[tuple[str, Path]]:
    """Pairs of a person and one of their clips.

    Without `name`, each file given, and each file or folder in a folder given, names its person.
    What cannot be read stays in the list, so that `open_clip` can say why.
    """
    finder = Finder(keeps_unknown=False)
    if name is not None:
        owned = [(clean_name(name), path) for path in paths]
    else:
        entries = [entry for path in paths for entry in _entries(path, finder.entries)]
        _check_they_name_people(entries)
        owned = [(clean_name(_label(entry)), entry) for entry in entries]
    pairs = [(person, source) for person, path in owned for source in finder.clips(path)]
    finder.report()
    return list(dict.fromkeys(pairs))


def _entries(path: Path, within: Callable[[Path], list[Path]] = contents) -> list[Path]:
    with suppress(MediaError):
        return within(path) or [path]
    return [path]


def _label(entry: Path) -> str:
    if not is_folder(entry):
        return entry.stem
    return entry.resolve().name if entry.name in ("", "..") else entry.name


def _check_they_name_people(entries: list[Path]) -> None:
    files = [entry for entry in entries if not is_folder(entry)]
    folders = [entry for entry in entries if is_folder(entry) and _entries(entry) != [entry]]
    suspects = [folder for folder in folders if names_a_recording(folder.name)]
    if name_recordings(file.stem for file in files):
        suspects = files
    shown = some((repr(each.name) for each in suspects), 2)
    require(
        not suspects,
        f"these look like one person's clips or photos ({shown}): "
        "say whose with `name`, or give each person a folder",
    )
