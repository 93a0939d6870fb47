"""The points of one column at which a curve or a pair has its values.

A row lies between two knots of a number, or at one level of a category. `Axis.shares` says where.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from maxmargin._models.model_file.shapes import is_finite, picks_from
from maxmargin._tables.columns.category import Category
from maxmargin._tables.columns.date import Date
from maxmargin._tables.columns.kind import Feature
from maxmargin._tables.columns.number import Number
from maxmargin._types import Array, Floats, Indices

if TYPE_CHECKING:
    from maxmargin._models.onnx.graph import Graph
    from maxmargin._models.sql.query import Query

# By column: its numbers, with the median in any gap, or the codes of its levels.
Readings: TypeAlias = Mapping[str, Array]
Formula: TypeAlias = Callable[
    [Any], str
]  # writes SQL that is linear in the values that it is given


class Cycle(NamedTuple):
    """A date's place in a period: (days since 1970 + shift) modulo the period, times `per_day`."""

    period: float  # in days
    shift: float
    per_day: float
    whole: bool  # whether the place is rounded down
    spelled: Callable[[float], str]

    def of(self, days: Floats) -> Floats:
        phase = np.fmod(np.fmod(days + self.shift, self.period) + self.period, self.period)
        return (np.floor(phase) if self.whole else phase) * self.per_day

    def onnx(self, graph: "Graph", days: str) -> str:
        signed = graph("Mod", graph("Add", days, self.shift), self.period, fmod=1)
        phase = graph("Mod", graph("Add", signed, self.period), self.period, fmod=1)
        if self.whole:  # an older onnxruntime has no Floor for float64
            phase = graph("Sub", phase, graph("Mod", phase, 1.0, fmod=1))
        return graph("Mul", phase, self.per_day)

    def sql(self, query: "Query", days: str) -> str:
        """The databases' own remainders are for integers."""
        shifted, period = f"({days} + {query.number(self.shift)})", query.number(self.period)
        phase = f"({shifted} - {period} * FLOOR({shifted} / {period}))"
        return query.let("phase", f"{'FLOOR' * self.whole}{phase} * {query.number(self.per_day)}")


def _day_of_year(days: float) -> str:
    day = date(1970, 1, 1) + timedelta(min(int(days), 364))
    return f"{day.day} {day:%b}"


def _weekday(day: float) -> str:
    return f"{date(1970, 1, 5) + timedelta(int(day) % 7):%A}"


CYCLES = {
    "season": Cycle(365.2425, 0.0, 1.0, False, _day_of_year),  # days from New Year, to within two
    "weekday": Cycle(7.0, 3.0, 1.0, True, _weekday),  # Monday is 0
    "hour": Cycle(1.0, 0.0, 24.0, False, "{:02.0f}:00".format),
}


@dataclass(frozen=True)
class Axis(ABC):
    column: str

    @property
    def name(self) -> str:
        return self.column

    @property
    @abstractmethod
    def size(self) -> int:
        """How many points it has."""

    @abstractmethod
    def located(self, readings: Readings) -> list[tuple[Floats, Indices]]:
        """For each point that a row lies at or beside: its share of it, and which it is."""

    def shares(self, readings: Readings) -> sparse.csr_array:
        """Each row's share of each point. All rows store equally many, which add up to 1."""
        shares, points = map(np.column_stack, zip(*self.located(readings), strict=True))
        return even_rows(shares, points, self.size)

    @abstractmethod
    def heights(self, tents: Indices) -> Floats:
        """Of shape (points, tents). See `Shape` for what a tent is."""

    @abstractmethod
    def labels(self, feature: Any) -> list[str]:
        """Its points, for a reader. Close knots may share a label."""

    @abstractmethod
    def suits(self, feature: Feature) -> bool:
        """Whether a file's values for the fields make sense for this column."""

    @abstractmethod
    def onnx(self, graph: "Graph", reading: str, feature: Any) -> tuple[str, Floats]:
        """A node, and the matrix that its rows are multiplied by to give the shares."""

    @abstractmethod
    def sql(self, query: "Query", reading: str, feature: Any, inner: Formula) -> Formula:
        """From values for each point to a row's value. `inner` writes what one point holds."""


@dataclass(frozen=True)
class Knots(Axis):
    """A value is linear between two knots, and flat beyond the outer ones."""

    cycle: str  # a key of `CYCLES`, or empty for the column's own numbers
    knots: Floats
    places: Floats  # from 0 to 1: about the share of the training rows below each knot

    @property
    def name(self) -> str:
        return f"{self.column} ({self.cycle})" if self.cycle else self.column

    @property
    def size(self) -> int:
        return len(self.knots)

    def numbers(self, readings: Readings) -> Floats:
        own = readings[self.column]
        return CYCLES[self.cycle].of(own) if self.cycle else own

    def located(self, readings: Readings) -> list[tuple[Floats, Indices]]:
        numbers = self.numbers(readings).clip(self.knots[0], self.knots[-1])
        left = self.knots[1:-1].searchsorted(numbers, "right")
        right = self.knots[left + 1]
        lower = (right - numbers) / (right - self.knots[left])
        upper = 1.0 - lower  # and back, so that a flat stretch is flat to the last digit
        return [(1.0 - upper, left), (upper, left + 1)]

    def heights(self, tents: Indices) -> Floats:
        points, (first, peak, last) = np.arange(self.size)[:, None], tents.T
        foot = np.where(points < peak, first, last)
        heights = ((points == peak) | (foot == peak)).astype(np.float64)
        rise, run = (self.places[top] - self.places[foot] for top in (points, peak))
        on_slope = (first < points) & (points < last) & (points != peak) & (run != 0.0)
        return np.divide(rise, run, out=heights, where=on_slope)

    def labels(self, feature: Number) -> list[str]:
        return list(map(CYCLES[self.cycle].spelled if self.cycle else feature.spelled, self.knots))

    def suits(self, feature: Feature) -> bool:
        return (
            isinstance(feature, Date if self.cycle else Number)
            and self.cycle in ("", *CYCLES)
            and all(is_finite(one, max(self.size, 2)) for one in (self.knots, self.places))
            and bool((np.diff(self.knots) > 0.0).all() and (np.diff(self.places) >= 0.0).all())
        )

    def onnx(self, graph: "Graph", reading: str, feature: Any) -> tuple[str, Floats]:
        """A first 1, then how far the number has come along each stretch between two knots."""
        numbers = CYCLES[self.cycle].onnx(graph, reading) if self.cycle else reading
        inside = graph("Clip", graph("Unsqueeze", numbers, [1]), self.knots[0], self.knots[-1])
        starts, lengths = np.append(-np.inf, self.knots[:-1]), np.append(1.0, np.diff(self.knots))
        along = graph("Clip", graph("Div", graph("Sub", inside, starts), lengths), 0.0, 1.0)
        return along, np.eye(self.size) - np.eye(self.size, k=-1)

    def sql(self, query: "Query", reading: str, feature: Any, inner: Formula) -> Formula:
        number = CYCLES[self.cycle].sql(query, reading) if self.cycle else reading

        def curve(values: Floats) -> str:
            slopes = (np.diff(values, axis=0).T / np.diff(self.knots)).T
            lines = [
                f"({inner(start)} + ({number} - {query.number(knot)}) * {inner(slope)})"
                for knot, start, slope in zip(self.knots[:-1], values[:-1], slopes, strict=True)
            ]
            stretches = [inner(values[0]), *lines, inner(values[-1])]
            return query.between(number, self.knots.tolist(), stretches)

        return curve


@dataclass(frozen=True)
class Levels(Axis):
    """Some levels of a category have a point each. A last point stands for all the others."""

    codes: Indices

    @property
    def size(self) -> int:
        return len(self.codes) + 1

    def located(self, readings: Readings) -> list[tuple[Floats, Indices]]:
        codes = readings[self.column]
        points = self._points(codes.max(initial=0))[codes]
        return [(np.ones(len(codes)), points)]

    def _points(self, top: int) -> Indices:
        """The point of each code up to `top`, and at the end that of an unseen level."""
        points = np.full(max(top, self.codes[-1]) + 2, len(self.codes))
        points[self.codes] = np.arange(len(self.codes))
        return points

    def heights(self, tents: Indices) -> Floats:
        return np.eye(self.size)[:, tents[:, 1]]

    def labels(self, feature: Category) -> list[str]:
        return [*(feature.levels[code] for code in self.codes), "(other)"]

    def suits(self, feature: Feature) -> bool:
        return (
            isinstance(feature, Category)
            and picks_from(self.codes, len(feature.keys))
            and self.size > 1
        )

    def onnx(self, graph: "Graph", reading: str, feature: Any) -> tuple[str, Floats]:
        point = graph("Gather", self._points(len(feature.keys)), graph("Unsqueeze", reading, [1]))
        return graph.as_floats(graph("Equal", point, np.arange(self.size))), np.eye(self.size)

    def sql(self, query: "Query", reading: str, feature: Any, inner: Formula) -> Formula:
        keys = [feature.keys[code] for code in self.codes]

        def by_level(values: Floats) -> str:
            *own, other = map(inner, values)
            return query.lookup(reading, dict(zip(keys, own, strict=True)), other)

        return by_level


def even_rows(values: Floats, columns: Indices, width: int) -> sparse.csr_array:
    """A sparse matrix from two arrays with a row for each of its rows."""
    kind = sparse.get_index_dtype(maxval=max(values.size, width))
    ends = np.arange(len(values) + 1, dtype=kind) * values.shape[1]
    parts = values.ravel(), columns.ravel().astype(kind), ends
    return sparse.csr_array(parts, shape=(len(values), width))


def crossed(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
    """Each row's products of an entry of the one and of the other. Both have even rows."""
    rows, width = second.shape
    left, right = (rows, first.indptr[1], 1), (rows, 1, second.indptr[1])
    values = first.data.reshape(left) * second.data.reshape(right)
    columns = first.indices.reshape(left) * width + second.indices.reshape(right)
    return even_rows(values.reshape(rows, -1), columns.reshape(rows, -1), first.shape[1] * width)
