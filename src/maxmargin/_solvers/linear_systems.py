"""The Newton system (R + M' diag(c curvature) M) step = rhs, solved directly or iteratively."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from maxmargin._solvers.problem import MulticlassProblem, Problem
from maxmargin._types import Floats

Operator = Callable[[Floats], Floats]
# (problem, curvature, right-hand side, relative accuracy wanted) -> step
System = Callable[[Problem, Floats, Floats, float], Floats]

_MAX_FACTORED_UNKNOWNS = 3000
_MAX_CG_STEPS = 500
# Blocks of the preconditioner are factored if they hold no more numbers than this.
_MAX_BLOCK_ENTRIES = 2**24


def can_factor(problem: Problem) -> bool:
    return problem.n_unknowns <= _MAX_FACTORED_UNKNOWNS


def cheap_to_factor(problem: Problem) -> bool:
    """Whether a direct step costs less than the passes over X that it saves."""
    p = problem.n_unknowns
    return p <= 320 or (p <= 1000 and p**3 <= 400 * problem.X.n_entries)


def cholesky(hessian: Floats, least_growth: float = 4e-15) -> Operator:
    """The inverse of a positive semidefinite matrix, which is overwritten.

    Rounding can leave it slightly indefinite, so the diagonal grows by the least relative amount
    that works. Like Cholesky's method itself, that is blind to the scale of the columns.
    """
    diagonal = hessian.diagonal().copy()
    diagonal[diagonal <= 0.0] = 1.0
    for growth in (least_growth, 30.0 * least_growth, 3e3 * least_growth, 1e-7, 1e-4, 1.0):
        hessian.flat[:: len(hessian) + 1] = diagonal * (1.0 + growth)
        factor, failed = dpotrf(hessian.T, lower=True, clean=False)
        if not failed:
            return lambda rhs: dpotrs(factor, rhs, lower=True)[0]
    return lambda rhs: rhs / diagonal


def factor(problem: Problem, weights: Floats) -> Operator:
    """The inverse of R + A' diag(weights) A."""
    hessian = problem.X.gram(weights)
    hessian.flat[:: len(hessian) + 1] += problem.ridge
    return cholesky(hessian)


def direct(problem: Problem, curvature: Floats, rhs: Floats, accuracy: float) -> Floats:
    """Exact, so it meets any `accuracy`."""
    if isinstance(problem, MulticlassProblem):
        step = cholesky(_multiclass_hessian(problem, curvature))(rhs.ravel()).reshape(rhs.shape)
        return step - step.mean(axis=0)
    return factor(problem, problem.c * curvature)(rhs)


def iterative(problem: Problem, curvature: Floats, rhs: Floats, accuracy: float) -> Floats:
    """Conjugate gradients, which need only products with X."""
    if isinstance(problem, MulticlassProblem):
        precondition = _multiclass_preconditioner(problem, curvature)
    else:
        curved = (curvature > 0.0).nonzero()[0]
        if 0 < len(curved) < len(curvature) // 2:
            problem, curvature = problem.subset(curved, problem.c[curved]), curvature[curved]
        scales = _diagonal(problem, problem.c * curvature)

        def precondition(residual: Floats) -> Floats:
            return residual / scales

    def multiply(direction: Floats) -> Floats:
        bent = problem.bend(curvature, problem.margins(direction))
        return problem.ridge * direction + problem.pull(bent)

    return conjugate_gradients(multiply, precondition, rhs, accuracy)


def conjugate_gradients(
    multiply: Operator, precondition: Operator, rhs: Floats, accuracy: float
) -> Floats:
    solution, residual = np.zeros_like(rhs), rhs.copy()
    direction = precondition(residual)
    size = np.vdot(residual, direction)
    goal = accuracy**2 * size
    for _ in range(_MAX_CG_STEPS):
        product = multiply(direction)
        bend = np.vdot(direction, product)
        if not bend > 0.0:
            break
        solution += (size / bend) * direction
        residual -= (size / bend) * product
        preconditioned = precondition(residual)
        size, previous = np.vdot(residual, preconditioned), size
        if size <= goal:
            break
        direction *= size / previous
        direction += preconditioned
    return solution


def _diagonal(problem: Problem, weights: Floats) -> Floats:
    """A diagonal preconditioner that leaves ordinary columns nearly alone.

    The ridge gives the Hessian of wide data a large cluster of eigenvalues at 1, which scaling by
    the full diagonal would spread out (Hsia, Chiang and Lin, 2018).
    """
    scales = problem.ridge + 0.01 * problem.X.gram_diagonal(weights)
    scales[scales <= 0.0] = 1.0
    return scales


def _probabilities(problem: MulticlassProblem, shares: Floats) -> tuple[Floats, Floats]:
    """Each class's probability p, and p (1 - p) without cancellation."""
    p, rest = shares.copy(), 1.0 - shares
    rest[problem.own] = shares.sum(axis=0)
    p[problem.own] = np.maximum(1.0 - rest[problem.own], 0.0)
    return p, p * rest


def _multiclass_hessian(problem: MulticlassProblem, shares: Floats) -> Floats:
    p, _ = _probabilities(problem, shares)
    classes, width = problem.n_classes, problem.X.n_columns
    hessian = np.zeros((classes, width, classes, width))
    for j, k in combinations(range(classes), 2):
        block = problem.X.gram(problem.c * p[j] * p[k])
        hessian[j, :, k] = hessian[k, :, j] = -block
        hessian[j, :, j] += block
        hessian[k, :, k] += block
    # Adding one vector to every class leaves the loss alone. The optimum has no part in those
    # directions, so giving them curvature changes nothing but the conditioning.
    least = np.einsum("kjkj->kj", hessian).min(axis=0)
    hessian += np.diag(least / classes)[None, :, None, :]
    flat = hessian.reshape(classes * width, -1)
    flat.flat[:: len(flat) + 1] += np.tile(problem.ridge, classes)
    return flat


def _multiclass_preconditioner(problem: MulticlassProblem, shares: Floats) -> Operator:
    """Each class's own block, or its diagonal, kept to steps that sum to zero over the classes."""
    weights = problem.c * _probabilities(problem, shares)[1]
    width = problem.X.n_columns
    if problem.n_classes * width**2 <= _MAX_BLOCK_ENTRIES and width**2 <= problem.X.n_entries:
        blocks = [factor(problem, class_weights) for class_weights in weights]

        def divide(residual: Floats) -> Floats:
            return np.array([solve(part) for solve, part in zip(blocks, residual, strict=True)])
    else:
        scales = _diagonal(problem, weights)

        def divide(residual: Floats) -> Floats:
            return residual / scales

    def precondition(residual: Floats) -> Floats:
        step = divide(residual - residual.mean(axis=0))
        return step - step.mean(axis=0)

    return precondition
