"""What every row of `SCORERS` and `FEATURES` promises."""

import math
from dataclasses import fields
from typing import get_type_hints

import numpy as np
import pytest

from vfr.errors import SettingsError
from vfr.features import FEATURES
from vfr.records import Box, Crop, Face, FaceSet
from vfr.scorers import SCORERS, score_track
from vfr.scorers.base import FrameModel
from vfr.store.packing import pack, unpack

VARIATIONS = [
    ("wdspp", {"classifier": "euclidean"}),
    ("wdspp", {"classifier": "svm"}),
    ("wdspp", {"classifier": "src"}),
    ("pltsa", {"supervised": True, "tangents": 0}),
    ("crc", {"relative": True}),
    ("knn", {"neighbours": 3}),
    ("dual-dictionary", {"norm": "l1", "masked": True}),
    ("dual-dictionary", {"shared_atoms": 0}),
    ("chisd", {"cap": 0.3}),
]
every_scorer = pytest.mark.parametrize(
    "scorer",
    [pytest.param(kind(), id=name) for name, kind in SCORERS.items()]
    + [pytest.param(SCORERS[name](**more), id=f"{name}-{more}") for name, more in VARIATIONS],
)
FEATURE_NAMES = sorted(FEATURES.keys() - {"embedding"})  # that one needs a model folder
LOOKS = np.random.default_rng(0).random((4, 64))


def faces(person, count, seed=0):
    noise = np.random.default_rng([person, seed]).normal(0, 0.05, (count, 64))
    return (LOOKS[person] + noise).astype(np.float32)


def gallery():
    videos = [FaceSet(person, faces(person, 25)) for person in range(4)]
    return [*videos[:2], FaceSet(1, faces(1, 1, seed=1)), *videos[2:]]


@every_scorer
def test_a_stored_model_names_everyone_and_scores_frames_independently(scorer):
    model = scorer.fit(gallery())
    stored = unpack(get_type_hints(scorer.fit)["return"], pack(model))
    probes = [faces(person, 6, seed=2) for person in range(4)]
    scores = np.array([score_track(stored, probe, "mean") for probe in probes])
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert np.allclose(scores[0], score_track(model, probes[0], "mean"), rtol=1e-4, atol=1e-5)
    if isinstance(model, FrameModel):
        together = model.score_frames(np.vstack(probes))
        assert together.shape == (24, 4)
        assert np.allclose(together[-1], model.score_frames(probes[3][-1:]), rtol=1e-3, atol=1e-3)


AWKWARD = {
    "one person": [faces(0, 12)],
    "one photo": [faces(0, 1)],
    "one photo each": [faces(person, 1) for person in range(3)],
    "repeated frames": [np.repeat(faces(person, 1), 12, axis=0) for person in range(3)],
    "grey": [np.full((12, 64), 0.5, np.float32)] * 2,
    "black": [np.zeros((12, 64), np.float32)] * 2,
    "one black": [faces(0, 12), np.zeros((3, 64), np.float32)],
}


@pytest.mark.filterwarnings("error")
@every_scorer
def test_awkward_galleries_and_blank_probes_give_finite_scores(scorer):
    for name, people in AWKWARD.items():
        try:
            model = scorer.fit([FaceSet(*each) for each in enumerate(people)])
        except SettingsError:
            assert name != "one person"
            continue
        for probe in (faces(0, 1), np.zeros((2, 64), np.float32), np.ones((2, 64), np.float32)):
            scores = score_track(model, probe, "mean")
            assert scores.shape == (len(people),), name
            assert np.isfinite(scores).all(), name


@pytest.mark.parametrize("kind", [*SCORERS.values(), *map(FEATURES.get, FEATURE_NAMES)])
def test_bad_settings_are_refused_by_name(kind):
    bad = {int: [-1], float: [-math.inf, math.nan], str: ["nonsense"]}
    for field in fields(kind):
        for value in bad.get(type(field.default), []):
            with pytest.raises(SettingsError, match=field.name):
                kind(**{field.name: value})


@pytest.mark.parametrize("name", FEATURE_NAMES)
def test_every_feature_gives_independent_finite_rows_that_every_scorer_can_use(name):
    feature, rng = FEATURES[name](), np.random.default_rng(0)
    people = rng.integers(0, 240, (3, 1, 16, 16, 3)).repeat(4, axis=2).repeat(4, axis=3)
    images = (
        (people + rng.integers(0, 8, (3, 4, 64, 64, 3))).astype(np.uint8).reshape(-1, 64, 64, 3)
    )
    crops = [Crop(image, Face(Box(0, 0, 64, 64))) for image in [*images, 0 * images[0]]]
    patches = np.stack([feature.patch(crop) for crop in crops])
    rows = feature.describe(patches)
    assert rows.dtype == np.float32
    assert np.isfinite(rows).all()
    assert np.allclose(rows[:1], feature.describe(patches[:1]), atol=1e-5)
    sets = [FaceSet(person, rows[4 * person : 4 * person + 3]) for person in range(3)]
    for kind in SCORERS.values():
        assert score_track(kind().fit(sets), rows[7:8], "mean").argmax() == 1, kind
