"""A model as an ONNX graph in float64.

It uses the core operators alone, since those of `ai.onnx.ml` give their scores in float32.
"""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from maxmargin._formats.prediction_rule import PredictionRule, rule_of
from maxmargin._formats.wording import quoted
from maxmargin._types import Array, Floats

INPUT = "X"
MAX_WEIGHTS = 250_000_000  # protobuf holds 2 GiB
_OPSET = 17


class Graph:
    """Nodes in the order in which they run. Each value is known by its name."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.outputs: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """The operator's result. An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], result, **attributes))
        return result

    def output(self, name: str, value: str, element: int, *shape: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name], name))
        self.outputs.append(helper.make_tensor_value_info(name, element, ["rows", *shape]))

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def as_onnx(model: Any) -> Any:
    """The ModelProto. Its outputs are `predict`, `decision_function` and any `predict_proba`."""
    rule, classes = rule_of(model), _as_tensor(model.classes_)
    if rule.coef.size > MAX_WEIGHTS:
        raise ValueError(
            f"An ONNX file holds at most {MAX_WEIGHTS:,} weights, and this model has "
            f"{rule.coef.size:,}. Use --format liblinear, or fewer features."
        )
    graph = Graph()
    _classify(graph, INPUT, rule, classes)
    rows = helper.make_tensor_value_info(INPUT, TensorProto.DOUBLE, ["rows", rule.coef.shape[1]])
    proto = helper.make_model_gen_version(
        helper.make_graph(
            graph.nodes, type(model).__name__, [rows], graph.outputs, graph.constants
        ),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="maxmargin",
        producer_version=version("maxmargin"),
    )
    names = {"classes": classes, "feature_names": getattr(model, "feature_names_in_", None)}
    helper.set_model_props(
        proto, {key: json.dumps(each.tolist()) for key, each in names.items() if each is not None}
    )
    return proto


def _as_tensor(classes: Array) -> Array:
    """The classes as text, booleans, int64 or float64."""
    labels = classes.tolist()
    if all(isinstance(label, str) for label in labels):
        return np.array(labels, dtype=object)
    tensor = np.array(labels)
    if classes.dtype.kind in "mM" or tensor.dtype.kind not in "bif" or tensor.tolist() != labels:
        raise ValueError(
            "ONNX labels are text, booleans, floats or 64-bit signed integers, and classes such as "
            f"{quoted(classes[-1])} are not. Turn y into text and fit again."
        )
    return tensor


def _classify(graph: Graph, features: str, rule: PredictionRule, classes: Array) -> None:
    n_classes = len(classes)
    scores = ranking = graph("Add", graph("MatMul", features, rule.coef.T), rule.intercept)
    if rule.pairwise and rule.probabilities:
        scores = ranking = _coupled(graph, scores, n_classes)
    elif rule.pairwise:
        ranking, scores = _votes(graph, scores, n_classes)
    elif n_classes == 2:
        ranking = graph("Mul", scores, [-1.0, 1.0])

    # ArgMax takes the first of equal maxima.
    preferred = graph("Gather", ranking, rule.tie_order, axis=1)
    label = graph("Gather", classes[rule.tie_order], graph("ArgMax", preferred, axis=1, keepdims=0))
    graph.output("label", label, helper.np_dtype_to_tensor_dtype(classes.dtype))
    if n_classes == 2:
        graph.output("scores", graph("Squeeze", scores, [1]), TensorProto.DOUBLE)
    else:
        graph.output("scores", scores, TensorProto.DOUBLE, n_classes)
    if rule.probabilities:
        logits = _log_sigmoid(graph, ranking) if rule.probabilities == "sigmoid" else ranking
        graph.output("probabilities", graph("Softmax", logits), TensorProto.DOUBLE, n_classes)


def _contests(graph: Graph, scores: str, n_classes: int) -> tuple[str, Floats]:
    """The pairs' scores by class and rival, and the sign that turns each to the class's favour."""
    first, second = np.triu_indices(n_classes, 1)
    pairs, sides = np.zeros((n_classes, n_classes), np.int64), np.zeros((n_classes, n_classes))
    pairs[first, second] = pairs[second, first] = np.arange(len(first))
    sides[first, second], sides[second, first] = 1.0, -1.0
    return graph("Gather", scores, pairs, axis=1), sides


def _coupled(graph: Graph, log_odds: str, n_classes: int) -> str:
    """-log(1 + the sum of the odds against each class). The diagonal's zero gives the 1."""
    table, sides = _contests(graph, log_odds, n_classes)
    return graph("Neg", graph("ReduceLogSumExp", graph("Mul", table, -sides), axes=[2], keepdims=0))


def _votes(graph: Graph, scores: str, n_classes: int) -> tuple[str, str]:
    """Each class's wins, and those plus its summed scores squeezed to within a third of a vote."""
    table, sides = _contests(graph, scores, n_classes)

    def by_class(values: str) -> str:
        return graph("ReduceSum", graph("Mul", values, sides), [2], keepdims=0)

    first_won = graph("Cast", graph("Greater", table, 0.0), to=TensorProto.DOUBLE)
    # A class is second in a pair with each class before it, and wins those that the first does not.
    wins = graph("Add", by_class(first_won), np.arange(n_classes, dtype=np.float64))
    sums = by_class(table)
    limit = graph("Mul", graph("Add", graph("Abs", sums), 1.0), 3.0)
    return wins, graph("Add", wins, graph("Div", sums, limit))


def _log_sigmoid(graph: Graph, scores: str) -> str:
    """min(s, 0) - log(1 + exp(-|s|)), which stays finite where every sigmoid underflows."""
    tail = graph("Exp", graph("Neg", graph("Abs", scores)))
    return graph("Sub", graph("Min", scores, 0.0), graph("Log", graph("Add", tail, 1.0)))
