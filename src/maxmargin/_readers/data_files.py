"""Features and labels for a bare estimator, from an svmlight file or a table of numbers."""

import codecs
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from maxmargin._limits import MAX_LABELS, MAX_WEIGHTS
from maxmargin._messages import Message
from maxmargin._readers.cells.missing import how_to_keep, usual_marks_in
from maxmargin._readers.cells.spelling import Spelling, as_numbers
from maxmargin._readers.labels import as_classes, match_classes, read_true_labels
from maxmargin._readers.sources import DataSource
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._readers.svmlight.reader import read_svmlight, svmlight_batches
from maxmargin._readers.tables.reading import read_table, table_batches
from maxmargin._readers.text_table import MAX_COLUMNS, TableOptions, TextTable
from maxmargin._types import ArrayLike, Floats, Indices
from maxmargin._wording import counted, listed

_LONE_TOKEN = re.compile(rb"\s*+[-+.\d]*+(?P<value>:[-+.\w]*+)?\s*+(#.*)?")


def read_training_data(
    source: DataSource, zero_based: bool, multilabel: bool | None = False
) -> tuple[ArrayLike, Any, SvmlightLayout]:
    """X, y and the layout of an svmlight file. y is sparse if the rows are multi-label."""
    X, y, zero_based = read_svmlight(
        source.stream, source.name, None, zero_based or None, multilabel=multilabel
    )
    if not sparse.issparse(y):
        return X, as_classes(y, X.shape[1], source.name), SvmlightLayout(zero_based)
    if not 2 <= (labels := y.shape[1]) <= MAX_LABELS or labels * X.shape[1] > MAX_WEIGHTS:
        raise ValueError(
            f"{source.name} has {counted(labels, 'label')}, counting from 0, and "
            f"{counted(X.shape[1], 'feature')}. A multi-label fit takes 2 to {MAX_LABELS:,} "
            f"labels, and at most {MAX_WEIGHTS:,} weights."
        )
    return X, y, SvmlightLayout(zero_based)


def feature_batches(
    source: DataSource,
    model: Any,
    layout: SvmlightLayout | None,
    options: TableOptions,
    note: Callable[[TextTable], None],
) -> Iterator[ArrayLike]:
    """X as the model expects it, in bounded pieces. Any labels are ignored.

    `note` is called once for a table, when its guesses and counts are complete.
    """
    if not _is_svmlight(source, model, layout):
        for table in table_batches(source, options, _expected_names(model)):
            yield _features(table, model)
        note(table)
    elif layout:
        form = model.n_features_in_, layout.zero_based, model._multilabel
        yield from svmlight_batches(source.stream, source.name, *form)
    else:  # only the whole file shows its index base
        yield _read_svmlight(source, model, layout, needs_labels=False)[0]


def read_test_data(
    source: DataSource,
    model: Any,
    layout: SvmlightLayout | None,
    options: TableOptions,
    mapping: Mapping[str, str],
    note: Callable[[TextTable], None],
) -> tuple[ArrayLike, Indices]:
    """X as the model expects it, and each row's class as its place in `model.classes_`."""
    if _is_svmlight(source, model, layout):
        X, labels = _read_svmlight(source, model, layout, needs_labels=True)
        return X, match_classes(labels.tolist(), model.classes_, source.name, mapping)
    table = read_table(source, options, _expected_names(model))
    X, labels = _features(table, model), _complete_labels(table, model)
    truth = match_classes(labels, model.classes_, source.name, mapping)
    note(table)  # last, so that a refusal is the only message
    return X, truth


def read_multilabel_test_data(
    source: DataSource, model: Any, layout: SvmlightLayout | None
) -> tuple[ArrayLike, sparse.csr_array]:
    """X as the model expects it, and a Y as wide as the file's own labels need."""
    if not (source.is_svmlight or _is_svmlight(source, model, layout)):
        raise ValueError(
            f"{source.name} is a table. A multi-label model is measured on an svmlight file."
        )
    X, Y = _read_svmlight(source, model, layout, needs_labels=True)
    if not Y.nnz:
        raise ValueError(f"{source.name} holds no labels. Add the true ones, or use predict.")
    if unseen := np.unique(Y.indices[Y.indices >= len(model.classes_)]).tolist():
        warnings.warn(
            f"{source.name} holds labels that the model never saw, which count as missed: "
            f"{listed(unseen)}.",
            stacklevel=2,
        )
    return X, Y


def _is_svmlight(source: DataSource, model: Any, layout: SvmlightLayout | None) -> bool:
    if hasattr(model, "feature_names_in_") or source.kind not in ("svmlight", "text"):
        return False
    if source.is_svmlight:
        return True
    # Lone features look like times of day, which this model could not take. Lone labels look like
    # a column of numbers, and only the layout tells them from one.
    lines = source.stream.peek().removeprefix(codecs.BOM_UTF8).splitlines()
    tokens = [token for line in lines if (token := _LONE_TOKEN.fullmatch(line))]
    return len(tokens) == len(lines) and bool(layout or any(token["value"] for token in tokens))


def _read_svmlight(
    source: DataSource, model: Any, layout: SvmlightLayout | None, needs_labels: bool
) -> tuple[ArrayLike, Any]:
    known_base = layout.zero_based if layout else None
    X, y, zero_based = read_svmlight(
        source.stream,
        source.name,
        model.n_features_in_,
        known_base,
        needs_labels,
        model._multilabel,
    )
    if zero_based and known_base is None:
        warnings.warn(
            f"{source.name} holds index 0, so it was read as counting from 0. This model does not "
            "record an index base: a file that lacks index 0 will be read from 1.",
            stacklevel=2,
        )
    return X, y


def _expected_names(model: Any) -> list[str]:
    positions = (f"#{j + 1}" for j in range(min(model.n_features_in_, MAX_COLUMNS)))
    return list(getattr(model, "feature_names_in_", positions))


def _features(table: TextTable, model: Any) -> ArrayLike:
    X = np.column_stack([_complete_numbers(table, column) for column in _match(table, model)[0]])
    if hasattr(model, "feature_names_in_"):
        return pl.from_numpy(X, list(model.feature_names_in_), orient="row")
    return X


def _complete_numbers(table: TextTable, column: str) -> Floats:
    numbers = as_numbers(table, column, Spelling("number"), table.options)
    if (is_missing := np.isnan(numbers)).any():
        place = table.locate(int(is_missing.argmax()), column)
        raise ValueError(f"{place}: the value is missing. Fill it in, or remove the row.")
    return numbers


def _complete_labels(table: TextTable, model: Any) -> list[object]:
    target = _match(table, model)[1]
    if target is None:
        raise ValueError(
            f"{table.source} needs the true labels as its one column besides the features."
        )
    labels = read_true_labels(table, target, table.options, model.classes_)
    if not labels.present.all():
        place = table.locate(int(labels.present.argmin()), target)
        problem = f"{place}: the label is missing. Fill it in, or remove the row."
        marks = usual_marks_in(table, target, table.options)
        raise ValueError(Message(problem, how_to_keep(marks, "label")))
    return labels.values.tolist()


def _match(table: TextTable, model: Any) -> tuple[list[str], str | None]:
    """The feature columns in the model's order, and the target if one column is left."""
    if table.has_header and hasattr(model, "feature_names_in_"):
        return _match_by_name(table, list(model.feature_names_in_))
    return _match_by_position(table, model.n_features_in_)


def _match_by_name(table: TextTable, names: list[str]) -> tuple[list[str], str | None]:
    found = table.find(names)
    if missing := [name for name in names if name not in found]:
        raise ValueError(
            f"{table.source} lacks {counted(len(missing), 'column')} that the model needs: "
            f"{listed(missing)}. Add or rename columns to match."
        )
    features = [found[name] for name in names]
    others = set(table.cells.columns).difference(features)
    return features, others.pop() if len(others) == 1 else None


def _match_by_position(table: TextTable, n_features: int) -> tuple[list[str], str | None]:
    columns = table.cells.columns
    if len(columns) not in (n_features, n_features + 1):
        raise ValueError(
            f"{table.source} has {counted(len(columns), 'column')}. The model needs its "
            f"{counted(n_features, 'feature')} in their order, with or without the target."
        )
    return columns[:n_features], columns[-1] if len(columns) > n_features else None
