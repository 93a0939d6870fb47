"""Gradient descent: w <- w - length * gradient."""

from numpy.typing import ArrayLike
from scipy.linalg import norm

from maxmargin._types import Floats
from maxmargin.textbook._arguments import check_choice, check_flag, check_number
from maxmargin.textbook._backtracking import backtrack
from maxmargin.textbook._objective import Function, Objective
from maxmargin.textbook._run import Run, record


def gradient_descent(
    cost: Function,
    w: ArrayLike,
    *,
    steps: int = 50,
    alpha: float = 1.0,
    steplength: str = "backtracking",
    normalized: bool = False,
) -> Run:
    """Step against the gradient, and return the whole history.

    Parameters
    ----------
    cost : Cost or function
        A function of w returns one number and is written with `autograd.numpy`.
    w : list or array
        The starting weights. Their shape is kept.
    steps : int, default=50
        The number of steps.
    alpha : float, default=1.0
        The step length.
    steplength : {"backtracking", "fixed", "diminishing"}, default="backtracking"
        Halve alpha until the cost falls enough, use it as it is, or use alpha / k at step k.
    normalized : bool, default=False
        Scale the gradient to length 1. Where it is zero, w stays.
    """
    check_number("alpha", alpha, zero_allowed=False)
    check_choice("steplength", steplength, ("backtracking", "fixed", "diminishing"))
    check_flag("normalized", normalized)

    def step(objective: Objective, w: Floats, k: int) -> Floats:
        gradient = objective.gradient(w)
        direction = -gradient
        if normalized and gradient.any():
            # SciPy's norm, unlike NumPy's, neither overflows nor underflows.
            direction /= norm(gradient, check_finite=False)
        if steplength == "backtracking":
            return backtrack(objective, w, gradient, alpha * direction)
        return w + (alpha / k if steplength == "diminishing" else alpha) * direction

    return record(cost, w, steps, step)
