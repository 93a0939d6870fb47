"""A model of a Parquet table that stays out of memory.

A sample settles the roles and C, and tests the procedure. The model is certified on all the rows.
"""

import warnings
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from maxmargin._messages import Message, gathered_warnings, message_of
from maxmargin._partitions import Host, LocalHost, Partitioned, PartitionedRows
from maxmargin._readers.sources import DataSource, shared_path
from maxmargin._readers.tables.parquet import Piece, parquet_pieces
from maxmargin._readers.tables.reading import refuse_idle_flags
from maxmargin._tables.columns.cells import Cells
from maxmargin._tables.columns.encoding import Dataset, Encoded, Encoding, Inputs
from maxmargin._tables.findings import TableFit
from maxmargin._tables.fit import fit_prepared
from maxmargin._tables.large.sample import sample_of
from maxmargin._tables.large.totals import Rules, Totals, corrected, rescaled, totals_of
from maxmargin._tables.preparation import prepare
from maxmargin._tables.request import Request
from maxmargin._tables.validation.procedure import Describe, Final, quiet_about_convergence
from maxmargin._tables.validation.search import OutOfFold, Recipe
from maxmargin._types import Floats, Indices, Mask

# Validation holds a sample this many times over: as text, encoded, and in each fold.
_GROWTH = 12
_LEAST_SAMPLE_BYTES, _MOST_SAMPLE_BYTES = 2**21, 2**26
_LEAST_ROWS = 1_000
# Smaller pieces would spend their time on decoding the same row groups again.
_LEAST_PIECE_BYTES = 2**20


def fit_large_table(
    host: Host,
    source: DataSource,
    estimator: Any,
    request: Request,
    describe: Describe,
) -> TableFit:
    """As `fit_text_table`, but with no group, time or weight."""
    refuse_idle_flags(source, request.options)
    if not isinstance(host, LocalHost):
        shared_path(source)
    with parquet_pieces(source, max(host.partition_bytes, _LEAST_PIECE_BYTES)) as listed:
        if not listed:
            raise ValueError(f"{source.name} holds no rows.")
        pieces, ends = Partitioned.of(host, listed), np.cumsum([one.length for one in listed])
        sample_bytes = min(max(host.room // _GROWTH, _LEAST_SAMPLE_BYTES), _MOST_SAMPLE_BYTES)
        size = max(sample_bytes // listed[0].row_bytes, _LEAST_ROWS)

        describe("Drawing a sample", 0.0)
        with gathered_warnings() as of_sample:
            ready = prepare(sample_of(pieces, ends, size, request), request, estimator.class_weight)
        sampled = np.sort(ready.table.lines)
        scope = f"In a sample of {len(sampled):,} rows: " if size < ends[-1] else ""
        for warning in of_sample:
            warnings.warn(Message(scope, message_of(warning)), type(warning), stacklevel=2)
        ready = replace(ready, notes=[Message(scope, note) for note in ready.notes])

        describe("Reading all the rows", 0.0)
        rules = Rules.of(ready)
        totals = pieces.map(totals_of, rules).summed()
        own_sampled = pieces.each(np.split(sampled, np.searchsorted(sampled, ends[:-1], "right")))
        fit_finally = _FitInPartitions(pieces, own_sampled, rules, totals)
        fit = fit_prepared(corrected(ready, totals), estimator, request, fit_finally, describe)

    tested = fit.validation
    return replace(fit, validation=tested and replace(tested, method=scope + tested.method))


class _EncodedPiece(NamedTuple):
    X: Any
    labels: Indices
    is_sampled: Mask


@dataclass(frozen=True)
class _FitInPartitions:
    pieces: Partitioned[Piece]
    sampled: Partitioned[Indices]  # the sample's row numbers in each
    rules: Rules
    totals: Totals

    def __call__(self, recipe: Recipe, sample: Dataset, inner: OutOfFold) -> Final:
        encoding = Encoding.learn(sample, recipe.form.raw)
        encoding = rescaled(encoding, self.totals, self.rules, recipe.form.raw)
        encoded = self.pieces.map(_encoded, self.sampled, self.rules, encoding).kept()
        labels = encoded.map(attrgetter("labels"))
        rows = PartitionedRows(
            encoded.map(attrgetter("X")), labels, None, labels.map(len).gathered(), encoding.width
        )
        seen = Encoded(encoding, encoding.transform(sample.inputs), sample.labels, None)
        named = Encoded(encoding, replace(rows, y=labels.map(recipe.classes.take)), None, None)
        mean = encoded.map(_column_sums).summed() / self.totals.rows
        if 2 * len(sample.labels) > self.totals.rows:
            estimator = recipe.fit_finally(named, inner.C)
            return Final(seen, estimator, inner.completed(sample, estimator, seen.X), mean)

        # Fits to the folds of a small sample score on another scale than the final one will.
        can_spare = np.bincount(sample.labels) < self.totals.class_counts
        unsampled = replace(rows, weights=encoded.map(_weights_without_sample, can_spare))
        with quiet_about_convergence():
            fitted = recipe.fit_fold(named._replace(X=unsampled), inner.C, alone=True)
        scores = OutOfFold(inner.C, sample.rows, fitted._raw_scores(seen.X))
        return Final(seen, recipe.fit_finally(named, inner.C), scores, mean)


def _encoded(piece: Piece, sampled: Indices, rules: Rules, encoding: Encoding) -> _EncodedPiece:
    table, labels = rules.labelled(piece)
    if not len(labels):
        return _EncodedPiece(np.empty((0, encoding.width)), labels, np.empty(0, bool))
    columns = ((one, one.read(Cells(table, one.name, rules.options))) for one in rules.features)
    X = encoding.transform(Inputs.of(columns, len(labels)))
    return _EncodedPiece(X, labels, np.isin(table.lines, sampled))


def _column_sums(rows: _EncodedPiece) -> Floats:
    return rows.X.sum(axis=0)


def _weights_without_sample(rows: _EncodedPiece, can_spare: Mask) -> Mask:
    return ~(rows.is_sampled & can_spare[rows.labels])
