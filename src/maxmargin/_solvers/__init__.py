"""One algorithm a file, the choice among them, and the certificate."""

from maxmargin._solvers.certificate import Certificate, combined
from maxmargin._solvers.problem import BinaryProblem, MulticlassProblem, Problem, ridge_for
from maxmargin._solvers.run import Settings
from maxmargin._solvers.separation import NotSeparableError
from maxmargin._solvers.solution import Outcome, Solution
from maxmargin._solvers.solve import solve
from maxmargin._solvers.warm import Start

__all__ = [
    "BinaryProblem",
    "Certificate",
    "MulticlassProblem",
    "NotSeparableError",
    "Outcome",
    "Problem",
    "Settings",
    "Solution",
    "Start",
    "combined",
    "ridge_for",
    "solve",
]
