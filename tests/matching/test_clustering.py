import numpy as np
import pytest

from tests.matching.made import PAIR, faces, like
from vfr.matching import clustering
from vfr.matching.regression import Regression
from vfr.records import Template
from vfr.vectors import unit

CALIBRATOR = Regression({"cosine": 10}, thresholds=(1.0, 2.0), tail=0.5)


def grouped(templates, evidence=lambda few, many: 0.0, new=None):
    rows = templates.astype(np.float32)
    own = clustering.Clustering(rows, lambda at: Template.of(rows[at]), evidence, CALIBRATOR, 0.01)
    return own.clusters(range(len(rows)) if new is None else new)


def test_clustering_in_cells_finds_the_people_and_mixes_none(monkeypatch):
    monkeypatch.setattr(clustering, "_EXACT_PAIRS", 200)
    rng = np.random.default_rng(0)
    people = np.append(rng.integers(300, size=1500), [300] * 500)
    templates = unit(rng.normal(size=(301, 128))[people] + rng.normal(0, 0.4, (2000, 128)))
    groups = grouped(templates.astype(np.float32))
    assert all(len(set(people[group])) == 1 for group in groups)
    assert len(groups) <= 1.03 * len(set(people))
    assert sorted(face for group in groups for face in group) == list(range(2000))


def test_a_chain_of_lookalikes_does_not_join_its_ends():
    angles = np.linspace(0, np.pi, 12)
    groups = grouped(np.stack([np.cos(angles), np.sin(angles)], axis=1))
    assert not any({0, 11} <= set(group) for group in groups)


def test_faces_known_to_be_two_people_stay_apart():
    assert len(grouped(np.ones((2, 4)))) == 1
    assert len(grouped(np.ones((2, 4)), lambda few, many: -np.inf)) == 2


def test_only_new_faces_are_offered():
    assert sorted(map(sorted, grouped(np.eye(4)[[0, 0, 1, 1]], new=[3]))) == [[0], [1], [2, 3]]


@pytest.mark.usefixtures("made_up_junk")
def test_many_photos_of_two_look_alikes_do_not_add_up_to_a_match():
    rng = np.random.default_rng(0)
    sisters = (ann := faces(rng, 1)[0]), like(rng, ann, 0.55)
    photos = [like(rng, each, 0.75) for each in sisters for _ in range(8)]
    rows = np.vstack([photos, faces(rng, 200)]).astype(np.float32)

    def sizes(calibrator):
        own = rows, lambda at: Template.of(rows[at]), lambda *_: 0.0, calibrator, 0.05
        return [len(each) for each in clustering.Clustering(*own).clusters(range(16)) if each[1:]]

    assert (sizes(PAIR), sizes(PAIR.across_clips())) == ([16], [8, 8])
