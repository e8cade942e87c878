"""Evaluations of clips and photos, through the chain."""

import shutil

import numpy as np
import pytest

import vfr
from tests.command import json_lines, run
from tests.evaluation.faces import evaluated, framed, save
from tests.shared import ARCFACE, needs_shared
from vfr.demo import PEOPLE, film, write_clip
from vfr.evaluation import evaluate, load_dataset
from vfr.evaluation.inputs import Extraction

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Three people with a clip and a photo on each side, two strangers, and a clip of two."""
    folder = tmp_path_factory.mktemp("clips")
    for place, person in enumerate(PEOPLE[:4]):
        for part, numbers in (("gallery", (1, 3, 5)), ("probes", (2, 4, 6))):
            if place < 3 or part == "probes":
                own = folder / (part if place < 3 else "strangers") / f"person{person}"
                write_clip(own / "clip.mp4", film(person, numbers[:2], 0.8))
                save(own / "photo.png", framed(person, numbers[2]))
    both = zip(film(PEOPLE[0], [7], 0.8), film(PEOPLE[1], [7], 0.8), strict=True)
    pair = (np.hstack([ours, theirs[:, 64:256]]) for ours, theirs in both)
    write_clip(folder / "probes" / f"person{PEOPLE[0]}" / "pair.mp4", pair)
    return folder


@pytest.fixture
def photos(tmp_path):
    for person, number in np.ndindex(2, 2):
        part = "probes" if number else "gallery"
        save(tmp_path / part / f"p{person}" / "photo.png", framed(PEOPLE[person], number + 1))
    return tmp_path / "gallery", tmp_path / "probes"


@pytest.mark.parametrize("recipe", ["classic", pytest.param("neural", marks=needs_shared)])
def test_figures_are_those_of_enroll_and_identify(clips, tmp_path, recipe):
    models = ARCFACE if recipe == "neural" else None
    data = load_dataset(clips / "gallery", clips / "probes", strangers=clips / "strangers")
    (row,) = evaluate(data, recipes=[recipe], models=models, false_accept=0.05).rows
    (trial,) = row.trials
    vfr.enroll(clips / "gallery", tmp_path / "g.vfr", recipe=recipe, models=models)
    paths = [probe.content for probe in trial.probes]
    results = list(vfr.identify_all(paths, tmp_path / "g.vfr", false_accept=0.05))
    assert (row.figures.probes, row.figures.strangers) == (7, 2)
    assert row.figures.naming.right > 0
    assert max(len(result.appearances) for result in results) > 1
    for result, scores, answer in zip(
        results, trial.outcome.scores, trial.outcome.answers, strict=True
    ):
        theirs = {each.name: each.score for each in result.candidates}
        assert dict(zip(trial.people, scores, strict=True)) == pytest.approx(theirs, 1e-3, 0.01)
        assert answer.name == result.name
        assert answer.confidence == pytest.approx(result.candidates[0].confidence, abs=1e-3)
        assert set(answer.names) == {each.name for each in result.appearances} - {None}
    (closed,) = evaluate(data, recipes=[recipe], models=models, closed_set=True).rows
    assert closed.figures.naming is None
    np.testing.assert_allclose(closed.trials[0].outcome.scores, trial.outcome.scores, 1e-4)


def test_features_are_cached_by_content_and_settings(photos, tmp_path, own_cache, jobs):
    def decoded(*words):
        jobs.clear()
        evaluated(*photos, *words)
        return sum(isinstance(job, Extraction) for job in jobs)

    assert decoded() == 4
    (photos[1] / "p0" / "photo.png").rename(photos[1] / "p0" / "moved.png")
    assert decoded("--scorer", "knn", "--set", "fusion=max") == 0
    save(photos[1] / "p0" / "moved.png", framed(PEOPLE[0], 9))
    assert decoded() == 1
    assert decoded("--set", "variants=0") == 2  # only the enrolled photos are augmented
    assert decoded("--set", "pause=0.5") == 4


def test_no_face_and_a_bad_file_are_failures(photos, with_workers):
    save(photos[1] / "p0" / "wall.png", np.full((99, 99), 128, np.uint8))
    (photos[1] / "p1" / "broken.mp4").write_text("no video")
    for _ in range(2):  # the second time from the cache
        result = run("evaluate", *photos, "--json")
        (row,) = json_lines(result)[0]["rows"]
        assert (row["right"], row["probes"], row["no_face"], row["cmc"]) == (2, 4, 2, [0.5, 0.5])
        assert result.exit_code == 1
        assert result.stderr.count("Warning") == result.stderr.count("broken.mp4") == 1


def test_a_person_who_could_not_be_enrolled_is_no_stranger(photos):
    save(photos[0] / "p0" / "photo.png", np.full((99, 99), 128, np.uint8))
    result = evaluated(*photos)
    row = result["rows"]["all", "hplda"]
    assert (row["right"], row["probes"], row["strangers"]) == (1, 2, 0)
    assert "no face to enrol" in result["notes"][0]


def test_misspelt_labels_and_copies_are_pointed_out(photos):
    (photos[1] / "p0").rename(photos[1] / "P0")
    shutil.copy(photos[0] / "p1" / "photo.png", photos[1] / "p1" / "copy.png")
    misspelt, copied, *_ = evaluated(*photos)["notes"]
    assert "strangers: P0" in misspelt
    assert "copy.png" in copied


def test_a_recipe_that_samples_has_no_frame_limit(photos):
    result = evaluated(*photos, "--frames", 5, "--recipe", "classic", "--recipe", "paper-honda")
    assert list(result["rows"]) == [
        ("5 frames", "paper-honda/hplda"),
        ("all frames", "classic/hplda"),
        ("all frames", "paper-honda/hplda"),
    ]
    assert "full length only" in result["notes"][0]


def test_the_ablation_sweeps_frames_and_pairs_each_step_with_standard_plda(tmp_path):
    for person in (5, 6, 22):
        for name, photos in (("enrol", [1, 3]), ("probe", [2])):
            write_clip(tmp_path / f"p{person}" / f"{name}.mp4", film(person, photos, 0.6))
    rows = vfr.evaluate(tmp_path, vfr.Protocol(enrol=["enrol*"]), ablation=True).rows
    assert [row.method for row in rows[:3]] == [
        f"{step},faces=8" for step in ("plda", "hplda,shrinkage=1e12", "hplda")
    ]
    assert [row.paired and row.paired.baseline for row in rows] == [
        each for faces in (8, 32, 5000) for each in [None, *[f"plda,faces={faces}"] * 5]
    ]
    with pytest.raises(vfr.VfrError, match="no scorer"):
        vfr.evaluate(tmp_path, scorers=["knn"], ablation=True)
