import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, roc_curve, top_k_accuracy_score

from vfr.evaluation import Item, metrics
from vfr.evaluation.figures import Naming, Paired, Row, Scored, figures_of, paired
from vfr.evaluation.trial import Answer, Outcome

seeds = st.integers(0, 10_000)
NONE = -np.inf


def scored(people, labels, scores, answers=None):
    probes = tuple(Item(label, label, np.zeros((1, 1))) for label in labels)
    return Scored(tuple(people), probes, Outcome(np.array(scores, float), answers, 1.0, 2.0))


@given(seeds)
def test_cmc_and_confusion_equal_scikit_learns(seed):
    rng, people = np.random.default_rng(seed), list("abcde")
    truth = rng.integers(5, size=40)
    scores = rng.standard_normal((40, 5)) + np.eye(5)[truth]
    figures = figures_of([scored(people, [people[t] for t in truth], scores)], 0.01)
    expected = [top_k_accuracy_score(truth, scores, k=k, labels=range(5)) for k in range(1, 5)]
    assert figures.cmc == pytest.approx([*expected, 1])
    assert figures.rank1 == pytest.approx(expected[0])
    counts = confusion_matrix(truth, scores.argmax(axis=1), labels=range(5))
    cells = {(people[i], people[j], count) for (i, j), count in np.ndenumerate(counts) if count}
    assert set(figures.confusion) == cells


@given(seeds, st.integers(0, 3))
def test_roc_and_eer_equal_scikit_learns_with_ties(seed, decimals):
    rng = np.random.default_rng(seed)
    genuine, impostors = rng.normal(1, 1, 30).round(decimals), rng.normal(0, 1, 90).round(decimals)
    false, true, _ = roc_curve(
        [1] * 30 + [0] * 90, np.append(genuine, impostors), drop_intermediate=False
    )
    ours = metrics.roc(genuine, impostors)
    np.testing.assert_allclose(ours, [false, true], atol=1e-12)
    crossing = brentq(lambda rate: 1 - rate - np.interp(rate, false, true), -1e-9, 1)
    assert metrics.equal_error_rate(*ours) == pytest.approx(crossing, abs=1e-6)


def test_no_threshold_accepts_a_probe_without_a_face():
    curve = metrics.roc(np.array([5, NONE, NONE, NONE]), np.array([1, NONE, NONE, NONE]))
    assert curve[1].max() == 0.25
    assert metrics.equal_error_rate(*curve) == pytest.approx(0.75)


@given(st.integers(1, 500), st.floats(0, 1))
def test_interval_equals_scipys(count, share):
    right = round(count * share)
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert metrics.wilson(right / count, count) == pytest.approx(tuple(expected), abs=1e-9)


def test_a_scorer_that_ties_everyone_is_at_chance():
    assert metrics.ranks(np.zeros((4, 4)), np.arange(4)).tolist() == [1, 2, 3, 4]


def test_open_set_worked_example():
    # One stranger in four may pass, so the threshold is the second best stranger's 4.
    rows = [
        ("a", [9, 0], Answer("a", 0.9, ("a",))),
        ("a", [4, 0], Answer()),  # right, but not above the threshold
        ("b", [8, 7], Answer("a", 0.9, ("a",))),
        ("b", [NONE, NONE], Answer()),
        ("b", [0, 5], Answer("b", 0.9, ("a", "b"))),
        ("x", [6, 0], Answer("a", 0.9, ("a",))),
        ("x", [0, 4], Answer(None, 0.1, ("b",))),
        ("", [1, 0], Answer()),
        ("", [NONE, NONE], Answer()),
    ]
    figures = figures_of([scored("ab", *zip(*rows, strict=True))], 0.25)
    assert (figures.probes, figures.right, figures.strangers, figures.no_face) == (5, 3, 4, 2)
    assert figures.cmc == (0.6, 0.8)
    assert figures.identification_rate == 0.4
    assert figures.naming == Naming(right=2, wrong=1, strangers_named=1, any_wrong=4)


def test_too_little_for_a_figure_is_said():
    figures = figures_of([scored("ab", "abx", [[1, 0], [0, 1], [0, 0]])], 0.01)
    assert (figures.deviation, figures.eer, figures.identification_rate) == (None, None, None)
    assert len(figures.notes) == 3


def test_repeating_the_same_probes_narrows_no_interval():
    first = scored("ab", "aabb", [[1, 0], [1, 0], [1, 0], [0, 1]])
    second = Scored(first.people, first.probes, Outcome(np.eye(2)[[0, 1, 0, 0]], None, 3.0, 2.0))
    figures = figures_of([first, second], 0.01)
    assert (figures.rank1, figures.deviation) == pytest.approx((0.5, 0.5 / 2**0.5))
    assert figures.interval == metrics.wilson(0.5, 4)
    assert (figures.fit_seconds, figures.match_seconds) == (2.0, 0.5)


@given(st.integers(0, 60), st.integers(1, 60))
def test_the_sign_test_is_scipys(wins, losses):
    assert metrics.sign_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_a_probe_in_several_trials_is_one_win_or_loss():
    probes = tuple(Item(name, "a", np.zeros((1, 1))) for name in "wxyz")

    def row(name, *trials):
        scores = (np.array([[hit, 1 - hit] for hit in own], float) for own in trials)
        trials = tuple(Scored(("a", "b"), probes, Outcome(own, None, 0, 0)) for own in scores)
        return Row("", name, None, None, trials)

    ours, theirs = row("ours", [1, 1, 0, 1], [1, 0, 0, 1]), row("it", [0, 0, 1, 1], [0, 1, 0, 1])
    assert paired(ours, theirs) == Paired("it", 1, 1, 1.0)
