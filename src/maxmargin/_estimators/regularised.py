"""What the estimators with a C and a penalty share."""

import numpy as np

from maxmargin._estimators.certified import CertifiedClassifier
from maxmargin._estimators.parameters import check_parameters
from maxmargin._matrices import Matrix
from maxmargin._types import Floats


class RegularisedClassifier(CertifiedClassifier):
    C: float
    penalty: str
    l1_ratio: float | None
    intercept_scaling: float | None
    multi_class: str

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
        if np.inf == self.C and self.penalty != "l2":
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
