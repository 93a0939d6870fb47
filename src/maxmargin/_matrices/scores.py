"""Scores for prediction: one product, with no threads to start and nothing to compile."""

from typing import Any

import numpy as np

from maxmargin._matrices.device_rows import DeviceRows
from maxmargin._types import Floats

_BLOCK_ENTRIES = 2**16


def linear_scores(X: Any, coef: Floats, intercept: Floats) -> Floats:
    """X coef' + intercept in float64. A narrower array or CSR matrix is widened block by block."""
    n = X.shape[0]
    if isinstance(X, DeviceRows):
        scores = X.scores(coef, np.zeros(X.shape[1])).T
    elif X.dtype == np.float64 or X.size <= _BLOCK_ENTRIES:
        scores = X @ coef.T
    else:
        scores, weights = np.empty((n, len(coef))), np.ascontiguousarray(coef.T)
        height = max(1, _BLOCK_ENTRIES * n // X.size)
        for start in range(0, n, height):
            scores[start : start + height] = X[start : start + height].astype(np.float64) @ weights
    scores += intercept
    return scores
