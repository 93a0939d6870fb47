"""The fit that the certified estimators share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from maxmargin._estimators.base import LinearClassifier, unchanged_on_failure
from maxmargin._estimators.parameters import check_parameters, seed_of
from maxmargin._estimators.training_data import TrainingData, checked_matrix, training_data
from maxmargin._matrices import Matrix, without_empty_columns
from maxmargin._solvers import Certificate, NotSeparableError, Settings, Solution, combined
from maxmargin._solvers.progress import listeners
from maxmargin._threads import Workers, thread_pool
from maxmargin._types import ArrayLike, Floats

# Solves the problem whose rows have these signs; the text labels its progress.
BinarySolver = Callable[[Floats, str], Solution]

_ADVICE = {
    "max_iter": "Raise max_iter, or leave it at None.",
    "max_time": "Raise max_time, or leave it at None.",
    "stalled": "Raise tol, lower C, or bring the columns to similar scales near zero.",
    "rounding": (
        "Rounding in the scores could move the objective by more than tol. "
        "Centre the columns that lie far from zero, or raise tol."
    ),
}


class CertifiedClassifier(LinearClassifier, ABC):
    fit_intercept: bool
    tol: float
    max_iter: int | None
    max_time: float | None
    n_jobs: int | None
    random_state: Any
    verbose: bool
    certificate_: Certificate

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the optimum, and prove it in `certificate_`.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, features)
            It is never modified.
        y : array of shape (rows,)
            Labels of any one type.
        sample_weight : array of shape (rows,), optional
            A weight of k is the same as k copies of the row.
        """
        check_parameters(self)
        seed = seed_of(self.random_state)
        settings = Settings(self.tol, self.max_iter, self.max_time, seed, listeners(self.verbose))
        with unchanged_on_failure(self), thread_pool(self.n_jobs) as workers:
            data = training_data(self, X, y, sample_weight)
            used, columns = without_empty_columns(data.X)
            matrix = checked_matrix(used, self.fit_intercept, workers)
            solutions = self._solve(data, matrix, settings, workers)

        theta = np.vstack([solution.theta for solution in solutions])
        self.classes_ = data.classes
        self.coef_, self.intercept_ = np.zeros((len(theta), data.X.shape[1])), theta[:, -1].copy()
        self.coef_[:, columns] = theta[:, :-1]
        self.n_iter_ = max(solution.steps for solution in solutions)
        self.certificate_ = combined([solution.certificate for solution in solutions])
        self._keep(solutions, data, X)
        self._warn_unless_optimal(solutions)
        return self

    @abstractmethod
    def _solve(
        self, data: TrainingData, matrix: Matrix, settings: Settings, workers: Workers
    ) -> list[Solution]:
        """The solutions whose thetas, stacked, are the model."""

    def _keep(self, solutions: list[Solution], data: TrainingData, given_X: ArrayLike) -> None:
        """Set the fitted attributes that are particular to this estimator."""

    def _warn_unless_optimal(self, solutions: list[Solution]) -> None:
        status, gap = self.certificate_.status, self.certificate_.gap
        if status == "optimal":
            return
        rounding = status == "stalled" and any(part.lost_to_rounding for part in solutions)
        warnings.warn(
            f"The fit is not proven optimal: it ended with status {status!r} at a duality gap of "
            f"{gap:.3g} (tol is {self.tol:g}). {_ADVICE['rounding' if rounding else status]}",
            ConvergenceWarning,
            stacklevel=3,
        )


def one_vs_rest(data: TrainingData, solver: BinarySolver, workers: Workers) -> list[Solution]:
    """One problem for two classes, else one for each class against all the others."""
    names = data.classes.tolist()
    binary = len(names) == 2

    def against_rest(k: int) -> Solution:
        try:
            return solver(data.signs(k), "" if binary else f"class {names[k]!r}: ")
        except NotSeparableError as proof:
            rest = repr(names[0]) if binary else "the others"
            raise NotSeparableError(
                f"No hyperplane separates class {names[k]!r} from {rest}: their convex hulls meet. "
                "Use a finite C for a soft margin.",
                data.positions(proof.rows),
                proof.weights,
                names[k],
            ) from None

    return workers.map(against_rest, [1] if binary else range(len(names)))
