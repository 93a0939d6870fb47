"""What every fitted linear classifier can do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from maxmargin._estimators.frames import is_plain, naming_bad_columns
from maxmargin._estimators.schemes import votes
from maxmargin._matrices import linear_scores
from maxmargin._types import Array, ArrayLike, Floats


class LinearClassifier(ClassifierMixin, BaseEstimator):
    classes_: Array
    coef_: Floats
    intercept_: Floats
    _scheme = "ovr"  # the `multi_class` that was fitted

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each row's score, x.w + b.

        With two classes the shape is (rows,), and a positive score means `classes_[1]`.
        With more it is (rows, classes).
        """
        scores = self._scores(X)
        if self._by_votes:  # as in SVC: the votes, with the scores breaking ties
            wins, sums = votes(scores, len(self.classes_))
            return wins + sums / (3.0 * (np.abs(sums) + 1.0))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> Array:
        """Each row's class."""
        if self._by_votes:
            return self._best(votes(self._scores(X), len(self.classes_))[0])
        return self._best(self.decision_function(X))

    @property
    def _by_votes(self) -> bool:
        return self._scheme == "ovo" and len(self.classes_) > 2

    def _best(self, scores: Floats) -> Array:
        """Ties go to the first class, unless an imported model has an order of its own."""
        order = getattr(self, "_tie_order", None)
        if scores.ndim == 1:
            second_wins_ties = order is not None and order[0] == 1
            chosen = (scores >= 0.0 if second_wins_ties else scores > 0.0).astype(np.intp)
        else:
            chosen = scores.argmax(1) if order is None else order[scores[:, order].argmax(1)]
        return self.classes_.take(chosen)

    def _raw_scores(self, X: Any) -> Floats:
        """X coef' + intercept, for an X that is already validated."""
        return linear_scores(X, self.coef_, self.intercept_)

    def _scores(self, X: ArrayLike) -> Floats:
        """X coef' + intercept."""
        check_is_fitted(self, "coef_")
        named = hasattr(self, "feature_names_in_")
        if named or not is_plain(X) or X.shape[1] != self.coef_.shape[1]:
            with naming_bad_columns(X):
                X = validate_data(
                    self, X, reset=False, accept_sparse="csr", ensure_all_finite=False
                )
        with np.errstate(invalid="ignore"):
            scores = self._raw_scores(X)
        # Finite scores show that X is finite, unless BLAS skipped a zero weight.
        if not (isinstance(X, np.ndarray) and self.coef_[0].all() and np.isfinite(scores).all()):
            assert_all_finite(X, input_name="X")
        return scores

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
