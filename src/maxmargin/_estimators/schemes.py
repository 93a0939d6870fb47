"""How classes become problems: two at a time, each against the rest, or all together.

Multi-label rows make a problem for each label: the rows that have it against the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from maxmargin._estimators.constant_labels import constant_solution
from maxmargin._estimators.data.multilabel import MultilabelData
from maxmargin._estimators.data.training_data import TrainingData
from maxmargin._linear import contests_of
from maxmargin._matrices import Matrix
from maxmargin._objective.losses import CrammerSinger, HardMargin, Loss, Softmax
from maxmargin._objective.penalties import Penalty
from maxmargin._solvers import progress
from maxmargin._solvers.driver import Settings
from maxmargin._solvers.problem import BinaryProblem, MulticlassProblem, Problem
from maxmargin._solvers.proof.separation import NotSeparableError
from maxmargin._solvers.routes import solved_together
from maxmargin._solvers.solve import Solution, solve, unstarted, unstarted_at_origin
from maxmargin._solvers.together import Task, solve_together
from maxmargin._solvers.unstarted import intercepts_alone
from maxmargin._solvers.warm import Start
from maxmargin._threads import Workers
from maxmargin._types import Floats, Indices

JOINT_SCHEMES = ("softmax", "crammer_singer")


@dataclass(frozen=True)
class Objective:
    """All of a fit's problems but for their labels."""

    data: TrainingData
    matrix: Matrix
    c: Floats
    loss: Loss  # for two classes
    penalty: Penalty

    def binary(self, positive: int, row: int | None = None) -> BinaryProblem:
        """`row` is its place in the model, if that is not the class's own."""
        y = self.data.signs(positive)
        c = self.c if isinstance(self.loss, HardMargin) else self.data.costs_in(positive, self.c)
        penalty = self.penalty.of_row(positive if row is None else row)
        return BinaryProblem(self.matrix, c, self.loss, penalty, y)

    def joint(self, scheme: str) -> Problem:
        """The one problem that holds every class."""
        if len(self.data.classes) == 2:
            return self.binary(1)
        labels, classes = self.data.labels.astype(np.intp), len(self.data.classes)
        loss = Softmax(labels) if scheme == "softmax" else CrammerSinger(labels)
        return MulticlassProblem(self.matrix, self.c, loss, self.penalty, labels, classes)


def solve_scheme(
    objective: Objective,
    scheme: str,
    settings: Settings,
    workers: Workers,
    starts: Sequence[Start] | None,
    matrix_of: Callable[[Indices], Matrix],
) -> list[Solution]:
    """The solutions whose thetas, stacked, are the model. `starts` has one for each.

    `matrix_of` gives a pair of classes a matrix of their own rows, with its own centre.
    """
    data, names = objective.data, objective.data.classes.tolist()
    if len(names) > 2 and scheme in JOINT_SCHEMES:
        if not settings.may_begin():
            return [_unstarted_joint(objective, scheme)]
        return [solve(objective.joint(scheme), settings, "", starts[0] if starts else None)]
    contests, noun = contests_of(len(names), scheme), "label" if data.multilabel else "class"
    posed = data.varying() if isinstance(data, MultilabelData) else range(len(contests))

    def name_of(positive: int, negative: int | None) -> str:
        return (
            "" if len(contests) == 1 else f"{names[positive]!r} against {_rival(names, negative)}: "
        )

    def task(position: int) -> Task:
        place = partial(progress.at, noun, position, len(contests))
        start = starts[position] if starts else None
        problem = objective.binary(contests[position][0]).shifted()
        return Task(problem, name_of(*contests[position]), place, start)

    def problem_at(position: int) -> tuple[BinaryProblem, Indices | None]:
        """And its rows, if it has only some."""
        positive, negative = contests[position]
        problem = objective.binary(positive, position)
        if negative is None or len(names) == 2:
            return problem, None
        rows = np.flatnonzero((data.labels == positive) | (data.labels == negative))
        return replace(problem.pointwise(rows), X=matrix_of(rows)), rows

    def decide(position: int) -> Solution | None:
        if not settings.may_begin():
            return None
        (positive, negative), (problem, rows) = contests[position], problem_at(position)
        rival, name = _rival(names, negative), name_of(positive, negative)
        try:
            with progress.at(noun if negative is None else "pair", position, len(contests)):
                solution = solve(problem, settings, name, starts[position] if starts else None)
        except NotSeparableError as proof:
            raise NotSeparableError(
                f"No hyperplane separates {noun} {names[positive]!r} from {rival}: their convex "
                "hulls meet. Use a finite C for a soft margin.",
                data.positions(proof.rows if rows is None else rows[proof.rows]),
                proof.weights,
                names[positive],
            ) from None
        return solution if rows is None else replace(solution, support=rows[solution.support])

    on_all_rows = scheme != "ovo" or len(names) == 2
    if on_all_rows and solved_together(objective.binary(1), len(posed), bool(starts)):
        solutions = solve_together(lambda at: task(posed[at]), len(posed), settings, workers)
    else:
        solutions = workers.map(decide, posed)
    late = [at for at, one in zip(posed, solutions, strict=True) if one is None]
    found = dict(zip(posed, solutions, strict=True))
    if objective.penalty.displaced.any():
        found |= {at: unstarted_at_origin(problem_at(at)[0]) for at in late}
    elif late:
        found |= zip(
            late, _unstarted_contests(objective, [contests[at] for at in late]), strict=True
        )
    return [
        found.get(at) or constant_solution(objective.penalty.of_row(at))
        for at in range(len(contests))
    ]


def _unstarted_joint(objective: Objective, scheme: str) -> Solution:
    if objective.penalty.displaced.any():
        return unstarted_at_origin(objective.joint(scheme))
    n_classes = len(objective.data.classes)
    loss_at_zero = np.log(n_classes) if scheme == "softmax" else 1.0
    zeros = np.zeros((1, n_classes, objective.matrix.n_columns))
    return unstarted(zeros, np.array([loss_at_zero * objective.c.sum()]))[0]


def _rival(names: list[Any], negative: int | None) -> str:
    return "the others" if negative is None else repr(names[negative])


def _unstarted_contests(
    objective: Objective, contests: list[tuple[int, int | None]]
) -> list[Solution]:
    positives = [positive for positive, _ in contests]
    negatives = [negative for _, negative in contests if negative is not None]
    if isinstance(objective.data, MultilabelData):
        rest, totals = objective.data.side_totals(objective.c).T
    else:
        totals = np.bincount(objective.data.labels, objective.c).astype(np.float64)
        rest = totals_of_the_rest(totals)
    rivals = totals[negatives] if negatives else rest[positives]
    loss, penalty, constant = objective.loss, objective.penalty, objective.matrix.constant
    # There may be 100,000 pairs, and those with the same two totals have the same solution.
    sides, kinds = np.unique(totals[positives] + 1j * rivals, return_inverse=True)
    distinct = unstarted(*intercepts_alone(loss, penalty, constant, sides.real, sides.imag))
    return [distinct[kind] for kind in kinds.tolist()]


def totals_of_the_rest(totals: Floats) -> Floats:
    """Without a subtraction, which would lose light classes beside a heavy one."""
    before, after = np.cumsum(totals[:-1]), np.cumsum(totals[:0:-1])[::-1]
    return np.append(0.0, before) + np.append(after, 0.0)
