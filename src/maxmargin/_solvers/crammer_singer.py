"""Which solvers to try for Crammer and Singer's loss."""

from collections.abc import Iterator

from maxmargin._solvers.problem import MulticlassProblem
from maxmargin._solvers.run import Run, Solver


def crammer_singer_solvers(problem: MulticlassProblem, run: Run, aim: float) -> Iterator[Solver]:
    raise NotImplementedError
