"""The hinge on many rows: solve only the band of rows near the margin.

Given a good guess, most rows are sure to end beyond the margin, where they cost nothing, or inside
it, where their loss is linear. The first kind are dropped. The second are replaced, class by class,
with one row at their centroid that carries their weight. That small problem bounds the full one
from below, and equals it unless a row outside the band has changed sides. One pass finds those.

Pinning the violators as a fixed linear term would not do: the intercept could then be unbounded.
"""

from collections.abc import Iterator

import numpy as np

from maxmargin._solvers.augmented_lagrangian import augmented_lagrangian
from maxmargin._solvers.iterate import Iterate, relative_gap
from maxmargin._solvers.linear_systems import direct
from maxmargin._solvers.problem import BinaryProblem
from maxmargin._solvers.run import Minimise, Run
from maxmargin._solvers.sample import from_sample, sample_error, worth_sampling
from maxmargin._types import Floats, Indices, Mask

# The band holds this many times the rows whose side is in doubt.
_SAFETY = 4.0
_MIN_ROWS = 500
_MAX_SHARE_OF_ROWS = 0.4
_MAX_ROUNDS = 12


def worth_banding(problem: BinaryProblem) -> bool:
    return problem.X.n_rows * _MAX_SHARE_OF_ROWS >= 4 * max(_MIN_ROWS, problem.X.n_columns)


def sample_and_band(
    problem: BinaryProblem, start: Iterate, run: Run, aim: float, minimise: Minimise
) -> Iterator[Iterate]:
    """Finds a guess, from a sample or else from the first steps on all rows, and bands it."""
    n = problem.X.n_rows
    if not start.theta.any() and worth_sampling(problem):
        guess = from_sample(problem, run, minimise)
        in_doubt = 1.5 * np.sqrt(sample_error(problem) * n * (guess.shares.sum() + 1.0))
        guess = _blurred(guess, min(int(in_doubt), n - 1))
        yield guess
        if _SAFETY * in_doubt <= _MAX_SHARE_OF_ROWS * n:
            yield from _band(guess, _SAFETY * in_doubt, run, aim, minimise)
            return
        start = guess

    sigma = start.sigma
    for guess in augmented_lagrangian(problem, start, direct):
        yield guess
        if guess.sigma > sigma:
            sigma = guess.sigma
            in_doubt = int(np.count_nonzero((guess.shares > 0.0) & (guess.shares < 1.0)))
            if 2 * in_doubt + problem.X.n_columns <= _MAX_SHARE_OF_ROWS * n and sigma > 3.0:
                yield from _band(guess, 2 * in_doubt + problem.X.n_columns, run, aim, minimise)
                return


def _blurred(guess: Iterate, in_doubt: int) -> Iterate:
    """Shares that ramp from 0 to 1 across the `in_doubt` rows nearest the margin."""
    shortfall = 1.0 - guess.margins
    sigma = 0.5 / max(_kth(np.abs(shortfall), in_doubt), 1e-3)
    shares = (0.5 + sigma * shortfall).clip(0.0, 1.0)
    return Iterate(guess.problem, guess.theta, shares, np.inf, guess.margins, sigma)


def _band(
    guess: Iterate, size: float, run: Run, aim: float, minimise: Minimise
) -> Iterator[Iterate]:
    problem = guess.problem
    assert isinstance(problem, BinaryProblem)
    size, sigma = max(size, _MIN_ROWS), guess.sigma
    band = _nearest(guess, size)
    for _ in range(_MAX_ROUNDS):
        rows, violating = band.nonzero()[0], guess.margins < 1.0
        if len(rows) > 0.8 * len(band):
            break
        small, groups = _compress(problem, rows, violating & ~band)
        anchor = np.concatenate([guess.shares[rows], np.ones(len(groups))])
        solved = minimise(small, run, 0.9 * aim, Iterate(small, guess.theta, anchor, sigma=sigma))
        iterate = _expand(problem, solved, rows, groups)
        del small, solved, groups
        yield iterate

        misplaced = ((iterate.margins < 1.0) != violating) & ~band
        if not misplaced.any():
            return
        if np.count_nonzero(misplaced) < 0.1 * size and iterate.primal <= guess.primal:
            guess, sigma = iterate, 3.0 * sigma
            band = misplaced | _nearest(guess, 0.5 * size)
        else:
            size *= 2.0
            band |= _nearest(guess, size) | _worst(iterate, misplaced, 0.25 * size)
    yield from augmented_lagrangian(problem, guess, direct)


def _nearest(guess: Iterate, size: float) -> Mask:
    distance = np.abs(1.0 - guess.margins)
    return (distance <= _kth(distance, size)) | ((guess.shares > 0.0) & (guess.shares < 1.0))


def _worst(iterate: Iterate, misplaced: Mask, size: float) -> Mask:
    closeness = -np.abs(1.0 - iterate.margins) * misplaced
    return misplaced & (closeness <= _kth(closeness, size))


def _kth(values: Floats, k: float) -> float:
    """About the k-th smallest, from every few values."""
    stride = max(1, int(k) // 500) | 1
    some = values[::stride]
    position = min(int(k) // stride, len(some) - 1)
    return np.partition(some, position)[position]


def _compress(
    problem: BinaryProblem, rows: Indices, violators: Mask
) -> tuple[BinaryProblem, list[Mask]]:
    """The band's rows, then a centroid for each class that has violators."""
    sides = [(y, violators & (problem.y == y)) for y in (-1.0, 1.0)]
    labels = [y for y, group in sides if group.any()]
    groups = [group for _, group in sides if group.any()]
    weights = np.array([problem.c.sum(where=group) for group in groups])
    centroids = np.zeros((len(groups), problem.X.n_columns))
    for centroid, group, weight in zip(centroids, groups, weights, strict=True):
        centroid[:] = problem.X.rmatvec(problem.c * group) / weight
    X = problem.X.take(rows, centroids)
    c, y = np.concatenate([problem.c[rows], weights]), np.concatenate([problem.y[rows], labels])
    return BinaryProblem(X, c, problem.loss, problem.ridge, y), groups


def _expand(problem: BinaryProblem, solved: Iterate, rows: Indices, groups: list[Mask]) -> Iterate:
    """Each violator takes its centroid's share, which leaves the dual's value as it was."""
    shares = np.zeros(problem.X.n_rows)
    for group, share in zip(groups, solved.shares[len(rows) :], strict=True):
        shares += share * group
    shares[rows] = solved.shares[: len(rows)]
    iterate = Iterate(problem, solved.theta, shares)
    iterate.dual = solved.dual
    iterate.estimate = relative_gap(iterate.primal, iterate.dual)
    return iterate
