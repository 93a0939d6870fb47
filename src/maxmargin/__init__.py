"""Linear classifiers that return the true optimum and prove it with a duality gap.

The names in `__all__` are the public interface. Modules that start with an underscore are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

import_module("maxmargin._forks")  # to watch for forks from now on

__all__ = [
    "LinearSVM",
    "LinearSVMCV",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MarginPerceptron",
    "NotSeparableError",
    "Perceptron",
    "fit_table",
    "inference",
    "load",
    "load_svmlight",
    "plot",
    "regularization_path",
    "save",
    "textbook",
]

# Names load on first use, so that the command line starts without waiting for scikit-learn.
_HOMES = {
    "LinearSVM": "_estimators.svm",
    "LinearSVMCV": "_estimators.svm_cv",
    "LogisticRegression": "_estimators.logistic",
    "LogisticRegressionCV": "_estimators.logistic_cv",
    "MarginPerceptron": "_estimators.margin_perceptron",
    "Perceptron": "_estimators.perceptron",
    "regularization_path": "_estimators.search.path",
    "fit_table": "_api.fitting",
    "inference": "_inference.entry",
    "NotSeparableError": "_solvers.proof.separation",
    "load": "_api.storage",
    "load_svmlight": "_readers.svmlight.reader",
    "save": "_api.storage",
}
# scikit-learn's names, and the same problems here.
_COUNTERPARTS = {
    "LinearSVC": "LinearSVM(loss='squared_hinge', intercept_scaling=1)",
    "SVC": "LinearSVM(multi_class='ovo'), if the kernel is linear",
}

if TYPE_CHECKING:
    from maxmargin import plot, textbook
    from maxmargin._api.fitting import fit_table
    from maxmargin._api.storage import load, save
    from maxmargin._estimators.logistic import LogisticRegression
    from maxmargin._estimators.logistic_cv import LogisticRegressionCV
    from maxmargin._estimators.margin_perceptron import MarginPerceptron
    from maxmargin._estimators.perceptron import Perceptron
    from maxmargin._estimators.search.path import regularization_path
    from maxmargin._estimators.svm import LinearSVM
    from maxmargin._estimators.svm_cv import LinearSVMCV
    from maxmargin._inference.entry import inference
    from maxmargin._readers.svmlight.reader import load_svmlight
    from maxmargin._solvers.proof.separation import NotSeparableError
else:

    def __getattr__(name: str) -> object:
        if name in _COUNTERPARTS:  # `from maxmargin import` would hide an AttributeError's text
            raise ImportError(f"maxmargin has no {name}. Use {_COUNTERPARTS[name]}.")
        if name not in __all__:
            raise AttributeError(f"module 'maxmargin' has no attribute {name!r}")
        if name not in _HOMES:
            return import_module(f"maxmargin.{name}")
        value = globals()[name] = getattr(import_module(f"maxmargin.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
