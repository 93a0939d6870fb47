"""Take points, labels, weights and settings in the forms that people write them."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from maxmargin._partitions import is_dask
from maxmargin._types import Floats


def as_points(X: Any, n_labels: int) -> Floats | sparse.csr_array:
    """A float64 copy of X with a point in each row. A vector is one feature."""
    if is_dask(X):
        raise ValueError("A cost would collect all of a Dask X. Compute a sample, and pass that.")
    points = check_array(
        X, accept_sparse="csr", dtype=np.float64, ensure_2d=False, copy=True, input_name="X"
    )
    if points.ndim == 1:
        points = points.reshape(-1, 1)
    n_rows, n_columns = points.shape
    if n_rows != n_labels:
        cure = " Points are rows here: pass X.T." if n_columns == n_labels else ""
        raise ValueError(f"X has shape {points.shape}, but y holds {n_labels} labels.{cure}")
    return sparse.csr_array(points) if sparse.issparse(points) else points


def as_signs(y: ArrayLike) -> Floats:
    """A vector of -1 and +1, from those or from 0 and 1."""
    labels = np.asarray(y)
    if not is_vector(labels):
        raise ValueError(f"y must hold one label for each point, but has shape {labels.shape}.")
    labels = labels.ravel()
    found = dict.fromkeys(labels.tolist())
    if not (found.keys() <= {-1, 1} or found.keys() <= {0, 1}):
        shown = ", ".join(map(repr, list(found)[:4])) + (", ..." if len(found) > 4 else "")
        raise ValueError(
            f"y must hold -1 and +1, or 0 and 1, but holds {shown}. "
            "To set one label against the rest, pass y == label."
        )
    return np.where(labels == 1, 1.0, -1.0)


def as_weights(w: ArrayLike) -> Floats:
    """A float64 copy of w, in the shape given."""
    try:
        weights = np.asarray(w).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise ValueError("w must be a list or an array of real numbers.") from error
    if weights.size == 0 or not np.isfinite(weights).all():
        raise ValueError("w must hold at least one number, and no NaN or infinity.")
    return weights


def is_vector(array: Floats) -> bool:
    """Whether it is flat, a single row or a single column."""
    return array.ndim <= 1 or (array.ndim == 2 and 1 in array.shape)


def check_number(name: str, value: object, *, zero_allowed: bool) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        bound = "0 or more" if zero_allowed else "above 0"
        raise ValueError(f"{name} must be a finite number, {bound}, not {value!r}.")
    if value == 0 and not zero_allowed:
        raise ValueError(f"{name} must be above 0.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
