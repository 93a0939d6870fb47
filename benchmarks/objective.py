"""The objective at any contender's coefficients, with none of the library's code."""

import numpy as np
from scipy.special import logsumexp

from benchmarks.contenders import Suite
from benchmarks.problems import Problem


def objective(problem: Problem, suite: Suite, theta: np.ndarray, with_intercept: bool) -> float:
    """More than two classes are one against the rest for the two hinges."""
    (X, y, C), loss = problem, suite.loss
    theta = theta.astype(np.float64)
    scores = X @ theta[:, :-1].T + theta[:, -1]
    own = y[:, None] == (np.arange(len(theta)) if len(theta) > 1 else 1)
    margins = np.where(own, scores, -scores)
    if loss == "crammer_singer":
        losses = (scores + ~own).max(axis=1) - scores[own]
    elif loss != "logistic":
        losses = np.maximum(1 - margins, 0) ** (2 if loss == "squared_hinge" else 1)
    elif len(theta) == 1:
        losses = np.logaddexp(0, -margins)
    else:
        losses = logsumexp(scores, axis=1) - scores[own]
    penalised = theta if with_intercept else theta[:, :-1]
    penalty = np.abs(penalised).sum() if suite.lasso else 0.5 * np.sum(penalised**2)
    return float(penalty + C * losses.sum())
