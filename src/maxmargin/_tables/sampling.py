"""The columns that say how the rows were sampled: their group, their time and their weight."""

import warnings
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from maxmargin._messages import Message, Setting
from maxmargin._readers.cells import dates, short_dates
from maxmargin._readers.cells.codes import category_keys
from maxmargin._readers.cells.listed import is_listed
from maxmargin._readers.cells.missing import how_to_keep, usual_marks_in
from maxmargin._readers.cells.spelling import Spelling, as_numbers, as_words, guess_spelling
from maxmargin._readers.text_table import TextTable
from maxmargin._types import Array, Floats, Indices, Mask
from maxmargin._wording import counted, quoted

PARTS = "group", "time", "weight"  # each is a setting that names a column
NO_WEIGHT = "rows of weight 0"  # a reason to leave rows out
# Beyond these, the products and squares that a fit takes of the weights leave a float's range.
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-100, 1e100
_SECONDS_A_DAY = 86_400


class Sampled(NamedTuple):
    """For each row. None stands for a column that was not named."""

    groups: Indices | None
    times: Floats | None
    weights: Floats | None


@dataclass(frozen=True)
class Sampling:
    columns: dict[str, str] = field(default_factory=dict)  # for those of `PARTS` that have one
    spellings: dict[str, Spelling] = field(default_factory=dict)  # of the time and the weight

    @classmethod
    def of(cls, table: TextTable, columns: dict[str, str]) -> Self:
        spellings = {}
        for part, name in columns.items():
            place = Message(Setting(part), f" names column {quoted(name)} of {table.source}")
            words = as_words(table, name, table.options).drop_nulls()
            if words.is_empty():
                raise ValueError(Message(place, ", which is empty. Name another."))
            if part == "group":
                continue
            is_time = part == "time"
            spelling = (_time_spelling if is_time else _weight_spelling)(table, name)
            if spelling is None:
                needed = "dates or numbers, to put the rows in order" if is_time else "numbers"
                problem = f", which holds cells such as {quoted(words[0])}. It needs {needed}."
                raise ValueError(Message(place, problem))
            spellings[part] = spelling
        return cls(columns, spellings)

    @property
    def has_dates(self) -> bool:
        return "time" in self.spellings and self.spellings["time"].kind == "date"

    def usable_rows(self, table: TextTable) -> TextTable:
        """Without the rows of weight 0, and those with a gap in one of the columns."""
        for part, name in self.columns.items():
            if part == "group":
                gaps = as_words(table, name, table.options).is_null().to_numpy()
            else:
                gaps = np.isnan(self._numbers(table, part))
            if gaps.any():
                rows = counted(int(gaps.sum()), "row")
                problem = f"{table.source}, column {quoted(name)}: left out {rows} with no {part}."
                cure = how_to_keep(usual_marks_in(table, name, table.options), part)
                warnings.warn(Message(problem, cure if part == "group" else ""), stacklevel=2)
                table = table.only(~gaps, f"rows with no {part}")
        if "weight" in self.columns:
            table = table.only(self._weights(table) > 0.0, NO_WEIGHT)
        if self.columns and table.cells.is_empty():
            needs = (f"a {part}" + " above 0" * (part == "weight") for part in self.columns)
            raise ValueError(f"{table.source} has no row with {' and '.join(needs)}.")
        return table

    def read(self, table: TextTable) -> Sampled:
        """From usable rows."""
        groups = groups_in(table, self.columns["group"]) if "group" in self.columns else None
        times = self._numbers(table, "time") if "time" in self.columns else None
        return Sampled(groups, times, self._weights(table) if "weight" in self.columns else None)

    def sound_weights(self, table: TextTable) -> Floats:
        """For a job that a bad weight must not stop. It is NaN, or if unreadable so are all."""
        try:
            weights = self._numbers(table, "weight")
        except ValueError:
            return np.full(len(table.cells), np.nan)
        return np.where(_are_bad(weights), np.nan, weights)

    def spelled_time(self, time: float) -> str:
        if not self.has_dates:
            return np.format_float_positional(time, trim="-")
        moment = np.datetime64(round(time * _SECONDS_A_DAY), "s")
        return str(moment).removesuffix("T00:00:00").replace("T", " ")

    def for_later(self, table: TextTable, found: dict[str, str], told: dict[str, str]) -> Self:
        """The time and weight of a later table: the columns `told`, or else those `found` there."""
        own = self.of(table, told)
        kept = {part: found[name] for part, name in self.columns.items() if name in found}
        kept.pop("group", None)  # a row without one can still be judged
        filled = {
            k: name for k, name in kept.items() if as_words(table, name, table.options).count()
        }
        columns = filled | own.columns
        return replace(self, columns=columns, spellings=self.spellings | own.spellings)

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        return cls(state["columns"], {k: Spelling(**v) for k, v in state["spellings"].items()})

    def is_sound(self, names: list[str]) -> bool:
        is_named = all(part in PARTS and name in names for part, name in self.columns.items())
        return is_named and self.spellings.keys() == self.columns.keys() - {"group"}

    def _numbers(self, table: TextTable, part: str) -> Floats:
        return as_numbers(table, self.columns[part], self.spellings[part], table.options)

    def _weights(self, table: TextTable) -> Floats:
        weights, name = self._numbers(table, "weight"), self.columns["weight"]
        is_bad = _are_bad(weights)
        if is_bad.any():
            row = int(is_bad.argmax())
            fault = f"not from {_LEAST_WEIGHT:g} to {_MOST_WEIGHT:g}"
            raise ValueError(
                f"{table.locate(row, name)}: the weight {quoted(table.cells[row, name])} is "
                f"{'negative' if weights[row] < 0.0 else fault}. Correct it, or write 0 to leave "
                "the row out."
            )
        return weights


def groups_in(table: TextTable, column: str) -> Indices:
    """A row with a gap is a group of its own."""
    ranks = category_keys(as_words(table, column, table.options)).rank("dense")
    groups = ranks.fill_null(0).to_numpy().astype(np.intp) - 1
    groups[groups < 0] = groups.max() + 1 + np.arange(ranks.null_count())
    return groups


def counts_of(weights: Floats | None) -> Floats | None:
    """How many rows each one is evidence of. A row of a small weight was still seen once."""
    return None if weights is None else np.maximum(weights, 1.0)


def taken(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values[rows]


def _are_bad(weights: Floats) -> Mask:
    return (weights != 0.0) & ((weights < _LEAST_WEIGHT) | (weights > _MOST_WEIGHT))


def _weight_spelling(table: TextTable, name: str) -> Spelling | None:
    if is_listed(table.cells):  # on which nothing is guessed
        return Spelling("number")
    spelling = guess_spelling(table, name, table.options)
    return spelling if spelling.kind == "number" else None


def _time_spelling(table: TextTable, name: str) -> Spelling | None:
    """Short dates need no role here. As a number, 01022024 would be out of order."""
    spelling = guess_spelling(table, name, table.options)
    if spelling.kind == "number":
        cells = as_words(table, name, table.options).drop_nulls().unique()
        is_short_date = (cells.str.len_bytes() > len("2024")) & ~cells.str.contains(r"^\d{4}\.")
        if not (is_short_date.all() and dates.are_dates(short_dates.in_full(cells)).all()):
            return spelling
    spelling = guess_spelling(table, name, table.options, told="date")
    return spelling if spelling.kind == "date" else None
