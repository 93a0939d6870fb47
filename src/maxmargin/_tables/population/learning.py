"""Making the summary from the training rows."""

from typing import NamedTuple

import numpy as np

from maxmargin._decision import Decision
from maxmargin._tables.columns.encoding import Dataset
from maxmargin._tables.columns.number import Number
from maxmargin._tables.columns.scales import Marks, Scale
from maxmargin._tables.population.bins import cuts_for, places_among, tally
from maxmargin._tables.population.copies import cases_in
from maxmargin._tables.population.noise import Design, Shares, Size, stability_terms
from maxmargin._tables.population.scores import score_marks, score_scales
from maxmargin._tables.population.summary import Histogram, Summary
from maxmargin._tables.population.tails import Tail
from maxmargin._types import Array, Floats, Indices, Mask

# Where levels seen once stand for the unseen, the shares have up to this much more variance.
_GOOD_TURING = 3.0
_CLINGING_UNITS = 100.0  # what any number of scores is worth, at the worst
_WIDENING = 1.5  # how much more new rows' scores may spread, for each root of the clinging
_SEVERAL = 1.5  # groups, by their effective number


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

    def are_shared(self, values: Floats) -> Mask:
        """Whether each is more than one group's own, or one heavy row's. Such never come again."""
        (shares, groups, size), marks = self
        if marks.numbers.dtype.kind == "i" or size.is_nearly(len(groups)):
            return np.ones(len(values), bool)
        holders = (marks.numbers == one for one in values)
        return np.array(
            [own.any() and Size.of(shares[own], groups[own]).groups > _SEVERAL for own in holders],
            bool,
        )


def summary_of(
    data: Dataset, classes: Array, decision: Decision, scorings: list[Scored], has_groups: bool
) -> Summary:
    """The scorings are the model's own, and then any by fits that did not see the rows.

    `has_groups` says whether the user named them. Any others are copies of a row.
    """
    if not has_groups:
        data = data._replace(groups=cases_in(data))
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
    of_score = list(map(_histogram, score_scales(decision, classes), *views))
    if len(scorings) > 1:
        of_score = _doubted(of_score, data, decision, *scorings)
    rates = sample.shares @ decision.probabilities(scorings[0].scores)

    rows_a_group = max(float(sample.size.rows / sample.size.groups), 1.0)
    return Summary(columns, of_score, tails, rates, rows_a_group, data.is_in_pieces)


def _histogram(
    scale: Scale, *views: _View, spread: tuple[Floats, Array] | None = None
) -> Histogram:
    """From the rows as the model knows them, and then any view of them as new to it."""
    size, (values, masses) = views[-1].sample.size, spread or _distribution(*views)
    cuts = cuts_for(scale, values, masses, size.rows * masses.sum(), views[-1].are_shared)
    shares = np.array([tally(cuts, marks, sample.shares) for sample, marks in views])
    design, is_estimate = views[-1].design(cuts), shares[-1, -1] > shares[0, -1]
    units = design.units(size) / (_GOOD_TURING if is_estimate else 1.0)
    return Histogram(cuts, shares[:1] if (shares == shares[0]).all() else shares, units, design)


def _doubted(
    histograms: list[Histogram], data: Dataset, decision: Decision, own: Scored, held_out: Scored
) -> list[Histogram]:
    """The more a model clings to its rows, the less fits to other rows show how it scores.

    Above all its weights may be larger than theirs. So the held-out scores are also kept widened,
    about the centre of its own and at least as far as those spread.
    """
    (centre, own_spread), (mean, spread) = (_moments(data, one) for one in (own, held_out))
    doubted, shares = [], _Sample.of(data, held_out.rows).shares
    for k, one in enumerate(histograms):
        if len(one.shares) > 1:
            clinging = float(stability_terms(*(Shares(row, one.units) for row in one.shares)).sum())
            factor = max(1.0 + _WIDENING * clinging**0.5, own_spread / spread if spread else 1.0)
            marks = score_marks(decision, centre + factor * (held_out.scores - mean))[k]
            units = 1.0 / (1.0 / one.units + min(clinging, 1.0) / _CLINGING_UNITS)
            widened = tally(one.cuts, marks, shares)
            one = one._replace(shares=np.vstack([one.shares, widened]), units=units)
        doubted.append(one)
    return doubted


def _moments(data: Dataset, scored: Scored) -> tuple[Floats, float]:
    """The scores' mean, and their mean distance from it."""
    shares = _Sample.of(data, scored.rows).shares
    mean = shares @ scored.scores
    return mean, float(np.mean(shares @ np.abs(scored.scores - mean)))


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
