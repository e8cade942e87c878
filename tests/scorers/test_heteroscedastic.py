"""The default scorer beside standard PLDA, on people drawn from the model itself."""

import numpy as np
import pytest

from tests.shared import ARCFACE, VIDEO, needs_shared
from vfr.evaluation.metrics import sign_test
from vfr.gallery.recipe import RECIPES
from vfr.records import FaceSet
from vfr.scorers import SCORERS, Hplda, StandardPlda, score_track

PEOPLE, SIZE, RANK, PROBES = 15, 30, 3, 60


def wins_and_losses(seed, frames, *, different):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(PEOPLE, 6)) @ rng.normal(0, 0.2, (6, SIZE))
    within = np.broadcast_to(
        rng.normal(0, 0.7, (PEOPLE if different else 1, RANK, SIZE)), (PEOPLE, RANK, SIZE)
    )
    count = frames + PROBES
    noise = rng.normal(0, 0.7, (PEOPLE, count, SIZE))
    faces = centres[:, None] + rng.normal(size=(PEOPLE, count, RANK)) @ within + noise
    sets = [FaceSet(person, own[:frames]) for person, own in enumerate(faces)]
    probes, truth = faces[:, frames:].reshape(-1, SIZE), np.arange(PEOPLE).repeat(PROBES)
    ours, theirs = (
        kind(6, RANK).fit(sets).score_frames(probes).argmax(axis=1) == truth
        for kind in (Hplda, StandardPlda)
    )
    return int((ours & ~theirs).sum()), int((theirs & ~ours).sum())


@pytest.mark.parametrize("seed", range(3))
def test_it_clearly_wins_where_covariances_differ(seed):
    wins, losses = wins_and_losses(seed, 60, different=True)
    assert wins - losses > 0.1 * PEOPLE * PROBES and sign_test(wins, losses) < 1e-6


@pytest.mark.parametrize(("frames", "different"), [(60, False), (5, False), (5, True)])
def test_it_does_not_clearly_lose_with_equal_covariances_or_few_frames(frames, different):
    counts = (wins_and_losses(seed, frames, different=different) for seed in range(3))
    wins, losses = np.sum(list(counts), axis=0).tolist()
    assert wins >= losses or sign_test(wins, losses) > 0.05


@pytest.mark.parametrize("name", SCORERS)
def test_every_scorer_learns_from_augmented_faces(name):
    rng = np.random.default_rng(0)
    faces = (rng.random((3, 1, 1, 64)) + rng.normal(0, 0.1, (3, 6, 3, 64))).astype(np.float32)

    def scores(copies):
        sets = [
            FaceSet(n, own[:, 0], own[:, 1:] if copies else None) for n, own in enumerate(faces)
        ]
        return score_track(SCORERS[name]().fit(sets), faces[0, :, 1], "mean")

    assert not np.allclose(scores(True), scores(False), rtol=1e-3, atol=0)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("recipe", ["classic", "neural"])
def test_local_models_follow_pose(recipe, monkeypatch):
    monkeypatch.syspath_prepend("scripts")
    from measuring.poses import follows_pose

    chosen = RECIPES[recipe].customised(models=ARCFACE)
    count, explained, by_chance = follows_pose(VIDEO / "pointing04", chosen, people=6)
    assert count >= 1.5 and explained > 2 * by_chance
