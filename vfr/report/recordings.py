"""`identify` answers for each file that it is given. What adds them up counts a recording once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vfr.errors import MediaError
from vfr.media.files import fingerprint, stamp
from vfr.media.proxies import candidates, is_proxy
from vfr.results import Identification


def once_each(results: Sequence[Identification]) -> tuple[list[Identification], list[str]]:
    """Without copies and proxies, and a line on each of those. An index's results have none."""
    own = {each.source: each for each in results if each.appearances and not each.id}
    repeats = {}
    for proxy, originals in candidates(own).items():
        found = (each for each in originals if own[each].is_whole and is_proxy(proxy, each))
        if original := next(found, None):
            repeats[proxy] = f"a proxy of {original}"
    repeats |= _copies([path for path in own if path not in repeats])
    kept = {each.source: each for each in results if each.source not in repeats}
    return [*kept.values()], [
        f"{path} is not counted, being {why}" for path, why in repeats.items()
    ]


def _copies(paths: Sequence[Path]) -> dict[Path, str]:
    sizes, firsts, copies = defaultdict[int, list[Path]](list), dict[str, Path](), {}
    for path in paths:
        with suppress(MediaError):
            sizes[stamp(path)[1]].append(path)
    for path in (each for own in sizes.values() if len(own) > 1 for each in own):
        with suppress(MediaError):
            if (first := firsts.setdefault(fingerprint(path), path)) != path:
                copies[path] = f"a copy of {first}"
    return copies
