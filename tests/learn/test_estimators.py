"""The scikit-learn estimators."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from sosproof.learn.estimators import ListDecodableRegressor, SOSClustering


@pytest.mark.parametrize(
    "estimator", [SOSClustering(time_limit=600), ListDecodableRegressor(time_limit=600)], ids=repr
)
def test_scikit_learn_accepts_the_estimator(estimator):
    statuses = {result["status"] for result in check_estimator(estimator, on_skip=None)}
    assert statuses - {"skipped"} == {"passed"}


def test_clustering_in_a_pipeline_finds_the_species_of_iris():
    x, species = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), SOSClustering(3, random_state=0, time_limit=600))
    assert adjusted_rand_score(pipeline.fit_predict(x), species) > 0.85
    assert np.array_equal(pipeline.predict(x), pipeline[-1].labels_)


def test_regression_in_a_pipeline_finds_a_parabola_among_outliers():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-2, 2, (600, 1)), rng.uniform(-4, 4, 600)
    y[:150] = x[:150, 0] ** 2 - 1 + 0.01 * rng.normal(size=150)
    pipeline = make_pipeline(
        PolynomialFeatures(), ListDecodableRegressor(0.25, random_state=0, time_limit=600)
    )
    assert pipeline.fit(x, y).predict([[0], [3]]) == pytest.approx([-1, 8], abs=0.05)
    assert pipeline[-1].inlier_mask_[:150].mean() > 0.97
