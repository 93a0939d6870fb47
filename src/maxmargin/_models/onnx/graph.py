"""A model as an ONNX graph in float64.

Its arithmetic uses the core operators alone, since those of `ai.onnx.ml` give scores in float32.
"""

import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import TensorProto, helper, numpy_helper

from maxmargin._decision import Decision, EachLabel
from maxmargin._types import Array, Floats
from maxmargin._wording import quoted

MAX_WEIGHTS = 250_000_000  # protobuf holds 2 GiB
_LEAST_TO_SCATTER = 256  # entries; a smaller constant is hardly larger than the nodes to build it
_OUTPUTS = "label", "scores", "probabilities", "unmatched"
_OPSETS = {"": 17, "ai.onnx.ml": 3}


class Graph:
    """Nodes in the order in which they run. Each value is known by its name."""

    def __init__(self) -> None:
        self.inputs: dict[str, str] = {}  # the name that each got, by the name that it wanted
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._outputs: list[Any] = []
        self._names = set(_OUTPUTS)

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """The operator's result. An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = self._unused(f"{operator}_{len(self._nodes)}")
        self._nodes.append(helper.make_node(operator, names, [result], result, **attributes))
        return result

    def input(self, wanted: str, dtype: DTypeLike, *shape: int | str) -> str:
        """Text has the dtype `object`. An axis of any length is given by a name."""
        self.inputs[wanted] = name = self._unused(wanted)
        self._inputs.append(_declared(name, dtype, shape))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name], name))
        self._outputs.append(_declared(name, dtype, shape))

    def as_floats(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def serialised(self, name: str, metadata: Mapping[str, Any]) -> bytes:
        domains = sorted({node.domain for node in self._nodes})
        proto = helper.make_model_gen_version(
            helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
            producer_name="maxmargin",
            producer_version=version("maxmargin"),
        )
        helper.set_model_props(proto, {key: json.dumps(each) for key, each in metadata.items()})
        return proto.SerializeToString()

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        is_large = array.dtype == np.float64 and array.size >= _LEAST_TO_SCATTER
        if is_large and 2 * np.count_nonzero(array) < array.size:
            return self._scattered(array)
        name = self._unused(f"constant_{len(self._constants)}")
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _scattered(self, array: Floats) -> str:
        """Only entries that are not zero are stored. A runtime puts them in place as it loads."""
        places = np.flatnonzero(array).astype(np.int32)
        flat = self("ConstantOfShape", [array.size], value=numpy_helper.from_array(np.zeros(1)))
        if len(places):
            flat = self("ScatterElements", flat, places, array.flat[places])
        return self("Reshape", flat, array.shape)

    def _unused(self, name: str) -> str:
        """A table's columns name the inputs, so any name may be taken."""
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name


def _declared(name: str, dtype: DTypeLike, shape: tuple[int | str, ...]) -> Any:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, ["rows", *shape])


def has_room(n_weights: int) -> bool:
    return n_weights <= MAX_WEIGHTS


def check_size(coef: Floats) -> None:
    if not has_room(coef.size):
        raise ValueError(
            f"An ONNX file holds at most {MAX_WEIGHTS:,} weights, and this model has "
            f"{coef.size:,}. Fit it with fewer features or classes."
        )


def classify(graph: Graph, raw: str, decision: Decision, classes: Array) -> None:
    """Add the outputs, given the value X coef' + intercept with any calibration folded in."""
    if isinstance(decision, EachLabel):
        _label_each(graph, raw, decision)
        return
    n_classes, classes = len(classes), as_tensor(classes)
    scores = logits = ranking = raw
    if decision.by_votes:
        ranking, scores = _votes(graph, scores, n_classes)
    elif decision.pairwise:
        scores = logits = ranking = _coupled(graph, scores, n_classes)
    elif n_classes == 2:
        logits = graph("Mul", scores, decision.sides)
        ranking = graph("Mul", graph("Sub", scores, decision.cutoff), decision.sides)

    # ArgMax takes the first of equal maxima.
    order = decision.tie_order
    preferred = graph("Gather", ranking, order, axis=1)
    label = graph("Gather", classes[order], graph("ArgMax", preferred, axis=1, keepdims=0))
    graph.output("label", label, classes.dtype)
    if n_classes == 2:
        graph.output("scores", graph("Squeeze", scores, [1]), np.float64)
    else:
        graph.output("scores", scores, np.float64, n_classes)
    if decision.link:
        if n_classes == 2 or decision.link == "sigmoid":
            logits = _log_sigmoid(graph, logits)
        graph.output("probabilities", graph("Softmax", logits), np.float64, n_classes)


def _label_each(graph: Graph, scores: str, decision: EachLabel) -> None:
    applies = graph("Cast", graph("Greater", scores, 0.0), to=TensorProto.INT64)
    graph.output("label", applies, np.int64, decision.n_classes)
    graph.output("scores", scores, np.float64, decision.n_classes)
    if decision.link:
        chances = graph("Exp", _log_sigmoid(graph, scores))
        graph.output("probabilities", chances, np.float64, decision.n_classes)


def as_tensor(classes: Array) -> Array:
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

    first_won = graph.as_floats(graph("Greater", table, 0.0))
    # A class is second in a pair with each class before it, and wins those that the first does not.
    wins = graph("Add", by_class(first_won), np.arange(n_classes, dtype=np.float64))
    sums = by_class(table)
    limit = graph("Mul", graph("Add", graph("Abs", sums), 1.0), 3.0)
    return wins, graph("Add", wins, graph("Div", sums, limit))


def _log_sigmoid(graph: Graph, scores: str) -> str:
    """min(s, 0) - log(1 + exp(-|s|)), which stays finite where every sigmoid underflows."""
    tail = graph("Exp", graph("Neg", graph("Abs", scores)))
    return graph("Sub", graph("Min", scores, 0.0), graph("Log", graph("Add", tail, 1.0)))
