"""scikit-learn estimators. They need the "learn" extra."""

from time import monotonic
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from sosproof.inputs.numbers import check_search_options
from sosproof.kernel.errors import InputError
from sosproof.learn.clustering import cluster_rows
from sosproof.learn.position import Array
from sosproof.learn.regression import list_decode
from sosproof.learn.search import Settings
from sosproof.runtime.extras import require_extra

require_extra("sklearn", "learn")

from sklearn.base import BaseEstimator, ClusterMixin, RegressorMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


def _search(estimator: Any) -> tuple[Settings, int]:
    check_search_options(estimator.time_limit)
    settings = Settings(
        estimator.method, estimator.polish, estimator.degree, monotonic() + estimator.time_limit
    )
    return settings, int(check_random_state(estimator.random_state).randint(2**31 - 1))


def _checked(estimator: Any, rows: Any) -> Array:
    check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, rows, dtype=np.float64, reset=False))


class SOSClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters that differ in their means or covariances. The parameters are as in `sosproof.cluster`.

    After `fit` there are `labels_`, and `splits_`, each with its direction and the source that found it.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        method: str = "auto",
        polish: bool = True,
        degree: int | None = None,
        time_limit: float = 30.0,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.polish = polish
        self.degree = degree
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self.clustering_ = cluster_rows(rows, self.n_clusters, *_search(self))
        self.labels_, self.splits_ = self.clustering_.labels, self.clustering_.splits
        return self

    def predict_proba(self, X: Any) -> Array:
        """Under the Gaussian mixture that fits the clusters."""
        rows = _checked(self, X)
        return np.asarray(softmax(self.clustering_.log_densities(rows), axis=1))

    def predict(self, X: Any) -> Array:
        return np.asarray(self.predict_proba(X).argmax(axis=1))


class ListDecodableRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Linear models that each fit an `inlier_fraction` of the rows: the `alpha` of `sosproof.regress`.

    By default it is a half, or as much more as a very small table needs.

    After `fit`, `models_` is the list, with `coefs_` and `intercepts_`. `coef_`, `intercept_`, `inlier_mask_`
    and `predict` are those of the model that fits the most rows. `labels_` is each row's model, or −1.
    """

    def __init__(
        self,
        inlier_fraction: float | None = None,
        *,
        tolerance: float | None = None,
        fit_intercept: bool = True,
        method: str = "auto",
        polish: bool = True,
        degree: int | None = None,
        time_limit: float = 30.0,
        random_state: Any = None,
    ) -> None:
        self.inlier_fraction = inlier_fraction
        self.tolerance = tolerance
        self.fit_intercept = fit_intercept
        self.method = method
        self.polish = polish
        self.degree = degree
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        x, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        if self.tolerance is not None and not 0 < self.tolerance < np.inf:
            raise InputError(f"the tolerance must be positive, not {self.tolerance}")
        target, alpha = target.astype(float), self.inlier_fraction
        if alpha is None:
            alpha = min(max(0.5, (x.shape[1] + 2) / len(x)), 1.0)
        found = list_decode(x, target, alpha, self.tolerance, bool(self.fit_intercept), *_search(self))
        if not found.models:
            raise InputError(f"no model was found that fits a share {alpha} within {found.tolerance}")
        self.models_, self.tolerance_, self.labels_ = found.models, found.tolerance, found.labels(x, target)
        self.coefs_ = np.array([model.coefficients for model in found.models])
        self.intercepts_ = np.array([model.intercept for model in found.models])
        self.coef_, self.intercept_ = self.coefs_[0], self.intercepts_[0]
        self.inlier_mask_ = np.abs(target - found.models[0].predict(x)) <= found.tolerance
        return self

    def predict_all(self, X: Any) -> Array:
        """A column for each model."""
        return np.asarray(_checked(self, X) @ self.coefs_.T + self.intercepts_)

    def predict(self, X: Any) -> Array:
        return self.predict_all(X)[:, 0]
