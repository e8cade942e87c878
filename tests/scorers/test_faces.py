"""Accuracy on real faces, on a few splits. The floors leave room for the luck of a split."""

from math import isqrt

import numpy as np
import pytest
from scipy.io import loadmat

from tests.shared import IMAGES, needs_shared
from vfr.features.wavelet import Wavelet
from vfr.records import FaceSet
from vfr.scorers import SCORERS

pytestmark = needs_shared


def load(name):
    data = loadmat(IMAGES / name)
    side = isqrt(data["fea"].shape[1])
    return data["fea"].reshape(-1, side, side).mT.astype(np.float32), data["gnd"].ravel() - 1


def split(rows, labels, enrolled, seed=0):
    rng, rows = np.random.default_rng(seed), rows.reshape(len(rows), -1)
    people = [rng.permutation(rows[labels == person]) for person in np.unique(labels)]
    sets = [FaceSet(person, own[:enrolled]) for person, own in enumerate(people)]
    return sets, [own[enrolled:] for own in people]


def accuracy(name, sets, probes, **settings):
    named = SCORERS[name](**settings).fit(sets).score_frames(np.vstack(probes)).argmax(axis=1)
    return np.mean(named == np.repeat(np.arange(len(probes)), [len(own) for own in probes]))


@pytest.mark.parametrize("name", ["lslsr", "src", "nnls", "crc", "srlsr"])
def test_regression_classifiers_beat_the_nearest_neighbour_on_orl(name):
    orl = split(*load("orl/ORL_32x32.mat"), 7)
    assert accuracy(name, *orl) >= max(0.94, accuracy("knn", *orl))


def test_projections_see_through_the_lighting_of_yale_b():
    yale = split(*load("yaleb/YaleB_32x32.mat"), 10)
    for name, floor in {
        "wdspp": 0.885,
        "lda": 0.85,
        "dsnpe": 0.87,
        "spp": 0.8,
        "npe": 0.78,
    }.items():
        assert accuracy(name, *yale, classifier="euclidean") >= floor, name
    for classifier in ("svm", "src"):
        assert accuracy("wdspp", *yale, classifier=classifier) >= 0.86, classifier


def test_wavelets_beat_pixels_and_survive_alignment_on_orl():
    images, labels = load("orl/ORL_64x64.mat")
    orl = split(Wavelet().describe(images), labels, 5)
    assert accuracy("knn", *orl) >= accuracy("knn", *split(images, labels, 5)) + 0.03
    assert accuracy("pltsa", *orl) >= 0.87
    assert accuracy("lltsa", *orl) >= 0.87
    assert accuracy("pltsa", *orl, supervised=True, tangents=0, components=300, energy=0.98) >= 0.97


def test_the_error_term_and_its_mask_withstand_a_black_block():
    images, labels = load("orl/ORL_32x32.mat")
    sets = split(images, labels, 7)[0]
    images[:, 18:30, 10:22] = 0
    probes = split(images, labels, 7)[1]
    plain = accuracy("dual-dictionary", sets, probes)
    assert accuracy("crc", sets, probes) < plain
    assert accuracy("dual-dictionary", sets, probes, masked=True) > max(plain, 0.8)


@pytest.mark.parametrize("name", ["msm", "sanp", "ahisd", "chisd"])
def test_set_scorers_name_sets_of_five_orl_photos(name):
    sets, probes = split(*load("orl/ORL_32x32.mat"), 5)
    model = SCORERS[name]().fit(sets)
    named = [model.score_set(probe).argmax() for probe in probes[:10]]
    assert np.sum(named == np.arange(10)) >= 9
