import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from vfr.errors import SettingsError
from vfr.records import FaceSet
from vfr.scorers import SCORERS
from vfr.scorers.projected import SvmModel
from vfr.scorers.sampling import varied_rows
from vfr.vectors import unit

RNG = np.random.default_rng(0)
LABELS = np.repeat(np.arange(3), 6)
ATOMS, PROBES = np.split(unit(RNG.normal(0.7, 1, (23, 40))), [18])
PROBE = PROBES[0]
SETS = [FaceSet(person, 5 * ATOMS[person == LABELS]) for person in range(3)]


def fitted(name, **settings):
    return SCORERS[name](**settings).fit(SETS)


def scores_of(code):
    return [-np.sum((PROBE - (code * (own == LABELS)) @ ATOMS) ** 2) for own in range(3)]


def lasso(**options):
    return Lasso(0.01 / 80, fit_intercept=False, tol=1e-12, **options).fit(ATOMS.T, PROBE).coef_


def ridge(atoms):
    return Ridge(0.01, fit_intercept=False).fit(atoms.T, PROBE).coef_


def frame_scores(name, **settings):
    return fitted(name, **settings).score_frames(2 * PROBES)[0]


def test_src_scores_the_class_residuals_of_the_lasso():
    assert np.allclose(frame_scores("src", iterations=500), scores_of(lasso()))


def test_crc_and_unblended_lslsr_are_ridge_regression():
    code = ridge(ATOMS)
    assert np.allclose(frame_scores("crc"), scores_of(code))
    assert np.allclose(frame_scores("lslsr", blend=0), scores_of(code))
    ratios = -np.array(scores_of(code)) / np.bincount(LABELS, code**2)
    assert np.allclose(frame_scores("crc", relative=True), -np.log(ratios))


def test_srlsr_is_ridge_regression_on_the_lassos_support():
    code = lasso()
    code[code != 0] = ridge(ATOMS[code != 0])
    assert np.allclose(frame_scores("srlsr", iterations=500), scores_of(code))


@pytest.mark.parametrize("blend", [0.2, 0.5, 0.9])
def test_lslsr_solves_its_stacked_least_squares(blend):
    affinities = lasso(positive=True)
    neighbours = ATOMS[affinities > affinities.mean()]
    roots = np.sqrt([1 - blend, *[blend / len(neighbours)] * len(neighbours)])
    system = np.vstack([*(root * ATOMS.T for root in roots), 0.1 * np.eye(18)])
    wanted = np.pad((roots[:, None] * np.vstack([PROBE, neighbours])).ravel(), (0, 18))
    expected = scores_of(np.linalg.lstsq(system, wanted)[0])
    assert np.allclose(frame_scores("lslsr", blend=blend, iterations=500), expected)


@pytest.mark.parametrize("neighbours", [1, 5])
def test_knn_names_a_class_with_the_most_votes(neighbours):
    shares = KNeighborsClassifier(neighbours).fit(ATOMS, LABELS).predict_proba(PROBES)
    named = fitted("knn", neighbours=neighbours).score_frames(PROBES).argmax(axis=1)
    assert np.array_equal(shares[np.arange(5), named], shares.max(axis=1))


@pytest.mark.parametrize("count", [12, 18])
def test_svm_weights_decide_as_the_machine_does(count):
    expected = LinearSVC(C=10, dual=False).fit(ATOMS[:count], LABELS[:count]).predict(ATOMS)
    model = SvmModel.learn(ATOMS[:count], LABELS[:count])
    assert np.array_equal(model.score_frames(ATOMS).argmax(axis=1), expected)


def test_msm_measures_the_smallest_principal_angle():
    angles = [subspace_angles(PROBES.T, each.vectors.T).min() for each in SETS]
    assert np.allclose(fitted("msm", energy=1).score_set(PROBES), -(np.sin(angles) ** 2))


def test_ahisd_is_a_least_squares_residual_and_never_above_chisd():
    directions = np.vstack([PROBES[1:] - PROBE, ATOMS[1:6] - ATOMS[0]])
    residual = np.linalg.lstsq(directions.T, PROBE - ATOMS[0])[1][0]
    affine = -fitted("ahisd", energy=1).score_set(PROBES)
    assert affine[0] == pytest.approx(residual**0.5)
    assert (affine <= -fitted("chisd").score_set(PROBES) + 1e-9).all()


def test_sanp_is_a_general_solvers_answer_to_the_unreduced_problem():
    sets = PROBES, ATOMS[:6]
    means = [rows.mean(axis=0) for rows in sets]
    axes = [np.linalg.svd(rows - rows.mean(axis=0))[2][: len(rows) - 1] for rows in sets]
    penalties = [0.1 * np.abs(0.02 * rows @ rows.mean(axis=0)).max() for rows in sets]

    def misfit(unknowns):
        v1, v2, plus, minus = np.split(unknowns, [4, 9, 20])
        p1, p2 = means[0] + v1 @ axes[0], means[1] + v2 @ axes[1]
        alpha, beta = np.split(plus - minus, [5])
        rebuilding = np.sum((p1 - alpha @ sets[0]) ** 2 + (p2 - beta @ sets[1]) ** 2)
        return np.sum((p1 - p2) ** 2) + 0.01 * rebuilding

    costs = np.pad(np.tile(np.repeat(penalties, [5, 6]), 2), (9, 0))
    bounds = [(None, None)] * 9 + [(0, None)] * 22
    best = minimize(
        lambda x: misfit(x) + costs @ x, np.zeros(31), bounds=bounds, method="SLSQP", tol=1e-15
    )
    for by_rank, factor in ((False, 1), (True, 9)):
        score = fitted("sanp", energy=1, by_rank=by_rank).score_set(PROBES)[0]
        assert -score == pytest.approx(factor * misfit(best.x), rel=1e-5)


@pytest.mark.parametrize("name", ["msm", "ahisd", "chisd", "sanp"])
def test_set_scorers_pool_lone_photos_and_take_a_persons_nearest_set(name):
    scorer, apart = SCORERS[name](), fitted(name).score_set(PROBES)
    photos = [FaceSet(0, row[None]) for row in ATOMS[:6]]
    model = scorer.fit([FaceSet(1, ATOMS[6:12]), *photos, FaceSet(1, ATOMS[12:])])
    assert np.allclose(model.score_set(PROBES), [apart[0], apart[1:].max()])


def test_exemplars_keep_a_rare_look():
    rows = np.vstack([ATOMS[0] + RNG.normal(0, 0.01, (200, 40)), ATOMS[1]])
    kept = varied_rows(rows, 3)
    assert len(kept) == 3
    assert np.allclose(kept[-1], ATOMS[1])


def test_masking_refuses_vectors_that_are_not_square_images():
    with pytest.raises(SettingsError, match="square images"):
        fitted("dual-dictionary", masked=True)
