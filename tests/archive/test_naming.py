"""The share of wrong results, on plain records."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from vfr.archive.asking.naming import Naming
from vfr.matching.regression import Regression
from vfr.matching.said import Said
from vfr.store.index import GroupRow

MEANS = np.array([[1.0, 0]])
# Its scores are minus the log of the share of strangers who reach them.
MATCHER = SimpleNamespace(
    names=["ann"],
    calibrated=lambda probes, *_: np.array(probes[:, :1], float),
    calibrator=Regression({}),
    templates=SimpleNamespace(
        owners=np.zeros(1, int), means=MEANS, models=SimpleNamespace(means=MEANS)
    ),
)


def sure(rates, sizes):
    rows = {str(n): GroupRow(str(n), size, 1, 1, False, "") for n, size in enumerate(sizes)}
    templates = np.c_[-np.log(rates), np.ones(len(rates))]
    tables = SimpleNamespace(
        group=rows.get,
        templates=lambda keys: templates[[int(key) for key in keys]],
        sketches=lambda: (list(rows), templates.copy()),
        count_tracks=lambda: sum(sizes),
        corrected=list,
    )
    naming = Naming(tables, MATCHER, {})
    naming.matches(list(rows.values()))  # all at once is quicker
    return [naming.is_sure(row) for row in rows.values()]


@given(st.integers(0, 999), st.integers(0, 600))
def test_the_threshold_is_benjamini_and_hochbergs(seed, mates):
    rng = np.random.default_rng(seed)
    rates = np.append(rng.uniform(size=1000), 10 ** rng.uniform(-7, -1, mates))
    assert sure(rates, [1] * len(rates)) == list(false_discovery_control(rates) <= 0.01)


def test_a_long_answer_may_hold_what_a_short_one_may_not():
    assert sure([1e-4, 0.9], [1, 9999]) == [False, False]
    assert sure([1e-4, 1e-9, 0.9], [1, 200, 9799]) == [True, True, False]


@given(st.floats(1e-12, 0.9))
def test_a_rate_is_its_thresholds_inverse(rate):
    calibrator = Regression({}, thresholds=(1.0, 3.0), tail=0.4)
    assert calibrator.rate(np.array(calibrator.threshold(rate))) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("words", "stands"),
    [
        ([("is", 0), ("is", 1)], Said(1)),
        ([("is", 0), ("is not", 0)], Said(None, {0})),
        ([("is", 0), ("is not", 1)], Said(0, {1})),
        ([("is not", 0), ("ignored", None), ("is", 0)], Said(0)),
        ([("is", 0), ("is not", 1), ("moved", 1)], Said(is_placed=True)),
        ([("is", 0), ("merged", 0)], Said(0, is_placed=True)),
        ([("is", None)], Said()),
    ],
)
def test_the_latest_word_stands(words, stands):
    assert Said.of(range(len(words)), dict(enumerate(words))) == stands
