"""What the estimators with a C and a penalty share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from maxmargin._estimators.certified import CertifiedClassifier, Prepared
from maxmargin._estimators.parameters import check_parameters
from maxmargin._estimators.schemes import JOINT_SCHEMES
from maxmargin._matrices import Matrix
from maxmargin._solvers import Solution, Start
from maxmargin._types import Floats


class RegularisedClassifier(CertifiedClassifier):
    C: float
    penalty: str
    l1_ratio: float | None
    intercept_scaling: float | None
    multi_class: str
    warm_start = False

    @property
    def _C(self) -> float:
        """The C to fit with."""
        return self.C

    def _check(self) -> None:
        check_parameters(self)
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise ValueError("penalty='elasticnet' needs an l1_ratio between 0 and 1.")
        if self.penalty != "elasticnet" and self.l1_ratio is not None:
            raise ValueError(
                f"l1_ratio has no meaning with penalty={self.penalty!r}. "
                "Use penalty='elasticnet', or leave l1_ratio at None."
            )
        if self.intercept_scaling is not None and not self.fit_intercept:
            raise ValueError("intercept_scaling needs fit_intercept=True.")
        if np.inf == self._C and self.penalty != "l2":
            raise ValueError(
                f"penalty={self.penalty!r} needs a finite C. With C=inf use penalty='l2'."
            )

    def _check_multi_class(self, *allowed: str) -> None:
        if not isinstance(self.multi_class, str) or self.multi_class not in allowed:
            choices = ", ".join(map(repr, allowed))
            raise ValueError(
                f"multi_class must be one of {choices} for {type(self).__name__}, "
                f"not {self.multi_class!r}."
            )

    def _for_folds(self, calibrated: bool) -> Self:
        """Turn off, in this estimator, whatever a fit on a fold can do without."""
        self.warm_start = False
        return self

    def _warm_starts(self, prepared: Prepared) -> Sequence[Start] | None:
        """From the last fit, if it had the same classes and columns."""
        data, matrix = prepared.data, prepared.matrix
        if not (self.warm_start and hasattr(self, "coef_") and self._scheme == self.multi_class):
            return None
        if (
            self.coef_.shape[1] != data.X.shape[1]
            or self.classes_.tolist() != data.classes.tolist()
        ):
            return None
        intercept = self.intercept_ / (matrix.constant or np.inf)
        theta = np.column_stack([self.coef_[:, prepared.columns], intercept])
        joint = len(theta) > 1 and self._scheme in JOINT_SCHEMES
        thetas = [theta] if joint else list(theta)
        last = getattr(self, "_starts", None) or [Start(one) for one in thetas]
        return [replace(start, theta=one) for start, one in zip(last, thetas, strict=True)]

    def _keep(self, solutions: list[Solution], prepared: Prepared) -> None:
        self.__dict__.pop("_starts", None)
        if self.warm_start:
            self._starts = [solution.start for solution in solutions]

    def _bias(self) -> float | None:
        return self.intercept_scaling

    def _penalty(self, matrix: Matrix) -> tuple[Floats, Floats | None]:
        """Each weight's coefficient of w^2 / 2, and of |w| if there is any."""
        share = {"l2": 0.0, "l1": 1.0}.get(self.penalty, self.l1_ratio)
        assert share is not None
        ridge, lasso = (
            np.full(matrix.n_columns, 1.0 - share),
            np.full(matrix.n_columns, float(share)),
        )
        if self.intercept_scaling is None:
            # Without an intercept its column is zero, and a ridge keeps its weight at zero.
            ridge[-1], lasso[-1] = not matrix.constant, 0.0
        return ridge, lasso if share else None
