"""A Parquet file, or a folder of them, a batch of rows at a time."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from maxmargin._formats.frames import frame_table
from maxmargin._formats.sources import DataSource
from maxmargin._formats.text_table import TextTable
from maxmargin._formats.wording import listed

# Each read decodes the row groups that it touches anew, so it is far larger than a batch.
_READ_BYTES = 1 << 26
_BATCHES_A_READ = 16
_ROW_NUMBERS = "__index_level_0__", "__null_dask_index__"  # of pandas and Dask
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parquet_tables(source: DataSource) -> Iterator[TextTable]:
    columns: list[str] = []
    first_row = 1
    with _on_disk(source) as root:
        for path in _parts(root) if root.is_dir() else [root]:
            name = source.name if path == root else str(path)
            for frame in _frames(path, _partition(path.relative_to(root)), name):
                columns = columns or frame.columns
                if unshared := sorted(set(columns).symmetric_difference(frame.columns)):
                    raise ValueError(
                        f"{name} differs from the files before it in the columns "
                        f"{listed(unshared)}. Keep only one table's files in {source.name}."
                    )
                yield frame_table(frame[columns], source.name, first_row)
                first_row += len(frame)


@contextmanager
def _on_disk(source: DataSource) -> Iterator[Path]:
    """Parquet lists its contents at its end, so a stream is copied first."""
    if source.path:
        yield source.path
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        with path.open("wb") as copy:
            shutil.copyfileobj(source.stream, copy)
        yield path


def _parts(folder: Path) -> list[Path]:
    """The folder's Parquet files, with part.2 before part.10 and no writer's bookkeeping."""
    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".parq", ".pq")
        and path.is_file()
        and not any(step.startswith(("_", ".")) for step in path.relative_to(folder).parts)
    ]
    if not parts:
        raise ValueError(f"{folder} is a folder with no .parquet files. Name a file to read.")
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def _partition(path: Path) -> dict[str, pl.Expr]:
    """The columns that a partitioned table keeps in its folders' names, as in `year=2024`."""
    steps = (step.split("=", 1) for step in path.parent.parts if "=" in step)
    return {
        unquote(name): pl.lit(None if value == _NO_PARTITION else unquote(value), pl.String)
        for name, value in steps
    }


def _frames(path: Path, partition: dict[str, pl.Expr], name: str) -> Iterator[pl.DataFrame]:
    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        scan = scan.drop(_ROW_NUMBERS, strict=False).with_columns(**partition)
        sample = scan.head(100).collect()
        row_bytes = max(1, 8 * sample.width, int(sample.estimated_size()) // max(1, len(sample)))
        rows = max(100, _READ_BYTES // _BATCHES_A_READ // row_bytes)
        step = rows * _BATCHES_A_READ
        # Slices, since collect_batches reads far ahead of a slow consumer.
        for start in range(0, scan.select(pl.len()).collect().item(), step):
            yield from scan.slice(start, step).collect().iter_slices(rows)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{name} cannot be read as Parquet. Write it again.") from error
