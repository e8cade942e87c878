"""Remember what was seen in each clip and how each trial went, so that a run resumes."""

import hashlib
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import TypeVar

from vfr.errors import VfrError
from vfr.report.files import replacing
from vfr.store.cache import cache_folder
from vfr.store.database import DamageError
from vfr.store.packing import pack, unpack

Entry = TypeVar("Entry")

LIBRARIES = (
    *("vfr", "numpy", "scipy", "scikit-learn", "av", "pillow"),
    *("opencv-contrib-python-headless", "opencv-contrib-python", "opencv-python"),
    *("onnxruntime", "onnxruntime-gpu", "onnxruntime-directml", "onnxruntime-rocm"),
)
_KEPT_SECONDS = 30 * 24 * 3600
# The code behind each kind of entry. A change to a scorer must not cost the decoding.
_SEEING = (
    *("media/*", "detectors/*", "networks/*", "features/*", "unknown/*", "records.py"),
    *("vectors.py", "evaluation/seeing.py", "pipeline/*"),
)
_ONLY_MATCHING = ("pipeline/match.py", "pipeline/decide.py", "pipeline/recipe.py")
_MATCHING = (
    *_ONLY_MATCHING,
    *("plda/*", "scorers/**/*.py", "settings.py"),
    *("evaluation/trial.py", "evaluation/supply.py", "evaluation/images.py"),
    "evaluation/schedule.py",
)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def versions() -> dict[str, str]:
    """Of the libraries that are installed."""
    return {name: found.version for name in LIBRARIES for found in distributions(name=name)}


@cache
def code_digest(*, matching: bool) -> str:
    """Changes with the code and libraries that see faces, or also with those that match them."""
    root = Path(__file__).parents[1]

    def files(patterns: tuple[str, ...]) -> set[Path]:
        return {path for pattern in patterns for path in root.glob(pattern) if path.is_file()}

    chosen = files(_SEEING + _MATCHING) if matching else files(_SEEING) - files(_ONLY_MATCHING)
    return digest(versions(), *(path.read_bytes() for path in sorted(chosen)))


class Cache:
    """A file an entry, for the owner's eyes only. Whatever is amiss with it only costs time."""

    def __init__(self, *, enabled: bool = True) -> None:
        self._folder = cache_folder() if enabled else None
        self.fault: str | None = None
        if self._folder:
            with suppress(OSError):
                for path in self._folder.iterdir():
                    if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                        path.unlink()

    def get(self, kind: type[Entry], key: str) -> Entry | None:
        if self._folder:
            with suppress(OSError, DamageError):
                entry = unpack(kind, (self._folder / key).read_bytes())
                (self._folder / key).touch(0o600)
                return entry
        return None

    def put(self, key: str, entry: object) -> None:
        if self._folder:
            try:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(self._folder / key, private=True) as draft:
                    draft.write_bytes(pack(entry))
            except (OSError, VfrError) as error:
                self.fault = f"Nothing was cached: {error}"
