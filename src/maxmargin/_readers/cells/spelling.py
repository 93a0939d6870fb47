"""What a column's cells mean: numbers, dates or words."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

import numpy as np
import polars as pl

from maxmargin._messages import Either, Message, Setting
from maxmargin._readers.cells import dates, numerals, quantities, short_dates
from maxmargin._readers.cells.missing import MISSING_MARKS, NO_VALUE_MARKS, marks_of, without_marks
from maxmargin._readers.text_table import FIRST_RULES, PADDING, TableOptions, TextTable, say_which
from maxmargin._types import Floats
from maxmargin._wording import listed, quoted

GROUPED_BY_POINT, UNGROUPED = r"^-?[1-9]\d{0,2}\.\d\d0$", r"^-?[1-9]\d{0,2}$"

_FEW_VALUES = 10
_MOST_TIMES_AS_LEVELS = 50
_SECONDS = "seconds"
# Even if NA is a word in this table, it is no number or date.
_GAPS_AMONG_VALUES = NO_VALUE_MARKS | MISSING_MARKS
_LONGEST_VALUE = 64  # in bytes; no number or date is longer
_MAY_BE_AMBIGUOUS = re.compile(r"\d[.,]\d{3}(?!\d)|(?<!\d)\d\d?[-/.]\d\d?[-/.]|^\d{7}")
_PLAIN_NUMBER = re.compile(r"(?a)-?(?:\d{1,30}(?:\.(?:\d\d?|\d{4,30}))?|0\.\d{3})")


@dataclass(frozen=True)
class Spelling:
    """How a column was written. In a later file it settles only what that file leaves open."""

    kind: Literal["number", "date", "words", "empty"]
    decimal: str = ""  # "." or ",", if any cell had one
    thousands: str = ""  # likewise
    day_first: bool | None = None
    percent: bool = False
    unit: str = ""
    scaled: bool = False  # whether letters such as K and m multiply
    serial: bool = False  # whether small numbers are Excel's count of days
    points: bool = False  # whether dates have the month first although points part them

    @property
    def decimal_comma(self) -> bool | None:
        marks = self.decimal, self.thousands
        return (self.decimal == "," or self.thousands == ".") if any(marks) else None

    def describe(self) -> str:
        """What was guessed, if it is more than plain numbers or ISO dates."""
        notes = {
            "decimal comma": self.decimal == ",",
            f"{self.thousands!r} marks thousands": bool(self.thousands),
            "day first": self.day_first is True,
            "month first": self.day_first is False,
            "100% is 1": self.percent,
            f"in {self.unit}": bool(self.unit),
            "k is a thousand, m a million and b a billion": self.scaled,
            "Excel's serial numbers": self.serial,
        }
        return ", ".join(note for note, holds in notes.items() if holds)


def as_words(table: TextTable, column: str, options: TableOptions) -> pl.Series:
    """The cells, with null where the value is missing."""
    cells = table.cells[column].alias("cell")  # Polars takes a name such as ^a$ for a pattern
    return without_marks(cells.cast(pl.String), marks_of(column, options))


def guess_spelling(
    table: TextTable, column: str, options: TableOptions, told: str = ""
) -> Spelling:
    """A column of numbers with a few stray words counts as numbers, which `as_numbers` refuses.

    Where the user has `told` its kind, spellings count that would prove too little alone.
    """
    words = as_words(table, column, options)
    if not words.count():
        return Spelling("empty")
    if told == "date" and (spelling := _date_spelling(table, column, words)):
        return spelling
    if _plain_numbers(table, column, words) is not None and not _may_group_by_points(
        table, column, words
    ):
        return Spelling("number", "." * words.str.contains(".", literal=True).any())
    cells = without_marks(words, _GAPS_AMONG_VALUES)
    may_be_value = (cells.str.len_bytes() <= _LONGEST_VALUE) & cells.str.contains(r"\d")
    if 2 * may_be_value.sum() <= cells.count():
        return Spelling("words")
    if _are_mostly(cells, dates.are_dates(cells)):
        return _ordered_dates(table, column, cells)
    if quantities.are_clock_times(cells):
        is_number = told == "number" or cells.n_unique() > _MOST_TIMES_AS_LEVELS
        return Spelling("number", unit=_SECONDS) if is_number else Spelling("words")

    scaled = quantities.shows_scale(cells)
    unit = quantities.unit_after_scale(cells) if scaled else numerals.shared_unit(cells)
    bare, exponents = numerals.bare(cells, unit), None
    if scaled:
        bare, exponents = quantities.split_scale(bare)
    if not _are_mostly(cells, numerals.fits(bare, ".") | numerals.fits(bare, ",")):
        return Spelling("words")
    if len(currencies := numerals.currencies(cells)) > 1:
        raise ValueError(
            f"{table.source}, column {quoted(column)} mixes the currencies {listed(currencies)}. "
            "Convert them to one."
        )
    decimal = _decimal_mark(table, column, bare, Spelling("number"), exponents)
    other = "." if decimal == "," else ","
    has = {mark: bare.str.contains(mark, literal=True).any() for mark in ".,%"}
    marks = decimal * has[decimal], other * has[other]
    return Spelling("number", *marks, percent=has["%"], unit=unit, scaled=scaled)


def _date_spelling(table: TextTable, column: str, words: pl.Series) -> Spelling | None:
    cells = without_marks(words, _GAPS_AMONG_VALUES)
    serial, full = short_dates.shows_serials(cells), short_dates.in_full(cells)
    if 2 * (dates.are_dates(full) | short_dates.are_serials(cells) & serial).sum() <= cells.count():
        return None
    return replace(_ordered_dates(table, column, full), serial=serial)


def _ordered_dates(table: TextTable, column: str, cells: pl.Series) -> Spelling:
    day_first = _day_first(table, column, cells, Spelling("date"))
    points = day_first is False and dates.have_points(cells)
    return Spelling("date", day_first=day_first, points=points)


def may_be_ambiguous(cell: str) -> bool:
    """If not, neither other cells nor settings can change what number or date it is."""
    return _MAY_BE_AMBIGUOUS.search(unicodedata.normalize("NFKC", cell).strip(PADDING)) is not None


def plain_number(cell: object) -> float | None:
    """What `as_numbers` makes of the commonest cells, in any column with no marks of its own."""
    if type(cell) is str:
        return float(cell) if _PLAIN_NUMBER.fullmatch(cell) else None
    if type(cell) is float or type(cell) is int:
        return float(cell) if -1e300 < cell < 1e300 else None
    return None


def as_numbers(table: TextTable, column: str, spelling: Spelling, options: TableOptions) -> Floats:
    """The column's numbers, or its dates as days since 1970, with NaN where they are missing."""
    stored, is_date = table.cells[column], spelling.kind == "date"
    if stored.dtype.is_numeric() and not (options.missing or options.missing_in or is_date):
        numbers = stored.cast(pl.Float64).to_numpy()
        if not np.isinf(numbers).any():
            return numbers
    cells = as_words(table, column, options)
    values = None if is_date or spelling.thousands == "." else _plain_numbers(table, column, cells)
    if values is None:
        cells = without_marks(cells, _GAPS_AMONG_VALUES)
        read = _days if is_date else _amounts
        values = read(table, column, cells, spelling, options.rules)
        is_bad = cells.is_not_null() & ~values.is_finite().fill_null(False)
        if is_bad.any():
            _refuse(table, column, is_bad, "date" if is_date else "finite number")
    return np.array(values.to_numpy(), dtype=np.float64)


def _days(
    table: TextTable, column: str, cells: pl.Series, spelling: Spelling, rules: int
) -> pl.Series:
    has_short = rules > FIRST_RULES and not dates.are_dates(cells).all()
    full = short_dates.in_full(cells) if has_short else cells
    days = dates.parse(full, bool(_day_first(table, column, full, spelling)))
    if has_short and (spelling.serial or short_dates.shows_serials(cells, since_1970=True)):
        return short_dates.serial_days(cells, table.from_1904).fill_null(days)
    return days


def _amounts(
    table: TextTable, column: str, cells: pl.Series, spelling: Spelling, rules: int
) -> pl.Series:
    may_differ = rules > FIRST_RULES and not spelling.unit  # from the training table's plain cells
    is_time = may_differ or (rules > FIRST_RULES and spelling.unit == _SECONDS)
    if is_time and quantities.are_clock_times(cells):
        return quantities.seconds(cells)
    bare, exponents = numerals.bare(cells, spelling.unit), None
    if spelling.scaled or (may_differ and quantities.shows_scale(cells)):
        bare, exponents = quantities.split_scale(bare)
    decimal = _decimal_mark(table, column, bare, spelling, exponents)
    # As an exponent, since 1.1 times 1000 is not quite 1100.
    values = numerals.parse(bare if exponents is None else bare + exponents, decimal)
    _check_percent_signs(table, column, bare, values)
    return values


def _plain_numbers(table: TextTable, column: str, cells: pl.Series) -> pl.Series | None:
    """The usual case, at the cost of one cast."""
    if table.options.decimal_comma and column not in table.typed:
        return None
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers if numbers.count() == cells.count() and numbers.is_finite().all() else None


def _may_group_by_points(table: TextTable, column: str, cells: pl.Series) -> bool:
    """No program writes both 950 and 1.200 if the point marks decimals."""
    if table.options.decimal_comma is not None or column in table.typed:
        return False
    is_grouped = cells.str.contains(GROUPED_BY_POINT)
    return is_grouped.any() and cells.str.contains(UNGROUPED).any()


def _check_percent_signs(table: TextTable, column: str, bare: pl.Series, values: pl.Series) -> None:
    """Beside 12%, a cell of 0.15 is a fraction, but 15 has probably lost its sign."""
    is_percent = bare.str.ends_with("%")
    if is_percent.any() and (is_unsigned := ~is_percent & (values.abs() > 1)).any():
        row = is_unsigned.arg_true()[0]
        raise ValueError(
            f"{table.locate(row, column)}: {quoted(bare[row])} has no % sign, and other cells "
            "have one. Write them all alike."
        )


def _are_mostly(cells: pl.Series, is_value: pl.Series) -> bool:
    """Whether any other cells are slips among values, and not codes or levels such as `3+`."""
    values, strays = cells.filter(is_value), cells.filter(~is_value)
    if len(values) <= len(strays):
        return False
    if values.n_unique() <= _FEW_VALUES:
        return len(strays) <= 1
    return len(values) >= 9 * len(strays) or strays.n_unique() <= 3


def _decimal_mark(
    table: TextTable, column: str, bare: pl.Series, known: Spelling, exponents: pl.Series | None
) -> str:
    """By the column's own cells, or else as `_settled`."""
    commas, points = numerals.count_proofs(bare)
    if commas or points:
        return "," if commas > points else "."
    is_open = bare.str.contains(r"^[-+]?\d+[.,]\d{3}%?$")
    if not is_open.any():
        return "."
    row = is_open.arg_true()[0]
    mark = "," if "," in bare[row] else "."
    if mark == "." and column in table.typed:
        return "."
    trained = known.decimal_comma if mark in (known.decimal, known.thousands) else None
    if (comma := _settled(table, "decimal_comma", trained)) is not None:
        return "," if comma else "."
    if {"$", "£"}.intersection(numerals.currencies(as_words(table, column, table.options))):
        return "."
    peers = bare if exponents is None else bare.filter(exponents == exponents[row])
    if mark == "." and not _may_group_by_points(table, column, peers):
        return "."
    doubt = f"the {mark!r} in {quoted(bare[row])} could mark decimals or thousands. "
    # A data frame comes with no reading options, so Python is told what always works.
    cure = Either("Convert the column to numbers.", say_which("decimal_comma"))
    raise ValueError(Message(f"{table.locate(row, column)}: {doubt}", cure))


def _day_first(table: TextTable, column: str, cells: pl.Series, known: Spelling) -> bool | None:
    """By the column's own cells, or else as `_settled`."""
    shown = dates.shows_day_first(cells, by_points=not known.points)
    is_open = dates.are_ambiguous(cells)
    if shown is not None or not is_open.any():
        return shown
    if (order := _settled(table, "day_first", known.day_first)) is not None:
        return order
    row = is_open.arg_true()[0]
    doubt = f"{quoted(cells[row])} could have the day or the month first. "
    cure = Either("Convert the column to dates.", say_which("day_first"))
    raise ValueError(Message(f"{table.locate(row, column)}: {doubt}", cure))


def _settled(table: TextTable, convention: str, trained: bool | None) -> bool | None:
    """By a setting, or else the training table's column, or else the table's other columns."""
    own: bool | None = getattr(table.options, convention)
    return trained if own is None or (trained is not None and convention in table.guessed) else own


def _refuse(table: TextTable, column: str, is_bad: pl.Series, noun: str) -> NoReturn:
    row, count = is_bad.arg_true()[0], int(is_bad.sum())
    more = f" ({count:,} such cells)" if count > 1 else ""
    cell = f"{table.locate(row, column)}: {quoted(table.cells[row, column])}"
    as_missing = Either("make it a missing value", Message("name it with ", Setting("missing")))
    refit = Message("change the column's role", Either(shell=Message(" with ", Setting("roles"))))
    problem = f"{cell} is not a {noun}, as the column needs{more}."
    raise ValueError(Message(problem, " Correct it, ", as_missing, ", or ", refit, "."))
