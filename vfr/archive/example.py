"""Search by a photo or clip: its main subject becomes the first person of a passing gallery."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vfr.errors import MediaError
from vfr.pipeline.crop import from_snapshot
from vfr.pipeline.enrol import describe_source, examine_to_enrol, face_sets, subject_of
from vfr.pipeline.match import Matcher
from vfr.pipeline.recipe import Recipe
from vfr.records import FaceSet
from vfr.scorers.cosine import Cosine
from vfr.store.index import Tables
from vfr.unknown import Roster, calibration_for, pair_cues

_COHORT = 75
# A face is kept out of the cohort unless this share of strangers would be as like the subject.
_STRANGERS_AS_ALIKE = 0.1


def looks_of_subject(probe: Path, recipe: Recipe) -> list[FaceSet]:
    recipe.check_models()
    try:
        footage = examine_to_enrol(probe, recipe)
    except MediaError as error:
        raise MediaError(f"{probe}: {error}") from error
    snapshots, _ = subject_of(footage, recipe)
    if not snapshots:
        raise MediaError(f"{probe}: no face found; use a picture that shows one from the front")
    crops = [from_snapshot(snapshot) for snapshot in snapshots]
    return face_sets(0, [describe_source(crops, recipe, is_photo=footage.is_photo)], looks=True)


def among_cohort(name: str, subject: Sequence[FaceSet], tables: Tables, recipe: Recipe) -> Matcher:
    """The subject, then nameless faces of the index.

    Alone, the subject's bar must allow for strangers filmed in the same room. The others show what
    strangers in this archive are really like.
    """
    sets, gauge = list(subject), calibration_for(recipe.look).pair
    if sample := tables.sample(2 * _COHORT):
        looks = tables.looks(sample)
        evidence = gauge.evidence(pair_cues(subject[0].vectors.mean(axis=0)[None], looks))[0]
        others = looks[evidence < gauge.bar(_STRANGERS_AS_ALIKE)][:_COHORT]
        sets += [FaceSet(person, look[np.newaxis]) for person, look in enumerate(others, start=1)]
    names = [name, *[""] * sets[-1].person]
    return Matcher(recipe, names, Roster.fit(sets), Cosine().fit(sets))
