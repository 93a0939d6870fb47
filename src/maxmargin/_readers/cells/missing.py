"""The marks that stand for a missing value."""

import re
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from maxmargin._messages import Message, Setting
from maxmargin._readers.text_table import FIRST_RULES, TableOptions, TextTable
from maxmargin._wording import listed

MISSING_MARKS = frozenset(
    {"?", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# Among words these are answers. Only among numbers or dates do they mean that there is no value.
NO_VALUE_MARKS = frozenset(
    {"none", "nil", "missing", "unknown", ".", "-", "--", "\u2013", "\u2014"}
)
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0)?")


def marks_of(column: str, options: TableOptions) -> frozenset[str]:
    """What is said of one column overrides what is said of all."""
    marks = _but(MISSING_MARKS, options.not_missing).union(_spellings(options.missing, options))
    marks = _but(marks, [mark for name, mark in options.not_missing_in if name == column])
    own = [mark for name, mark in options.missing_in if name == column]
    return marks.union(_spellings(own, options))


def _but(marks: frozenset[str], values: Iterable[str]) -> frozenset[str]:
    folded = {value.strip().lower() for value in values}
    return frozenset(mark for mark in marks if mark.lower() not in folded) if folded else marks


def _spellings(marks: Iterable[str], options: TableOptions) -> set[str]:
    """A column of floats spells the mark 999 as 999.0."""
    spellings = {mark.strip() for mark in marks}
    if options.rules > FIRST_RULES:
        wholes = [match[1] for mark in spellings if (match := _WHOLE.fullmatch(mark))]
        spellings.update(whole + end for whole in wholes for end in ("", ".0", ".00", ",0", ",00"))
    return spellings


def column_marks(table: TextTable, marks: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """The column and mark of each COLUMN=MARK. Text that a cell holds whole is one plain mark."""
    pairs = []
    for text in marks:
        cuts = [at for at in range(1, len(text) - 1) if text[at] == "="]
        named = [(name, text[at + 1 :]) for at in cuts if (name := table.lookup(text[:at]))]
        if named and not holds(table, text):
            pairs.append(named[-1])
    return tuple(pairs)


def holds(table: TextTable, mark: str) -> bool:
    is_mark = pl.col(pl.String).str.contains(_pattern(frozenset([mark])))
    return any(table.cells.select(is_mark.any()).row(0))


def usual_marks_in(table: TextTable, column: str, options: TableOptions) -> list[str]:
    """The cells such as NA that count as missing without the user's saying so, commonest first."""
    told = [*options.missing, *(mark for name, mark in options.missing_in if name == column)]
    cells = table.cells[column].alias("cell").cast(pl.String)
    marks = _but(marks_of(column, options) & MISSING_MARKS, told)
    if column in table.typed:  # a stored NaN is no word
        marks -= {"nan"}
    counts = cells.filter(cells.str.contains(_pattern(marks))).value_counts()
    return counts.sort("count", "cell", descending=[True, False])["cell"].to_list()


def how_to_keep(marks: list[str], noun: str) -> Message:
    """Sentences to follow a message about gaps, if any came from `usual_marks_in`."""
    if not marks:
        return Message()
    cure = f" {listed(marks)} counted as missing. To make it a {noun}, pass "
    return Message(cure, Setting("not_missing", marks[0]), ".")


@lru_cache(maxsize=256)
def _pattern(marks: frozenset[str]) -> str:
    return f"(?i)^(?:{'|'.join(sorted(pl.escape_regex(mark.strip()) for mark in marks))})$"


def without_marks(cells: pl.Series, marks: frozenset[str]) -> pl.Series:
    """The cells, with null for each that is one of the marks, in any letter case."""
    is_mark = cells.str.contains(_pattern(marks))
    return cells.set(is_mark.fill_null(False), None) if is_mark.any() else cells
