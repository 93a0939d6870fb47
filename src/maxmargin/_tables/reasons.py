"""Each column's part in a row's score, measured from the average training row.

The score of that row is the *base*, and a column's *amount* is its part of a score less its mean
part in the training rows. So the base plus the amounts is the score.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from maxmargin._decision import Decision
from maxmargin._tables.columns.encoding import Encoding, Inputs
from maxmargin._tables.columns.number import Scaling
from maxmargin._tables.predictor import Predictor
from maxmargin._types import Floats, Indices

NO_AVERAGES = (
    "This model's file does not hold the average training row. So a number is measured from its "
    "mean or, if raw, its median, a category from an unseen level, and a text from an empty one. "
    "A level that most rows share can then rank high. Fit the table again to mend that."
)
_NEGLIGIBLE = 1e-9  # in log-odds: what rounding leaves of no effect
_FEW = 8  # so many of a row's largest amounts are found sooner one by one than by sorting
_FEW_CELLS = 500  # but not in an array so small that the calls are all the cost


class Reasons(NamedTuple):
    """Both arrays have a row for each row, with its strongest reason first."""

    names: list[str]
    places: Indices  # among the names, or -1 once the row has no more reasons
    amounts: Floats  # NaN there

    def as_lists(self) -> list[list[dict[str, Any]]]:
        names, rows = self.names, zip(self.places.tolist(), self.amounts.tolist(), strict=True)
        return [
            [{"column": names[k], "amount": one} for k, one in zip(*row, strict=True) if k >= 0]
            for row in rows
        ]


@dataclass(frozen=True)
class Parts:
    """Some linear scores, each parted among the table's columns and pairs."""

    encoding: Encoding
    weights: Floats  # (scores, columns of X)
    averages: Floats  # (scores, encoding.blocks())
    bases: Floats

    @classmethod
    def of(cls, model: Predictor) -> "Parts":
        """For the model's own scores, calibrated."""
        encoding, averages = model.encoding, model.averages
        weights, intercepts = model.decision.folded_into(model.linear)
        if averages is None:
            averages = averages_of(encoding, weights, _usual_row(encoding))
        return cls(encoding, weights, averages, intercepts + averages.sum(axis=1))

    def mixed(self, mixture: Floats) -> "Parts":
        """For sums of the scores: one for each row of the mixture."""
        linear = (mixture @ one for one in (self.weights, self.averages, self.bases))
        return Parts(self.encoding, *linear)

    def amounts(self, inputs: Inputs, scores: Indices) -> Floats:
        """For each row, those in the one score that is named for it."""
        return self.encoding.parts(inputs, self.weights, scores) - self.averages[scores]


class Reasoner:
    """Finds the columns that do most for each row's prediction."""

    def __init__(self, model: Predictor) -> None:
        self._names = [block.feature.name for block in model.encoding.blocks()]
        self._parts = Parts.of(model).mixed(favouring(model.decision))
        self._positive = model.decision.positive

    def reasons(self, inputs: Inputs, choices: Indices, top: int) -> Reasons:
        """An amount has the sign that it has in the score, so a negative class's are negative."""
        names, top = self._names, min(top, len(self._names))
        if not inputs.rows:
            return Reasons(names, np.empty((0, top), np.intp), np.empty((0, top)))
        places, sizes = _largest(self._parts.amounts(inputs, choices), top)
        is_reason = sizes > _NEGLIGIBLE
        if self._positive is not None:
            sizes = np.where((choices == self._positive)[:, None], sizes, -sizes)
        return Reasons(names, np.where(is_reason, places, -1), np.where(is_reason, sizes, np.nan))


def favouring(decision: Decision) -> Floats:
    """Of shape (classes, scores): what each score says for each class.

    Scores of pairs are so mixed that, where they agree, two classes differ by their own pair's.
    """
    if decision.positive is not None:
        return np.array(decision.sides)[:, None]
    classes = np.eye(decision.n_classes)
    if not decision.pairwise:
        return classes
    first, second = np.array(list(combinations(range(len(classes)), 2))).T
    return (classes[:, first] - classes[:, second]) / len(classes)


def averages_of(encoding: Encoding, weights: Floats, row: Floats) -> Floats:
    """For each score and each of the encoding's blocks, its part in one row of X."""
    return np.column_stack([weights[:, own] @ row[own] for _, own, _ in encoding.blocks()])


def _usual_row(encoding: Encoding) -> Floats:
    """The nearest to the mean of X that the encoding alone can give."""
    scaling, row = encoding.encoders[0], np.zeros(encoding.width)
    assert isinstance(scaling, Scaling)
    is_raw = (scaling.centres == 0.0) & (scaling.scales == 1.0)
    row[: len(is_raw)] = scaling.fills * is_raw.all()
    return row


def _largest(amounts: Floats, top: int) -> tuple[Indices, Floats]:
    """Each row's, and their places. Of equal ones the first wins. The array is used up."""
    if top > _FEW or amounts.size < _FEW_CELLS:
        places = np.argsort(-amounts, axis=1, kind="stable")[:, :top]
        return places, np.take_along_axis(amounts, places, axis=1)
    rows = np.arange(len(amounts))
    places, sizes = np.empty((len(rows), top), np.intp), np.empty((len(rows), top))
    for rank in range(top):
        places[:, rank] = best = amounts.argmax(axis=1)
        sizes[:, rank], amounts[rows, best] = amounts[rows, best], -np.inf
    return places, sizes
