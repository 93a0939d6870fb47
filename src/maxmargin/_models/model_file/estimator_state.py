"""Which estimators a model file can hold, and what their fitted state must look like."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from maxmargin._linear import contests_of
from maxmargin._models.model_file.shapes import is_array, is_finite
from maxmargin._models.stored import StoredEstimator
from maxmargin._solvers.certificate import Certificate

# Whether a value suits the model. A check may rely on the attributes listed before its own.
_Check = Callable[[Any, Any], bool]


def _n_scores(model: Any) -> int:
    classes = len(model.classes_)
    is_paired = (classes == 2 and not model._multilabel) or model._scheme == "ovo"
    return classes * (classes - 1) // 2 if is_paired else classes


def _is_dual_coef(value: Any, model: Any) -> bool:
    is_matrix = isinstance(value, np.ndarray) or sparse.issparse(value)
    shape = _n_scores(model), len(model.support_)
    return is_matrix and value.dtype.kind == "f" and value.shape == shape


def _are_support_rows(rows: Any, model: Any) -> bool:
    is_matrix = isinstance(rows, np.ndarray) or sparse.issparse(rows)
    return rows is None or (is_matrix and rows.shape == (len(model.support_), model.n_features_in_))


def _is_prior(value: Any, model: Any) -> bool:
    classes, scheme, weights, _ = value
    return is_finite(weights, len(contests_of(len(classes), scheme)), model.n_features_in_ + 1)


_LINEAR: dict[str, _Check] = {
    "classes_": lambda value, _: isinstance(value, np.ndarray) and len(value) == value.size > 1,
    "_scheme": lambda value, model: (
        value in ("ovr", "ovo", "crammer_singer", "softmax")
        or (value == "multilabel" and np.array_equal(model.classes_, range(len(model.classes_))))
    ),
    "_tie_order": lambda value, model: (
        is_array(value, "i", len(model.classes_)) and (np.sort(value) == range(len(value))).all()
    ),
    "n_features_in_": lambda value, _: isinstance(value, int | np.integer),
    "feature_names_in_": lambda value, model: is_array(value, "O", model.n_features_in_),
    "coef_": lambda value, model: is_finite(value, _n_scores(model), model.n_features_in_),
    "intercept_": lambda value, model: is_finite(value, _n_scores(model)),
    "n_iter_": lambda value, _: isinstance(value, int | np.integer),
    "certificate_": lambda value, _: isinstance(value, Certificate | None),
}
_SUPPORT: dict[str, _Check] = {
    "support_": lambda value, _: is_array(value, "iu", np.size(value)),
    "dual_coef_": _is_dual_coef,
    "_support_vectors": _are_support_rows,
}
_WALK: dict[str, _Check] = {
    "certificate_": lambda value, _: value is None,
    "_latest": lambda value, model: (
        value is None or is_finite(value, _n_scores(model), model.n_features_in_ + 1)
    ),
    "_visits": lambda value, _: isinstance(value, float) and value >= 0.0,
}
_CALIBRATION: dict[str, _Check] = {
    "_calibration": lambda value, model: is_finite(value, 2, _n_scores(model)),
}
_REGULARISED: dict[str, _Check] = {
    "_prior": _is_prior,
    "_constant_labels": lambda value, model: is_array(value, "b", _n_scores(model)),
    "_label_names": lambda value, model: value is None or is_array(value, "O", _n_scores(model)),
}
_SEARCH: dict[str, _Check] = {
    "C_": lambda value, _: isinstance(value, float) and value > 0.0,
    "Cs_": lambda value, _: is_finite(value, np.size(value)),
    "scores_": lambda value, model: is_array(value, "f", *np.shape(value)[:1], len(model.Cs_)),
}
FITTED = {
    "LinearSVM": _LINEAR | _REGULARISED | _SUPPORT | _CALIBRATION,
    "LinearSVMCV": _LINEAR | _REGULARISED | _SUPPORT | _CALIBRATION | _SEARCH,
    "LogisticRegression": _LINEAR | _REGULARISED,
    "LogisticRegressionCV": _LINEAR | _REGULARISED | _SEARCH,
    "MarginPerceptron": _LINEAR,
    "Perceptron": _LINEAR | _WALK,
}
_OPTIONAL = {"_calibration", "feature_names_in_", "_scheme", "_tie_order", *_REGULARISED}
_DUAL_POINT = {"support_", "dual_coef_"}
TRAINING_ROWS = {"_support_vectors"}


@contextmanager
def refusing_what_would_not_load() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"This model would not load again ({error}), so it was not saved. Undo any changes "
            "to its fitted attributes, or fit it again."
        ) from error


def restore(class_name: str, params: dict[str, Any], state: dict[str, Any]) -> StoredEstimator:
    """The estimator, if the state is all that its class declares and no more."""
    if class_name not in FITTED:
        raise ValueError(f"unknown estimator, {class_name!r}")
    checks = FITTED[class_name]
    if not state.keys() & _DUAL_POINT:  # it was imported, or its rows were never at hand
        checks = {name: check for name, check in checks.items() if name not in _SUPPORT}
        state = {k: v for k, v in state.items() if k not in TRAINING_ROWS or v is not None}
    if mismatched := (checks.keys() - _OPTIONAL - state.keys()) | (state.keys() - checks.keys()):
        raise ValueError(f"missing or unknown attributes, {sorted(mismatched)}")
    model = StoredEstimator(class_name, params, state)
    for name, is_valid in checks.items():
        if name in state and not is_valid(state[name], model):
            raise ValueError(f"{name} does not fit the rest of the model")
    return model
