"""A table of text cells, whatever file it came from, and what was guessed in reading it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from maxmargin._messages import Message, Setting
from maxmargin._types import Indices, Mask
from maxmargin._wording import as_seen, listed, quoted

MAX_COLUMNS = 100_000
MAX_CELL_BYTES = 1 << 20
FIRST_RULES, RULES = 1, 2  # for reading cells, named by the model format that brought them
# Joined files leave byte-order marks inside, and old exports end with NUL or Ctrl-Z.
PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class TableOptions:
    """What the user says of a table. None is "guess"."""

    separator: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the table
    quoting: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal_comma: bool | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()  # further marks of a missing value
    not_missing: tuple[str, ...] = ()  # usual marks that are values here
    # The rest are not settings. These two hold the marks given as COLUMN=MARK.
    missing_in: tuple[tuple[str, str], ...] = ()
    not_missing_in: tuple[tuple[str, str], ...] = ()
    rules: int = RULES  # a model reads later tables as it read its own

    def renamed(self, names: Mapping[str, str]) -> "TableOptions":
        """For a table that has these columns under other names, and lacks any others."""

        def moved(marks: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
            return tuple((names[column], mark) for column, mark in marks if column in names)

        return replace(
            self, missing_in=moved(self.missing_in), not_missing_in=moved(self.not_missing_in)
        )


class Guess(NamedTuple):
    what: str
    value: str
    setting: Setting  # the one that overrides it


class Grid(NamedTuple):
    """Consecutive rows of a file or sheet, with any titles and headers still among them."""

    cells: pl.DataFrame
    lines: Indices  # the line on which each row starts
    widths: Indices | None  # how many cells each row wrote; a sheet does not say
    is_last: bool
    from_1904: bool = False  # whether a workbook counts its days from then


@dataclass(frozen=True)
class TextTable:
    """Cells without their padding; an empty one is null."""

    source: str
    cells: pl.DataFrame
    lines: Indices  # the line on which each row starts
    positions: dict[int, str]  # column names by their position in the file, from 1
    has_header: bool  # if not, the names are "#1", "#2" and so on
    guesses: list[Guess] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    # How cells are spelled, as told or as the file shows. Its layout says nothing of later files.
    options: TableOptions = TableOptions()
    guessed: frozenset[str] = frozenset()  # those of the options that yield to a model's own
    evidence: pl.DataFrame | None = None  # the first rows, from which they were guessed
    typed: frozenset[str] = frozenset()  # columns whose numbers were stored as numbers
    line_noun: str = "line"
    from_1904: bool = False  # as for a `Grid`
    # The rest are for a data frame that is fitted.
    categorical: frozenset[str] = frozenset()  # columns whose type says that they hold levels
    aliases: Mapping[str, str] = field(default_factory=dict)  # its own labels, if it has no header
    originals: Callable[[str, Indices], list[Any]] | None = None  # a column's values at some lines

    def locate(self, row: int, column: str) -> str:
        return f"{self.source}, {self.line_noun} {self.lines[row]}, column {quoted(column)}"

    def only(self, rows: Mask, why: str) -> "TextTable":
        """These rows, with the others counted as left out."""
        if rows.all():
            return self
        left_out = dict(self.left_out)
        count_left_out(left_out, why, int(np.count_nonzero(~rows)))
        cells, lines = self.cells.filter(rows), self.lines[rows]
        return replace(self, cells=cells, lines=lines, left_out=left_out)

    def find(self, names: Sequence[str]) -> dict[str, str]:
        return match_names(names, self.cells.columns)

    def lookup(self, name_or_position: str) -> str | None:
        if name_or_position in self.aliases:
            return self.aliases[name_or_position]
        if found := self.find([name_or_position]):
            return found[name_or_position]
        position = name_or_position.removeprefix("#")
        if position.isdecimal() and int(position) in self.positions:
            return self.positions[int(position)]
        return None

    def column(self, name_or_position: str) -> str:
        if found := self.lookup(name_or_position):
            return found
        problem = (
            f"{self.source} has no column {quoted(name_or_position)}. Give a position from 1 to "
            f"{max(self.positions)}, or one of {listed(self.cells.columns, most=30)}."
        )
        hint = Message(" If its first row holds the names, pass ", Setting("header", True), ".")
        raise ValueError(problem if self.has_header else Message(problem, hint))


def match_names(names: Sequence[str], columns: Iterable[str]) -> dict[str, str]:
    """The column of each name that has one. Case and spacing count only if they tell two apart."""
    spare = set(columns)
    found = {name: as_seen(name) for name in names if as_seen(name) in spare}
    for fold in str.casefold, _without_spacing:
        spare.difference_update(found.values())
        wanted = _by_key((name for name in names if name not in found), fold)
        offered = _by_key(spare, fold)
        found |= {wanted[key]: offered[key] for key in wanted.keys() & offered.keys()}
    return found


def _without_spacing(name: str) -> str:
    """Alike for `total_charges`, `Total Charges` and R's `total.charges`, but not 1.5 and 15."""
    return re.sub(r"[\s_]|(?<=[^\W\d])[-.]", "", unicodedata.normalize("NFKC", name).casefold())


def _by_key(names: Iterable[str], fold: Callable[[str], str]) -> dict[str, str]:
    """The names by their folded form, leaving out any that share it."""
    keys = {name: fold(as_seen(name)) for name in names}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if counts[key] == 1}


def say_which(switch: str) -> Message:
    return Message("Say which, with ", Setting(switch, True), " or ", Setting(switch, False), ".")


def check_width(n_columns: int, source: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Write it in svmlight format."
        )


def check_names(names: Iterable[str], source: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{source} has {count} columns named {quoted(name)}. Rename them.")


def check_cell_lengths(table: TextTable) -> None:
    longest = table.cells.select(pl.all().str.len_bytes().max()).row(0)
    for column, length in zip(table.cells.columns, longest, strict=True):
        if length and length > MAX_CELL_BYTES:
            row = table.cells[column].alias("cell").str.len_bytes().arg_max() or 0
            raise ValueError(too_long(table.locate(row, column), length))


def too_long(where: str, length: int) -> str:
    return f"{where}: the cell has {length:,} bytes; the limit is {MAX_CELL_BYTES:,}. Shorten it."


def unpadded(cells: pl.DataFrame) -> pl.DataFrame:
    if cells.width > max(cells.height, 1) and set(cells.dtypes) == {pl.String}:
        # Polars plans each column apart, so many short ones go end to end.
        stacked = pl.concat(cells.get_columns(), rechunk=True).to_frame("cell")
        whole, rows = unpadded(stacked).to_series(), cells.height
        parts = (whole.slice(j * rows, rows) for j in range(cells.width))
        return pl.DataFrame(dict(zip(cells.columns, parts, strict=True)))
    text = pl.col(pl.String)
    cells = cells.with_columns(text.str.strip_chars(PADDING))
    return cells.with_columns(pl.when(text != "").then(text))


def count_left_out(left_out: dict[str, int], what: str, count: int) -> None:
    if count:
        left_out[what] = left_out.get(what, 0) + int(count)
