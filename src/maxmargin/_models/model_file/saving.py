"""The settings and the fitted state that a model file takes from an estimator."""

from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from maxmargin._estimators.column_settings import DEFAULTS, as_given
from maxmargin._estimators.data.folds import DEFAULT_FOLDS
from maxmargin._models.model_file.estimator_state import (
    FITTED,
    TRAINING_ROWS,
    refusing_what_would_not_load,
    restore,
)
from maxmargin._models.model_file.values import decode, encode
from maxmargin._partitions import is_dask


def saved_params(model: Any) -> dict[str, Any]:
    """Splitters and scorers are code, and splits describe the rows. Defaults take their place."""
    params: dict[str, Any] = model.get_params(deep=False)
    if not isinstance(params.get("cv", DEFAULT_FOLDS), Integral | None):
        params["cv"] = DEFAULT_FOLDS
    if callable(params.get("scoring")):
        params["scoring"] = None
    if not isinstance(params.get("Cs", []), Integral | list):
        params["Cs"] = np.asarray(params["Cs"])
    for name in params.keys() & DEFAULTS:
        given = as_given(params[name])
        params[name] = np.asarray(given) if np.ndim(given) and type(given) is not list else given
    return params


def fitted_state(model: Any, include_rows: bool) -> dict[str, Any]:
    class_name = type(model).__name__
    if class_name not in FITTED or type(model) is not getattr(
        import_module("maxmargin"), class_name
    ):
        known = ", ".join(FITTED)
        raise TypeError(f"A model file holds maxmargin's {known}, not {type(model)}.")
    check_is_fitted(model)
    state = {
        name: getattr(model, name) if include_rows or name not in TRAINING_ROWS else None
        for name in FITTED[class_name]
        if name in vars(model) and not is_dask(vars(model)[name])
    }
    for name in state.keys() & {"coef_", "intercept_"}:  # users prune, round and replace these
        state[name] = _as_floats(state[name])
    _check_loads(model, state)
    return state


def _as_floats(weights: Any) -> Any:
    array = np.atleast_1d(weights.toarray() if sparse.issparse(weights) else np.asarray(weights))
    return array.astype(np.float64) if array.dtype.kind in "biu" else array


def _check_loads(model: Any, state: dict[str, Any]) -> None:
    """By the reader's own rules. The arrays are not copied."""
    arrays: dict[str, Any] = {}
    stored = encode([saved_params(model), state], arrays)
    with refusing_what_would_not_load():
        restore(type(model).__name__, *decode(stored, arrays))
