"""The linear support vector machine."""

from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from maxmargin._estimators.certified import CertifiedClassifier, one_vs_rest
from maxmargin._estimators.training_data import TrainingData
from maxmargin._losses import HardMargin, Hinge, Loss, SquaredHinge
from maxmargin._matrices import Matrix
from maxmargin._solvers import BinaryProblem, Settings, Solution, ridge_for, solve
from maxmargin._threads import Workers
from maxmargin._types import ArrayLike, Floats


class LinearSVM(CertifiedClassifier):
    """A linear support vector machine, solved to a proven optimum.

    With margins m = y (x.w + b), it minimises 0.5 |w|^2 + C sum(weight * loss(m)). The intercept
    b is not penalised. More than two classes are fitted one against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the loss. `inf` asks for the hard margin, and raises `NotSeparableError` if
        there is none.
    loss : {"hinge", "squared_hinge"}, default="hinge"
        max(0, 1 - m), or its square.
    fit_intercept : bool, default=True
        If False, b is 0.
    class_weight : dict, "balanced" or None, default=None
        Multiplies each row's weight, on both sides of every one-vs-rest problem. "balanced"
        gives each class the same total, counting sample weights.
    tol : float, default=1e-6
        The relative duality gap to reach, (primal - dual) / primal.
    max_iter : int or None, default=None
        The most solver steps for each two-class problem. A fit ends without it too.
    max_time : float or None, default=None
        Seconds after which no further step begins.
    store_support_vectors : "auto" or bool, default="auto"
        Whether to keep a copy of the support vectors. "auto" does, unless X is memory-mapped.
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
        Where several intercepts are optimal, the middle one.
    classes_ : ndarray
        Sorted, without those of zero total weight.
    certificate_ : object with `primal`, `dual`, `gap`, `residual` and `status`
    support_ : ndarray of int
        The rows whose alpha is not zero in some problem. For two classes, those of `classes_[0]`
        come first, as in scikit-learn's SVC.
    dual_coef_ : ndarray of shape (1, support) or (classes, support)
        y alpha, so that `coef_` is `dual_coef_ @ support_vectors_` at the optimum.
    n_iter_ : int
        Solver steps, in the problem that took the most.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X had column names.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        loss: Literal["hinge", "squared_hinge"] = "hinge",
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        max_time: float | None = None,
        store_support_vectors: bool | Literal["auto"] = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.max_time = max_time
        self.store_support_vectors = store_support_vectors
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def margin_(self) -> float | Floats:
        """The width of the buffer between the classes, 2 / |w|: one for each row of `coef_`."""
        check_is_fitted(self, "coef_")
        with np.errstate(divide="ignore"):
            widths = 2.0 / np.linalg.norm(self.coef_, axis=1)
        return float(widths[0]) if len(widths) == 1 else widths

    @property
    def support_vectors_(self) -> ArrayLike:
        """The rows `support_` of X."""
        check_is_fitted(self, "coef_")
        if self._support_vectors is None:
            raise AttributeError(
                "The support vectors were not kept. Take X[model.support_], or fit with "
                "store_support_vectors=True and save with include_rows=True."
            )
        return self._support_vectors

    def _solve(
        self, data: TrainingData, matrix: Matrix, settings: Settings, workers: Workers
    ) -> list[Solution]:
        loss: Loss
        if np.inf == self.C:
            c, loss = np.ones(matrix.n_rows), HardMargin()
        else:
            c, loss = data.costs(self.C), Hinge() if self.loss == "hinge" else SquaredHinge()
        ridge = ridge_for(matrix)

        def solver(y: Floats, name: str) -> Solution:
            return solve(BinaryProblem(matrix, c, loss, ridge, y), settings, name)

        return one_vs_rest(data, solver, workers)

    def _keep(self, solutions: list[Solution], data: TrainingData, given_X: ArrayLike) -> None:
        supporting = np.zeros(len(data.labels), dtype=bool)
        for solution in solutions:
            supporting[solution.support] = True
        rows = supporting.nonzero()[0]
        rows = rows[np.argsort(data.labels[rows], kind="stable")]
        place = np.empty(len(supporting), np.intp)
        place[rows] = np.arange(len(rows))

        self.support_ = data.positions(rows)
        self.dual_coef_ = np.zeros((len(solutions), len(rows)))
        for dual_coef, solution in zip(self.dual_coef_, solutions, strict=True):
            dual_coef[place[solution.support]] = solution.dual_coef
        store = self.store_support_vectors
        if store == "auto":
            store = not isinstance(given_X, np.memmap)
        self._support_vectors = data.X[rows] if store else None
