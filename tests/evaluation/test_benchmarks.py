"""MoBo, Honda/UCSD and AR end to end, on other faces in their layouts."""

import csv
from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat

from tests.evaluation.faces import columns, evaluated, framed, grey, refusal, save
from tests.shared import SHARED, needs_shared
from vfr.demo import PEOPLE, write_clip
from vfr.evaluation import Protocol, load_dataset
from vfr.evaluation.loaders.honda import STANDARD, TEST_VIDEOS
from vfr.evaluation.loaders.mobo import WALKS

RIVALS = ["hplda", "plda", "msm", "sanp"]


def mobo_file(path, people):
    cells = np.empty((people, 4), object)
    for person, walk in np.ndindex(cells.shape):
        cells[person, walk] = columns(person, range(2 * walk + 1, 2 * walk + 5)) / 255
    cells[-1, -1] = np.empty((0, 0))
    savemat(path, {"MOBO": cells})
    return path


def test_mobo_has_twelve_trials_of_everybody(tmp_path):
    data = load_dataset(mobo_file(tmp_path / "MOBO.mat", 25), benchmark="mobo")
    splits = Protocol().splits(data)
    assert (len(data.items), len({split.gallery for split in splits}), data.notes) == (99, 12, ())
    for split in splits:
        assert len(data.by_label(split.gallery)) == len(split.gallery) == 25
        assert sorted(split.gallery + split.probes) == list(range(99))
    for walk, split in enumerate(splits[:4], start=1):
        assert {data.items[place].name[-1] for place in split.gallery[:24]} == {str(walk)}
    for start in (0, 4, 8):
        assert len({place for split in splits[start : start + 4] for place in split.gallery}) == 99


def test_mobo_file_gives_the_papers_table(tmp_path):
    result = evaluated("mobo", mobo_file(tmp_path / "MOBO.mat", 3), "--set", "scorer.iterations=5")
    assert [method for _, method in result["rows"]] == RIVALS
    for row in result["rows"].values():
        assert (row["trials"], row["probes"]) == (12, 96)
        assert row["rank1"] > 0.7
    assert "11 sequences" in result["notes"][0]


def test_mobo_folders_are_read_from_the_frontal_camera(tmp_path):
    for person in PEOPLE[:2]:
        subject = tmp_path / "moboJpg" / f"04{person:03}"
        for place, walk in enumerate(WALKS[: 3 if person == PEOPLE[0] else 4]):
            for frame in range(2):
                face = np.roll(framed(person, place + 1), frame, axis=1)
                save(subject / walk / "vr07_7" / f"im02_1945{frame}.jpg", face)
                save(subject / walk / "vr03_7" / f"im00_1945{frame}.jpg", face * 0)
            save(subject / walk / "bgImage" / "im02_0.jpg", face)
        save(subject / "bgImage" / "vr07_7" / "im02_0.jpg", face)
    result = evaluated("mobo", tmp_path, "--scorer", "hplda")
    row = result["rows"]["all", "hplda"]
    assert "Camera vr07_7" in result["notes"][0]
    assert (row["trials"], row["probes"], row["no_face"]) == (12, 60, 0)
    assert row["rank1"] > 0.8
    chosen = load_dataset(tmp_path / "moboJpg", benchmark="mobo", camera="vr03_7")
    assert {path.name for path in chosen.paths} == {"vr03_7"}
    assert "vr03_7, vr07_7" in refusal("mobo", tmp_path, "--camera", "vr99", code=2)


@needs_shared
def test_honda_order_is_the_standard_one():
    with (SHARED / "data" / "splits" / "honda.csv").open() as file:
        rows = [(row["path"].split("/")[-1][:-4], row["role"]) for row in csv.DictReader(file)]
    roles = {"gallery": "train", "probe": "test"}
    assert [(name, roles[role]) for name, _, role in STANDARD] == rows


def test_honda_file_is_cut_at_50_and_100_frames(tmp_path, jobs):
    cells = np.empty((1, 59), object)
    for place, (_, person, role) in enumerate(STANDARD):
        numbers = (1, 3, 5, 7, 9) if role == "gallery" else (2, 4, 6)
        cells[0, place] = np.resize(
            columns(list(TEST_VIDEOS).index(person), numbers).T, (110, 400)
        ).T
    savemat(tmp_path / "honda_heq.mat", {"ImgData": cells})
    rows = evaluated("honda", tmp_path / "honda_heq.mat", "--scorer", "hplda")["rows"]
    assert [condition for condition, _ in rows] == ["50 frames", "100 frames", "all frames"]
    assert [row["published"] for row in rows.values()] == [None, None, 1]
    assert all(row["probes"] == 39 and row["right"] > 30 for row in rows.values())
    for trial, frames in zip(jobs, (50, 100, 110), strict=True):
        assert [len(own[0].vectors) for own in trial.gallery.values()] == [frames] * 20
        assert {len(probe.vectors) for probe in trial.probes} == {frames}


def test_honda_folders_in_any_letter_case(tmp_path):
    for name, person in zip(("Behzad", "chia", "DANNY"), PEOPLE, strict=False):
        for part, video, numbers in (("TRAINING/Videos", "", (1, 3)), ("testing/videos", 1, (2,))):
            frames = [framed(person, number) for number in numbers for _ in range(2)]
            write_clip(tmp_path / part / name / f"{name}{video}.AVI", frames)
    result = evaluated("honda", tmp_path)
    assert [method for condition, method in result["rows"] if condition == "all frames"] == RIVALS
    assert {(row["right"], row["published"]) for row in result["rows"].values()} == {(3, None)}
    assert "not the standard 20/39 split" in result["notes"][0]


def test_honda_keeps_to_the_standard_videos_among_more(tmp_path):
    for name, person, role in [*STANDARD, ("wei1", "wei", "probe")]:
        folder = tmp_path / ("Training" if role == "gallery" else "Testing") / "videos" / person
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.avi").touch()
    data = load_dataset(tmp_path, benchmark="honda")
    assert Counter(item.role for item in data.items) == {"gallery": 20, "probe": 39}
    assert not data.notes


def test_ar_occlusion_splits(tmp_path):
    for person, number in np.ndindex(2, 26):
        save(tmp_path / f"M-00{person}-{number + 1:02}.bmp", grey(PEOPLE[person], number % 10 + 1))
    data = load_dataset(tmp_path, benchmark="ar")
    numbers = {
        split.condition: [
            sorted({int(data.items[place].name[-6:-4]) for place in side})
            for side in (split.gallery, split.probes)
        ]
        for split in Protocol().splits(data)
    }
    first, second = list(range(1, 8)), list(range(14, 21))
    assert numbers == {
        "unoccluded": [first, second],
        "sunglasses": [[*first, 8], [9, 10, *second, 21, 22, 23]],
        "scarf": [[*first, 11], [12, 13, *second, 24, 25, 26]],
        "mixed": [[*first, 8, 11], [9, 10, 12, 13, *range(14, 27)]],
    }
    assert evaluated("ar", tmp_path, "--scorer", "knn")["rows"]["mixed", "knn"]["right"] == 34


@pytest.mark.parametrize(
    ("benchmark", "of_folder", "of_file"),
    [("mobo", "slowWalk", "MOBO{25,4}"), ("honda", "Training/videos", "ImgData{59}")],
)
def test_a_wrong_layout_shows_both_sides(tmp_path, benchmark, of_folder, of_file):
    save(tmp_path / "data" / "alice" / "1.png", grey(5, 1))
    savemat(tmp_path / "other.mat", {"fea": np.ones((3, 7))})
    message = refusal(benchmark, tmp_path / "data")
    assert of_folder in message
    assert "found alice/1.png" in message
    message = refusal(benchmark, tmp_path / "other.mat")
    assert of_file in message
    assert "found fea (3×7)" in message
