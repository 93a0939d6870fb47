"""Counting a later table's rows into the training table's bins, a batch at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from maxmargin._readers.tables.listed_tables import heading_table
from maxmargin._readers.text_table import TextTable
from maxmargin._tables.columns.cells import Cells, cells_of
from maxmargin._tables.columns.encoding import Inputs
from maxmargin._tables.columns.kind import EXAMPLES, Feature, Values
from maxmargin._tables.columns.number import Number
from maxmargin._tables.columns.scales import Marks
from maxmargin._tables.drift.weighing import Weighing
from maxmargin._tables.population.bins import tally
from maxmargin._tables.population.scores import score_marks
from maxmargin._tables.population.summary import Histogram
from maxmargin._tables.predictor import Predictor
from maxmargin._types import Floats


class Tallies:
    """The weight of the later rows in each bin of some histograms."""

    def __init__(self, histograms: list[Histogram]) -> None:
        self.histograms = histograms
        self.sums = [np.zeros(len(one.cuts) + 2) for one in histograms]

    def add(self, marks: list[Marks], weights: Floats | None) -> None:
        for sums, histogram, own in zip(self.sums, self.histograms, marks, strict=True):
            sums += tally(histogram.cuts, own, weights)


@dataclass
class Watched:
    """One column. Its odd cells are counted by row, whatever their weight."""

    feature: Feature
    tallies: Tallies | None  # None if the model has no summary
    moves_on: bool  # whether later rows are expected to have greater values
    gaps: int = 0
    strangers: int = 0  # unseen levels, and numbers far out of range
    examples: dict[str, None] = field(default_factory=dict)
    past_the_end: int = 0  # of one that moves on
    lowest: float = np.inf  # of those two kinds of number
    highest: float = -np.inf

    @property
    def odd_cells(self) -> int:
        gaps = 0 if self.feature.has_gaps else self.gaps
        return gaps + max(self.strangers, self.past_the_end * self.moves_on)

    def add(self, cells: Cells, values: Values, weights: Floats | None) -> None:
        feature = self.feature
        if isinstance(values, np.ndarray):
            values = np.ascontiguousarray(values)
        strangers, examples = feature.strangers(cells, values)
        self.gaps += feature.gaps(cells, values)
        self.strangers += strangers
        if len(self.examples) <= EXAMPLES:
            self.examples |= dict.fromkeys(examples)
        if isinstance(feature, Number) and (strangers or self.moves_on):
            self.past_the_end += int(np.count_nonzero(values > feature.high))
            self.lowest = float(np.fmin.reduce(values, initial=self.lowest))
            self.highest = float(np.fmax.reduce(values, initial=self.highest))
        if self.tallies:
            self.tallies.add(feature.marks(values), weights)


class Drift:
    """Its memory does not grow with the rows. `named` is as for `Sampling.for_later`."""

    def __init__(self, model: Predictor, named: Mapping[str, str] | None = None) -> None:
        summary, time = model.summary, model.sampling.columns.get("time")
        self.model, self.rows, self.by_position = model, 0, False
        self.columns = [
            Watched(
                one,
                Tallies(summary.columns[one.name]) if summary else None,
                isinstance(one, Number) and (one.moves_on or one.name == time),
            )
            for one in model.encoding.features
        ]
        self.score = Tallies(summary.score) if summary else None
        self.weighing = Weighing(model.sampling, summary, named or {}) if summary else None
        self.probabilities = np.zeros(len(model.classes_))  # their weighted sums

    def add(self, table: TextTable, inputs: Inputs) -> Floats:
        """Returns the rows' scores."""
        model = self.model
        scores = model.decision.scores(model.raw_scores(inputs))
        found, options = model.find(table), model.options_for(table)
        self.rows += inputs.rows
        self.by_position = _is_by_position(model, table, found)
        ruled = replace(table, options=options)
        weights = self.weighing.add(ruled, found) if self.weighing else None
        columns = cells_of(table, [found[one.name] for one in inputs.features], options)
        for watched, cells, (_, values) in zip(
            self.columns, columns, inputs.columns(), strict=True
        ):
            watched.add(cells, values, weights)
        if self.score:
            self.score.add(score_marks(model.decision, scores), weights)
            chances = model.decision.probabilities(scores)
            self.probabilities += [
                own.sum() if weights is None else (own * weights).sum() for own in chances.T
            ]
        return scores


def _is_by_position(model: Predictor, table: TextTable, found: dict[str, str]) -> bool:
    if table.has_header == model.heading.named or all(name == own for name, own in found.items()):
        return False
    # Names such as column_0 say no more than their positions, so nothing was assumed.
    return not model.summary or table.has_header or heading_table([*found], "").has_header
