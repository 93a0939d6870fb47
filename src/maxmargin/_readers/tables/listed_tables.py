"""Tables in Python's lists, which are read without calling Polars."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from maxmargin._readers.cells.listed import listed_frame
from maxmargin._readers.cells.typed import cell_of, is_nested, spelled
from maxmargin._readers.tables.typed_columns import (
    is_arrow,
    is_opaque,
    is_pandas,
    is_single,
    numbered_names,
    without_index,
)
from maxmargin._readers.text_table import MAX_CELL_BYTES, TextTable, check_names, too_long


def columns_of(frame: Any) -> list[tuple[Any, list[Any] | None]]:
    """Each column's label and values. One that a table leaves out has None."""
    if isinstance(frame, pl.DataFrame):
        labels, types = frame.columns, frame.dtypes
        columns = list(map(_polars_values, frame.get_columns()))
    elif is_pandas(frame):
        labels, types = frame.columns.tolist(), frame.dtypes.tolist()
        columns = frame.to_numpy(object).T.tolist()
    else:
        frame = without_index(frame)
        labels, types = frame.column_names, frame.schema.types
        lists = (one.to_pylist() for one in frame.columns)
        columns = [None if any(map(_is_opaque, one)) else one for one in lists]
    return [
        (label, _as_singles(one) if one and is_single(dtype) else one)
        for label, dtype, one in zip(labels, types, columns, strict=True)
    ]


def columns_of_dicts(rows: Any) -> list[tuple[Any, list[Any] | None]]:
    """As `columns_of`. A key that a row lacks is a gap there."""
    rows = [rows] if isinstance(rows, Mapping) else rows
    if not (isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows)):
        raise TypeError(
            "Give a path, a list of dicts, or a pandas, Polars or Arrow table, not "
            f"{type(rows).__name__}."
        )
    names = dict.fromkeys(name for row in rows for name in row)
    columns = ((name, [row.get(name) for row in rows]) for name in names)
    return [(name, None if any(map(is_nested, own)) else own) for name, own in columns]


def _polars_values(column: pl.Series) -> list[Any] | None:
    if column.dtype == pl.Time:  # whose text has no fraction of a second
        column = column.cast(pl.String)
    return None if is_opaque(column.dtype) else column.to_list()


def _is_opaque(value: Any) -> bool:
    return is_nested(value) or isinstance(value, bytes)


def _as_singles(values: list[Any]) -> list[Any]:
    return [np.float32(one) if isinstance(one, float) else one for one in values]


def is_frame(given: Any) -> bool:
    return isinstance(given, pl.DataFrame) or is_pandas(given) or is_arrow(given)


def is_pandas_row(given: Any) -> bool:
    """Such as `frame.iloc[0]`."""
    return hasattr(type(given), "iloc") and given.ndim == 1


def only_row(frame: Any, source: str) -> dict[Any, Any]:
    columns = columns_of(frame)
    row = {label: values[0] for label, values in columns if values is not None}
    if len(row) < len(columns):
        check_names((str(label) for label, _ in columns), source)
    return row


def table_of_columns(columns: list[tuple[Any, list[Any] | None]], source: str) -> TextTable:
    """From `columns_of`."""
    kept = [values is not None for _, values in columns]
    has_header, positions = numbered_names([str(label) for label, _ in columns], kept, source)
    named = {name: columns[position - 1][1] or [] for position, name in positions.items()}
    return replace(table_of_values(named, source), positions=positions, has_header=has_header)


def heading_table(labels: Sequence[Any], source: str) -> TextTable:
    """With no rows."""
    return table_of_columns([(label, []) for label in labels], source)


def table_of_values(columns: Mapping[str, list[Any]], source: str, first_row: int = 1) -> TextTable:
    cells = {name: list(map(cell_of, values)) for name, values in columns.items()}
    typed = frozenset(name for name, own in cells.items() if str not in map(type, own))
    for name in cells.keys() - typed:
        cells[name] = [None if one is None else spelled(one) for one in cells[name]]
    frame = listed_frame(cells, typed)
    lines, positions = np.arange(first_row, first_row + len(frame)), dict(enumerate(cells, start=1))
    table = TextTable(source, frame, lines, positions, True, typed=typed, line_noun="row")
    for name in cells.keys() - typed:
        for row, cell in enumerate(cells[name]):
            if isinstance(cell, str) and 4 * len(cell) > MAX_CELL_BYTES:
                _check_length(cell, table.locate(row, name))
    return table


def _check_length(cell: str, where: str) -> None:
    if (length := len(cell.encode(errors="replace"))) > MAX_CELL_BYTES:
        raise ValueError(too_long(where, length))
