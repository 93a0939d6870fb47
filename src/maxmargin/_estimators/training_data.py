"""X, y and the weights as they come, turned into the rows that count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from maxmargin._estimators.frames import float_types, naming_bad_columns
from maxmargin._estimators.labels import as_labels, encode_labels
from maxmargin._matrices import Matrix, as_matrix, without_empty_columns
from maxmargin._threads import Workers
from maxmargin._types import Array, ArrayLike, Floats, Indices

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

    def matrix(self, intercept: bool, workers: Workers) -> tuple[Matrix, Indices | slice]:
        """X for the solvers, and which of its columns that holds."""
        X, columns = without_empty_columns(self.X)
        # The solvers need the columns' norms anyway, and those show any NaN or infinity.
        with np.errstate(all="ignore"):
            matrix = as_matrix(X, intercept, workers)
            largest = np.maximum(matrix.column_norms.max(), np.abs(matrix.centre).max())
            if not largest <= MAX_MAGNITUDE:
                assert_all_finite(self.X, input_name="X")
                raise ValueError(f"X has a column larger than {MAX_MAGNITUDE:g}. Scale it down.")
        return matrix, columns


def training_data(
    estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> TrainingData:
    y = as_labels(y)
    with naming_bad_columns(X):
        X, y = validate_data(
            estimator, X, y, accept_sparse="csr", dtype=float_types(X), ensure_all_finite=False
        )
    classes, labels = encode_labels(y)
    weights = sample_weights(sample_weight, len(labels))
    if estimator.class_weight is not None:
        totals = np.bincount(labels, weights).astype(np.float64)
        with np.errstate(over="ignore", invalid="ignore"):  # `row_costs` refuses what overflows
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


def sample_weights(sample_weight: ArrayLike | None, n: int) -> Floats:
    try:
        weights = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("sample_weight must hold one number for each row.") from error
    if weights.ndim == 0:
        weights = np.broadcast_to(weights, n)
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
