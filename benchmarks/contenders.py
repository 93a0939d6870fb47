"""Who runs, and how each is called."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import joblib
import numpy as np
import scipy.sparse as sp
from sklearn import linear_model, svm

import maxmargin
from benchmarks.problems import Problem

CORES = joblib.cpu_count()
Options = dict[str, Any]


@dataclass(frozen=True)
class Contender:
    """Only `fit` is timed. The default is an estimator that takes C, X and y as they are."""

    name: str
    estimator: Callable[..., Any]
    options: Options = field(default_factory=dict)
    tighter: tuple[Options, ...] = ()  # tried in turn until one is accurate enough
    penalises_intercept: bool = False
    max_columns: float = np.inf
    max_classes: float = np.inf

    def layout(self, problem: Problem) -> Any:
        return problem.X, problem.y

    def fit(self, data: Any, C: float, extra: Options) -> Any:
        return self.estimator(C=C, **(self.options | extra)).fit(*data)

    def coefficients(self, model: Any) -> np.ndarray:
        """A row for each score: the weights, then the intercept."""
        coef = model.coef_.toarray() if sp.issparse(model.coef_) else model.coef_
        return np.column_stack([np.atleast_2d(coef), np.ravel(model.intercept_)])


class SnapML(Contender):
    def layout(self, problem: Problem) -> Any:
        return problem.X.astype(np.float32), problem.y.astype(np.float32)

    def fit(self, data: Any, C: float, extra: Options) -> Any:
        model = self.estimator(regularizer=1 / C, **(self.options | extra))
        model.fit(*data)
        return model


class Liblinear(Contender):
    def layout(self, problem: Problem) -> Any:
        from liblinear.liblinear import problem as nodes

        return nodes(problem.y.astype(float), sp.csr_matrix(problem.X), bias=1)

    def fit(self, data: Any, C: float, extra: Options) -> Any:
        flags = {"c": C, "B": 1} | self.options | extra
        return self.estimator(data, "-q " + " ".join(f"-{k} {v}" for k, v in flags.items()))

    def coefficients(self, model: Any) -> np.ndarray:
        labels = model.get_labels()
        shape = model.nr_feature + 1, 1 if len(labels) == 2 else len(labels)
        theta = np.ctypeslib.as_array(model.w, shape).T
        return theta * (2 * labels[0] - 1) if len(labels) == 2 else theta[np.argsort(labels)]


def _snap_svm(**options: Any) -> Any:
    import snapml

    return snapml.SupportVectorMachine(**options)


def _liblinear_train(*arguments: Any) -> Any:
    from liblinear.liblinearutil import train

    return train(*arguments)


def _tolerances(*tolerances: float) -> tuple[Options, ...]:
    return tuple({"tol": tol, "max_iter": 10_000_000} for tol in tolerances)


def ours(estimator: Any, **options: Any) -> Contender:
    return Contender("maxmargin", estimator, options)


def linear_svc(*tolerances: float, **options: Any) -> Contender:
    options = {"random_state": 0} | options
    return Contender("LinearSVC", svm.LinearSVC, options, _tolerances(*tolerances), True)


def logistic(solver: str, max_columns: float = np.inf, **options: Any) -> Contender:
    tighter = _tolerances(1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10)
    options = {"solver": solver, "random_state": 0} | options
    estimator = linear_model.LogisticRegression
    return Contender(solver, estimator, options, tighter, solver == "liblinear", max_columns)


@dataclass(frozen=True)
class Suite:
    """One objective. Ours comes first."""

    loss: str
    accuracy: float  # what the tighter tolerances must reach
    contenders: tuple[Contender, ...]
    lasso: bool = False
    only: tuple[str, ...] = ()  # if any, the problems that it runs on


SUITES = {
    "hinge": Suite(
        "hinge",
        1e-4,
        (
            ours(maxmargin.LinearSVM),
            linear_svc(1e-4, 1e-6, loss="hinge"),
            Liblinear(
                "LIBLINEAR",
                _liblinear_train,
                {"s": 3, "m": CORES},
                ({"e": 1e-2}, {"e": 1e-3}, {"e": 1e-5}),
                True,
            ),
            SnapML(
                "Snap ML",
                _snap_svm,
                {"fit_intercept": True, "n_jobs": CORES, "random_state": 0},
                _tolerances(1e-4, 1e-5, 1e-6),
                True,
            ),
            Contender("SVC", svm.SVC, {"kernel": "linear"}, ({"tol": 1e-6},), max_classes=2),
        ),
    ),
    "squared_hinge": Suite(
        "squared_hinge",
        1e-4,
        (ours(maxmargin.LinearSVM, loss="squared_hinge"), linear_svc(1e-6, 1e-9)),
    ),
    "logistic": Suite(
        "logistic",
        1e-6,
        (
            ours(maxmargin.LogisticRegression),
            logistic("lbfgs"),
            logistic("newton-cg"),
            logistic("newton-cholesky", max_columns=2000),
            logistic("sag"),
            logistic("saga"),
        ),
    ),
    "lasso": Suite(
        "logistic",
        1e-6,
        (
            ours(maxmargin.LogisticRegression, penalty="l1"),
            replace(logistic("liblinear", l1_ratio=1), max_classes=2),
            logistic("saga", l1_ratio=1),
        ),
        lasso=True,
        only=("imdb", "letter", "news20"),
    ),
    "crammer_singer": Suite(
        "crammer_singer",
        1e-6,
        (
            ours(maxmargin.LinearSVM, multi_class="crammer_singer"),
            linear_svc(1e-5, 1e-6, multi_class="crammer_singer"),
        ),
        only=("letter", "news20"),
    ),
}
