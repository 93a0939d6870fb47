"""Labels of any one type, turned into classes and positions among them."""

from decimal import Decimal
from numbers import Integral, Number, Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import assert_all_finite, column_or_1d

from maxmargin._limits import MAX_CLASSES, MAX_LABELS
from maxmargin._matrices import on_device, to_host
from maxmargin._partitions import is_dask
from maxmargin._types import Array, ArrayLike

_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}
_ONLY_ZEROS_AND_ONES = "A y of several columns is multi-label, and holds only 0 and 1. This one has"


def at_hand(column: ArrayLike, name: str) -> ArrayLike:
    """y or the weights, in this process's memory."""
    if is_dask(column):
        raise ValueError(f"{name} is on Dask, but X is not. Pass {name}.compute(), or a Dask X.")
    return to_host(column) if on_device(column) else column


def as_labels(y: ArrayLike) -> ArrayLike:
    """y as an array of its own type, for scikit-learn to validate.

    Left to itself, that would make floats of pandas' nullable integers and booleans and of large
    whole numbers, and a class called "nan" of a gap in a list of text.
    """
    if y is None or sp.issparse(y):
        return y
    if str(getattr(y, "dtype", "")).endswith("Int128"):  # Polars cannot hand these to NumPy
        y = y.to_list()
    labels = np.asarray(at_hand(y, "y"))
    if labels.dtype.kind == "T":
        labels = labels.astype(object)
    if labels.dtype == object:
        if all(issubclass(kind, int | float | np.number) for kind in _checked_types(labels)):
            labels = _unrounded(np.array(labels.tolist()), labels)
    elif isinstance(y, list | tuple) and labels.dtype.kind == "f":
        labels = _unrounded(labels, y)
    elif labels.dtype.kind == "U" and isinstance(y, list | tuple):
        _checked_types(np.asarray(y, dtype=object))
    return labels


def is_multilabel(y: ArrayLike) -> bool:
    """Whether y has two columns or more. None of its values is read, so it may be Dask's."""
    if isinstance(y, list | tuple) and y and isinstance(y[0], list | tuple | set | np.ndarray):
        widths = {np.size(row) for row in y}
        if len(widths) > 1 or isinstance(y[0], set):
            raise ValueError(
                "y lists each row's labels. Make a matrix of 0 and 1 from it, with scikit-learn's "
                "MultiLabelBinarizer."
            )
        return widths.pop() > 1
    shape: Any = getattr(y, "shape", ())
    return isinstance(shape, tuple) and len(shape) == 2 and shape[1] > 1


def as_indicators(Y: ArrayLike) -> Any:
    """A multi-label Y as a boolean CSR array that stores only its ones."""
    given = at_hand(Y, "Y")
    given = given if sp.issparse(given) else np.asarray(given)
    if given.shape[1] > MAX_LABELS:
        raise ValueError(
            f"Y has {given.shape[1]:,} labels, and the limit is {MAX_LABELS:,}. Drop the rare ones."
        )
    try:
        is_narrow = given.dtype.kind in "biu" or given.dtype == np.float32
        ones = sp.csr_array(given if is_narrow else given.astype(np.float64), copy=True)
    except (TypeError, ValueError):
        raise ValueError(f"{_ONLY_ZEROS_AND_ONES} text or missing values.") from None
    ones.sum_duplicates()
    ones.eliminate_zeros()
    if len(others := ones.data[ones.data != 1]):
        raise ValueError(f"{_ONLY_ZEROS_AND_ONES} {others[0]:g}.")
    return ones.astype(bool)


def _unrounded(labels: Array, given: ArrayLike) -> Array:
    """NumPy makes floats of integers on both sides of 2**63, which merges neighbours."""
    if labels.dtype.kind != "f" or not 2.0**53 <= float(np.abs(labels).max(initial=0.0)) < np.inf:
        return labels
    boxed = np.array(given, dtype=object)
    exact = [int(one) if isinstance(one, Integral) else float(one) for one in boxed.flat]
    whole = all(isinstance(one, int) for one in exact)
    if not whole and exact == labels.ravel().tolist():
        return labels
    return np.array(exact, np.uint64 if whole and min(exact) >= 0 else object).reshape(labels.shape)


def checked_labels(y: ArrayLike, n: int | None = None, warn: bool = True) -> Array:
    """For a y whose X scikit-learn cannot validate. It has n rows, if that is known."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = column_or_1d(as_labels(y), warn=warn)
    assert_all_finite(labels, input_name="y")
    if n is not None and len(labels) != n:
        raise ValueError(f"y has {len(labels):,} rows, but X has {n:,}.")
    return labels


def encode_labels(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's position among them."""
    try:
        classes = np.unique(_ends_if_binary(y))
    except TypeError:
        raise ValueError(f"y has labels that cannot be sorted: {_names(_types(y))}.") from None
    if (classes != classes).any():
        raise ValueError("y has missing labels.")
    if _is_continuous(classes):
        raise ValueError(
            "Unknown label type: y is continuous, but a classifier needs classes. "
            "Use whole numbers or text as labels."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Is it an ID or a continuous quantity?"
        )
    labels = y == classes[1:] if len(classes) == 2 else np.searchsorted(classes, y)
    return classes, labels.astype(np.int16)


def matches(predicted: Array, y: Array) -> Array:
    """Which rows are right. Labels that could never be are an error, not a score of zero."""
    if _is_continuous(y) or (y != y).any():
        raise ValueError("y has missing or continuous labels, but a classifier needs classes.")
    if len(y) and (ours := _family(predicted[0])) != (theirs := _family(y[0])):
        raise ValueError(f"Mix of label input types: the classes are {ours}, and y has {theirs}.")
    return np.asarray(predicted == y)


def label_matches(predicted: Array, Y: ArrayLike) -> Array:
    """Which multi-label rows are right in every label."""
    if not is_multilabel(Y) or np.shape(Y) != predicted.shape:
        raise ValueError(
            f"This model is multi-label, so y must have the shape {predicted.shape}, with a column "
            f"for each label. It has {np.shape(Y)}."
        )
    return (predicted == as_indicators(Y).toarray()).all(axis=1)


def suit_scikit_learn(labels: Array) -> bool:
    """Whether its metrics and splitters take these as classes."""
    if labels.dtype.kind == "f":
        return float(np.abs(labels).max()) < 2.0**63
    return labels.dtype.kind not in "OS" or isinstance(labels.flat[0], str)


def _family(label: object) -> str:
    if isinstance(label, Number | np.bool_):
        return "numbers"
    return "strings" if isinstance(label, str) else "neither numbers nor strings"


def _ends_if_binary(y: Array) -> Array:
    """Finding that numbers take only two values is many times quicker than `np.unique`."""
    if y.dtype.kind not in "biuf" or not len(y):
        return y
    ends = np.array([y.min(), y.max()])
    return ends if ((y == ends[0]) | (y == ends[1])).all() else y


def _is_continuous(classes: Array) -> bool:
    if classes.dtype == object:
        return any(_has_fraction(label) for label in classes if isinstance(label, Real | Decimal))
    return classes.dtype.kind == "f" and bool((classes != np.round(classes)).any())


def _has_fraction(number: Any) -> bool:
    if isinstance(number, Decimal):  # its remainder fails past 28 digits
        return not number.is_finite() or number != number.to_integral_value()
    return bool(number % 1)


def _checked_types(labels: Array) -> set[type]:
    kinds = _types(labels)
    mixed = len({issubclass(kind, str) for kind in kinds}) > 1
    if mixed or any(kind.__name__ in _MISSING_TYPES for kind in kinds):
        raise ValueError(f"y has missing labels or labels of mixed types: {_names(kinds)}.")
    return kinds


def _types(labels: Array) -> set[type]:
    return set(map(type, labels.flat))


def _names(kinds: set[type]) -> str:
    return ", ".join(sorted(kind.__name__ for kind in kinds))
