"""scikit-learn's contract: parameters, labels, weights and more than two classes."""

from maxmargin._estimators.logistic import LogisticRegression
from maxmargin._estimators.margin_perceptron import MarginPerceptron
from maxmargin._estimators.perceptron import Perceptron
from maxmargin._estimators.svm import LinearSVM

__all__ = ["LinearSVM", "LogisticRegression", "MarginPerceptron", "Perceptron"]
