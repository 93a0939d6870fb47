"""The linear support vector machine."""

from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from maxmargin._estimators.certified import Prepared
from maxmargin._estimators.regularised import RegularisedClassifier
from maxmargin._estimators.schemes import Objective
from maxmargin._estimators.training_data import TrainingData
from maxmargin._losses import HardMargin, Hinge, SquaredHinge
from maxmargin._matrices import Matrix, copy_rows
from maxmargin._solvers import Solution
from maxmargin._types import ArrayLike, Floats, Indices


class LinearSVM(RegularisedClassifier):
    """A linear support vector machine, solved to a proven optimum.

    With margins m = y (x.w + b), it minimises 0.5 |w|^2 + C sum(weight * loss(m)). The intercept
    b is not penalised.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the loss. `inf` asks for the hard margin, and raises `NotSeparableError` if
        there is none.
    loss : {"hinge", "squared_hinge"}, default="hinge"
        max(0, 1 - m), or its square.
    penalty : {"l2", "l1", "elasticnet"}, default="l2"
        0.5 |w|^2, |w|_1, or r |w|_1 + 0.5 (1 - r) |w|^2. The last two give exact zeros.
    l1_ratio : float or None, default=None
        The elastic net's r, from 0 to 1. It is an error with another penalty.
    fit_intercept : bool, default=True
        If False, b is 0.
    intercept_scaling : float or None, default=None
        A number penalises b as LIBLINEAR does, as the weight of a feature of that constant value.
    class_weight : dict, "balanced" or None, default=None
        Multiplies each row's weight, on both sides of every one-vs-rest problem. "balanced"
        gives each class the same total, counting sample weights.
    multi_class : {"ovr", "ovo", "crammer_singer"}, default="ovr"
        For more than two classes: each against the rest; each pair, with SVC's voting; or one
        problem in which each row pays for its best rival.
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
        For "ovo" a row for each pair, (0, 1), (0, 2) and so on, where positive favours the first.
    intercept_ : ndarray of shape (1,) or (classes,)
        Where several intercepts are optimal, the middle one.
    classes_ : ndarray
        Sorted, without those of zero total weight.
    certificate_ : object with `primal`, `dual`, `gap`, `residual` and `status`
    support_ : ndarray of int
        The rows whose alpha is not zero in some problem. For two classes, those of `classes_[0]`
        come first, as in scikit-learn's SVC.
    dual_coef_ : ndarray of shape (1, support) or (classes, support)
        y alpha, so that `coef_` is `dual_coef_ @ support_vectors_` at the L2 optimum.
        For "ovo" it is sparse, with a row for each pair.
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
        penalty: Literal["l2", "l1", "elasticnet"] = "l2",
        l1_ratio: float | None = None,
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        multi_class: Literal["ovr", "ovo", "crammer_singer"] = "ovr",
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
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.multi_class = multi_class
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
        if self.certificate_ is None:
            raise AttributeError("An imported model has no support vectors. Fit one to get them.")
        if self._support_vectors is None:
            raise AttributeError(
                "The support vectors were not kept. Take X[model.support_], or fit with "
                "store_support_vectors=True and save with include_rows=True."
            )
        return self._support_vectors

    def _check(self) -> None:
        super()._check()
        self._check_multi_class("ovr", "ovo", "crammer_singer")
        plain = self.loss == "hinge" and self.penalty == "l2" and np.inf > self.C
        if self.multi_class == "crammer_singer" and not plain:
            raise ValueError(
                "multi_class='crammer_singer' needs loss='hinge', penalty='l2' and a finite C. "
                "'ovr' and 'ovo' take every loss, penalty and C."
            )

    def _objective(self, data: TrainingData, matrix: Matrix) -> Objective:
        ridge, lasso = self._penalty(matrix)
        if np.inf == self.C:
            return Objective(data, matrix, np.ones(matrix.n_rows), HardMargin(), ridge)
        loss = Hinge() if self.loss == "hinge" else SquaredHinge()
        return Objective(data, matrix, data.costs(self.C), loss, ridge, lasso)

    def _keep(self, solutions: list[Solution], prepared: Prepared) -> None:
        data = prepared.data
        supporting = np.zeros(len(data.labels), dtype=bool)
        for solution in solutions:
            supporting[solution.support] = True
        rows = supporting.nonzero()[0]
        rows = rows[np.argsort(data.labels[rows], kind="stable")]
        place = np.empty(len(supporting), np.intp)
        place[rows] = np.arange(len(rows))

        self.support_ = data.positions(rows)
        self.dual_coef_ = _dual_coef(solutions, place, len(rows), sparse=self._by_votes)
        store = self.store_support_vectors
        stored = data.in_memory if store == "auto" else store
        self._support_vectors = copy_rows(data.X, rows, prepared.workers) if stored else None


def _dual_coef(solutions: list[Solution], place: Indices, width: int, sparse: bool) -> Any:
    if sparse:
        values = np.concatenate([solution.dual_coef for solution in solutions])
        columns = place[np.concatenate([solution.support for solution in solutions])]
        ends = np.cumsum([0, *(len(solution.support) for solution in solutions)])
        return sp.csr_array((values, columns, ends), shape=(len(solutions), width))
    blocks = np.zeros((len(solutions), len(np.atleast_2d(solutions[0].dual_coef)), width))
    for block, solution in zip(blocks, solutions, strict=True):
        block[:, place[solution.support]] = solution.dual_coef
    return np.concatenate(blocks)
