"""The paths that a recording is at: which to name, and which are there no more."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vfr.errors import MediaError, NoSuchFileError
from vfr.media import media_files
from vfr.media.files import has_photo_suffix, is_folder, listing, reading, stamp
from vfr.media.probes import holds_footage
from vfr.results import Identification
from vfr.store.clips import ClipTables, Place


def placed(
    result: Identification, tables: ClipTables, clip: int, wanted: Collection[Path] | None = None
) -> Identification:
    """A clip's result under the best of its paths, with the others that still hold it listed."""

    def drawbacks(place: Place) -> tuple[bool, ...]:
        is_unwanted = wanted is not None and place.path not in wanted
        is_away = not os.path.lexists(place.path)
        return place.is_proxy, is_unwanted, bool(place.problem), is_away, not is_untouched(place)

    places = tables.places(clip)
    best, *others = sorted(places, key=drawbacks) if len(places) > 1 else places
    copies = tuple(each.path for each in others if not each.is_proxy and not each.problem)
    proxies = tuple(each.path for each in others if each.is_proxy)
    result = replace(result, source=best.path, content=best.content, copies=copies, proxies=proxies)
    return replace(result, status="partial", message=best.problem) if best.problem else result


def is_gone(path: Path) -> bool:
    """A folder is footage only by its frames. What may not be looked at may well be there."""
    try:
        with reading():
            path.stat()
        return is_folder(path) and not any(map(has_photo_suffix, media_files(path)))
    except MediaError as error:
        return isinstance(error, NoSuchFileError)


def moot(tables: ClipTables, walked: Sequence[Path], found: Iterable[Path]) -> list[Path]:
    """The paths that were never read and need not be, now that clips were `found` in `walked`.

    Were they kept, every search would go on warning of them.
    """
    found = set(found)

    def is_moot(path: Path) -> bool:
        is_walked = path not in found and any(map(path.is_relative_to, walked))
        if is_folder(path):
            listing(path)  # it may still be closed to us
            return is_walked or not holds_footage(path)
        if os.path.lexists(path):
            return not holds_footage(path)
        # An empty folder may be a disk that is not mounted.
        folder = next(each for each in path.parents if is_folder(each))
        return is_walked and any(map(folder.is_relative_to, walked)) and bool(listing(folder))

    paths = []
    for path, (clip, _) in tables.problems().items():
        with suppress(MediaError, StopIteration):
            paths += [path] * (clip is None and is_moot(path))
    return paths


def is_untouched(place: Place) -> bool:
    with suppress(MediaError):
        return stamp(place.path)[0] == place.content.stamp
    return False
