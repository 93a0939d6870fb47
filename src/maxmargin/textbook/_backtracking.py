"""Armijo's line search."""

import numpy as np

from maxmargin._types import Floats
from maxmargin.textbook._objective import Objective

# The share of the fall that the gradient predicts which a step must deliver.
_SUFFICIENT_FALL = 0.1


def backtrack(objective: Objective, w: Floats, gradient: Floats, move: Floats) -> Floats:
    """w + move, with the move halved until the cost falls enough; w itself if it never does."""
    if not np.isfinite(move).all():
        return w + move
    value = objective.value(w)
    while True:
        target = value + _SUFFICIENT_FALL * (gradient @ move)
        if objective.value(w + move) <= target:
            return w + move
        if not target < value:  # Shorter moves are lost in rounding.
            return w
        move = move / 2.0
