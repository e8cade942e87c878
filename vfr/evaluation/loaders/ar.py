"""AR (Martinez and Benavente, 1998): 26 cropped images a person, twelve of them occluded."""

import re
from dataclasses import replace
from pathlib import Path

from vfr.evaluation.data import Dataset, Item, Split
from vfr.evaluation.loaders.arrays import load_arrays
from vfr.evaluation.loaders.folders import folder_items, images_under
from vfr.evaluation.loaders.layout import LayoutError, folders_in
from vfr.wording import some

_IMAGES = 26
_FIRST_DAY, _SECOND_DAY = set(range(1, 8)), set(range(14, 21))
_SUNGLASSES, _SCARF = {8, 9, 10, 21, 22, 23}, {11, 12, 13, 24, 25, 26}
# The occluded images that join the first day's in training, and those that may be tested.
_CONDITIONS = {
    "unoccluded": (set(), set()),
    "sunglasses": ({8}, _SUNGLASSES),
    "scarf": ({11}, _SCARF),
    "mixed": ({8, 11}, _SUNGLASSES | _SCARF),
}
_EXPECTED = f"{_IMAGES} images a person in order: M-001-01.bmp..., a folder each, or fea and gnd"


def load_ar(path: Path) -> Dataset:
    if not path.is_dir():
        dataset = load_arrays(path)
    elif folders_in(path):
        dataset = Dataset("", folder_items(path, None, cropped=True))
    else:
        files = images_under(path)
        dataset = Dataset("", [Item(str(f), re.sub(r"[-_]\d+$", "", f.stem), f) for f in files])
    people = dataset.by_label()
    odd = [f"{len(own)} of {label}" for label, own in people.items() if len(own) != _IMAGES]
    if odd or not people:
        raise LayoutError(path, _EXPECTED, some(odd))

    def places(numbers: set[int]) -> tuple[int, ...]:
        return tuple(own[number - 1] for own in people.values() for number in sorted(numbers))

    splits = [
        Split(condition, places(_FIRST_DAY | known), places(_SECOND_DAY | occluded - known))
        for condition, (known, occluded) in _CONDITIONS.items()
    ]
    return replace(
        dataset,
        name="AR",
        cropped=not dataset.is_features,
        splits=lambda _: splits,
        scorers=("wdspp", "lda", "src", "crc", "dual-dictionary"),
    )
