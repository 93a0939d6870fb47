"""Take steps and record them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from maxmargin._types import Floats
from maxmargin.textbook._arguments import as_weights
from maxmargin.textbook._objective import Function, Objective

# From the objective, the flat weights and the step's number (from 1) to the next weights.
Step = Callable[[Objective, Floats, int], Floats]


@dataclass(frozen=True, eq=False)
class Run:
    """The history of an optimiser: its start and every step.

    Attributes
    ----------
    weights : array
        `weights[k]` is w after k steps, in the shape of the starting w.
    costs : array
        `costs[k]` is the cost of `weights[k]`.
    """

    weights: Floats
    costs: Floats

    @property
    def best(self) -> Floats:
        """The weights of least cost; the first, if several tie."""
        return self.weights[self.costs.argmin()]


def record(cost: Function, w: ArrayLike, steps: int, step: Step) -> Run:
    if not isinstance(steps, Integral) or steps < 0:
        raise ValueError(f"steps must be a whole number, 0 or more, not {steps!r}.")
    start = as_weights(w)
    objective = Objective(cost, start.shape)
    # Overflow is reported once, below, and not by every operation that meets it.
    with np.errstate(all="ignore"):
        weights = [start.ravel()]
        costs = [objective.value(weights[0])]
        if not np.isfinite(costs[0]):
            raise ValueError(f"The cost is {costs[0]} at the starting w. Start somewhere else.")
        for k in range(1, steps + 1):
            following = step(objective, weights[-1], k)
            value = objective.value(following)
            if not np.isfinite(value):
                warnings.warn(
                    f"The run ends after {k - 1} of {steps} steps, because the cost or its "
                    "derivatives stopped being finite. If the cost was growing, take shorter "
                    "steps; if not, look for overflow or a point without a derivative.",
                    ConvergenceWarning,
                    stacklevel=3,
                )
                break
            weights.append(following)
            costs.append(value)
    return Run(np.reshape(weights, (-1, *start.shape)), np.array(costs))
