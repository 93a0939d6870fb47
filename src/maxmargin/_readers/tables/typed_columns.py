"""Data frames, with their cells spelled as a CSV would spell them."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from maxmargin._readers.cells.typed import cell_of
from maxmargin._readers.text_table import (
    TextTable,
    check_names,
    check_width,
    count_left_out,
    unpadded,
)
from maxmargin._types import Indices
from maxmargin._wording import as_seen

ROW_NUMBERS = "__index_level_0__", "__null_dask_index__"  # as pandas and Dask store them
# How pandas and Polars name the columns of a file with no header: a stem, and the first number.
_DEFAULT_NAMES = ("", 0), ("column_", 0), ("column_", 1)
# How pandas, Polars and Arrow begin the names of their types for levels.
_CATEGORICAL = "category", "Categorical", "Enum", "dictionary"
_SINGLE = "float32", "float", "float[pyarrow]"


def as_text(table: TextTable) -> TextTable:
    return replace(table, cells=table.cells.cast(pl.String))


def is_opaque(dtype: pl.DataType) -> bool:
    """Such a column is left out."""
    return dtype.is_nested() or dtype in (pl.Binary, pl.Object)


def typed_table(frame: Any, source: str, first_row: int = 1) -> TextTable:
    """Its columns of numbers are not yet text, which only `cells.py` can do without."""
    given, frame = frame, _as_polars(frame, source)
    kept = [not is_opaque(dtype) for dtype in frame.dtypes]
    has_header, positions = numbered_names(frame.columns, kept, source)
    boxed = _boxed_numbers(given) if is_pandas(given) else ()
    columns, typed = [], set()
    for position, name in positions.items():
        column = frame.to_series(position - 1)
        if column.dtype == pl.Duration:
            micros = column.alias("span").dt.total_microseconds()
            column = micros / (0 * micros + 1e6)  # by a constant, Polars would round twice
        if column.dtype.is_numeric() or position in boxed:
            typed.add(name)
        columns.append((column if name in typed else column.cast(pl.String)).alias(name))
    left_out: dict[str, int] = {}
    count_left_out(left_out, "columns of lists or bytes", frame.width - len(columns))
    return TextTable(
        source,
        unpadded(pl.DataFrame(columns)),
        np.arange(first_row, first_row + len(frame)),
        positions,
        has_header,
        left_out=left_out,
        typed=frozenset(typed),
        line_noun="row",
    )


def numbered_names(labels: list[str], kept: list[bool], source: str) -> tuple[bool, dict[int, str]]:
    """Whether the labels are a header, and the name at each kept position, from 1."""
    check_width(len(labels), source)
    has_header = not any(
        all(label == f"{stem}{j}" for j, label in enumerate(labels, start))
        for stem, start in _DEFAULT_NAMES
    )
    positions = {
        position: has_header * as_seen(label) or f"#{position}"
        for position, label in enumerate(labels, start=1)
        if kept[position - 1]
    }
    if not positions:
        raise ValueError(f"{source} has no column of numbers, dates or text.")
    check_names(positions.values(), source)
    return has_header, positions


def _boxed_numbers(frame: Any) -> set[int]:
    """The positions of pandas's columns of objects that are all numbers, such as Decimals."""
    return {
        j + 1
        for j, dtype in enumerate(frame.dtypes)
        if dtype == np.object_ and str not in (type(cell_of(one)) for one in frame.iloc[:, j].array)
    }


def is_single(dtype: Any) -> bool:
    """Whether it is float32, in pandas, Polars or Arrow."""
    return getattr(dtype, "kind", "f") == "f" and str(dtype).lower() in _SINGLE


def with_types_of(frame: Any, table: TextTable) -> TextTable:
    """The frame's table, with what a fit needs of the types that text has lost."""
    if hasattr(type(frame), "column_names"):  # Polars would unpack Arrow's dictionaries of numbers
        frame = without_index(frame)
        labels, types = frame.column_names, frame.schema.types
    else:
        labels, types = list(frame.columns), list(frame.dtypes)
    places = {name: position - 1 for position, name in table.positions.items()}

    def originals(column: str, lines: Indices) -> list[Any]:
        if is_pandas(frame):
            return frame.iloc[lines - 1, places[column]].tolist()
        return _as_polars(frame, table.source).to_series(places[column])[lines - 1].to_list()

    return replace(
        table,
        categorical=frozenset(
            name for name, j in places.items() if str(types[j]).startswith(_CATEGORICAL)
        ),
        aliases={} if table.has_header else {str(labels[j]): name for name, j in places.items()},
        originals=originals,
    )


def without_index(arrow: Any) -> Any:
    return arrow.select([name for name in arrow.column_names if name not in ROW_NUMBERS])


def is_pandas(frame: Any) -> bool:
    return hasattr(frame, "columns") and hasattr(frame, "iloc")


def is_arrow(frame: Any) -> bool:
    return hasattr(frame, "column_names") and hasattr(frame, "__arrow_c_stream__")


def _as_polars(frame: Any, source: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if is_pandas(frame):  # Polars's own conversion needs pyarrow, and refuses mixed types
        check_names(map(str, frame.columns), source)
        return pl.DataFrame({str(name): _series(column) for name, column in frame.items()})
    if is_arrow(frame):
        check_names(frame.column_names, source)
        return pl.DataFrame(without_index(frame))
    kind = type(frame).__name__
    raise TypeError(f"A table must be an Arrow table, or a pandas or Polars DataFrame, not {kind}.")


def _series(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    if column.dtype.kind in "iuf":  # pandas's nullable numbers
        numbers = column.to_numpy(object, na_value=None).tolist()
        return pl.Series(numbers, dtype=pl.Float32 if is_single(column.dtype) else None)
    if column.dtype.kind == "m":
        return _series(column.dt.total_seconds())
    words = column.astype("string").to_numpy(object, na_value=None)
    return pl.Series(words.tolist(), dtype=pl.String)
