"""Few rows and many columns: the optimal w lies in the span of the rows, so solve there.

With X' = Q R, the problem on the matrix R' has the same objectives and shares, and w = Q z.
Sorting the columns by size and pivoting keeps the digits of the small ones (Cox and Higham, 1998).

With more rows than columns this is only a rotation. It still helps when columns are so nearly
parallel that a Gram matrix loses them, as columns far from zero are without an intercept.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dormqr

from maxmargin._matrices import Packed
from maxmargin._solvers.iterate import Iterate
from maxmargin._solvers.problem import Problem
from maxmargin._solvers.run import Minimise, Run

# The factorisation is one call, which Ctrl-C cannot interrupt, on a dense copy.
_MAX_WORK = 3e9
_MAX_CELLS = 2**25


def fits_row_span(problem: Problem) -> bool:
    n, p = problem.X.n_rows, problem.X.n_columns
    rotatable = problem.penalised and problem.lasso is None
    return rotatable and n * p * min(n, p) <= _MAX_WORK and n * p <= _MAX_CELLS


def row_span(problem: Problem, run: Run, aim: float, minimise: Minimise) -> Iterator[Iterate]:
    X = problem.X
    order = np.argsort(-X.column_norms[:-1])
    (reflectors, scales), R, pivots = qr(
        X.toarray().T[order], mode="raw", pivoting=True, overwrite_a=True, check_finite=False
    )
    k = len(scales)
    columns = np.full((k + 1, X.n_rows), X.constant)
    columns[:k, pivots] = R[:k]
    small = replace(
        problem, X=Packed(columns, np.zeros(k), X.constant), ridge=problem.ridge[-k - 1 :]
    )
    run.equivalents.append(small)
    solved = minimise(small, run, aim, None)

    z = np.atleast_2d(solved.theta)
    padded = np.zeros((len(order), len(z)), order="F")
    padded[:k] = z[:, :-1].T
    theta = np.empty((len(z), X.n_columns))
    theta[:, order] = dormqr("L", "N", reflectors[:, :k], scales, padded, 64 * len(z))[0].T
    theta[:, -1] = z[:, -1]
    yield Iterate(problem, theta.reshape(*solved.theta.shape[:-1], -1), solved.shares)
