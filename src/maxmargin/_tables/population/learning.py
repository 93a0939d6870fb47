"""Making the summary from the training rows."""

from typing import NamedTuple

import numpy as np

from maxmargin._decision import Decision
from maxmargin._tables.columns.encoding import Dataset
from maxmargin._tables.columns.number import Number
from maxmargin._tables.columns.scales import Marks, Scale
from maxmargin._tables.population.bins import cuts_for, places_among, tally
from maxmargin._tables.population.noise import Design, Shares, Size, stability_terms
from maxmargin._tables.population.scores import score_marks, score_scales
from maxmargin._tables.population.summary import Histogram, Summary
from maxmargin._tables.population.tails import Tail
from maxmargin._types import Array, Floats, Indices

# Where levels seen once stand for the unseen, the shares have up to this much more variance.
_GOOD_TURING = 3.0
_CLINGING_UNITS = 100.0  # what any number of scores is worth, at the worst


class Scored(NamedTuple):
    rows: Indices  # of the dataset
    scores: Floats


class _Sample(NamedTuple):
    shares: Floats  # of the total weight
    groups: Indices
    size: Size

    @classmethod
    def of(cls, data: Dataset, rows: Indices | slice = slice(None)) -> "_Sample":
        weights, groups = data.weights_or_ones[rows], data.groups[rows]
        return cls(weights / weights.sum(), groups, Size.of(weights, groups))


class _View(NamedTuple):
    """A sample on one scale."""

    sample: _Sample
    marks: Marks

    @property
    def masses(self) -> Floats:
        masses = self.marks.masses(self.sample.shares)
        assert masses is not None
        return masses

    def design(self, cuts: Floats) -> Design:
        (_, groups, size), marks = self
        if size.is_nearly(len(groups)):
            return Design()
        rows = marks.of_rows(np.arange(len(groups)))
        return Design.of(places_among(cuts, marks), rows, self.masses, groups, size)


def summary_of(
    data: Dataset, classes: Array, decision: Decision, scorings: list[Scored], has_groups: bool
) -> Summary:
    """The scorings are the model's own, and then any by fits that did not see the rows.

    `has_groups` says whether the user named them. Any others are copies of a row.
    """
    sample, counts = _Sample.of(data), np.maximum(data.weights_or_ones, 1.0)
    columns, tails = {}, {}
    for feature, values in data.inputs.columns():
        new = feature.as_if_new(values, data.groups, counts)
        readings = [values] if new is values else [values, new]
        views = [[_View(sample, marks) for marks in feature.marks(one)] for one in readings]
        if isinstance(feature, Number):
            [[view]], [scale] = views, feature.scales
            distinct, shares = spread = _distribution(view)
            [own] = columns[feature.name] = [_histogram(scale, view, spread=spread)]
            tails[feature.name] = Tail.both_of(distinct, shares * own.units)
        else:
            columns[feature.name] = list(map(_histogram, feature.scales, *views))

    views = [
        [_View(_Sample.of(data, rows), marks) for marks in score_marks(decision, scores)]
        for rows, scores in scorings
    ]
    of_score = list(map(_doubted, map(_histogram, score_scales(decision, classes), *views)))
    rates = sample.shares @ decision.probabilities(scorings[0].scores)

    copies = len(data.groups) / np.count_nonzero(np.bincount(data.groups))
    rows_a_group = max(float(sample.size.rows / sample.size.groups if has_groups else copies), 1.0)
    return Summary(columns, of_score, tails, rates, rows_a_group, data.is_in_pieces)


def _histogram(
    scale: Scale, *views: _View, spread: tuple[Floats, Array] | None = None
) -> Histogram:
    """From the rows as the model knows them, and then any view of them as new to it."""
    size, (values, masses) = views[-1].sample.size, spread or _distribution(*views)
    cuts = cuts_for(scale, values, masses, size.rows * masses.sum())
    shares = np.array([tally(cuts, marks, sample.shares) for sample, marks in views])
    design, is_estimate = views[-1].design(cuts), shares[-1, -1] > shares[0, -1]
    units = design.units(size) / (_GOOD_TURING if is_estimate else 1.0)
    return Histogram(cuts, shares[:1] if (shares == shares[0]).all() else shares, units, design)


def _doubted(histogram: Histogram) -> Histogram:
    """The more a model clings to its rows, the less fits to other rows show how it scores."""
    own, new = (Shares(one, histogram.units) for one in histogram.shares[[0, -1]])
    clinging = min(float(stability_terms(own, new).sum()), 1.0)
    return histogram._replace(units=1.0 / (1.0 / histogram.units + clinging / _CLINGING_UNITS))


def _distribution(*views: _View) -> tuple[Floats, Array]:
    """The distinct values, and their mean shares of all the rows."""
    numbers = np.concatenate([one.marks.numbers for one in views])
    masses = np.concatenate([one.masses for one in views]) / len(views)
    if numbers.dtype.kind == "i":
        shares = np.bincount(numbers + 1, masses)[1:]
        return np.flatnonzero(shares).astype(float), shares[shares > 0.0]
    known = ~np.isnan(numbers)
    if masses.min() == masses.max():  # then a plain sort will do
        values, counts = np.unique(numbers[known], return_counts=True)
        return values, counts * masses[0]
    values, places = np.unique(numbers[known], return_inverse=True)
    return values, np.bincount(places, masses[known])
