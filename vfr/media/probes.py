"""Finding the clips under the paths that a user gives. No file is passed over in silence."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from vfr.errors import MediaError, notify
from vfr.media import kinds
from vfr.media.files import is_folder, listing
from vfr.media.frame_folder import is_frame_folder
from vfr.media.opening import open_clip
from vfr.media.paths import is_under
from vfr.media.streams import SoundOnlyError
from vfr.wording import counted, some


def find_probes(paths: Iterable[Path], under: Sequence[Path] | None = None) -> list[Path]:
    """One path for each clip. What cannot be read stays, so that `open_clip` can say why.

    With `under`, no link is followed out of those folders.
    """
    finder = Finder(keeps_unknown=True, under=under)
    probes = [probe for path in paths for probe in finder.clips(path)]
    finder.report()
    return probes


def holds_footage(path: Path) -> bool:
    """Whether a search of its folder would take it or anything in it. It may be unreadable."""
    finder = Finder(keeps_unknown=True)
    return any(finder.under(path, set())) if is_folder(path) else finder.is_wanted(path)


class Finder:
    """Walks folders, and counts the files in them that it leaves out.

    A file of no known kind may be footage. It is kept if `keeps_unknown`, to be reported as unread.
    """

    def __init__(self, *, keeps_unknown: bool, under: Sequence[Path] | None = None) -> None:
        self._keeps_unknown, self._roots = keeps_unknown, under
        self._outside: list[Path] = []
        self._left_out: list[Path] = []

    def clips(self, path: Path) -> list[Path]:
        found = list(self.under(path, set())) if self._is_allowed(path) else []
        return found or [path] * (not self._outside)

    def entries(self, folder: Path) -> list[Path]:
        """The folders and the footage directly in `folder`."""
        return [path for path in listing(folder) if self._is_allowed(path) and self.is_wanted(path)]

    def report(self) -> None:
        if files := self._left_out:
            names = some((path.name for path in files), 3)
            notify(f"{counted(len(files), 'file')} not read, being no video or photo: {names}")

        if links := self._outside:
            notify(f"not read, as they lead outside the allowed folders: {some(links, 3)}")

    def _is_allowed(self, path: Path) -> bool:
        if not (is_allowed := self._roots is None or is_under(path, self._roots)):
            self._outside.append(path)
        return is_allowed

    def under(self, path: Path, seen: set[Path]) -> Iterator[Path]:
        """Folders in `seen` are not entered again."""
        if not is_folder(path):
            yield path
        elif path.resolve() not in seen:
            seen.add(path.resolve())
            try:
                children = self.entries(path)
            except MediaError:
                yield path
                return
            if all(each.parent != path for each in self._outside) and is_frame_folder(path):
                yield path
                children = [each for each in children if kinds.suffix(each) not in kinds.PHOTOS]
            for child in children:
                yield from self.under(child, seen)

    def is_wanted(self, path: Path) -> bool:
        if kinds.suffix(path) in kinds.FOOTAGE or is_folder(path):
            return True
        if kinds.is_sidecar(path) or not path.is_file():
            return False
        try:
            if kinds.suffix(path) not in kinds.DOCUMENTS:
                return bool(open_clip(path))
        except SoundOnlyError:
            pass
        except MediaError:
            if _is_text(path):
                return False
            if self._keeps_unknown:
                return True
        self._left_out.append(path)
        return False


def _is_text(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(4096)
        return head.startswith((b"\xff\xfe", b"\xfe\xff")) or not set(head) & set(range(8))
    return False
