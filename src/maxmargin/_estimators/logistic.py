"""Logistic regression."""

from typing import Any, Literal

import numpy as np
from scipy.special import expit, log_expit, log_softmax, softmax

from maxmargin._estimators.certified import CertifiedClassifier
from maxmargin._estimators.training_data import TrainingData
from maxmargin._losses import Logistic, Softmax
from maxmargin._matrices import Matrix
from maxmargin._solvers import (
    BinaryProblem,
    MulticlassProblem,
    Problem,
    Settings,
    Solution,
    ridge_for,
    solve,
)
from maxmargin._threads import Workers
from maxmargin._types import ArrayLike, Floats


class LogisticRegression(CertifiedClassifier):
    """Logistic regression, solved to a proven optimum.

    With margins m = y (x.w + b), it minimises 0.5 |w|^2 + C sum(weight * log(1 + exp(-m))). The
    intercept b is not penalised. More than two classes are fitted together, by softmax.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the loss. `inf` drops the penalty, and raises ValueError if separation
        leaves no finite optimum.
    fit_intercept : bool, default=True
        If False, b is 0.
    class_weight : dict, "balanced" or None, default=None
        Multiplies each row's weight. "balanced" gives each class the same total, counting sample
        weights.
    tol : float, default=1e-6
        The relative duality gap to reach, (primal - dual) / primal.
    max_iter : int or None, default=None
        The most solver steps. A fit ends without it too.
    max_time : float or None, default=None
        Seconds after which no further step begins.
    n_jobs : int or None, default=None
        Threads. None takes the available cores, within threadpoolctl's and joblib's limits.
    random_state : int, NumPy random generator or None, default=None
        Seeds the solvers' sampling, which cannot move the objective by more than `tol`. None
        gives the same model every time.
    verbose : bool, default=False
        Print the falling gap to standard error.

    Attributes
    ----------
    coef_ : ndarray of shape (1, features) or (classes, features)
    intercept_ : ndarray of shape (1,) or (classes,)
        Softmax's intercepts sum to zero.
    classes_ : ndarray
        Sorted, without those of zero total weight.
    certificate_ : object with `primal`, `dual`, `gap`, `residual` and `status`
    n_iter_ : int
        Solver steps.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X had column names.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        scores = self.decision_function(X)
        return expit(np.outer(scores, [-1, 1])) if scores.ndim == 1 else softmax(scores, axis=1)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`, finite even where that underflows."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return log_expit(np.outer(scores, [-1, 1]))
        return log_softmax(scores, axis=1)

    def _solve(
        self, data: TrainingData, matrix: Matrix, settings: Settings, workers: Workers
    ) -> list[Solution]:
        return [solve(logistic_problem(data, matrix, float(self.C)), settings)]


def logistic_problem(data: TrainingData, matrix: Matrix, C: float) -> Problem:
    penalised = bool(np.isfinite(C))
    c, ridge = data.costs(C if penalised else 1.0), ridge_for(matrix, penalised)
    if len(data.classes) == 2:
        return BinaryProblem(matrix, c, Logistic(), ridge, data.signs(1))
    labels = data.labels.astype(np.intp)
    return MulticlassProblem(matrix, c, Softmax(labels), ridge, labels, len(data.classes))
