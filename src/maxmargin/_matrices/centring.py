"""Where the columns lie.

A free intercept absorbs any shift of the columns, so centring changes only the rounding. Any
point among the data will do. The median of a few rows is one, whatever outliers there are.
"""

from functools import reduce
from typing import Any

import numpy as np

from maxmargin._types import Array, Floats, Mask

_SAMPLED_ROWS = 64
# Spreads from zero, past which a column is centred before any product with it.
FAR_DENSE, FAR_SPARSE = 100.0, 3.0


def some_rows(X: Any) -> Any:
    return X[:: max(1, X.shape[0] // _SAMPLED_ROWS) | 1]


def median_row(sample: Array) -> Floats:
    return np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)


def median_and_spread(sample: Array) -> tuple[Floats, Floats]:
    median = median_row(sample)
    return median, reduce(np.add, (np.abs(row - median) for row in sample)) / len(sample)


def locate(sample: Array, beyond: float) -> tuple[Floats, Mask]:
    """Each column's median, and whether that is more than `beyond` spreads from zero."""
    median, spread = median_and_spread(sample)
    return median, np.abs(median) > beyond * spread
