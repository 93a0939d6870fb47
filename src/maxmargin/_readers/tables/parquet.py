"""A Parquet file, or a folder of them, in pieces that can each be read alone."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from maxmargin._forks import require_polars
from maxmargin._readers.sources import DataSource
from maxmargin._readers.tables.parquet_folders import parts_of
from maxmargin._readers.tables.typed_columns import ROW_NUMBERS, as_text, is_opaque, typed_table
from maxmargin._readers.text_table import TextTable
from maxmargin._temporary import naming_the_temporary_folder
from maxmargin._wording import listed

# Each read decodes the row groups that it touches anew, so it is far larger than a batch.
_READ_BYTES = 1 << 26
_BATCHES_A_READ = 16
_LEAST_ROWS = 100
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class _File:
    name: str
    path: Path
    folders: Path  # between the table's folder and the file, such as year=2024/month=01

    @contextmanager
    def scan(self) -> Iterator[pl.LazyFrame]:
        # Polars would read month=01 as the number 1, and take columns from above the table too.
        steps = (map(unquote, step.split("=", 1)) for step in self.folders.parts if "=" in step)
        hive = {k: pl.lit(None if v == _NO_PARTITION else v, pl.String) for k, v in steps}
        try:
            scan = pl.scan_parquet(self.path, glob=False, hive_partitioning=False)
            yield scan.drop(ROW_NUMBERS, strict=False).with_columns(**hive)
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"{self.name} cannot be read as Parquet. Write it again.") from error


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one file."""

    source: str
    file: _File
    order: Sequence[int]  # where the file has each of the table's columns
    start: int  # in the file
    length: int
    rows_before: int  # in the table
    row_bytes: int  # in memory, going by the table's first rows

    def table(self, positions: Sequence[int] = ()) -> TextTable:
        """With numbers left as numbers. `positions`, counted from 1, picks columns."""
        columns = [self.order[position - 1] for position in positions] or self.order
        with self.file.scan() as scan:
            frame = scan.slice(self.start, self.length).select(pl.nth(columns)).collect()
        return typed_table(frame, self.source, self.rows_before + 1)


def parquet_tables(source: DataSource) -> Iterator[TextTable]:
    with parquet_pieces(source, _READ_BYTES) as pieces:
        for table in map(Piece.table, pieces):
            height = max(_LEAST_ROWS, -(-len(table.lines) // _BATCHES_A_READ))
            for start in range(0, len(table.lines), height):
                rows = slice(start, start + height)
                yield as_text(replace(table, cells=table.cells[rows], lines=table.lines[rows]))


@contextmanager
def parquet_pieces(source: DataSource, size: int) -> Iterator[list[Piece]]:
    """Each holds about this many bytes."""
    require_polars(f"Reading {source.name}")
    pieces: list[Piece] = []
    columns: dict[str, bool] = {}  # whether each is opaque
    total = 0
    with _on_disk(source) as root:
        for path in parts_of(root) if source.path else [root]:
            name = source.name if path == root else str(path)
            file = _File(name, path.absolute(), path.relative_to(root).parent)
            with file.scan() as scan:
                own = {column: is_opaque(dtype) for column, dtype in scan.collect_schema().items()}
                rows = scan.select(pl.len()).collect().item()
                if rows and not columns:
                    columns, row_bytes = own, _row_bytes(scan)
            if not rows:
                continue
            if unshared := sorted({column for column, _ in own.items() ^ columns.items()}):
                raise ValueError(
                    f"{name} differs from the files before it in the columns "
                    f"{listed(unshared)}. Keep only one table's files in {source.name}."
                )
            places = {column: j for j, column in enumerate(own)}
            order = [places[column] for column in columns]
            height = max(_LEAST_ROWS, size // row_bytes)
            for start in range(0, rows, height):
                span = start, min(height, rows - start), total + start
                pieces.append(Piece(source.name, file, order, *span, row_bytes))
            total += rows
        yield pieces


def _row_bytes(scan: pl.LazyFrame) -> int:
    head = scan.head(_LEAST_ROWS).collect()
    return max(8 * head.width, int(head.estimated_size()) // len(head))


@contextmanager
def _on_disk(source: DataSource) -> Iterator[Path]:
    """Parquet lists its contents at its end, so a stream is copied first."""
    if source.path:
        yield source.path
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        with naming_the_temporary_folder(), path.open("wb") as copy:
            shutil.copyfileobj(source.stream, copy)
        yield path
