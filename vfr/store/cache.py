"""The one folder in which vfr caches anything about faces."""

import os
import shutil
from pathlib import Path

from vfr.errors import notify


def cache_folder() -> Path:
    """Under `VFR_CACHE`, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("VFR_CACHE") or user_cache_path("vfr")) / "vfr-features"


def clear_cache() -> None:
    """Entries do not say whom they show, so forgetting anyone means forgetting all."""
    shutil.rmtree(folder := cache_folder(), ignore_errors=True)
    if os.path.lexists(folder):  # an evaluation may be writing to it
        notify(f"the cache {folder} is in use or protected, and may still hold faces; delete it")
