"""What every fitted linear classifier can do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from maxmargin._estimators.frames import naming_bad_columns
from maxmargin._matrices import linear_scores
from maxmargin._types import Array, ArrayLike, Floats


class LinearClassifier(ClassifierMixin, BaseEstimator):
    classes_: Array
    coef_: Floats
    intercept_: Floats

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each row's score, x.w + b.

        With two classes the shape is (rows,), and a positive score means `classes_[1]`.
        With more it is (rows, classes).
        """
        check_is_fitted(self, "coef_")
        with naming_bad_columns(X):
            X = validate_data(self, X, reset=False, accept_sparse="csr", dtype="numeric")
        scores = linear_scores(X, self.coef_, self.intercept_)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> Array:
        """Each row's class."""
        scores = self.decision_function(X)
        chosen = (scores > 0.0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_.take(chosen)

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
