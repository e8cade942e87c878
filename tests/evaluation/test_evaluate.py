"""Whole evaluations of given features."""

import csv
import json
import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from tests.command import run
from tests.evaluation.faces import evaluated, refusal
from tests.shared import IMAGES, needs_shared
from vfr.evaluation import Protocol, evaluate, load_dataset
from vfr.evaluation.trial import Trial
from vfr.store.cache import cache_folder

OWN_SCORER = """
from dataclasses import dataclass
import numpy as np

def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)

@dataclass
class Model:
    means: np.ndarray

    def score_frames(self, frames):
        return unit(frames) @ self.means.T

@dataclass(frozen=True)
class Mine:
    sign: float = 1.0

    def fit(self, sets):
        return Model(self.sign * unit(np.stack([unit(s.vectors).mean(axis=0) for s in sets])))

class Broken:
    def fit(self, sets):
        return 1 / 0

class Narrow:
    def fit(self, sets):
        return Model(np.ones((2, 16)))
"""


@pytest.fixture
def own_file(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_SCORER)
    return tmp_path / "mine.py"


def untimed(result):
    return [row | {"fit_seconds": 0, "match_seconds": 0} for row in result["rows"].values()]


def test_nearest_neighbour_equals_scikit_learns(features):
    data, protocol = load_dataset(features), Protocol(train=[2], trials=3)
    rows, labels = np.load(features).values()
    accuracies = [
        KNeighborsClassifier(1, metric="cosine")
        .fit(rows[list(split.gallery)], labels[list(split.gallery)])
        .score(rows[list(split.probes)], labels[list(split.probes)])
        for split in protocol.splits(data)
    ]
    figures = evaluate(data, protocol, scorers=["knn"]).rows[0].figures
    assert 0.5 < figures.rank1 < 1
    assert figures.rank1 == pytest.approx(np.mean(accuracies))
    assert figures.deviation == pytest.approx(np.std(accuracies, ddof=1))


@pytest.mark.parametrize("scorer", ["hplda", "lda"])
def test_shuffled_labels_score_at_chance(features, scorer):
    data = load_dataset(features)
    assert evaluate(data, scorers=[scorer]).rows[0].figures.rank1 > 0.7
    labels = np.random.default_rng(0).permutation([item.label for item in data.items]).tolist()
    items = [replace(item, label=label) for item, label in zip(data.items, labels, strict=True)]
    figures = evaluate(replace(data, items=items), scorers=[scorer]).rows[0].figures
    assert figures.interval[0] < 1 / 12 < figures.interval[1]
    assert figures.eer == pytest.approx(0.5, abs=0.1)


def test_one_seed_gives_the_same_table_twice(features):
    words = features, "--train", 2, "--trials", 2, "--noise", 0.2, "--no-cache", "--seed"
    first, again, other = (evaluated(*words, seed) for seed in (7, 7, 8))
    assert untimed(first) == untimed(again) != untimed(other)
    assert first["run"] == again["run"]
    assert first["run"]["seed"] == 7
    assert first["run"]["versions"]["numpy"] == np.__version__
    assert first["run"]["methods"]["hplda"]["scorer"]["kind"] == "hplda"


def test_a_scorer_object_is_fitted_on_the_gallery_alone(features):
    class Spy:
        def fit(self, sets):
            self.known = {row.tobytes() for each in sets for row in each.vectors}
            return self

        def score_set(self, frames):
            met.append((len(self.known), frames[0].tobytes() in self.known))
            return np.zeros(12)

    met = []
    (row,) = evaluate(features, Protocol(folds=[3]), scorers=[Spy()]).rows
    assert met == [(48, False)] * 72
    assert (row.method, row.figures.right) == ("Spy", 6)


def test_own_scorer_runs_in_the_workers_on_the_same_splits(features, own_file, with_workers):
    scorers = "cosine", f"{own_file}:Mine", f"{own_file}:Mine,sign=-1"
    rows = evaluated(features, *(f"--scorer={scorer}" for scorer in scorers))["rows"]
    assert rows["5 folds", "Mine"]["cmc"] == rows["5 folds", "cosine"]["cmc"]
    assert rows["5 folds", "Mine,sign=-1"]["right"] == 0


def test_own_scorer_from_a_module_is_never_taken_from_the_cache(
    features, own_file, monkeypatch, jobs
):
    monkeypatch.syspath_prepend(own_file.parent)
    for _ in range(2):
        evaluated(features, "--scorer", "mine:Mine")
    assert len(jobs) == 10


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_faults_of_a_scorer_are_one_line(features, own_file):
    assert re.search(
        r"mine.py:\d+: ZeroDivision", refusal(features, "--scorer", f"{own_file}:Broken")
    )
    assert "each of the 12 people" in refusal(features, "--scorer", f"{own_file}:Narrow")
    assert "cannot load" in refusal(features, "--scorer", f"{own_file}:Absent", code=2)
    assert "cannot pickle" in refusal(features, "--scorer", "threading:Lock", code=2)
    assert "bad setting" in refusal(features, "--scorer", f"{own_file}:Mine,sign=up", code=2)
    assert "is no scorer" in refusal(features, "--scorer", "builtins:dict", code=2)
    assert "choose from hplda" in refusal(features, "--scorer", "best", code=2)


def test_a_setting_goes_to_the_methods_that_have_it(features):
    words = (
        features,
        "--folds",
        2,
        "--scorer",
        "knn",
        "--scorer",
        "knn,neighbours=5",
        "--scorer",
        "crc",
    )
    methods = evaluated(*words, "--set", "neighbours=3")["run"]["methods"]
    assert [each["scorer"].get("neighbours") for each in methods.values()] == [3, 5, None]
    assert "no setting 'nabours'" in refusal(*words, "--set", "nabours=3", code=2)


def test_a_stopped_run_resumes(features, own_cache, jobs, monkeypatch):
    def stopping(trial, run_trial=Trial.__call__):
        if len(jobs) == 3:
            raise KeyboardInterrupt
        return run_trial(trial)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trial, "__call__", stopping)
        evaluate(features)
    resumed = evaluated(features)
    assert len(jobs) == 5
    assert untimed(resumed) == untimed(evaluated(features, "--no-cache"))


def test_the_cache_is_private_and_a_damaged_entry_is_made_again(features, own_cache, jobs):
    evaluated(features, "--no-cache")
    assert not cache_folder().exists()
    first = evaluated(features)
    entry = next(cache_folder().iterdir())
    assert [path.stat().st_mode & 0o077 for path in (cache_folder(), entry)] == [0, 0]
    entry.write_bytes(entry.read_bytes()[:-9])
    assert untimed(evaluated(features)) == untimed(first)
    assert len(jobs) == 11
    evaluated(features, "--set", "fade=0")
    assert len(jobs) == 16


def test_a_cache_that_cannot_be_written_costs_only_a_note(features, monkeypatch):
    monkeypatch.setenv("VFR_CACHE", str(features))
    assert "Nothing was cached" in evaluated(features)["notes"][-1]


def test_outputs_agree_and_names_stay_text(features, tmp_path):
    rows, labels = np.load(features).values()
    names = ["=1+1", "<script>x", r"$\frac$ & 50%", "Zoë 李", *"efghijkl"]
    np.savez(data := tmp_path / "named.npz", features=rows, labels=np.array(names)[labels])
    files = {kind: tmp_path / kind for kind in ("csv", "latex", "answers", "scores", "report")}
    words = [f"--{kind}={path}" for kind, path in files.items()]
    result = run("evaluate", data, "--scorer", "hplda,within_rank=2", *words)
    (row,), answers = (
        list(csv.DictReader(files[kind].read_text("utf-8").splitlines()))
        for kind in ("csv", "answers")
    )
    with np.load(files["scores"]) as saved:
        right = sum(
            (
                saved[f"0_{n}_people"][saved[f"0_{n}_scores"].argmax(1)] == saved[f"0_{n}_labels"]
            ).sum()
            for n in range(5)
        )
        assert json.loads(saved["run"].item())["seed"] == 0
    assert right == int(row["right"]) == sum(each["rank"] == "1" for each in answers)
    page, latex = files["report"].read_text("utf-8"), files["latex"].read_text("utf-8")
    assert all(f"{right}/72" in text for text in (result.stdout, page, latex))
    assert answers[0]["label"] == "'=1+1"
    assert r"within\_rank" in latex
    assert "<script>x" not in page
    assert {each.strip() for each in re.findall("<th[^>]*>(.*?)</th>", page)[:5]} <= set(
        re.findall("<dt>(.*?)</dt>", page)
    )
    plots = [ElementTree.fromstring(b64decode(svg)) for svg in re.findall(r'base64,([^"]+)', page)]
    assert len(plots) == 4
    ticks = [
        text for plot in plots[:3] for text in plot.itertext() if re.fullmatch(r"[\d.]+%", text)
    ]
    assert max(float(each[:-1]) for each in ticks) == 100
    assert set(names) <= set(plots[-1].itertext())


def test_an_output_never_replaces_an_input(features, own_file, jobs):
    assert "is an input" in refusal(features, "--scores", features, code=2)
    assert "is an input" in refusal(
        features, f"--scorer={own_file}:Mine", "--csv", own_file, code=2
    )
    assert not jobs


@needs_shared
def test_wdspp_reaches_its_paper_on_extended_yale_b():
    data = IMAGES / "yaleb" / "YaleB_32x32.mat"
    (row,) = evaluate(data, Protocol(train=[10], trials=1), scorers=["wdspp"]).rows
    assert row.figures.rank1 == pytest.approx(row.published, abs=0.03)
