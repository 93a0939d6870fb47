"""Where X needs more, or less, than scikit-learn's validation. No frame library is imported."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from maxmargin._forks import require_polars
from maxmargin._types import ArrayLike


def is_plain(X: ArrayLike) -> bool:
    """Whether X needs no conversion. Finding that out takes scikit-learn as long as a small fit."""
    return (
        type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in (np.float64, np.float32)
    )


def float_types(X: ArrayLike) -> list[type]:
    """The types that a fit keeps. scikit-learn converts to the first, and a Polars frame always."""
    dtypes = getattr(X, "dtypes", ()) if _is_frame(X) else ()  # an Arrow table has none
    narrow = set(map(str, dtypes)) == {"Float32"}
    return [np.float32] if narrow else [np.float64, np.float32]


@contextmanager
def naming_bad_columns(X: ArrayLike) -> Iterator[None]:
    """If validating a frame fails, blame its first column that does not hold numbers."""
    if _is_frame(X) and type(X).__module__.startswith("polars."):
        require_polars("Converting a Polars frame to an array")
    try:
        yield
    except (TypeError, ValueError) as error:
        for name in _column_names(X):
            if not _holds_numbers(X[name]):
                raise ValueError(
                    f"Column {name!r} of X does not hold numbers. Encode it or drop it."
                ) from error
        raise


def _is_frame(X: ArrayLike) -> bool:
    return hasattr(type(X), "columns") and hasattr(X, "shape")


def _column_names(X: ArrayLike) -> ArrayLike:
    if hasattr(type(X), "column_names"):  # Arrow's `columns` are the values
        return X.column_names
    return X.columns if _is_frame(X) else ()


def _holds_numbers(column: ArrayLike) -> bool:
    values = np.asarray(column)
    if values.dtype.kind not in "OSU":
        return values.dtype.kind not in "Mm"
    try:
        values.astype(np.float64)
    except (TypeError, ValueError):
        return False
    return True
