"""How some rows spread over a column's values, and how often each class occurs there.

These bins are for pictures: equally wide, and fine enough to show single rows. So a model file does
not keep them, but the few and equally full ones of `population.bins`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from maxmargin._lazy import lazy
from maxmargin._tables.columns.axes import CYCLES, Readings
from maxmargin._tables.columns.category import Category
from maxmargin._tables.columns.encoding import Encoding, Inputs
from maxmargin._tables.columns.kind import Block, Pairing
from maxmargin._tables.columns.number import Number
from maxmargin._tables.columns.shapes import Shape
from maxmargin._tables.predictor import Predictor
from maxmargin._types import Floats, Indices

_MOST_COLUMNS = 12
_LEAST_STRENGTH = 0.1  # as a share of the greatest
_MOST_TERMS = 12
_MOST_VALUES, _RANGES = 24, 16  # a number with more values is cut into so many ranges
_TAILS = 0.005  # the share of the rows at each end that the ranges leave out
_CROWDED = 0.35  # with a greater share in one range, a logarithmic scale is tried


@dataclass
class Rows:
    encoding: Encoding
    inputs: Inputs
    X: Any
    truth: Indices
    weights: Floats

    @lazy
    def values(self) -> dict[str, Any]:
        return {feature.name: values for feature, values in self.inputs.columns()}

    @lazy
    def readings(self) -> Readings:
        return self.encoding.readings(self.inputs)

    def numbers(self, column: str, cycle: str) -> Floats:
        return CYCLES[cycle].of(self.values[column]) if cycle else self.values[column]


class Ranges(NamedTuple):
    """Of a number, or of a date's cycle. A single value is a range whose ends are equal."""

    column: str
    cycle: str
    lows: Floats
    highs: Floats
    knee: float | None  # the size above which the scale is logarithmic, if it ever is

    def members(self, rows: Rows) -> Any:
        numbers = rows.numbers(self.column, self.cycle)
        bins = self.lows.searchsorted(numbers, "right") - 1
        inside = np.flatnonzero(numbers <= np.append(self.highs, -np.inf)[bins])
        shape = len(numbers), len(self.lows)
        return sparse.csr_array((np.ones(len(inside)), (inside, bins[inside])), shape)


class Terms(NamedTuple):
    """Some of a category's levels, or of a text's words."""

    column: str
    labels: list[str]
    columns: Indices  # of X

    def members(self, rows: Rows) -> Any:
        return sparse.csr_array(rows.X[:, self.columns] != 0.0, dtype=np.float64)


class Corners(NamedTuple):
    """The points of a pair. A row between some has a share in each."""

    shape: Shape

    @property
    def column(self) -> str:
        return self.shape.name

    def members(self, rows: Rows) -> Any:
        return self.shape.shares(rows.readings)


Bins: TypeAlias = Ranges | Terms | Corners


class Profile(NamedTuple):
    bins: Bins
    weights: Floats  # of the rows in each
    total: float  # of all the rows, in a bin or not
    actual: Floats  # (bins, classes): each class's share, or NaN in an empty bin
    predicted: Floats  # its mean probability


def strong_profiles(model: Predictor, rows: Rows) -> list[Profile]:
    """Of the strong columns, but for any in which these rows have nothing to show."""
    return [one for one in profiles_of(model, rows, bins_of(model, rows)) if one.weights.any()]


def profiles_of(model: Predictor, rows: Rows, chosen: list[Bins]) -> list[Profile]:
    scores = model.decision.scores(model.estimator._raw_scores(rows.X))
    predicted, n = model.decision.probabilities(scores), len(rows.truth)
    actual = sparse.csr_array((np.ones(n), rows.truth, np.arange(n + 1)), predicted.shape)
    profiles = []
    for bins in chosen:
        members = bins.members(rows).T @ sparse.diags_array(rows.weights)
        sums = (members @ actual).toarray()
        weights = sums.sum(axis=1)
        divisors = np.where(weights > 0.0, weights, np.nan)[:, None]
        rates = sums / divisors, members @ predicted / divisors
        profiles.append(Profile(bins, weights, float(rows.weights.sum()), *rates))
    return profiles


def bins_of(model: Predictor, rows: Rows) -> list[Bins]:
    """For the strong columns and pairs, the strongest first."""
    strengths, blocks = model.strengths.max(axis=0), model.encoding.blocks()
    order = np.argsort(-strengths, kind="stable")[:_MOST_COLUMNS]
    strong = order[strengths[order] > _LEAST_STRENGTH * strengths.max()]
    return [bins for k in strong for bins in _bins(model, blocks[k], rows)]


def _bins(model: Predictor, block: Block, rows: Rows) -> Iterator[Bins]:
    feature, columns, labels = block
    shapes = model.encoding.shapes
    if isinstance(feature, Pairing):
        yield Corners(next(one for one in shapes if one.name == feature.name))
    elif isinstance(feature, Number):
        own = (one.axes[0] for one in shapes if not one.is_pair)
        cycles = [getattr(axis, "cycle", "") for axis in own if axis.column == feature.name]
        for cycle in dict.fromkeys(["", *cycles]):
            yield _ranges(feature.name, cycle, rows)
    else:
        weights = model.decision.folded_into(model.estimator)[0][:, columns]
        claims = np.abs(weights).max(axis=0)
        if isinstance(feature, Category):
            claims = rows.weights @ rows.X[:, columns]
        kept = np.argsort(-claims, kind="stable")[:_MOST_TERMS]
        kept = kept[claims[kept] > 0.0]
        kept = kept[np.lexsort([-weights[:, kept].max(axis=0), weights[:, kept].argmax(axis=0)])]
        yield Terms(feature.name, [labels[k] for k in kept], columns[kept])


def _ranges(column: str, cycle: str, rows: Rows) -> Ranges:
    numbers = rows.numbers(column, cycle)
    known = ~np.isnan(numbers)
    values, places = np.unique(numbers[known], return_inverse=True)
    if len(values) <= _MOST_VALUES:
        return Ranges(column, cycle, values, values, None)
    if cycle:
        edges, knee = np.linspace(0.0, CYCLES[cycle].period * CYCLES[cycle].per_day, 13), None
    else:
        edges, knee = _edges(values, np.bincount(places, rows.weights[known]).astype(float))
    return Ranges(column, cycle, edges[:-1], edges[1:], knee)


def _edges(values: Floats, masses: Floats) -> tuple[Floats, float | None]:
    """Of ranges that are equally wide on the scale that spreads the rows better."""
    others = np.where(masses < masses.max(), masses, masses.min())  # such as those that are not 0
    low, high = np.quantile(values, [_TAILS, 1.0 - _TAILS], weights=others, method="inverted_cdf")
    commonest = values[masses > _TAILS * masses.sum()]
    low, high = commonest.min(initial=low), commonest.max(initial=high)
    if low == high:
        low, high = values[[0, -1]]

    even = np.linspace(low, high, _RANGES + 1)
    if (values == np.rint(values)).all():  # so that each range holds as many whole numbers
        width = np.ceil((high - low + 1.0) / _RANGES)
        even = low - 0.5 + width * np.arange(np.ceil((high - low + 1.0) / width) + 1.0)
    sizes, weights = np.abs(values[values != 0.0]), others[values != 0.0]
    knee = float(np.quantile(sizes, 0.25, weights=weights, method="inverted_cdf"))
    stretched = knee * np.sinh(
        np.linspace(np.arcsinh(low / knee), np.arcsinh(high / knee), _RANGES + 1)
    )
    stretched[[0, -1]] = low, high

    def fullest(edges: Floats) -> float:
        bins = edges[1:-1].searchsorted(values)
        return float(np.bincount(bins, others).max() / others.sum())

    if fullest(even) > max(_CROWDED, 1.5 * fullest(stretched)):
        return stretched, knee
    return even, None
