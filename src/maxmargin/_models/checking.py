"""What every export must pass before it is written: another program's answers are the model's."""

import copy
from typing import Any, NamedTuple

import numpy as np

from maxmargin._types import Array, Floats, Indices, Mask

_TOLERANCE = 1e-9
_USUAL_ROWS = 256
_MOST_ENTRIES = 1 << 22


class Answers(NamedTuple):
    """An export's, for some rows."""

    labels: Array
    scores: Floats
    probabilities: Floats | None = None


def wrong_answers(
    found: Answers,
    model: Any,
    X: Any,
    cutoff: float = 0.0,
    exact: Mask | bool = False,
    winners: Any = slice(None),
) -> list[str]:
    """The parts that differ from the model's. Rows that are `exact` are scored with no rounding.

    Where an export gives only some of the scores, `winners` picks those out.
    """
    expected = model.decision_function(X).reshape(len(found.labels), -1)
    slack = _TOLERANCE * (1.0 + np.abs(expected).max(axis=1, keepdims=True))
    # Rounding may settle a near tie either way.
    by_sign = expected.shape[1] == 1 or found.labels.ndim == 2
    leads = expected - cutoff if by_sign else np.diff(np.sort(expected)[:, -2:])
    clear = (np.abs(leads) > slack).all(axis=1) | exact
    agreement = {
        "scores": np.abs(found.scores.reshape(len(expected), -1) - expected[winners]) <= slack,
        "labels": found.labels[clear] == model.predict(X)[clear],
    }
    if found.probabilities is not None:
        agreement["probabilities"] = np.abs(found.probabilities - model.predict_proba(X)) <= slack
    return [name for name, agrees in agreement.items() if not agrees.all()]


def rows_to_probe(n_features: int, n_classes: int, cases: int = 0) -> int:
    """Enough for so many cases, as far as memory allows."""
    room = _MOST_ENTRIES // max(n_features, n_classes**2)
    return int(np.clip(room, 4, max(cases, _USUAL_ROWS)))


def dense_probe(model: Any) -> Floats:
    n_features = model.n_features_in_
    n_rows = rows_to_probe(n_features, len(model.classes_))
    return probing_values(model, np.broadcast_to(np.arange(n_features), (n_rows, n_features)))


def probing_values(model: Any, indices: Indices) -> Floats:
    """Zeros, then ever larger random rows in which each of these features has an equal say."""
    n_rows, n_entries = indices.shape
    reach = 1.0 + np.abs(model.intercept_).max()
    sizes = np.append(0.0, np.geomspace(0.1, 10.0 * reach, n_rows - 1)) / np.sqrt(n_entries)
    weights = np.maximum(model.coef_.max(axis=0), -model.coef_.min(axis=0))
    values = np.random.default_rng(0).standard_normal(indices.shape) * sizes[:, np.newaxis]
    return values / np.where(weights > 1e-100, weights, 1.0)[indices]


def unnamed(model: Any) -> Any:
    """A model with names would warn that generated rows have none."""
    twin = copy.copy(model)
    vars(twin).pop("feature_names_in_", None)
    return twin
