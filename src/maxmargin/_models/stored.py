"""An estimator as a file holds it. It predicts without importing scikit-learn or the solvers."""

from importlib import import_module
from typing import Any

from maxmargin._linear import LinearModel
from maxmargin._types import Floats


class StoredEstimator(LinearModel):
    def __init__(self, class_name: str, params: dict[str, Any], state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._is_logistic = class_name.startswith("Logistic")
        self._recipe = class_name, params, state
        self._built: Any = None

    def decision_function(self, X: Any) -> Floats:
        """For finite rows of the right width: an array, a sparse matrix or a frame."""
        rows = X.to_numpy() if hasattr(X, "to_numpy") else X
        return self._decision.scores(rows @ self.coef_.T + self.intercept_)


def as_estimator(model: Any) -> Any:
    """The estimator that a stored one stands for, always the same. Any other model is itself."""
    if not isinstance(model, StoredEstimator):
        return model
    if model._built is None:
        class_name, params, state = model._recipe
        estimator = getattr(import_module("maxmargin"), class_name)
        try:
            built = estimator(**params)
        except TypeError as error:
            raise ValueError(f"the estimator does not fit its settings: {error}") from error
        vars(built).update(state)
        model._built = built
    return model._built


def with_its_weights(model: Any) -> Any:
    """Whichever now holds the weights. Once the user has the estimator, they may change them."""
    return getattr(model, "_built", None) or model
