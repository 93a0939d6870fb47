"""Features and labels from a file of either kind, to train a model or to line up with one."""

import re
import warnings
from typing import Any, NamedTuple

import polars as pl

from maxmargin._formats.files import FilePath, name_of, open_unpacked
from maxmargin._formats.labels import as_classes, match_classes
from maxmargin._formats.layouts import Layout, SvmlightLayout, TableLayout
from maxmargin._formats.svmlight import looks_like_svmlight, read_svmlight
from maxmargin._formats.table_values import read_labels, read_numbers
from maxmargin._formats.text_table import TextTable, read_text_table
from maxmargin._formats.wording import counted, listed, quoted
from maxmargin._types import Array, ArrayLike, Indices

_LONE_LABELS = re.compile(rb"([-+.\d]*+ *+[\r\n])*+[-+.\d]* *")


class TableOptions(NamedTuple):
    """What the user says of a table, where the file itself is ambiguous."""

    header: bool | None
    decimal_comma: bool


def read_training_data(
    path: FilePath, target: str | None, zero_based: bool, options: TableOptions
) -> tuple[ArrayLike, Array, Layout]:
    """X, y and the file's layout. A table's target is a name or position, or else is last."""
    name = name_of(path)
    with open_unpacked(path) as stream:
        if looks_like_svmlight(stream.peek()):
            if target is not None:
                raise ValueError(f"{name} is an svmlight file, labels first. Leave out --target.")
            X, y, zero_based = read_svmlight(stream, name, None, zero_based or None)
            return X, as_classes(y, X.shape[1], name), SvmlightLayout(zero_based)
        table = read_text_table(stream, name, options.header)

    columns = table.cells.columns
    if len(columns) < 2:
        raise ValueError(
            f"{name} has one column. It needs features and a target, separated by commas, "
            "semicolons, tabs, bars or spaces, or else svmlight rows: label index:value ..."
        )
    target = columns[-1] if target is None else _find_column(table, target)
    features = [column for column in columns if column != target]
    X = read_numbers(table, features, options.decimal_comma)
    y = as_classes(read_labels(table, target), len(features), f"{name}, column {quoted(target)}")
    layout = TableLayout(target, columns.index(target))
    return pl.from_numpy(X, features, orient="row") if table.has_header else X, y, layout


def read_features(
    path: FilePath, model: Any, layout: Layout | None, options: TableOptions
) -> ArrayLike:
    """X as the model expects it. Any labels are ignored."""
    return _read_for_model(path, model, layout, options, labelled=False)[0]


def read_test_data(
    path: FilePath, model: Any, layout: Layout | None, options: TableOptions
) -> tuple[ArrayLike, Indices]:
    """X as the model expects it, and each row's class as its place in `model.classes_`."""
    X, labels = _read_for_model(path, model, layout, options, labelled=True)
    return X, match_classes(labels, model.classes_, name_of(path))


def _read_for_model(
    path: FilePath, model: Any, layout: Layout | None, options: TableOptions, labelled: bool
) -> tuple[ArrayLike, list[object]]:
    name = name_of(path)
    names = list(getattr(model, "feature_names_in_", []))
    with open_unpacked(path) as stream:
        head = stream.peek()
        # Rows with no features at all are lone labels, which only the layout tells from a table.
        lone_labels = isinstance(layout, SvmlightLayout) and _LONE_LABELS.fullmatch(head)
        if looks_like_svmlight(head) or lone_labels:
            if names or isinstance(layout, TableLayout):
                raise ValueError(f"{name} is an svmlight file. This model needs a table.")
            known_base = layout.zero_based if layout else None
            X, y, zero_based = read_svmlight(stream, name, model.n_features_in_, known_base)
            if zero_based and known_base is None:
                warnings.warn(
                    f"{name} holds index 0, so it was read as counting from 0. This model does not "
                    "record an index base: a file that lacks index 0 will be read from 1.",
                    stacklevel=2,
                )
            return X, y.tolist()
        table = read_text_table(stream, name, options.header)

    table_layout = layout if isinstance(layout, TableLayout) else None
    if names and table.has_header:
        features, target = _match_by_name(table, names, table_layout)
    else:
        features, target = _match_by_position(table, model.n_features_in_, table_layout)
    X = read_numbers(table, features, options.decimal_comma)
    labels = []
    if labelled:
        if target is None:
            wanted = quoted(table_layout.target) if table_layout else "after the features"
            raise ValueError(f"{name} lacks the true labels. Add them as the column {wanted}.")
        labels = read_labels(table, target).tolist()
    return pl.from_numpy(X, names, orient="row") if names else X, labels


def _find_column(table: TextTable, wanted: str) -> str:
    if found := table.find([wanted]):
        return found[wanted]
    if wanted.isdecimal() and int(wanted) in table.positions:
        return table.positions[int(wanted)]
    raise ValueError(
        f"{table.source} has no column {quoted(wanted)}. Give a position from 1 to "
        f"{max(table.positions)}, or one of {listed(table.cells.columns, most=30)}."
    )


def _match_by_name(
    table: TextTable, names: list[str], layout: TableLayout | None
) -> tuple[list[str], str | None]:
    """The feature columns in the model's order, and the target if the table has it."""
    found = table.find([*names, layout.target] if layout else names)
    if missing := [name for name in names if name not in found]:
        raise ValueError(
            f"{table.source} lacks {counted(len(missing), 'column')} that the model needs: "
            f"{listed(missing)}. Add or rename columns to match."
        )
    features = [found[name] for name in names]
    if layout:
        return features, found.get(layout.target)
    others = set(table.cells.columns).difference(features)
    return features, others.pop() if len(others) == 1 else None


def _match_by_position(
    table: TextTable, n_features: int, layout: TableLayout | None
) -> tuple[list[str], str | None]:
    """The feature columns, and the target if there is one column more than those."""
    columns = table.cells.columns
    if len(columns) not in (n_features, n_features + 1):
        raise ValueError(
            f"{table.source} has {counted(len(columns), 'column')}. The model needs its "
            f"{counted(n_features, 'feature')} in their order, with or without the target."
        )
    if len(columns) == n_features:
        return columns, None
    target = columns[layout.target_index if layout else -1]
    return [column for column in columns if column != target], target
