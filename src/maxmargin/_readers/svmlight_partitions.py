"""An svmlight file as partitions, parsed once: into a cache on disk, or by a cluster's workers."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy import sparse

from maxmargin._limits import MAX_CLASSES
from maxmargin._partitions import Host, LocalHost, Partitioned, PartitionedRows
from maxmargin._readers.labels import as_classes
from maxmargin._readers.sources import DataSource, open_data, shared_path
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._readers.svmlight.reader import MAX_INDEX, MAX_LINE_BYTES, Block, read_blocks
from maxmargin._types import Array


class _Part(NamedTuple):
    """Consecutive rows, each with one label."""

    rows: sparse.csr_array
    labels: Array


class _Contents(NamedTuple):
    rows: int
    lowest: int  # index
    highest: int
    labels: Counter[float]


def svmlight_rows(
    host: Host, source: DataSource, zero_based: bool
) -> tuple[PartitionedRows, Array, SvmlightLayout]:
    """The rows, their classes and the file's layout."""
    if isinstance(host, LocalHost):
        stream = read_blocks(source.stream, source.name, min_index=0)
        blocks = Partitioned.of(host, host.hold(_merged(stream, host)))
    else:
        blocks = _parsed_by_workers(host, source).kept()
    found = blocks.map(_contents).gathered() if len(blocks) else []
    counts = sum((one.labels for one in found), Counter[float]())
    if not counts:
        raise ValueError(f"{source.name} holds no rows.")

    base = 0 if zero_based else min(one.lowest for one in found)
    width = max(base, *(one.highest for one in found)) + 1 - base
    classes = as_classes(np.array(list(counts)), width, source.name, list(counts.values()))
    X, y = blocks.map(_features, base, width), blocks.map(attrgetter("labels"))
    lengths = [one.rows for one in found]
    rows = PartitionedRows(X, y.map(np.astype, classes.dtype), None, lengths, width)
    return rows, np.sort(classes), SvmlightLayout(zero_based=base == 0)


def _merged(blocks: Iterable[Block], host: LocalHost) -> Iterator[_Part]:
    """Neighbours joined until they are of the size that suits the host."""
    waiting, held, width = [], 0, 0
    for block in blocks:
        waiting.append(block)
        held += 12 * (block.rows.nnz + len(block.labels))
        width = max(width, int(block.rows.indices.max(initial=0)))
        if held >= host.sparse_partition_bytes(width):
            yield _joined(waiting)
            waiting, held = [], 0
    if waiting:
        yield _joined(waiting)


def _joined(blocks: list[Block]) -> _Part:
    if not blocks:
        return _Part(sparse.csr_array((0, MAX_INDEX + 1)), np.empty(0))
    rows = sparse.vstack([block.rows for block in blocks], format="csr")
    return _Part(rows, np.concatenate([block.labels for block in blocks]))


def _parsed_by_workers(host: Host, source: DataSource) -> Partitioned[_Part]:
    path = shared_path(source)
    if source.path is None:  # a packed file can only be read from its start
        return Partitioned.of(host, [path]).map(_parse_whole)
    starts = range(0, path.stat().st_size, host.partition_bytes)
    return Partitioned.of(host, starts).map(_parse_range, starts.step, path)


def _parse_whole(path: Path) -> _Part:
    with open_data(path) as source:
        return _joined(list(read_blocks(source.stream, source.name, min_index=0)))


def _parse_range(start: int, length: int, path: Path) -> _Part:
    """The lines that begin within these bytes."""
    with path.open("rb") as file:
        stop, start = _line_start(file, start + length), _line_start(file, start)
        file.seek(start)
        text = file.read(stop - start)
        try:
            return _joined(list(read_blocks(io.BytesIO(text), str(path), min_index=0)))
        except ValueError:  # only a reading from the top can name the line
            file.seek(0)
            for _ in read_blocks(file, str(path), min_index=0):
                pass
            raise


def _line_start(file: BinaryIO, offset: int) -> int:
    """The first at or after this offset."""
    return file.seek(offset - 1) + len(file.readline(MAX_LINE_BYTES)) if offset else 0


def _contents(block: _Part) -> _Contents:
    indices = block.rows.indices
    # One more than the limit is enough to refuse a column of measurements.
    labels, counts = (one[: MAX_CLASSES + 1] for one in np.unique_counts(block.labels))
    tally = Counter(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
    lowest, highest = int(indices.min(initial=1)), int(indices.max(initial=0))
    return _Contents(len(block.labels), lowest, highest, tally)


def _features(block: _Part, base: int, width: int) -> sparse.csr_array:
    rows = block.rows
    indices = rows.indices - base if base else rows.indices
    X = sparse.csr_array((rows.data, indices, rows.indptr), shape=(rows.shape[0], width))
    X.has_canonical_format = True
    return X
