"""What a later table's rows count for, by their weights and their groups."""

from collections.abc import Mapping
from zlib import crc32

import numpy as np

from maxmargin._readers.cells.spelling import as_words
from maxmargin._readers.text_table import TextTable
from maxmargin._tables.population.noise import Size
from maxmargin._tables.population.summary import Summary
from maxmargin._tables.sampling import Sampling
from maxmargin._types import Floats

# Groups share so many sums. Two in one sum count as one, which errs on the side of silence.
_BUCKETS = 1 << 16


class Weighing:
    def __init__(self, sampling: Sampling, summary: Summary, named: Mapping[str, str]) -> None:
        self._trained, self._summary, self._named = sampling, summary, named
        self._later: Sampling | None = None
        self._groups: Floats | None = None
        self._squares = self._lone_squares = 0.0  # of the weights of all rows, and of the groupless
        self.total = 0.0
        self.unweighed = 0  # rows whose weight is of no use

    @property
    def column(self) -> str | None:
        """That of the weights."""
        return self._later.columns.get("weight") if self._later else None

    @property
    def size(self) -> Size:
        rows = self.total**2 / self._squares
        if self._groups is None:
            return Size(rows, max(rows / self._summary.rows_a_group, 1.0))
        squares = float(np.square(self._groups).sum()) + self._lone_squares
        return Size(rows, self.total**2 / squares)

    def add(self, table: TextTable, found: dict[str, str]) -> Floats | None:
        """Returns the batch's weights, or None if each row counts once."""
        if self._later is None:
            told = {part: table.column(name) for part, name in self._named.items()}
            self._later = self._trained.for_later(table, found, told)
        weights = self._later.sound_weights(table) if self.column else None
        if weights is not None:
            self.unweighed += int(np.isnan(weights).sum())
            weights = np.nan_to_num(weights)
        own = np.ones(len(table.cells)) if weights is None else weights
        squares = own * (np.minimum(own, 1.0) if self._summary.weights_are_counts else own)
        self.total += float(own.sum())
        self._squares += float(squares.sum())
        if group := found.get(self._trained.columns.get("group", "")):
            self._add_groups(as_words(table, group, table.options).to_list(), own)
        return weights

    def _add_groups(self, names: list[str | None], weights: Floats) -> None:
        bucket_of = {
            name: _BUCKETS if name is None else crc32(name.encode(errors="replace")) % _BUCKETS
            for name in set(names)
        }
        buckets = np.fromiter(map(bucket_of.__getitem__, names), np.intp, len(names))
        sums = np.bincount(buckets, weights, _BUCKETS + 1)[:_BUCKETS].astype(np.float64)
        self._groups = sums if self._groups is None else self._groups + sums
        self._lone_squares += float(np.square(weights[buckets == _BUCKETS]).sum())
