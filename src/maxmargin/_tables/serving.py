"""A table model at work on later tables."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from maxmargin._readers.text_table import TextTable
from maxmargin._tables.drift import Drift
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.reasons import Reasoner, Reasons
from maxmargin._types import Array, Floats


class Predictions(NamedTuple):
    """For one batch, in its row order."""

    ids: pl.DataFrame  # those of the model's ID columns that the table has, as it spells them
    labels: Array
    scores: Floats  # as from `decision_function`
    probabilities: Floats | None
    reasons: Reasons | None = None

    @classmethod
    def of_estimator(cls, model: Any, X: Any) -> "Predictions":
        scores, decision = model.decision_function(X), model._decision
        probabilities = np.exp(decision.log_probabilities(scores)) if decision.link else None
        return cls(pl.DataFrame(), model.classes_[decision.choices(scores)], scores, probabilities)


def predict_batches(
    model: Predictor, batches: Iterable[TextTable], drift: Drift, top: int | None = None
) -> Iterator[Predictions]:
    """Holds one batch at a time. `drift` learns how each differs from the training table.

    `top` asks for so many reasons.
    """
    decision, reasoner = model.decision, Reasoner(model) if top else None
    for table in batches:
        found, inputs = model.find(table), model.inputs(table)
        scores = drift.add(table, inputs)
        ids = [table.cells[found[name]].alias(name) for name in model.id_columns if name in found]
        choices, chances = decision.choices(scores), decision.probabilities(scores)
        reasons = reasoner.reasons(inputs, choices, top) if reasoner and top else None
        yield Predictions(pl.DataFrame(ids), model.classes_[choices], scores, chances, reasons)
