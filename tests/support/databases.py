"""Running an exported query in SQLite and in DuckDB, on tables loaded as users load them."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import polars as pl
from numpy.testing import assert_allclose

from maxmargin._api.exports import export

DIALECTS = "sqlite", "duckdb"


def sql_of(model, dialect="sqlite", table=None):
    return export(model, None, "sql", dialect=dialect, table=table)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def fetched(cursor):
    """The result's columns, by name."""
    names = [column[0] for column in cursor.description]
    return dict(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))


def in_sqlite(sql, frame, table="data"):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_pandas().to_sql(table, database, index=False)
        return fetched(database.execute(sql))


def in_duckdb(sql, frame, table="data"):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET TimeZone = 'America/New_York'")  # which must make no difference
        database.register("loaded", frame.to_arrow())
        database.execute(f"CREATE TABLE {quoted(table)} AS FROM loaded")
        return fetched(database.execute(sql))


ENGINES = {"sqlite": in_sqlite, "duckdb": in_duckdb}


def scored(model, frame, dialect):
    return ENGINES[dialect](sql_of(model, dialect), frame)


def assert_agrees(found, model, rows):
    """The labels are equal, and the scores and probabilities within 1e-9."""
    labels, scores = model.predict(rows), model.decision_function(rows)
    assert found["prediction"] == labels.tolist()
    if scores.ndim == 2:
        scores = scores[np.arange(len(labels)), np.searchsorted(model.classes_, labels)]
    assert_allclose(found["score"], scores, rtol=0, atol=1e-9, equal_nan=False)
    chances = [column for name, column in found.items() if name.startswith("probability_")]
    if hasattr(model, "predict_proba"):
        assert_allclose(np.transpose(chances), model.predict_proba(rows), rtol=0, atol=1e-9)
    else:
        assert not chances


def assert_reproduced(model, stored, dialect, rows=None):
    """The model reads `rows`, if the database stores them otherwise."""
    found = scored(model, stored, dialect)
    assert_agrees(found, model, stored if rows is None else rows)
    return found


def with_gaps_and_strangers(frame, model, seed=0):
    """A tenth of each column is missing, and a tenth of each category's text is unseen."""
    rng, columns = np.random.default_rng(seed), []
    for name, role, _ in model.columns:
        if role != "ignored":
            draws, cells = pl.Series(rng.random(len(frame))), pl.col(name)
            if role == "category" and frame[name].dtype == pl.String:
                cells = pl.when(draws < 0.9).then(cells).otherwise(pl.lit("it's \\ new; --"))
            columns.append(pl.when(draws > 0.1).then(cells).alias(name))
    return frame.with_columns(columns)
