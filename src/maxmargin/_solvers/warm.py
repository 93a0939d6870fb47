"""Starting from the solution of a nearby problem."""

from dataclasses import dataclass

import numpy as np

from maxmargin._solvers.iterate import Iterate
from maxmargin._solvers.problem import Problem
from maxmargin._types import Floats


@dataclass(frozen=True)
class Start:
    theta: Floats  # for the uncentred X
    shares: Floats | None = None

    @classmethod
    def after(cls, iterate: Iterate, theta: Floats) -> "Start":
        return cls(theta, iterate.shares)


def resume(problem: Problem, start: Start) -> Iterate:
    theta = start.theta.copy()
    theta[..., -1] += theta[..., :-1] @ problem.X.centre
    margins = problem.margins(theta)
    return Iterate(problem, theta, problem.loss.share(margins), np.inf, margins)
