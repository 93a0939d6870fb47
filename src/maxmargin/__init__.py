"""Linear classifiers that return the true optimum and prove it with a duality gap.

The names in `__all__` are the public interface. Modules that start with an underscore are internal.
"""

from maxmargin._estimators import LinearSVM, LogisticRegression
from maxmargin._formats import load, load_svmlight, save
from maxmargin._solvers import NotSeparableError

__all__ = ["LinearSVM", "LogisticRegression", "NotSeparableError", "load", "load_svmlight", "save"]
