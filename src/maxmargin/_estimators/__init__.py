"""scikit-learn's contract: parameters, labels, weights and more than two classes."""

from maxmargin._estimators.logistic import LogisticRegression
from maxmargin._estimators.svm import LinearSVM

__all__ = ["LinearSVM", "LogisticRegression"]
