"""Search by a photo or clip: its main subject becomes the first person of a passing gallery."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vfr.errors import MediaError
from vfr.pipeline.crop import from_snapshot
from vfr.pipeline.enrol import describe_source, examine_to_enrol, face_sets, subject_of
from vfr.pipeline.match import Matcher
from vfr.pipeline.recipe import Recipe
from vfr.records import FaceSet, Floats
from vfr.scorers.cosine import Cosine
from vfr.store.index import Tables
from vfr.unknown import Roster, calibration_for, pair_cues

# With fewer people than the first, a cohort says too little of what strangers are like.
_SMALLEST_COHORT, _LARGEST_COHORT = 30, 75
# A face stays out if fewer strangers than these would be as like the subject, or a member.
_LIKE_SUBJECT, _LIKE_MEMBER = 0.1, 0.005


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
    # Enrolled people may have variants, and then an index's faces, which have none, are no peers.
    others = [] if recipe.options.variants else _cohort(subject, tables, recipe)
    sets = [*subject, *(FaceSet(n, look[np.newaxis]) for n, look in enumerate(others, start=1))]
    names = [name, *[""] * sets[-1].person]
    return Matcher(recipe, names, Roster.fit(sets), Cosine().fit(sets))


def _cohort(subject: Sequence[FaceSet], tables: Tables, recipe: Recipe) -> list[Floats]:
    """The looks of different people, none of them the subject."""
    gauge, own = calibration_for(recipe.look).pair, subject[0].vectors.mean(axis=0)
    looks = np.stack([own, *tables.looks(tables.sample(4 * _LARGEST_COHORT))])
    evidence = gauge.evidence(pair_cues(looks, looks))
    members: list[int] = []
    for face in np.flatnonzero(evidence[0, 1:] < gauge.bar(_LIKE_SUBJECT)) + 1:
        if (evidence[face, members] < gauge.bar(_LIKE_MEMBER)).all():
            members.append(int(face))
    return list(looks[members[:_LARGEST_COHORT]]) if len(members) >= _SMALLEST_COHORT else []
