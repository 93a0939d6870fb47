"""An estimator's graph, which takes each row whole or as indices and values."""

import warnings
from typing import Any

import numpy as np

from maxmargin._messages import Message, Setting
from maxmargin._models.onnx.graph import Graph, as_tensor, check_size, classify, has_room
from maxmargin._types import Floats, Indices

ROWS, INDICES, VALUES = "X", "indices", "values"
_WIDE = 1 << 16  # features, from which a dense row takes half a megabyte
_SPARSE = Setting("sparse_input", True)


def as_onnx(model: Any, sparse_input: bool) -> bytes:
    """The outputs are `predict`, `decision_function` and any `predict_proba`."""
    (coef, intercept), graph = model._decision.folded_into(model), Graph()
    if sparse_input:
        products, unmatched = _from_entries(graph, coef)
    else:
        products, unmatched = _from_rows(graph, coef), None
    classify(graph, graph("Add", products, intercept), model._decision, model.classes_)
    metadata: dict[str, Any] = {"classes": as_tensor(model.classes_).tolist()}
    if hasattr(model, "feature_names_in_"):
        metadata["feature_names"] = model.feature_names_in_.tolist()
    if unmatched:
        graph.output("unmatched", unmatched, bool)
        metadata["n_features"] = coef.shape[1]
    return graph.serialised(type(model).__name__, metadata)


def warn_if_wide(n_features: int) -> None:
    if n_features >= _WIDE:
        cost = (
            f"The graph takes all {n_features:,} features of each row, {8e-6 * n_features:.1f} MB"
        )
        cure = "If most are zero, export with ", _SPARSE, " to pass only the others."
        warnings.warn(Message(cost, " in all. ", *cure), stacklevel=2)


def used_columns(coef: Floats) -> Indices:
    """Those with any weight, or the first alone: a lookup needs at least one key."""
    used = np.flatnonzero(coef.any(axis=0))
    return used if len(used) else np.zeros(1, np.intp)


def _from_rows(graph: Graph, coef: Floats) -> str:
    if not has_room(coef.size) and has_room(len(coef) * len(used_columns(coef))):
        problem = f"This model has {coef.size:,} weights, too many for a graph on dense rows. "
        raise ValueError(Message(problem, "Use ", _SPARSE, ", which leaves out unused features."))
    check_size(coef)
    return graph("MatMul", graph.input(ROWS, np.float64, coef.shape[1]), coef.T)


def _from_entries(graph: Graph, coef: Floats) -> tuple[str, str]:
    """X coef', and whether each row has a value at an index that the model lacks."""
    indices = graph.input(INDICES, np.int64, "entries")
    values = graph.input(VALUES, np.float64, "entries")
    n_features, used = coef.shape[1], used_columns(coef)
    outside = graph("Or", graph("Less", indices, 0), graph("Greater", indices, n_features - 1))

    # An index picks its feature's weights, or else a last row of zeros.
    if 2 * len(used) > n_features:
        places = graph("Where", outside, n_features, indices)
    else:
        coef = coef[:, used]
        places = graph(
            "LabelEncoder",
            indices,
            domain="ai.onnx.ml",
            keys_int64s=used.tolist(),
            values_int64s=range(len(used)),
            default_int64=len(used),
        )
    check_size(coef)
    weights = graph("Gather", np.vstack([coef.T, np.zeros(len(coef))]), places)
    products = graph("Squeeze", graph("MatMul", graph("Unsqueeze", values, [1]), weights), [1])

    lost = graph.as_floats(graph("And", outside, graph("Not", graph("Equal", values, 0.0))))
    return products, graph("Greater", graph("ReduceSum", lost, [1], keepdims=0), 0.0)
