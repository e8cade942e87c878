"""Search by a photo or clip: its main subject becomes the first person of a passing gallery."""

from pathlib import Path

import numpy as np

from vfr.errors import MediaError
from vfr.gallery.enrolment import face_sets, main_subject
from vfr.gallery.recipe import Recipe
from vfr.matching.matcher import Exhaustive, Matcher
from vfr.matching.templates import Templates
from vfr.records import FaceSet, Floats
from vfr.scorers.cosine import Cosine
from vfr.store.index import Tables

# With fewer people than the first, a cohort says too little of what non-mates are like.
_SMALLEST_COHORT, _LARGEST_COHORT = 30, 75
# A face stays out if it matches the subject, or a member, at these false match rates.
_LIKE_SUBJECT, _LIKE_MEMBER = 0.1, 0.005


def subject_of(probe: Path, recipe: Recipe) -> FaceSet:
    """The main subject's descriptors."""
    recipe.check_models()
    try:
        vectors = main_subject(probe, recipe).vectors
    except MediaError as error:
        raise type(error)(f"{probe}: {error}") from error
    if vectors is None:
        raise MediaError(f"{probe}: no face found; use a picture that shows one from the front")
    return face_sets({0: [vectors]}, descriptors=True)[0]


def among_cohort(name: str, subject: FaceSet, tables: Tables, recipe: Recipe) -> Matcher:
    """The subject, then nameless faces of the index.

    Alone, the subject's threshold must allow for non-mates filmed in the same room. The others
    show what non-mates in this archive are really like.
    """
    # Enrolled people may be augmented, and then an index's faces, which are not, are no peers.
    others = [] if recipe.options.variants else _cohort(subject, tables, recipe)
    sets = [subject, *(FaceSet(n, each[None]) for n, each in enumerate(others, start=1))]
    scoring = Exhaustive(Cosine().fit(sets), "mean")
    return recipe.matcher([name, *[""] * len(others)], scoring, Templates.fit(sets))


def _cohort(subject: FaceSet, tables: Tables, recipe: Recipe) -> list[Floats]:
    """The templates of different people, none of them the subject."""
    calibrator, sample = recipe.linker.calibrator, tables.sample(4 * _LARGEST_COHORT)
    templates = np.stack([subject.vectors.mean(axis=0), *tables.templates(sample)])
    scores = calibrator.compare(templates, templates)
    members: list[int] = []
    for face in np.flatnonzero(scores[0, 1:] < calibrator.threshold(_LIKE_SUBJECT)) + 1:
        if (scores[face, members] < calibrator.threshold(_LIKE_MEMBER)).all():
            members.append(int(face))
    return list(templates[members[:_LARGEST_COHORT]]) if len(members) >= _SMALLEST_COHORT else []
