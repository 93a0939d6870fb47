"""The augmented Lagrangian method for the hinge and the squared hinge.

Each outer step smooths the loss around the current shares, minimises that by semismooth Newton
steps, and takes the new shares from the result (Li, Sun and Toh, 2018, for the lasso). Only rows
strictly inside their bounds enter the Hessian, and they thin out as sigma grows.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from maxmargin._losses import Envelope, MarginLoss
from maxmargin._solvers.iterate import Iterate
from maxmargin._solvers.linear_systems import System
from maxmargin._solvers.newton import newton_step, point_at
from maxmargin._solvers.problem import Problem
from maxmargin._solvers.stall import StallWatch

_GROWTH = 3.0
# An outer step ends once a Newton step gains this little, relative to how far the shares moved.
_INNER_ACCURACY = 0.3
_MAX_INNER_STEPS = 50
_CG_ACCURACY = 0.03


def augmented_lagrangian(problem: Problem, start: Iterate, system: System) -> Iterator[Iterate]:
    """Yields after each Newton step. An iterate with a larger sigma ends an outer step."""
    loss, c = problem.loss, problem.c
    assert isinstance(loss, MarginLoss)
    theta, margins, anchor, sigma = start.theta, start.margins, start.shares, start.sigma
    watch = StallWatch(patience=8)

    while True:
        smoothed = replace(problem, loss=Envelope(loss, anchor, sigma))
        point = point_at(smoothed, theta, margins)
        for steps_left in reversed(range(_MAX_INNER_STEPS)):
            point, decrement = newton_step(smoothed, point, system, _CG_ACCURACY)
            theta, margins, shares, gradient = point
            losses = c @ loss.value(margins)
            primal = 0.5 * theta @ (problem.ridge * theta) + losses
            slackness = losses - c @ (loss.dual(shares) - shares * margins)
            estimate = float((slackness + 0.5 * gradient @ gradient) / primal)

            moved = c @ np.square(shares - anchor) / sigma
            settled = decrement <= _INNER_ACCURACY * moved + 1e-15 * primal or not steps_left
            if settled:
                anchor, sigma = shares, sigma * _GROWTH
            yield Iterate(problem, theta, shares, estimate, margins, sigma)
            if settled:
                break
        if watch.stalled(estimate):
            return
