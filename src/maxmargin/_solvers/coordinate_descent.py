"""Dual coordinate descent for the hinge and the squared hinge (Hsieh and others, 2008).

Each update maximises the dual over one row's alpha and costs only that row's entries, which suits
wide sparse data. The free intercept's constraint, sum(y alpha) = 0, is met by the method of
multipliers: b acts as a constant feature of squared size rho, and each sweep adds
rho sum(y alpha) to it.

    sweep   one pass over the rows that are awake, in random order
    awake   not held at a bound by a clear slope; all rows wake from time to time
    hot     far more wrong than most in the last sweep, as nearly equal rows are
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from maxmargin._losses import MarginLoss
from maxmargin._matrices.row_kernels import Rows, row_add, row_dot, row_prefetch, row_square
from maxmargin._solvers.iterate import Iterate
from maxmargin._solvers.problem import BinaryProblem
from maxmargin._solvers.stall import StallWatch
from maxmargin._types import Floats, Indices

kernel = njit(cache=True, nogil=True, error_model="numpy")

# One table holds each row's numbers together, since rows are visited at random.
# The dual's terms in alpha are alpha - SOFT alpha^2 / 2, on [0, CAP].
ALPHA, Y, CAP, SOFT, SQUARE, ERROR = range(6)

_RHO = 0.02  # of the mean squared row norm
_HOT = 2.0  # times the root mean square error
_PASSES_TO_HALVE_THE_GAP = 30


def coordinate_descent(
    problem: BinaryProblem, start: Iterate, rng: np.random.Generator, aim: float
) -> Iterator[Iterate]:
    loss, X, c = problem.loss, problem.X, problem.c
    assert isinstance(loss, MarginLoss)
    rows, n = X.kernel_rows(), X.n_rows
    table = np.zeros((n, 6))
    table[:, Y], table[:, CAP], table[:, SOFT] = problem.y, c * loss.max_share, loss.softness / c
    table[:, SQUARE] = _row_squares(rows, n)
    rho = X.constant * _RHO * (table[:, SQUARE].mean() or 1.0)
    table[:, ALPHA], theta = c * start.shares, np.zeros(X.n_columns)
    if start.shares.any():
        theta = np.append(problem.pull(start.shares)[:-1], start.theta[-1])
    awake, clear_slope, woke_at = np.arange(n), np.inf, np.inf
    watch = StallWatch(_PASSES_TO_HALVE_THE_GAP)

    while True:
        rng.shuffle(awake)
        awake, slackness = _sweep(rows, table, awake, theta, rho, clear_slope)
        theta[-1] += rho * (table[:, ALPHA] @ problem.y)

        errors = table[awake, ERROR]
        clear_slope = errors.max(initial=0.0)
        level = _HOT * np.sqrt(errors @ errors / max(len(awake), 1))
        _revisit(rows, table, awake[errors > level], theta, rho, level / 4, len(awake) // 2)

        shares = table[:, ALPHA] / c
        dual = c @ loss.dual(shares) - 0.5 * np.vdot(theta[:-1], theta[:-1])
        imbalance = abs(theta[-1] * (table[:, ALPHA] @ problem.y))
        estimate = float((slackness + imbalance) / (abs(dual) + slackness))
        yield Iterate(problem, theta.copy(), shares, estimate)

        if watch.stalled(estimate, work=len(awake) / n + 0.02):
            return
        if estimate <= max(aim, 0.01 * woke_at):
            awake, woke_at = np.arange(n), estimate


@kernel
def _sweep(
    rows: Rows, table: Floats, order: Indices, theta: Floats, rho: float, clear_slope: float
) -> tuple[Indices, float]:
    """Returns the rows still awake, and the sum of their parts in the gap as each was met."""
    awake, slackness = 0, 0.0
    for position, i in enumerate(order):
        row_prefetch(rows, order[min(position + 2, len(order) - 1)])
        alpha, y, cap, soft = table[i, ALPHA], table[i, Y], table[i, CAP], table[i, SOFT]
        shortfall = 1.0 - y * (row_dot(rows, i, theta) + theta[-1])
        slope = shortfall - soft * alpha
        if (alpha == 0.0 and slope < -clear_slope) or (alpha == cap and slope > clear_slope):
            continue
        order[awake] = i
        awake += 1
        if shortfall > 0.0:
            slackness += shortfall**2 / (2.0 * soft) if soft else cap * shortfall
        slackness -= alpha * (shortfall - 0.5 * soft * alpha)

        bend = table[i, SQUARE] + rho + soft
        new = min(max(alpha + slope / bend, 0.0), cap) if bend else cap
        table[i, ALPHA], table[i, ERROR] = new, abs(new - alpha) * bend
        if new != alpha:
            row_add(rows, i, y * (new - alpha), theta)
            theta[-1] += rho * y * (new - alpha)
    return order[:awake], slackness


@kernel
def _revisit(
    rows: Rows, table: Floats, hot: Indices, theta: Floats, rho: float, cool: float, visits: int
) -> None:
    """Sweep the hot rows, dropping each once its error is below `cool`."""
    while len(hot) > 1 and visits > 0:
        visits -= len(hot)
        _sweep(rows, table, hot, theta, rho, np.inf)
        still_hot = 0
        for i in hot:
            hot[still_hot] = i
            still_hot += table[i, ERROR] > cool
        hot = hot[:still_hot]


@kernel
def _row_squares(rows: Rows, n: int) -> Floats:
    squares = np.empty(n)
    for i in range(n):
        squares[i] = row_square(rows, i)
    return squares
