"""Newton's method: w <- w - (Hessian + damping I)^-1 gradient, with a line search."""

import numpy as np
from numpy.typing import ArrayLike

from maxmargin._types import Floats
from maxmargin.textbook._arguments import check_number
from maxmargin.textbook._backtracking import backtrack
from maxmargin.textbook._objective import Function, Objective
from maxmargin.textbook._run import Run, record

# Below this, an eigenvalue of a matrix with unit diagonal is mostly rounding.
_LEAST_CURVATURE = 1e-12


def newtons_method(cost: Function, w: ArrayLike, *, steps: int = 10, damping: float = 1e-8) -> Run:
    """Step to the minimum of the cost's quadratic approximation, and return the whole history.

    A step that would not lower the cost enough is halved until it does, so the cost never rises.

    Parameters
    ----------
    cost : Cost or function
        A function of w returns one number and is written with `autograd.numpy`.
    w : list or array
        The starting weights. Their shape is kept.
    steps : int, default=10
        The number of steps.
    damping : float, default=1e-8
        Added to the Hessian's diagonal.
    """
    check_number("damping", damping, zero_allowed=True)

    def step(objective: Objective, w: Floats, _: int) -> Floats:
        gradient = objective.gradient(w)
        hessian = objective.hessian(w) + damping * np.eye(w.size)
        return backtrack(objective, w, gradient, _downhill_move(hessian, gradient))

    return record(cost, w, steps, step)


def _downhill_move(hessian: Floats, gradient: Floats) -> Floats:
    """Newton's move, with negative curvature turned positive so that it never heads for a peak."""
    if not np.isfinite(hessian).all():
        return np.full_like(gradient, np.nan)
    # A unit diagonal keeps the small eigenvalues accurate when features differ in scale.
    scales = np.sqrt(np.abs(np.diag(hessian)))
    scales[scales < np.finfo(np.float64).eps] = 1.0
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scales, scales))
    curvatures = np.maximum(np.abs(curvatures), _LEAST_CURVATURE)
    return -(axes @ (axes.T @ (gradient / scales) / curvatures)) / scales
