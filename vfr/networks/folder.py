"""Read a model folder's `models.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from vfr.errors import ModelError

_REQUIRED = {
    "detector": ("file", "sha256"),
    "embedder": ("file", "sha256", "size", "channels", "mean", "scale", "template"),
}


def read_folder(folder: Path, section: str) -> dict[str, Any]:
    """The settings of the folder's `detector` or `embedder`."""
    manifest = folder / "models.toml"
    try:
        settings = tomllib.loads(manifest.read_text(encoding="utf-8-sig")).get(section)
    except OSError as error:
        raise ModelError(f"cannot read {manifest}: {error.strerror}") from error
    except ValueError as error:
        raise ModelError(f"{manifest} is not valid UTF-8 TOML: {error}") from error
    if not isinstance(settings, dict):
        raise ModelError(f"{manifest} has no [{section}] table")
    if missing := [key for key in _REQUIRED[section] if key not in settings]:
        raise ModelError(f"[{section}] in {manifest} lacks {', '.join(missing)}")
    if section == "detector" and settings.pop("kind", "yunet") != "yunet":
        raise ModelError(f'[detector] in {manifest} must have kind = "yunet"')
    if section == "embedder":
        settings.setdefault("threshold", None)
    return settings | {
        "file": str(folder.absolute() / str(settings["file"])),
        "sha256": str(settings["sha256"]).lower(),
    }
