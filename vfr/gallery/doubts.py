"""Notice enrolments that look mislabelled."""

from collections.abc import Iterator, Sequence

import numpy as np

from vfr.features import Embedding
from vfr.pipeline.enrol import Described
from vfr.pipeline.recipe import Recipe
from vfr.unknown import Roster, calibration_for, pair_cues

_FALSE_ALARMS = 0.002
# Two sources look like two people if this share of strangers would be as alike.
_STRANGERS_AS_ALIKE = 0.3


def doubts(
    source: Described,
    siblings: Sequence[Described],
    person: int,
    names: Sequence[str],
    roster: Roster,
    recipe: Recipe,
) -> Iterator[str]:
    """Warnings about one source of `person`, whose other sources are `siblings`."""
    if recipe.options.categories:
        return
    gauge = calibration_for(recipe.look).pair
    look = source.looks[:, 0].mean(axis=0)[None]
    evidence = gauge.evidence(pair_cues(look, roster.looks))[0]
    evidence[roster.owners == person] = -np.inf
    if evidence.max() >= gauge.bar(_FALSE_ALARMS / len(evidence)):
        yield f"{names[person]} and {names[roster.owners[evidence.argmax()]]} look like one person"
    # To LBP one person on two days is two people, so there this would be no news.
    if siblings and isinstance(recipe.look, Embedding):
        others = np.stack([each.looks[:, 0].mean(axis=0) for each in siblings])
        if gauge.evidence(pair_cues(look, others)).max() < gauge.bar(_STRANGERS_AS_ALIKE):
            yield f"{names[person]} looks like two people: this is unlike their other sources"
