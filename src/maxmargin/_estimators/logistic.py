"""Logistic regression."""

import warnings
from typing import Any, Literal, Self

import numpy as np

from maxmargin._estimators.certified import Prepared
from maxmargin._estimators.column_settings import ByColumn
from maxmargin._estimators.data.training_data import TrainingData
from maxmargin._estimators.foreign_parameters import naming_cures
from maxmargin._estimators.lazy_predictions import lazy_on_dask
from maxmargin._estimators.parameters import UNSET
from maxmargin._estimators.regularised import RegularisedClassifier
from maxmargin._estimators.schemes import Objective
from maxmargin._matrices import Matrix
from maxmargin._messages import Message, Setting
from maxmargin._objective.losses import Logistic, Loss
from maxmargin._objective.penalties import Penalty
from maxmargin._types import ArrayLike, Floats


class _ReadableRatio:
    """`l1_ratio`, which reads as the ratio in use once the model is fitted.

    `SelectFromModel` does arithmetic on this attribute of any fitted estimator that is called
    LogisticRegression, and fails on None. The parameter itself stays as it was given.
    """

    def __get__(self, model: Any, owner: type) -> Any:
        if model is None:
            return self
        given = vars(model)["l1_ratio"]
        is_read = owner.__name__ == "LogisticRegression" and hasattr(model, "coef_")
        return model._l1_share if given is None and is_read else given

    def __set__(self, model: Any, value: Any) -> None:
        vars(model)["l1_ratio"] = value


class LogisticRegression(RegularisedClassifier):
    """Logistic regression, solved to a proven optimum.

    With margins m = y (x.w + b), it minimises 0.5 |w|^2 + C sum(weight * log(1 + exp(-m))). The
    intercept b is not penalised.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the loss. `inf` drops the penalty, and raises ValueError if separation
        leaves no finite optimum.
    penalty : {"l2", "l1", "elasticnet"} or None, default="l2"
        0.5 |w|^2, |w|_1, or r |w|_1 + 0.5 (1 - r) |w|^2. The last two give exact zeros. None
        is the same as `C=inf`.
    l1_ratio : float or None, default=None
        The elastic net's r, from 0 to 1. It is enough by itself: `penalty` may stay at its default.
    penalty_factor : array, dict or None, default=None
        Multiplies each column's penalty, and 0 leaves it free. A dict goes by column name, with 1
        for the rest.
    lower_bounds : float, array, dict or None, default=None
        The least that a weight may be: one number for all, one for each column, or a dict by
        column name. With several classes, factors and bounds hold in every row of `coef_`.
    upper_bounds : float, array, dict or None, default=None
        Likewise the most.
    fit_intercept : bool, default=True
        If False, b is 0.
    intercept_scaling : float or None, default=None
        A number penalises b as LIBLINEAR does, as the weight of a feature of that constant value.
    class_weight : dict, "balanced" or None, default=None
        Multiplies each row's weight. "balanced" gives each class the same total, counting sample
        weights. For multi-label rows the classes are 0 and 1, within each label.
    multi_class : {"softmax", "ovr"}, default="softmax"
        For more than two classes: one problem for all, or each against the rest with the
        probabilities divided by their sum. "multinomial" and "auto" mean "softmax".
    tol : float, default=1e-6
        The relative duality gap to reach, (primal - dual) / primal.
    max_iter : int or None, default=None
        The most solver steps. A fit ends without it too.
    max_time : float or None, default=None
        Seconds after which no further step begins.
    warm_start : bool, default=False
        Start from the last fit, if it had the same columns. The optimum is the same.
    n_jobs : int or None, default=None
        Threads. None takes the available cores, within threadpoolctl's and joblib's limits.
    random_state : int, NumPy random generator or None, default=None
        Seeds the solvers' sampling, which cannot move the objective by more than `tol`. None
        gives the same model every time.
    verbose : bool, default=False
        Show on standard error where the work is, and the falling gap.

    Attributes
    ----------
    coef_ : ndarray of shape (1, features) or (classes, features)
    intercept_ : ndarray of shape (1,) or (classes,)
        Softmax's free intercepts sum to zero.
    classes_ : ndarray
        Sorted, without those of zero total weight. For multi-label rows, the columns' numbers.
    certificate_ : object with `primal`, `dual`, `gap`, `residual` and `status`
    n_iter_ : int
        Solver steps.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X had column names.
    """

    _is_logistic = True

    _scheme = "softmax"
    l1_ratio: Any = _ReadableRatio()

    @naming_cures
    def __init__(
        self,
        *,
        C: float = 1.0,
        penalty: Literal["l2", "l1", "elasticnet"] | None = "l2",
        l1_ratio: float | None = None,
        penalty_factor: ByColumn = None,
        lower_bounds: ByColumn = None,
        upper_bounds: ByColumn = None,
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        multi_class: Literal["softmax", "ovr", "multinomial", "auto"] = "softmax",
        tol: float = 1e-6,
        max_iter: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.penalty_factor = penalty_factor
        self.lower_bounds = lower_bounds
        self.upper_bounds = upper_bounds
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.multi_class = multi_class
        self.tol = tol
        self.max_iter = max_iter
        self.max_time = max_time
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        prior: Any = None,
    ) -> Self:
        """Find the optimum, and prove it in `certificate_`.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, features)
            It is never modified. It may be memory-mapped, CuPy's or Dask's.
        y : array of shape (rows,)
            Labels of any one type. Or multi-label: 0 and 1, dense or sparse, of shape
            (rows, labels).
        sample_weight : array of shape (rows,), optional
            A weight of k is the same as k copies of the row.
        prior : fitted linear classifier, optional
            The penalty is on the distance from its weights. Its classes match by label.
        """
        return self._fit_and_warn(X, y, sample_weight, None, prior)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name, as they were given."""
        params: dict[str, Any] = super().get_params(deep)
        if "l1_ratio" in params:  # a subclass may not take it
            params["l1_ratio"] = vars(self)["l1_ratio"]
        return params

    @lazy_on_dask
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of each class or label, in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    @lazy_on_dask
    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`, finite even where that underflows."""
        scores = self.decision_function(X)
        return self._decision.log_probabilities(scores)

    @property
    def _loss(self) -> Loss:
        return Logistic()

    @property
    def _multi_class(self) -> str:
        return "softmax" if self.multi_class in ("multinomial", "auto") else self.multi_class

    def _check(self) -> None:
        super()._check()
        self._check_multi_class("softmax", "ovr")
        if self.penalty is None and getattr(self, "C", 1.0) not in (1.0, np.inf):
            warnings.warn(f"With penalty=None, C={self.C!r} has no effect.", stacklevel=4)
        if np.inf == self._C and self.intercept_scaling is not None:
            cure = Message("Leave ", Setting("intercept_scaling"), UNSET, ".")
            raise ValueError(
                Message("With ", Setting("C", np.inf), " nothing is penalised. ", cure)
            )
        if np.inf == self._C and self.penalty_factor is not None:
            warnings.warn("With no penalty, penalty_factor has no effect.", stacklevel=4)

    def _take_prior(self, prior: Any) -> None:
        if np.inf == self._C and prior is not None:
            warnings.warn("With no penalty, prior has no effect.", stacklevel=4)
        super()._take_prior(prior)

    def _uniform_penalty(self, n_columns: int) -> Penalty:
        if np.inf == self._C:
            return Penalty.of(n_columns, self._constant, 0.0)
        return super()._uniform_penalty(n_columns)

    def _objective(self, prepared: Prepared) -> Objective:
        c = prepared.data.costs(1.0 if np.inf == self._C else self._C)
        return Objective(prepared.data, prepared.matrix, c, self._loss, self._penalty(prepared))


def unpenalised_logistic(data: TrainingData, matrix: Matrix) -> Objective:
    return Objective(
        data,
        matrix,
        data.costs(1.0),
        Logistic(),
        Penalty.of(matrix.n_columns, matrix.constant, 0.0),
    )
