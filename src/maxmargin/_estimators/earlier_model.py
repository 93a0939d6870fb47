"""An earlier model's weights, as the rows of a new one: a prior, or a warm start."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from maxmargin._estimators.constant_labels import constant_labels
from maxmargin._estimators.schemes import JOINT_SCHEMES
from maxmargin._linear import contests_of
from maxmargin._types import Array, Floats


class EarlierModel(NamedTuple):
    """An estimator keeps one as a plain tuple, so that its pickle does not name this module."""

    classes: Array  # for a multi-label model, the names of Y's columns if it had any
    scheme: str
    weights: Floats  # each row of `coef_`, then its intercept
    names: Array | None

    @classmethod
    def of(cls, model: Any) -> "EarlierModel":
        """One of ours, or of scikit-learn's."""
        if not all(hasattr(model, name) for name in ("coef_", "intercept_", "classes_")):
            raise ValueError(
                "prior must be a fitted linear classifier, with coef_, intercept_ and classes_. "
                f"This {type(model).__name__} is not.{_hint(model)}"
            )
        coef = np.atleast_2d(model.coef_.toarray() if sp.issparse(model.coef_) else model.coef_)
        intercept = np.broadcast_to(model.intercept_ * ~constant_labels(model), len(coef))
        weights = np.column_stack([coef, intercept])
        foreign = "softmax" if hasattr(model, "predict_log_proba") else "ovr"
        foreign = "ovo" if hasattr(model, "decision_function_shape") else foreign
        classes, scheme = np.array(model.classes_), getattr(model, "_scheme", foreign)
        if len(weights) != len(contests_of(len(classes), scheme)) or not np.isfinite(weights).all():
            raise ValueError(
                "The prior's coef_ must be finite, with the rows that its classes need."
            )
        names, labels = (getattr(model, one, None) for one in ("feature_names_in_", "_label_names"))
        return cls(classes if labels is None else labels, scheme, weights.astype(np.float64), names)

    def numbered_as(self, labels: Array | None) -> "EarlierModel":
        """With its labels numbered as the columns of Y are, by name if both have names."""
        if self.classes.dtype != object:
            return self
        if labels is None:
            return self._replace(classes=np.arange(len(self.classes)))
        self.check_classes(labels, self.scheme)
        weights = self.rows_for(labels, self.scheme)
        return self._replace(classes=np.arange(len(labels)), weights=weights)

    def check_columns(self, width: int, names: Array | None) -> None:
        if (own := self.weights.shape[1] - 1) != width:
            raise ValueError(f"The prior was fitted on {own:,} columns, but X has {width:,}.")
        if names is not None and self.names is not None:
            for j in np.flatnonzero(names != self.names)[:1]:
                raise ValueError(
                    f"Column {j} is {self.names[j]!r} in the prior, but {names[j]!r} in X. Give X "
                    "the prior's columns, in the same order."
                )

    def check_classes(self, classes: Array, scheme: str) -> None:
        if (self.scheme == "multilabel") != (scheme == "multilabel"):
            one, other = ("y", "the prior") if scheme == "multilabel" else ("The prior", "y")
            raise ValueError(f"{one} is multi-label, and {other} has one class for each row.")
        present = set(classes.tolist())
        lost = self.classes[[label not in present for label in self.classes.tolist()]]
        shared = len(self.classes) - len(lost)
        by_pairs = _is_by_pairs(classes, scheme)
        if self.scheme == "ovo" and len(self.classes) > 2 and not by_pairs:
            raise ValueError(
                "The prior is one-vs-one, and has no weights for a class by itself. Use "
                "multi_class='ovo'."
            )
        if shared < 1 + (by_pairs and self._by_pairs):
            raise ValueError(
                f"The prior has no weights for these classes: it knows {_some(self.classes)}, "
                f"and y has {_some(classes)}."
            )
        if len(lost):
            warnings.warn(
                f"y lacks {_some(lost)} of the prior's classes, which the new model will never "
                "predict. To keep a class, include some earlier rows of it.",
                stacklevel=2,
            )

    def rows_for(self, classes: Array, scheme: str) -> Floats:
        """Classes match by label. What this model knows nothing of is zero."""
        own = {label: k for k, label in enumerate(self.classes.tolist())}
        places = np.array([own.get(label, -1) for label in classes.tolist()])
        weights = np.vstack([self.weights, np.zeros(self.weights.shape[1])])
        if not _is_by_pairs(classes, scheme):
            if len(self.weights) == 1:  # each class takes its side of the one score
                weights = np.outer([-1.0, 1.0, 0.0], weights[0] / (1 + (scheme in JOINT_SCHEMES)))
            return weights[places]
        pairs = places[np.array(contests_of(len(classes), scheme))]
        if not self._by_pairs:
            lead = weights[pairs[:, 0]] - weights[pairs[:, 1]]
            return lead if self.scheme in JOINT_SCHEMES else 0.5 * lead
        rows = {pair: k for k, pair in enumerate(contests_of(len(self.classes), self.scheme))}
        ahead = [rows.get((j, k), -1) for j, k in pairs.tolist()]
        behind = [rows.get((k, j), -1) for j, k in pairs.tolist()]
        return weights[ahead] - weights[behind]

    @property
    def _by_pairs(self) -> bool:
        return _is_by_pairs(self.classes, self.scheme)


def _hint(model: Any) -> str:
    if hasattr(model, "steps"):
        return " Give its last step."
    return " Give its best_estimator_." * hasattr(model, "best_estimator_")


def _is_by_pairs(classes: Array, scheme: str) -> bool:
    """Whether each row of `coef_` sets one class against one other."""
    return scheme == "ovo" or (len(classes) == 2 and scheme != "multilabel")


def _some(classes: Array) -> str:
    return ", ".join(map(repr, classes[:5].tolist())) + " and more" * (len(classes) > 5)
