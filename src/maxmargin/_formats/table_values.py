"""Numbers and class labels from a table of text."""

import re
from typing import NoReturn

import numpy as np
import polars as pl

from maxmargin._formats.text_table import MISSING_MARKS, TextTable
from maxmargin._formats.wording import quoted
from maxmargin._types import Array, Floats

_COMMA_DECIMAL = r"^[-+\u2212]?\d*,\d+([eE][-+]?\d+)?$"
_COMMA_THOUSANDS = r"^[-+\u2212]?[1-9]\d{0,2},\d{3}$"
_GROUPED_DIGITS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3})*([.,]\d+)?")


def read_numbers(table: TextTable, columns: list[str], decimal_comma: bool) -> Floats:
    """The columns as a matrix of finite numbers.

    Commas are decimal marks if the caller says so, or if some cell can be read in no other way.
    """
    # One long series costs the same however many columns there are.
    cells = pl.concat([table.cells[column] for column in columns], rechunk=True)
    numbers = cells.cast(pl.Float64, strict=False)
    if decimal_comma or numbers.has_nulls():
        only_decimal = cells.str.contains(_COMMA_DECIMAL) & ~cells.str.contains(_COMMA_THOUSANDS)
        decimal_comma = decimal_comma or only_decimal.any()
        # Swapping the marks makes a point among decimal commas an error: it may mark thousands.
        spellings = {"\u2212": "-"} | ({",": ".", ".": ","} if decimal_comma else {})
        respelled = cells.str.replace_many(list(spellings), list(spellings.values()))
        numbers = respelled.cast(pl.Float64, strict=False)

    X = numbers.to_numpy().reshape(len(columns), -1).T
    is_finite = np.isfinite(X)
    if not is_finite.all():
        row, column = divmod(int(is_finite.argmin()), len(columns))
        _refuse_cell(table, row, columns[column], decimal_comma)
    return np.ascontiguousarray(X)


def _refuse_cell(table: TextTable, row: int, column: str, decimal_comma: bool) -> NoReturn:
    cell = table.cells[row, column]
    if cell is None or cell.casefold() in MISSING_MARKS:
        problem = "the value is missing. Fill it in, or remove the row."
    elif decimal_comma and "." in cell and "," not in cell:
        problem = f"{quoted(cell)} has a point among decimal commas. Use one mark throughout."
    elif pl.Series([cell]).str.contains(_COMMA_THOUSANDS).item():
        problem = (
            f"the comma in {quoted(cell)} could mark decimals or thousands. "
            "Pass --decimal-comma, or remove the thousands marks."
        )
    elif _GROUPED_DIGITS.fullmatch(cell):
        problem = f"{quoted(cell)} has thousands marks. Save the numbers without them."
    else:
        problem = (
            f"{quoted(cell)} is not a plain, finite number, as every feature must be. Correct it, "
            "remove its row or column, or name the column with --target if it holds the classes."
        )
    raise ValueError(f"{table.locate(row, column)}: {problem}")


def read_labels(table: TextTable, column: str) -> Array:
    """The column as numbers if all of it is numeric, or else as text."""
    cells = table.cells[column]
    missing = cells.is_null() | cells.str.to_lowercase().is_in(list(MISSING_MARKS))
    if missing.any():
        place = table.locate(missing.arg_true()[0], column)
        raise ValueError(f"{place}: the label is missing. Fill it in, or remove the row.")
    spelled_plainly = cells.str.replace("\u2212", "-")
    if not cells.str.contains(_COMMA_THOUSANDS).any():
        spelled_plainly = spelled_plainly.str.replace(",", ".")
    for dtype in pl.Int64, pl.Float64:
        numbers = spelled_plainly.cast(dtype, strict=False)
        if not numbers.has_nulls():
            return numbers.to_numpy()
    return cells.str.normalize("NFC").to_numpy()
