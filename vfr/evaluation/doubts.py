"""What about a data set would make its figures mean something else than they seem to."""

from collections.abc import Iterator, Sequence

from vfr.errors import require
from vfr.evaluation.data import Dataset, Split
from vfr.wording import some


def doubts(dataset: Dataset, splits: Sequence[Split], fingerprints: Sequence[str]) -> Iterator[str]:
    items = dataset.items
    strangers = {items[place].label for place in dataset.places("stranger")}
    both = sorted(strangers & set(dataset.by_label()))
    require(not both, f"{some(both)} cannot be a stranger and also enrolled or a probe")
    enrolled = {items[place].label for split in splits for place in split.gallery}
    if never := [label for label in dataset.by_label() if label not in enrolled]:
        yield f"Never in a gallery, so counted as strangers: {some(never)}."
    copies: set[str] = set()
    for split in splits:
        contents = {fingerprints[place] for place in split.gallery}
        copies.update(
            items[place].name for place in split.probes if fingerprints[place] in contents
        )
    if copies:
        yield f"These probes are copies of gallery items, which flatters: {some(sorted(copies))}."
