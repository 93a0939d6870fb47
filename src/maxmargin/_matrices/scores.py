"""Scores for prediction: one product, with no threads to start and nothing to compile."""

from typing import Any

import numpy as np

from maxmargin._types import Floats

_BLOCK_ENTRIES = 2**16


def linear_scores(X: Any, coef: Floats, intercept: Floats) -> Floats:
    """X coef' + intercept in float64. A narrower array is widened a block at a time."""
    if isinstance(X, np.ndarray) and X.dtype != np.float64:
        scores = np.empty((len(X), len(coef)))
        height = max(1, _BLOCK_ENTRIES // X.shape[1])
        for start in range(0, len(X), height):
            scores[start : start + height] = X[start : start + height].astype(np.float64) @ coef.T
    else:
        scores = X @ coef.T
    scores += intercept
    return scores
