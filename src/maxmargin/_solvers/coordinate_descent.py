"""Dual coordinate descent for the hinge and the squared hinge (Hsieh and others, 2008).

Each update maximises the dual over one row's alpha and costs only that row's entries, which suits
wide sparse data. The free intercept's constraint, sum(y alpha) = 0, is met by the method of
multipliers: it acts as a constant feature of squared size rho, and b absorbs it after each sweep.

    sweep   one pass over the rows that are awake, in random order
    awake   not held at a bound by a clear gradient; all rows wake before the end
    hot     moved far more than most in the last sweep, as nearly equal rows do; these are revisited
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

# Columns of the table that holds each row's numbers in one cache line.
ALPHA, Y, C, SQUARE, ERROR = range(5)

RHO = 0.02
HOT = 4.0
SLEEP = 1.0
BUDGET = 0.5


def coordinate_descent(
    problem: BinaryProblem, rng: np.random.Generator, aim: float, patience: float
) -> Iterator[Iterate]:
    """Gives up when `patience` passes over X have not halved the gap."""
    loss, X, c = problem.loss, problem.X, problem.c
    assert isinstance(loss, MarginLoss)
    rows, n = X.kernel_rows(), X.n_rows
    table = np.zeros((n, 5))
    table[:, Y], table[:, C], table[:, SQUARE] = problem.y, c, _row_squares(rows, n)
    rho = X.constant * RHO * (table[:, SQUARE].mean() or 1.0)
    theta = np.zeros(X.n_columns)
    awake, threshold, excess = np.arange(n), np.inf, 0.0
    watch, dual, woke_at = StallWatch(patience), 0.0, np.inf

    while True:
        visited = len(awake)
        rng.shuffle(awake)
        kept, slack, gain, excess, largest = _sweep(
            rows, table, awake, theta, excess, rho, loss.max_share, loss.softness, threshold
        )
        awake, threshold = awake[:kept], SLEEP * largest
        theta[-1] += rho * excess

        errors = table[awake, ERROR]
        level = HOT * np.sqrt(errors @ errors / max(kept, 1))
        hot = awake[errors > level]
        if len(hot):
            excess, spent = _revisit(
                rows,
                table,
                hot,
                theta,
                excess,
                rho,
                loss.max_share,
                loss.softness,
                0.25 * level,
                int(BUDGET * kept),
            )
            visited += spent

        shares = table[:, ALPHA] / c
        dual = c @ loss.dual(shares) - 0.5 * theta[:-1] @ theta[:-1]
        estimate = (slack + abs(excess * theta[-1])) / (abs(dual) + slack)
        yield Iterate(problem, theta.copy(), shares, estimate)
        if watch.stalled(estimate, visited / n + 0.02):
            return
        if estimate <= max(aim, 0.01 * woke_at) or not kept:
            awake, woke_at = np.arange(n), estimate


@kernel
def _row_squares(rows: Rows, n: int) -> Floats:
    squares = np.empty(n)
    for i in range(n):
        squares[i] = row_square(rows, i)
    return squares


@kernel
def _sweep(
    rows: Rows,
    table: Floats,
    order: Indices,
    theta: Floats,
    excess: float,
    rho: float,
    max_share: float,
    softness: float,
    threshold: float,
) -> tuple[int, float, float, float, float]:
    kept, slack, gain, largest = 0, 0.0, 0.0, 0.0
    for position, i in enumerate(order):
        row_prefetch(rows, order[min(position + 2, len(order) - 1)])
        alpha, y, c = table[i, ALPHA], table[i, Y], table[i, C]
        shortfall = 1.0 - y * (row_dot(rows, i, theta) + theta[-1] + rho * excess)
        slope = shortfall - softness * alpha / c
        if (alpha == 0.0 and slope < -threshold) or (alpha == c * max_share and slope > threshold):
            continue
        order[kept] = i
        kept += 1
        violation = max(shortfall, 0.0)
        if softness:
            slack += c * violation**2 - alpha * (shortfall - 0.5 * softness * alpha / c)
        else:
            slack += c * violation - alpha * shortfall

        bend = table[i, SQUARE] + rho + softness / c
        new = min(max(alpha + slope / bend, 0.0), c * max_share)
        table[i, ERROR] = abs(new - alpha) * bend
        if new != alpha:
            row_add(rows, i, y * (new - alpha), theta)
            table[i, ALPHA] = new
            excess += y * (new - alpha)
            largest = max(largest, table[i, ERROR])
    return kept, slack, gain, excess, largest


@kernel
def _revisit(rows, table, hot, theta, excess, rho, max_share, softness, level, budget):
    spent = 0
    while len(hot) > 1 and spent < budget:
        spent += len(hot)
        excess = _sweep(rows, table, hot, theta, excess, rho, max_share, softness, np.inf)[3]
        kept = 0
        for i in hot:
            if table[i, ERROR] > level:
                hot[kept] = i
                kept += 1
        hot = hot[:kept]
    return excess, spent
