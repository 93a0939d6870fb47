"""What every fitted linear classifier can do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from maxmargin._estimators.data.data_frames import is_plain, naming_bad_columns
from maxmargin._estimators.data.labels import at_hand, checked_labels, label_matches, matches
from maxmargin._estimators.foreign_parameters import foreign_parameter
from maxmargin._estimators.lazy_predictions import accuracy_on_dask, lazy_on_dask
from maxmargin._linear import LinearModel
from maxmargin._matrices import DeviceRows, check_finite, linear_scores, on_device
from maxmargin._partitions import is_dask
from maxmargin._types import Array, ArrayLike, Floats


class LinearClassifier(LinearModel, ClassifierMixin, BaseEstimator):
    @lazy_on_dask
    def decision_function(self, X: ArrayLike) -> Floats:
        """Each row's score, x.w + b, or for an SVM with `probability=True` its calibrated log-odds.

        With two classes the shape is (rows,), and a positive score means `classes_[1]`.
        With more it is (rows, classes), and for a multi-label model (rows, labels).
        """
        scores = self._scores(X)
        return self._decision.scores(scores)

    @lazy_on_dask
    def predict(self, X: ArrayLike) -> Array:
        """Each row's class. For a multi-label model, 0 or 1 for each row and label."""
        scores = self.decision_function(X)
        choices = self._decision.choices(scores)
        return choices if self._multilabel else self.classes_.take(choices)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The weighted share of rows that `predict` gets right, in all their labels."""
        if is_dask(X):
            return accuracy_on_dask(self, X, y, sample_weight)
        from sklearn.metrics import accuracy_score  # slow to import

        predicted, weights = self.predict(X), at_hand(sample_weight, "sample_weight")
        if self._multilabel:
            right = label_matches(predicted, y)
        else:
            right = matches(predicted, checked_labels(y, len(predicted), warn=False))
        return float(accuracy_score(np.ones_like(right), right, sample_weight=weights))

    def set_params(self, **params: Any) -> Self:
        """Change parameters by name, and return the estimator."""
        if message := foreign_parameter(self, [name for name in params if name not in vars(self)]):
            raise ValueError(message)
        return super().set_params(**params)

    def _raw_scores(self, X: Any) -> Floats:
        """X coef' + intercept, for an X that is already validated."""
        return linear_scores(X, self.coef_, self.intercept_)

    def _scores(self, X: ArrayLike) -> Floats:
        """X coef' + intercept."""
        check_is_fitted(self, "coef_")
        named = hasattr(self, "feature_names_in_")
        if named or not is_plain(X) or X.shape[1] != self.coef_.shape[1]:
            X = self._validated(X)
        with np.errstate(invalid="ignore"):
            scores = self._raw_scores(X)
        # Finite scores show that X is finite, unless BLAS skipped a zero weight.
        if not (isinstance(X, np.ndarray) and self.coef_[0].all() and np.isfinite(scores).all()):
            check_finite(X)
        return scores

    def _validated(self, X: ArrayLike) -> Any:
        X = DeviceRows.of(X) if on_device(X) else X
        if isinstance(X, DeviceRows):
            validate_data(self, np.empty((0, X.shape[1])), reset=False, skip_check_array=True)
            return X
        with naming_bad_columns(X):
            X = validate_data(self, X, reset=False, accept_sparse="csr", ensure_all_finite=False)
            return X.astype(np.float64) if X.dtype == object else X  # such as Decimals

    def __getstate__(self) -> dict[str, Any]:
        """A lazy attribute would bring its graph along, and with it all of X."""
        return {name: one for name, one in super().__getstate__().items() if not is_dask(one)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@contextmanager
def unchanged_on_failure(estimator: LinearClassifier) -> Iterator[None]:
    """Validation records X's width and names, which must not outlive a fit that fails."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise
