"""How a fitted model gets from a row to its answers: all that an export needs to know of it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from maxmargin._types import Floats, Indices


@dataclass(frozen=True)
class PredictionRule:
    """Scores are X coef' + intercept: one for two classes, else one for each class or pair."""

    coef: Floats
    intercept: Floats
    pairwise: bool  # the scores vote, as in SVC
    joint: bool  # only the differences between the scores were fitted
    tie_order: Indices  # places in `classes_`, the most preferred first
    probabilities: Literal["sigmoid", "softmax"] | None  # several sigmoids are scaled to sum to 1


def rule_of(model: Any) -> PredictionRule:
    n_classes = len(model.classes_)
    scheme = model._scheme if n_classes > 2 else "ovr"
    probabilities: Literal["sigmoid", "softmax"] | None = None
    if hasattr(model, "predict_proba"):
        probabilities = "softmax" if scheme == "softmax" else "sigmoid"
    return PredictionRule(
        model.coef_,
        model.intercept_,
        pairwise=scheme == "ovo",
        joint=scheme in ("crammer_singer", "softmax"),
        tie_order=getattr(model, "_tie_order", np.arange(n_classes)),
        probabilities=probabilities,
    )
