"""Read a data set in any of the layouts that evaluation knows."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from vfr.errors import NoSuchFileError, require
from vfr.evaluation.data import Dataset
from vfr.evaluation.loaders.ar import load_ar
from vfr.evaluation.loaders.arrays import ARRAY_SUFFIXES, load_arrays
from vfr.evaluation.loaders.folders import folder_items, stranger_items
from vfr.evaluation.loaders.honda import load_honda
from vfr.evaluation.loaders.listing import load_listing
from vfr.evaluation.loaders.mobo import load_mobo
from vfr.media.paths import AnyPath, as_path
from vfr.settings import choose

BENCHMARKS: dict[str, Callable[[Path], Dataset]] = {
    "mobo": load_mobo,
    "honda": load_honda,
    "ar": load_ar,
}


def load_dataset(
    path: AnyPath,
    probes: AnyPath | None = None,
    *,
    strangers: AnyPath | None = None,
    benchmark: str | None = None,
    cropped: bool = False,
    camera: str | None = None,
    encoding: str = "utf-8-sig",
) -> Dataset:
    """A folder of people, a gallery folder with `probes`, a CSV list, or a .mat or .npz file.

    `benchmark` is "mobo", "honda" or "ar". With `cropped`, every image is a face already.
    """
    source = _existing(path)
    require(camera is None or benchmark == "mobo", "`camera` is for MoBo")
    require(
        probes is None or (source.is_dir() and not benchmark),
        "a folder of probes goes with a gallery folder only",
    )
    if benchmark:
        load = choose(BENCHMARKS, benchmark, "benchmark")
        dataset = load_mobo(source, camera) if camera else load(source)
    elif source.is_dir():
        items = folder_items(source, "gallery" if probes else None, cropped=cropped)
        if probes:
            items += folder_items(_existing(probes), "probe", cropped=cropped)
        dataset = Dataset(str(source), items)
    elif source.suffix.lower() in ARRAY_SUFFIXES:
        dataset = load_arrays(source)
    else:
        dataset = load_listing(source, encoding)
    cropped |= dataset.cropped
    if strangers:
        require(not dataset.is_features, "strangers among features are marked in their 'roles'")
        more = stranger_items(_existing(strangers), cropped=cropped)
        dataset = replace(dataset, items=[*dataset.items, *more])
    return replace(dataset, cropped=cropped, source=source)


def _existing(path: AnyPath) -> Path:
    if not (path := as_path(path)).exists():
        raise NoSuchFileError(f"{path}: no such file or folder")
    return path
