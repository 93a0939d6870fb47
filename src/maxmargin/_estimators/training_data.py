"""X, y and the weights as they come, turned into the rows that count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import validate_data

from maxmargin._matrices import Matrix, as_matrix
from maxmargin._threads import Workers
from maxmargin._types import Array, ArrayLike, Floats, Indices

MAX_CLASSES = 10_000
# Squares of anything larger would come too near the end of float64.
MAX_MAGNITUDE = 1e150


@dataclass(frozen=True)
class TrainingData:
    """Only the rows of positive weight, and the classes that they hold."""

    X: Any  # a float array or a CSR matrix
    classes: Array
    labels: Array  # positions in `classes`
    weights: Floats  # class weight times sample weight
    kept: Indices | None  # these rows' positions in the user's X, if any were dropped

    def positions(self, rows: Indices) -> Indices:
        return rows if self.kept is None else self.kept[rows]

    def signs(self, positive: int) -> Floats:
        return 2.0 * (self.labels == positive) - 1.0

    def matrix(self, intercept: bool, workers: Workers) -> Matrix:
        """The solvers need the columns' norms anyway, and those show any NaN or infinity."""
        with np.errstate(all="ignore"):
            matrix = as_matrix(self.X, intercept, workers)
            largest = np.maximum(matrix.column_norms.max(), np.abs(matrix.centre).max())
            if not largest <= MAX_MAGNITUDE:
                assert_all_finite(self.X, input_name="X")
                raise ValueError(f"X has a column larger than {MAX_MAGNITUDE:g}. Scale it down.")
        return matrix


def training_data(
    estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> TrainingData:
    X, y = validate_data(
        estimator,
        X,
        y,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
    )
    classes, labels = encode_labels(y)
    weights = sample_weights(sample_weight, len(labels))
    if estimator.class_weight is not None:
        totals = np.bincount(labels, weights)
        weights = weights * _class_weights(estimator.class_weight, classes, totals)[labels]

    kept = None
    if not weights.all():
        if not weights.any():
            raise ValueError("Every row's weight is zero. At least two classes need some weight.")
        assert_all_finite(X, input_name="X")
        kept = weights.nonzero()[0]
        present, labels = np.unique(labels[kept], return_inverse=True)
        X, classes, weights = X[kept], classes[present], weights[kept]
    if len(classes) == 1:
        among = "" if kept is None else " among the rows of nonzero weight"
        raise ValueError(
            f"y has only one class{among}, {classes.tolist()[0]!r}. At least two are needed."
        )
    return TrainingData(X, classes, labels, weights, kept)


def encode_labels(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's position among them."""
    try:
        classes = np.unique(y)
    except TypeError:
        kinds = ", ".join(sorted({type(label).__name__ for label in y}))
        raise ValueError(f"y has missing labels or labels of mixed types: {kinds}.") from None
    labels = y == classes[1] if len(classes) == 2 else np.searchsorted(classes, y)
    if classes.dtype == object and all(isinstance(k, int | float | np.number) for k in classes):
        classes = np.array(classes.tolist())
    if (classes != classes).any():
        raise ValueError("y has missing labels.")
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise ValueError(
            "Unknown label type: y is continuous, but a classifier needs classes. "
            "Use whole numbers or text as labels."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Is it an ID or a continuous quantity?"
        )
    return classes, labels.astype(np.int16)


def sample_weights(sample_weight: ArrayLike | None, n: int) -> Floats:
    if sample_weight is None or np.isscalar(sample_weight):
        weights = np.broadcast_to(np.float64(1.0 if sample_weight is None else sample_weight), n)
    else:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
        )
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n} rows.")
    if sample_weight is not None and not 0.0 <= weights.min() <= weights.max() < np.inf:
        raise ValueError("sample_weight has a negative or non-finite weight.")
    return weights


def _class_weights(class_weight: Any, classes: Array, totals: Floats) -> Floats:
    if class_weight == "balanced":
        share = totals.sum() / max(np.count_nonzero(totals), 1)
        return np.divide(share, totals, out=np.zeros_like(totals), where=totals > 0.0)
    known = classes.tolist()
    unknown = [label for label in class_weight if label not in known]
    # A fold may lack a class, so a spare label is a mistake only if another goes without.
    if unknown and any(label not in class_weight for label in known):
        raise ValueError(f"class_weight names {unknown}, but the classes are {known}.")
    return np.array([class_weight.get(label, 1.0) for label in known], dtype=np.float64)
