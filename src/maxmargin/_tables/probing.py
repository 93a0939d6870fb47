"""Generated rows, on which an export of a table model must answer as the model does."""

import numpy as np
import polars as pl

from maxmargin._models.checking import rows_to_probe
from maxmargin._tables.predictor import Predictor
from maxmargin._types import Array


def probing_table(model: Predictor) -> tuple[dict[str, Array], pl.DataFrame]:
    """The columns as arrays of floats or text, with dates as days, and the same as a table."""
    features, options = model.encoding.features, model.options
    cases = max(len(feature.cases(options)) for feature in features)
    rows, rng = rows_to_probe(len(features), len(model.classes_), cases), np.random.default_rng(0)
    arrays, cells = {}, {}
    for feature in features:
        arrays[feature.name], cells[feature.name] = feature.probe(rows, options, rng)
    return arrays, pl.DataFrame(cells)
