import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from vfr import estimators
from vfr.errors import SettingsError

CLASSES = [
    value
    for name, value in vars(estimators).items()
    if getattr(value, "_settings", None) and not name.startswith("_")
]


@pytest.mark.slow
@pytest.mark.parametrize("kind", CLASSES)
def test_scikit_learns_own_checks_pass(kind):
    estimator = kind()
    quick = {"iterations": 5, "exemplars": 6}
    estimator.set_params(**{key: quick[key] for key in quick.keys() & estimator.get_params()})
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 30
    assert not [each for each in results if each["status"] == "failed"]


def test_a_grid_search_over_a_pipeline_finds_the_setting_that_works():
    rng = np.random.default_rng(0)
    names = np.repeat(["ann", "bob", "cy", "di"], 6)
    images = np.repeat(rng.random((4, 256)), 6, axis=0) + rng.normal(0, 0.05, (24, 256))
    pipeline = make_pipeline(
        estimators.WaveletTransformer(), estimators.PcaTransformer(), estimators.LslsrClassifier()
    )
    search = GridSearchCV(pipeline, {"pcatransformer__dimensions": [1, 8]}, cv=2).fit(images, names)
    assert search.best_params_ == {"pcatransformer__dimensions": 8}
    assert list(search.predict(images)) == list(names)


def test_settings_are_checked_at_fit():
    estimator = estimators.LslsrClassifier(blend=1)
    with pytest.raises(SettingsError, match="blend"):
        estimator.fit(np.eye(2), [0, 1])


def test_transformers_name_their_features():
    images = np.random.default_rng(0).random((24, 256))
    pipeline = make_pipeline(estimators.WaveletTransformer(), estimators.PcaTransformer())
    table = pipeline.set_output(transform="pandas").fit_transform(images, np.arange(24) % 3)
    assert list(table) == list(pipeline.get_feature_names_out())
    assert table.columns[0] == "pcatransformer0"
