"""A table of text cells from a delimited file, found under any title and among blank lines."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median_low
from typing import BinaryIO

import charset_normalizer
import numpy as np
import polars as pl

from maxmargin._formats.wording import as_seen, counted, quoted
from maxmargin._types import Indices

MAX_BYTES = 1 << 31
MAX_COLUMNS = 100_000
MISSING_MARKS = frozenset({"?", "na", "n/a", "#n/a", "nan", "null"})

# Commas and spaces come last, as they also occur inside numbers.
_SEPARATORS = "\t;|, "
_SAMPLE_ROWS = 50
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_QUOTED = re.compile(r'"[^"]*"')

_Row = tuple[str | None, ...]


@dataclass(frozen=True)
class TextTable:
    """Cells without their padding; an empty one is null."""

    source: str
    cells: pl.DataFrame
    lines: Indices  # the line on which each row starts
    positions: dict[int, str]  # column names by their position in the file, from 1
    has_header: bool  # if not, the names are "#1", "#2" and so on

    def locate(self, row: int, column: str) -> str:
        return f"{self.source}, line {self.lines[row]}, column {quoted(column)}"

    def find(self, names: list[str]) -> dict[str, str]:
        """The column of each name that has one. Case counts only where it tells names apart."""
        columns = set(self.cells.columns)
        found = {name: as_seen(name) for name in names if as_seen(name) in columns}
        wanted = _by_folded_case(name for name in names if name not in found)
        spare = _by_folded_case(columns.difference(found.values()))
        return found | {wanted[key]: spare[key] for key in wanted.keys() & spare.keys()}


def _by_folded_case(names: Iterable[str]) -> dict[str, str]:
    """The names by their caseless form, leaving out any that share it."""
    keys = {name: as_seen(name).casefold() for name in names}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if counts[key] == 1}


def read_text_table(stream: BinaryIO, source: str, header: bool | None = None) -> TextTable:
    """Read delimited text. Unless told, work out whether its first row holds the names."""
    text = _decode(stream, source)
    sample = [line.strip(" ") for line in re.findall(r".+", _head(text)) if line.strip()]
    separator = _choose_separator(sample)
    if separator == " ":  # aligned columns
        text = re.sub(r"(?m)^ +| +$|(?<= ) +", "", text)
        sample = [" ".join(line.split()) for line in sample]
    max_cells = max((_count_cells(line, separator) for line in sample), default=1)
    if max_cells > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {max_cells:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Write it in svmlight format."
        )
    cells, lines = _split(text, separator, max_cells, source)
    if cells.is_empty():
        raise ValueError(f"{source} holds no rows.")

    rows = cells.head(_SAMPLE_ROWS).rows()
    in_use = _columns_in_use(rows[len(rows) // 2 :])  # the later rows are clear of any title
    start = next((i for i, row in enumerate(rows) if not _is_title(row, in_use)), 0)
    if start:
        warnings.warn(
            f"{source}: skipped {counted(start, 'line')} of title above line {lines[start]}.",
            stacklevel=2,
        )
    if header is None:
        header = _is_header(rows[start], rows[start + 1 :], f"{source}, line {lines[start]}")
    cells, lines = cells[start + header :], lines[start + header :]
    if cells.is_empty():
        raise ValueError(f"{source} holds a header and no rows.")

    names = dict(enumerate(rows[start])) if header else {j: f"#{j + 1}" for j in in_use}
    positions = _name_columns(names, cells, lines, source)
    cells = pl.DataFrame({name: cells.to_series(at - 1) for at, name in positions.items()})
    return TextTable(source, cells, lines, positions, header)


def _decode(stream: BinaryIO, source: str) -> str:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(
            f"{source} passes the limit of {MAX_BYTES >> 30} GiB for a table. "
            "Split it, or write it in svmlight format."
        )
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise ValueError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV.")
    if match.encoding == "cp1252" and not data.isascii():  # a guess: almost any bytes would do
        warnings.warn(
            f"{source} was read as Windows-1252. If names or labels look wrong, save it as UTF-8 "
            'with a byte-order mark (Excel\'s "CSV UTF-8").',
            stacklevel=3,
        )
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _head(text: str) -> str:
    """The text up to the end of its first few lines that are not blank."""
    match = re.match(rf"(?:\s*+.+){{0,{_SAMPLE_ROWS}}}", text)
    return match[0] if match else ""


def _count_cells(line: str, separator: str) -> int:
    return _QUOTED.sub("", line).count(separator) + 1


def _choose_separator(sample: list[str]) -> str:
    """The first separator that splits lines into equal counts about as often as any does."""
    agreement = {}
    for separator in _SEPARATORS:
        counts = Counter(_count_cells(line.strip(), separator) for line in sample)
        agreement[separator] = max((n for cells, n in counts.items() if cells > 1), default=0)
    enough = max(0.75 * max(agreement.values()), 0.25 * len(sample))
    return next((separator for separator, n in agreement.items() if n >= enough), ",")


def _split(text: str, separator: str, max_cells: int, source: str) -> tuple[pl.DataFrame, Indices]:
    """The rows that are not blank, and the line on which each starts."""
    # Our own header fixes the width, whatever line 1 holds, with room for a final separator.
    header = separator.join(map(str, range(max_cells + 1)))
    try:
        cells = pl.read_csv(f"{header}\n{text}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.ComputeError:
        raise ValueError(_diagnose(text, separator, max_cells, source)) from None

    heights = np.ones(len(cells), np.intp)
    if '"' in text:  # only a quoted cell can span lines
        breaks = cells.select(pl.all().str.count_matches("\n", literal=True)).sum_horizontal()
        heights += breaks.to_numpy()
    lines = np.cumsum(heights) - heights + 1
    cells = cells.select(pl.all().str.strip_chars().replace("", None))
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return cells.filter(filled), lines[filled.to_numpy()]


def _diagnose(text: str, separator: str, max_cells: int, source: str) -> str:
    """Where and why parsing failed, which Polars does not say."""
    edge = re.escape(separator)
    quoted_cell = re.compile(rf'(?<![^{edge}\n])"(?:[^"]|"")*+"(?![^{edge}\n])')
    unquoted = quoted_cell.sub(lambda cell: "\n" * cell[0].count("\n"), text)
    for number, line in enumerate(unquoted.split("\n"), start=1):
        if '"' in line:
            return (
                f"{source}, line {number}: a quotation mark is out of place. Quote whole cells, "
                "and double any mark inside one."
            )
        if line.count(separator) > max_cells:
            return f"{source}, line {number} has more cells than the lines above. Remove the extra."
    return f"{source} cannot be read as a table. Save it again as CSV."


def _columns_in_use(rows: list[_Row]) -> list[int]:
    """The columns that hold anything, as far as a typical row reaches."""
    last = median_low(max(j for j, cell in enumerate(row) if cell) for row in rows)
    return [j for j in range(last + 1) if any(row[j] for row in rows)]


def _is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER.fullmatch(cell) is not None


def _is_title(row: _Row, in_use: list[int]) -> bool:
    """A title, or a line such as `Exported,2024-01-31`, has words and stops short of the table."""
    filled = [cell for cell in row if cell]
    is_short = row[in_use[-1]] is None and len(filled) <= max(2, len(in_use) / 2)
    return is_short and not _is_number(filled[0])


def _is_header(first: _Row, below: list[_Row], place: str) -> bool:
    """Whether the first row names the columns, judged by words that stand over numbers."""
    over_numbers, odd_word = [], False
    for cell, *column in zip(first, *below, strict=True):
        values = [value for value in column if value]
        if cell is None or cell.casefold() in MISSING_MARKS:
            continue
        if 2 * sum(map(_is_number, values)) >= len(values):
            over_numbers.append(cell)
        elif cell not in values and 4 * len(set(values)) <= len(values):
            odd_word = True  # a name, or else a rare label
    n_words = sum(not _is_number(cell) for cell in over_numbers)
    if 2 * n_words > len(over_numbers):
        return True
    counts_up = len(over_numbers) > 2 and any(
        over_numbers == [str(start + j) for j in range(len(over_numbers))] for start in (0, 1)
    )
    if n_words or counts_up or odd_word:
        raise ValueError(
            f"{place} could be column names or data. Say which, with --header or --no-header."
        )
    return False


def _name_columns(
    names: Mapping[int, str | None], cells: pl.DataFrame, lines: Indices, source: str
) -> dict[int, str]:
    """The columns to keep, by position. One without a name must be empty, or hold row names."""
    positions = {}
    for position, column in enumerate(cells.get_columns(), start=1):
        if name := names.get(position - 1):
            positions[position] = as_seen(name)
        elif position == 1 and not column.has_nulls():  # as pandas and R write their index
            warnings.warn(f"{source}: left out the first column, which has no name.", stacklevel=3)
        elif column.count():
            row = column.is_not_null().arg_true()[0]
            raise ValueError(
                f"{source}, line {lines[row]}: cell {position}, {quoted(column[row])}, belongs to "
                "no column. Remove it, or name its column in a header."
            )
    for name, count in Counter(positions.values()).items():
        if count > 1:
            raise ValueError(f"{source} has {count} columns named {quoted(name)}. Rename them.")
    return positions
