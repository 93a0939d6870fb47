"""A column of numbers: imputed by its median, flagged where it had gaps, and standardised."""

import re
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from maxmargin._models.model_file.shapes import is_finite, picks_from
from maxmargin._models.sql import cells as sql_cells
from maxmargin._readers.cells.missing import MISSING_MARKS, NO_VALUE_MARKS, marks_of
from maxmargin._readers.cells.quantities import why_unreadable
from maxmargin._readers.cells.spelling import Spelling, plain_number
from maxmargin._readers.text_table import FIRST_RULES, TableOptions
from maxmargin._tables.columns.cells import ID, WORD_START, Cells, TrainingCells
from maxmargin._tables.columns.kind import EXAMPLES, Block, Encoder, Feature, Lesson, Nodes, Terms
from maxmargin._tables.columns.leaks import neighbours_agree
from maxmargin._tables.columns.scales import Scale
from maxmargin._types import Array, Floats, Indices, Mask
from maxmargin._wording import quoted

if TYPE_CHECKING:
    from maxmargin._models.onnx.graph import Graph
    from maxmargin._models.sql.query import Query

_NAMED_SERIAL = re.compile(
    rf"{WORD_START}(?i:account|code|customer|index|key|mobile|no|nr|num|number|(tele)?phone|ref"
    r"|reference|row|serial)\.?$|(?i:nummer$|^unnamed: )|.#$"
)
# In fewer rows, measurements can be as distinct and as close together as row numbers.
_LEAST_SERIAL_ROWS = 30
_FAR = 0.5  # beyond either end of the training range, as a share of that range
_ROUNDING = 1e-12  # of a sum of weights, as a share of it
_IF_MISSING = "if missing"
_PROBING_GAPS = 0.1  # the share of generated numbers that are missing


@dataclass(frozen=True)
class Scaling(Encoder["Number"]):
    """Its columns are the numbers, then a flag for each that had gaps."""

    section = "quantities"
    fills: Floats  # the medians
    centres: Floats  # 0 if raw
    scales: Floats  # 1 if raw
    flagged: Indices
    ends: Floats | None = None  # with curves, the lows and the highs beyond which all is flat

    @staticmethod
    def tamed(stack: Floats, seen: Floats) -> Floats:
        low, high = np.fmin.reduce(seen), np.fmax.reduce(seen)
        return stack.clip(2 * low - high, 2 * high - low)

    @classmethod
    def learn(cls, features: list["Number"], stack: Floats, lesson: Lesson) -> Self:
        from sklearn.preprocessing import StandardScaler  # predicting does not need it

        fills, centres, scales = np.outer([0.0, 0.0, 1.0], np.ones(len(features)))
        if stack.size:
            fills = _medians(stack, lesson.weights)
            if not lesson.raw:
                filled = np.where(np.isnan(stack), fills, stack)
                scaler = StandardScaler(copy=False).fit(filled, sample_weight=lesson.weights)
                centres, scales = scaler.mean_, scaler.scale_
        return cls(features, fills, centres, scales, np.flatnonzero(np.isnan(stack).any(axis=0)))

    @property
    def width(self) -> int:
        return len(self.fills) + len(self.flagged)

    @property
    def filled(self) -> int:
        return self.width

    def encode(self, stack: Floats) -> list[Any]:
        gaps = np.isnan(stack)
        filled = np.where(gaps, self.fills, stack)
        if self.ends is not None:
            filled = filled.clip(*self.ends)
        return [np.concat([(filled - self.centres) / self.scales, gaps[:, self.flagged]], axis=1)]

    def products(self, stack: Floats, coef: Floats) -> Floats:
        [X] = self.encode(stack)
        return np.vecdot(np.ascontiguousarray(X)[:, None], coef)  # matmul's order varies by shape

    def parts(self, stack: Floats, coef: Floats, scores: Indices) -> Floats:
        terms, count = self.encode(stack)[0] * coef[scores], len(self.fills)
        terms[:, self.flagged] += terms[:, count:]
        return terms[:, :count]

    def readings(self, stack: Floats) -> dict[str, Floats]:
        filled = np.where(np.isnan(stack), self.fills, stack).T.copy()
        return {one.name: numbers for one, numbers in zip(self.features, filled, strict=True)}

    def flat_beyond(self, stack: Floats) -> Self:
        filled = np.where(np.isnan(stack), self.fills, stack)
        return replace(self, ends=np.array([filled.min(axis=0), filled.max(axis=0)]))

    def blocks(self) -> list[Block]:
        flags = {int(j): len(self.fills) + k for k, j in enumerate(self.flagged)}
        return [
            Block(one, np.array([j, flags[j]]), [one.step, _IF_MISSING])
            if j in flags
            else Block(one, np.array([j]), [one.step])
            for j, one in enumerate(self.features)
        ]

    def units(self) -> Floats:
        units = super().units()
        ends = np.array([[one.low, one.high] for one in self.features]).T
        reaches = np.abs(ends - self.centres).max(axis=0) / self.scales
        units[:, : len(reaches)] = self.centres, self.scales, reaches
        return units

    def is_sound(self) -> bool:
        count = len(self.features)
        return (
            all(is_finite(one, count) for one in (self.fills, self.centres, self.scales))
            and bool((self.scales > 0.0).all())
            and picks_from(self.flagged, count)
            and (self.ends is None or is_finite(self.ends, 2, count))
            and (self.ends is None or bool((self.ends[0] <= self.ends[1]).all()))
        )

    def onnx(self, graph: "Graph", coef: Floats, options: TableOptions, read: Set[str]) -> Nodes:
        inputs = [graph.input(one.name, np.float64) for one in self.features]
        numbers = graph("Concat", *(graph("Unsqueeze", one, [1]) for one in inputs), axis=1)
        gaps = graph("IsNaN", numbers)
        marks = [one.gap_numbers(options) for one in self.features]
        for mark in sorted(set().union(*marks)):
            where_it_counts = np.array([mark if mark in own else np.nan for own in marks])
            gaps = graph("Or", gaps, graph("Equal", numbers, where_it_counts))
        filled = graph("Where", gaps, self.fills, numbers)
        readings = {
            one.name: graph("Gather", filled, j, axis=1)
            for j, one in enumerate(self.features)
            if one.name in read
        }
        if self.ends is not None:
            filled = graph("Min", graph("Max", filled, self.ends[0]), self.ends[1])
        X = graph("Div", graph("Sub", filled, self.centres), self.scales)
        if len(self.flagged):
            flags = graph.as_floats(graph("Gather", gaps, self.flagged, axis=1))
            X = graph("Concat", X, flags, axis=1)
        return Nodes([graph("MatMul", X, coef.T)], [], readings)

    def sql(self, query: "Query", coef: Floats, options: TableOptions) -> Terms:
        terms, [[gap]] = Terms([], {}), self.encode(np.full((1, len(self.fills)), np.nan))
        for j, (one, block) in enumerate(zip(self.features, self.blocks(), strict=True)):
            value = one.sql(query, options)
            filled = f"COALESCE({value}, {query.number(self.fills[j])})"
            terms.readings[one.name] = query.let("filled", filled)
            if self.ends is not None:
                low, high = map(query.number, self.ends[:, j])
                value = query.case([(f"{value} < {low}", low), (f"{value} > {high}", high)], value)
            centred = f"({value} - {query.number(self.centres[j])})"
            slopes, gaps = coef[:, j] / self.scales[j], coef[:, block.columns] @ gap[block.columns]
            terms.products.append(
                [
                    f"COALESCE({centred} * {query.number(slope)}, {query.number(if_missing)})"
                    * bool(slope or if_missing)
                    for slope, if_missing in zip(slopes, gaps, strict=True)
                ]
            )
        return terms


def _medians(stack: Floats, weights: Floats | None) -> Floats:
    """Of each column's values, or 0 if it has none."""
    if weights is None:
        counts = np.count_nonzero(~np.isnan(stack), axis=0)
        middles = np.array([(counts - 1) // 2, counts // 2])
    else:
        below = np.where(np.isnan(stack), 0.0, weights[:, None])
        below = np.take_along_axis(below, np.argsort(stack, axis=0), axis=0).cumsum(axis=0)
        halves = np.outer([0.5 - _ROUNDING, 0.5 + _ROUNDING], below[-1])
        middles = np.array([np.count_nonzero(below < half, axis=0) for half in halves])
    ordered = np.sort(stack, axis=0)  # with the gaps last
    return np.nan_to_num(np.take_along_axis(ordered, middles, axis=0).mean(axis=0))


@dataclass(frozen=True)
class Number(Feature):
    """Its values are floats, with NaN where they are missing."""

    role = "number"
    encoder = Scaling
    gap_effect = "Its training median stands in."
    is_spelled = True
    step = "per unit"
    moves_on = False  # whether later rows are expected to have greater values
    name: str
    spelling: Spelling
    low: float
    high: float
    has_gaps: bool

    @classmethod
    def suits(cls, cells: TrainingCells) -> bool:
        return cells.holds == cls.role

    @classmethod
    def why_ignored(cls, cells: TrainingCells) -> str:
        if (cells.numbers == cells.numbers[0]).all():
            return "constant"
        return ID if cls.is_serial(cells) else ""

    @classmethod
    def is_serial(cls, cells: TrainingCells) -> bool:
        """Whether each row has a whole number of its own, as the name or the spacing gives away."""
        distinct, rows = np.unique(cells.numbers[~np.isnan(cells.numbers)]), cells.rows
        if (distinct != np.round(distinct)).any():
            return False
        is_packed = rows >= _LEAST_SERIAL_ROWS and distinct[-1] - distinct[0] < 2 * rows
        return len(distinct) >= 0.99 * rows and bool(is_packed or _NAMED_SERIAL.search(cells.name))

    @classmethod
    def of(cls, cells: TrainingCells) -> tuple[Self, Floats]:
        if cells.spelling.kind != cls.role:
            kind, example = cells.spelling.kind, quoted(cells.words.drop_nulls()[0])
            why = why_unreadable(cells.distinct) if kind == "words" else ""
            raise ValueError(
                f"{cells.table.source}, column {quoted(cells.name)} does not hold {cls.role}s, but "
                f"{kind}{'' if kind.endswith('s') else 's'} such as {example}"
                f"{why and f': it {why}'}. Correct its cells, or give it another role."
            )
        values = cells.numbers
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        return cls(cells.name, cells.spelling, low, high, bool(np.isnan(values).any())), values

    @classmethod
    def compared(cls, cells: TrainingCells) -> pl.Series:
        return pl.Series(cells.numbers)

    def teaches(self, values: Floats, counts: Floats | None) -> bool:
        return True

    def gives_away(self, values: Floats, labels: Indices) -> bool:
        return neighbours_agree(values, labels, ordered=True)

    def read(self, cells: Cells) -> Floats:
        return cells.numbers_spelled(self.spelling)

    def glance(self, options: TableOptions) -> Callable[[Any], float | None] | None:
        has_marks = not marks_of(self.name, options) <= MISSING_MARKS
        return plain_number if self.spelling.kind == "number" and not has_marks else None

    def convention(self, name: str) -> bool | None:
        return getattr(self.spelling, name)

    def shows_change(self, convention: str, shown: bool) -> bool:
        return self.convention(convention) is not shown and not self.spelling.points

    def gaps(self, cells: Cells, values: Floats) -> int:
        return int(np.isnan(values).sum())

    def strangers(self, cells: Cells, values: Floats) -> tuple[int, list[str]]:
        far = values[self.are_far(values)]
        return len(far), [self.spelled(value) for value in far[: EXAMPLES + 1]]

    def are_far(self, values: Floats) -> Mask:
        reach = _FAR * (self.high - self.low)
        return (values < self.low - reach) | (values > self.high + reach)

    def strangeness(self, examples: str) -> str:
        return f"far outside the training range of {self.extent}: {examples}. Check the units."

    @property
    def scales(self) -> list[Scale]:
        return [Scale("value", "of the rows are {}", "missing", self.spelled_cut)]

    def spelled_cut(self, cut: float) -> str:
        """In full, since the ends of a bin can differ in only their last digits."""
        return f"{cut:,.15g}" if abs(cut) >= 1e4 else f"{cut:.15g}"

    @property
    def extent(self) -> str:
        return f"{self.spelled(self.low)} to {self.spelled(self.high)}"

    def spelled(self, value: float) -> str:
        """A small number has no separator, since it may be a year."""
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"

    def names(self, labels: list[str]) -> list[str]:
        plain = {self.step: self.name, _IF_MISSING: f"{self.name} is missing"}
        return [plain.get(label, f"{self.name}, {label}") for label in labels]

    def shown(self, weights: Floats) -> Indices:
        return np.arange(len(weights))

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self | None:
        state = state | {"spelling": Spelling(**state["spelling"])}
        return cls(**state) if state["spelling"].kind == cls.role else None

    def is_sound(self) -> bool:
        return -np.inf < self.low <= self.high < np.inf

    def gap_numbers(self, options: TableOptions) -> set[float]:
        """The marks such as -999, which an export can get as numbers. It gets dates as days."""
        numbers: set[float] = set()
        if self.spelling.kind == "number" or options.rules == FIRST_RULES:
            for mark in marks_of(self.name, options) - MISSING_MARKS:
                with suppress(ValueError):
                    numbers.add(float(mark))
        return numbers

    def gap_words(self, options: TableOptions) -> frozenset[str]:
        return marks_of(self.name, options) | MISSING_MARKS | NO_VALUE_MARKS | {""}

    def sql(self, query: "Query", options: TableOptions) -> str:
        """Its values, with NULL where they are missing."""
        words, numbers = self.gap_words(options), self.gap_numbers(options)
        return sql_cells.numbers(query, self.name, words, numbers, self.spelling.thousands == ".")

    def probe(
        self, rows: int, options: TableOptions, rng: np.random.Generator
    ) -> tuple[Array, pl.Series]:
        values = rng.uniform(self.low, self.high, rows)
        values[rng.random(rows) < _PROBING_GAPS] = np.nan
        return values, pl.Series(values, nan_to_null=True)
