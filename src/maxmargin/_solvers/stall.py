"""Telling slow progress from none."""

import numpy as np


class StallWatch:
    """A solver has stalled when `patience` units of work have not halved its error."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._goal = np.inf
        self._waited = 0.0

    def stalled(self, error: float, work: float = 1.0) -> bool:
        error = max(error, 0.0)  # rounding can make it negative, and so always below its half
        if error < self._goal:
            self._goal, self._waited = 0.5 * error, 0.0
        else:
            self._waited += work
        return self._waited >= self._patience
