"""A table model as an ONNX graph, with one input for each column that it reads."""

from functools import partial, reduce
from pathlib import Path

from maxmargin._models.onnx.export import write_checked
from maxmargin._models.onnx.graph import Graph, check_size, classify
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.probing import probing_table


def export_table_onnx(path: Path, model: Predictor) -> None:
    """Nothing is written unless the graph answers generated rows as the model does."""
    graph, options, features = Graph(), model.options, model.encoding.features
    coef, intercept = model.decision.folded_into(model.linear)
    check_size(coef)
    shapes = [shape.fitted(coef[:, span]) for shape, span in model.encoding.shape_spans()]
    read = {axis.column for shape in shapes for axis in shape.axes}
    nodes = [one.onnx(graph, coef[:, span], options, read) for one, span in model.encoding.spans()]
    readings = dict(item for one in nodes for item in one.readings.items())
    parts = [name for one in nodes for name in one.products]
    parts += [shape.onnx(graph, readings, {one.name: one for one in features}) for shape in shapes]
    products = reduce(partial(graph, "Add"), parts)
    classify(graph, graph("Add", products, intercept), model.decision, model.classes_)
    if misses := [name for one in nodes for name in one.misses]:
        graph.output("unmatched", reduce(partial(graph, "Or"), misses), bool)
    metadata = {"classes": model.classes_.tolist(), "inputs": graph.inputs}
    content = graph.serialised("TableModel", metadata)

    arrays, table = probing_table(model)
    feed = {graph.inputs[name]: array for name, array in arrays.items()}
    write_checked(path, content, feed, model, table, model.decision.cutoff)
