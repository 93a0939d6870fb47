"""A model's query, once SQLite has shown that it answers as the model does."""

import sqlite3
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from maxmargin._decision import Decision, EachLabel
from maxmargin._messages import Either, Message, Setting
from maxmargin._models.checking import Answers, dense_probe, unnamed, wrong_answers
from maxmargin._models.sql import cells
from maxmargin._models.sql.decision import answers, stored_labels
from maxmargin._models.sql.dialects import SQLITE, dialect_named
from maxmargin._models.sql.names import table_path
from maxmargin._models.sql.query import Query, Written, too_large
from maxmargin._types import Array, Floats, Mask

MAX_WEIGHTS = 50_000  # SQLite's time to prepare a query grows as the square of its constants
_LONG = 100_000  # characters


class Probe(NamedTuple):
    """Generated rows, in two forms."""

    columns: Mapping[str, Array]  # as SQLite stores them
    X: Any  # as the model takes them
    exact: Mask | bool = False  # those that are scored with no rounding


def estimator_sql(model: Any, dialect: str, table: str) -> str:
    """For a model without a table, whose features are columns of numbers with no gaps."""
    if not hasattr(model, "feature_names_in_"):
        problem = "SQL reads columns by name, and this model's features have none. Fit it to "
        cure = Either("a data frame", "a table with a header")
        raise ValueError(Message(problem, cure, ", or use ", Setting("format", "onnx"), "."))
    names, decision = model.feature_names_in_.tolist(), model._decision
    coef, intercept = decision.folded_into(model)
    check_size(coef)

    def raw_scores(query: Query) -> list[str]:
        numbers = {j: cells.numbers(query, names[j]) for j in np.flatnonzero(coef.any(axis=0))}
        return [
            query.sum([query.number(b), *(f"{numbers[j]} * {query.number(w[j])}" for j in used)])
            for w, b, used in zip(coef, intercept, map(np.flatnonzero, coef), strict=True)
        ]

    def probe() -> Probe:
        rows = dense_probe(model)
        columns = dict(zip(names, rows.T, strict=True))
        return Probe(columns, rows, np.arange(len(rows)) == 0)

    return checked_sql(unnamed(model), decision, [], raw_scores, probe, dialect, table)


def check_size(coef: Floats) -> None:
    if (weights := np.count_nonzero(coef)) > MAX_WEIGHTS:
        problem = f"An SQL export holds at most {MAX_WEIGHTS:,} weights that are not zero"
        raise too_large(f"{problem}, and this model has {weights:,}.")


def checked_sql(
    model: Any,
    decision: Decision,
    ids: list[str],
    raw_scores: Callable[[Query], list[str]],
    probe: Callable[[], Probe],
    dialect_name: str,
    table: str,
) -> str:
    """SQLite runs its own query as it stands. For another dialect it runs the same steps."""

    def write(query: Query) -> Written:
        return query.select(ids, answers(query, raw_scores(query), decision, model.classes_))

    dialect = dialect_named(dialect_name)
    written = write(Query(dialect, table_path(table, dialect)))
    tried = written if dialect is SQLITE else write(Query(SQLITE, ["data"], is_stand_in=True))
    columns, X, exact = probe()
    try:
        rows = [row[len(ids) :] for row in _run(tried, columns)]
    except sqlite3.Error as error:
        raise ValueError(
            f"SQLite {sqlite3.sqlite_version} could not run the query ({error}), so nothing was "
            "written. The check needs SQLite 3.38 or later, with its mathematical functions."
        ) from error
    found, winners = _answers_in(rows, decision, model.classes_)
    if wrong := wrong_answers(found, model, X, decision.cutoff, exact, winners):
        raise ValueError(
            f"SQLite {sqlite3.sqlite_version} does not reproduce the model's "
            f"{' or '.join(wrong)}, so nothing was written."
        )
    if dialect.advice_if_long and len(written.sql) > _LONG:
        warnings.warn(dialect.advice_if_long, stacklevel=2)
    return written.sql


def _run(query: Written, columns: Mapping[str, Array]) -> list[Any]:
    """The IDs are left empty. A query that reads no column still needs rows."""
    rows = len(next(iter(columns.values())))
    inputs = query.inputs or {"": "unread"}
    values = [columns[name].tolist() if name in columns else [None] * rows for name in inputs]
    with closing(sqlite3.connect(":memory:")) as database:
        if query.schema.lower() not in ("", '"main"', '"temp"'):
            database.execute(f"ATTACH ':memory:' AS {query.schema}")
        database.execute(f"CREATE TABLE {query.table} ({', '.join(inputs.values())})")
        insert = f"INSERT INTO {query.table} VALUES ({', '.join('?' * len(inputs))})"
        database.executemany(insert, zip(*values, strict=True))
        return database.execute(query.sql).fetchall()


def _answers_in(rows: Sequence[Any], decision: Decision, classes: Array) -> tuple[Answers, Any]:
    """The answers, and which of the model's scores they hold."""
    figures = np.array([row[1:] for row in rows], np.float64)
    n_scores = 1
    winners: Any = slice(None)
    if isinstance(decision, EachLabel):
        n_scores, names = len(classes), np.arange(len(classes)).astype(str)
        labels = np.array([np.isin(names, row[0].split()) for row in rows])
    else:
        place_of = {label: place for place, label in enumerate(stored_labels(classes))}
        places = np.array([place_of.get(row[0], -1) for row in rows])
        labels = np.array([*classes.astype(object), None])[places]
        if decision.positive is None:
            winners = np.arange(len(rows))[:, None], places[:, None]
    chances = figures[:, n_scores:] if decision.link else None
    return Answers(labels, figures[:, :n_scores], chances), winners
