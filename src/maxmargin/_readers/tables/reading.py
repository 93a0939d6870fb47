"""Tables as they come: delimited text, workbooks, Parquet files and data frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import polars as pl

from maxmargin._forks import polars_works, require_polars
from maxmargin._messages import Message, Setting
from maxmargin._readers.cells.dates import shows_day_first
from maxmargin._readers.cells.listed import end_to_end
from maxmargin._readers.cells.missing import column_marks
from maxmargin._readers.cells.numerals import shows_decimal_comma
from maxmargin._readers.sources import DataSource
from maxmargin._readers.tables.delimited import delimited_grids
from maxmargin._readers.tables.grid_to_table import tables_of_grids
from maxmargin._readers.tables.listed_tables import (
    columns_of,
    columns_of_dicts,
    is_frame,
    table_of_columns,
)
from maxmargin._readers.tables.parquet import parquet_tables
from maxmargin._readers.tables.typed_columns import as_text, typed_table, with_types_of
from maxmargin._readers.tables.workbooks import stored_numbers, workbook_grid
from maxmargin._readers.text_table import Guess, TableOptions, TextTable, check_cell_lengths

MAX_BYTES = 1 << 31
BLOCK_BYTES = 1 << 22

_SAMPLE_CELLS = 50_000
FRAME, INPUT = "the frame", "the input"  # in messages
_FOR_TEXT = "separator", "quoting", "encoding"
_FOR_FILES = *_FOR_TEXT, "header", "skip", "sheet"
_CONVENTIONS = {"decimal_comma": shows_decimal_comma, "day_first": shows_day_first}
_LISTED_CELLS = 5_000  # Python reads so many in the time that Polars takes to start on them


def read_table(
    source: DataSource, options: TableOptions, expected: Sequence[str] | None = None
) -> TextTable:
    """The whole table. `expected` is a model's column names, which help to find the header."""
    batches, size = [], 0.0
    for batch in table_batches(source, options, expected):
        batches.append(batch)
        size += batch.cells.estimated_size()
        if size > MAX_BYTES:
            problem = f"{source.name} passes the limit of {MAX_BYTES >> 30} GiB for a table. "
            cure = "Take a sample of its rows, or fit it from Parquet with "
            raise ValueError(Message(problem, cure, Setting("memory_limit"), "."))
    cells = pl.concat([batch.cells for batch in batches], rechunk=True)
    return replace(batches[0], cells=cells, lines=np.concatenate([b.lines for b in batches]))


def table_batches(
    source: DataSource, options: TableOptions, expected: Sequence[str] | None = None
) -> Iterator[TextTable]:
    """The table in bounded pieces, but for a workbook's, which comes whole.

    The pieces share one `guesses` and one `left_out`, which are complete after the last.
    """
    require_polars(f"Reading {source.name}")
    first = None
    for batch in _batches(source, options, expected or ()):
        check_cell_lengths(batch)
        first = first or with_spelling_rules(batch, options)
        yield replace(first, cells=batch.cells, lines=batch.lines)
    if first is None:
        raise ValueError(f"{source.name} holds no rows.")


def table_of_frame(frame: Any, options: TableOptions | None = None) -> TextTable:
    """A pandas, Polars or Arrow table. Every row is kept."""
    require_polars("This use of a table")
    table = as_text(typed_table(frame, FRAME))
    check_cell_lengths(table)
    return with_spelling_rules(table, options or TableOptions())


def table_to_score(frame: Any) -> TextTable:
    """As `table_of_frame`, but in lists where Polars would be slower or would hang."""
    if prod(frame.shape) > _LISTED_CELLS and polars_works():
        return table_of_frame(frame)
    return with_spelling_rules(table_of_columns(columns_of(frame), FRAME), TableOptions())


def read_frame(frame: Any, options: TableOptions) -> TextTable:
    """As `read_table`, and with the frame's types."""
    table = table_of_frame(frame, options)
    _refuse(_FOR_FILES, options, "A data frame needs no reading.")
    if table.cells.is_empty():
        raise ValueError(f"{FRAME} holds no rows.")
    return with_types_of(frame, table)


def read_listed(rows: Any, options: TableOptions) -> TextTable:
    """A frame or some dicts, as one table in lists."""
    _refuse(_FOR_FILES, options, "These rows need no reading.")
    columns = columns_of(rows) if is_frame(rows) else columns_of_dicts(rows)
    if not any(values for _, values in columns):
        raise ValueError("There are no rows.")
    return with_spelling_rules(table_of_columns(columns, INPUT), options)


def _batches(
    source: DataSource, options: TableOptions, expected: Sequence[str]
) -> Iterator[TextTable]:
    if source.is_svmlight and options.separator is None:
        raise ValueError(f"{source.name} is an svmlight file. This model needs a table.")
    refuse_idle_flags(source, options)
    guesses: list[Guess] = []
    if source.kind == "parquet":
        yield from parquet_tables(source)
    elif source.kind == "workbook":
        grid = workbook_grid(source, options, guesses)
        for table in tables_of_grids([grid], source.name, options, expected, guesses):
            typed = stored_numbers(table.cells)
            yield replace(table, typed=typed, line_noun="row", from_1904=grid.from_1904)
    else:
        grids = delimited_grids(source, options, expected, BLOCK_BYTES, guesses)
        yield from tables_of_grids(grids, source.name, options, expected, guesses)


def refuse_idle_flags(source: DataSource, options: TableOptions) -> None:
    kinds = {"parquet": ("a Parquet file", _FOR_FILES), "workbook": ("a workbook", _FOR_TEXT)}
    kind, idle = kinds.get(source.kind, ("a text file", ("sheet",)))
    _refuse(idle, options, f"{source.name} is {kind}.")


def _refuse(idle: Iterable[str], options: TableOptions, why: str) -> None:
    for name in idle:
        if getattr(options, name) is not None:
            raise ValueError(Message(f"{why} Leave out ", Setting(name), "."))


def with_spelling_rules(table: TextTable, options: TableOptions) -> TextTable:
    """Let the cells that can be read in one way only settle those like 1,234 and 01/02/2024."""
    table = replace(table, evidence=table.cells.head(max(10, _SAMPLE_CELLS // table.cells.width)))
    shown = {
        name: shown_by(table, table.cells.columns, name)
        for name in _CONVENTIONS
        if getattr(options, name) is None
    }
    if shown.get("decimal_comma"):
        table.guesses.append(Guess("decimal mark", "comma", Setting("decimal_comma", False)))
    if (day_first := shown.get("day_first")) is not None:
        order = "day first" if day_first else "month first"
        table.guesses.append(Guess("dates", order, Setting("day_first", not day_first)))
    rules = TableOptions(
        decimal_comma=shown.get("decimal_comma", options.decimal_comma),
        day_first=shown.get("day_first", options.day_first),
        missing=options.missing,
        not_missing=options.not_missing,
        missing_in=column_marks(table, options.missing),
        not_missing_in=column_marks(table, options.not_missing),
    )
    guessed = frozenset(name for name, guess in shown.items() if guess is not None)
    return replace(table, options=rules, guessed=guessed)


def shown_by(table: TextTable, columns: Iterable[str], convention: str) -> bool | None:
    """What the first cells of these columns show of `decimal_comma` or `day_first`."""
    text = [name for name in columns if name not in table.typed]
    return _CONVENTIONS[convention](end_to_end(table.evidence, text))
