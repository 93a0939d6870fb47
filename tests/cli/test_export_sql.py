"""`export --format sql`: its flags, its output, and models without a table."""

import io
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from command_line import output, predictions, refusal
from databases import DIALECTS, assert_reproduced, fetched, in_sqlite, scored, sql_of
from generated_tables import members
from numpy.testing import assert_allclose

from maxmargin import LinearSVM, LogisticRegression, fit_table, load, save
from maxmargin._cli import exporting
from maxmargin._models.sql import export as sql_export

RANDOM = np.random.default_rng(0)
PLACES = np.arange(120) % 4
X = pl.from_numpy(RANDOM.normal(size=(4, 5))[PLACES] + 1.5 * RANDOM.normal(size=(120, 5)))
# Zeros tie, and the far rows underflow every sigmoid but one.
NEW_ROWS = pl.concat([X[:1] * 0.0, X[:50], X[:20] * 1e4])
MEMBERS = members(120).drop("note")


@pytest.fixture(scope="module")
def table_model():
    return fit_table(MEMBERS, loss="logistic", C=1)


@pytest.fixture
def _saved(table_model):
    save(table_model, "m")


def with_weights(coef):
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = coef, coef[:, 0], np.arange(max(len(coef), 2))
    model.n_features_in_ = coef.shape[1]
    model.feature_names_in_ = np.array([f"column_{j}" for j in range(coef.shape[1])], object)
    return model


@pytest.mark.usefixtures("_saved")
def test_the_query_returns_what_predict_writes():
    MEMBERS.write_csv("t.csv")
    sql = output("export m --format sql")
    found = pd.DataFrame(in_sqlite(sql, MEMBERS))
    pd.testing.assert_frame_equal(found, predictions("predict m t.csv"), rtol=0, atol=1e-9)
    assert output("export m --format sql --dialect SQLite --table data -o m.sql") == ""
    load("m").export("python.sql")
    assert Path("m.sql").read_bytes() == Path("python.sql").read_bytes() == sql.encode()


@pytest.mark.usefixtures("_saved")
def test_a_dialect_has_other_spellings():
    assert output("export m --format sql --dialect PostgreSQL") == sql_of(load("m"), "postgres")
    sql = output("export m --format sql --dialect bigquery --table `my-project.sales.members`")
    assert "FROM `my-project`.`sales`.`members` AS t" in sql


@pytest.mark.usefixtures("_saved")
@pytest.mark.parametrize("table", ["crm.members", '"crm"."a.""b"""', "main.members", "Step_1"])
def test_a_table_may_have_a_schema_or_the_name_of_a_step(table):
    with closing(sqlite3.connect(":memory:")) as database:
        MEMBERS.to_pandas().to_sql("loaded", database)
        database.execute("ATTACH ':memory:' AS crm")
        database.execute(f"CREATE TABLE {table} AS SELECT * FROM loaded")
        found = fetched(database.execute(output("export m --format sql --table", table)))
    assert found["prediction"] == load("m").predict(MEMBERS).tolist()


@pytest.mark.usefixtures("_saved")
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("sql --dialect oracle", "--dialect must be one of 'sqlite', 'duckdb', 'postgres', 'big"),
        ("sql --table a.b.c", "--table must be a name, or up to 2 with points between them"),
        ("sql --table a..b", "--table must be a name"),
        ("sql --table=", "--table must be a name"),
        ("sql --dialect bigquery --table a`b", "BigQuery can have no table named 'a`b'"),
        ("sql --sparse-input", "Leave out --sparse-input"),
        ("onnx -o out --dialect duckdb", "--dialect is only for SQL"),
        ("liblinear -o out --table data", "--table is only for SQL"),
        ("onnx", "Name the file to write, with -o"),
    ],
)
def test_bad_flags_are_named(flags, message):
    assert message in refusal(f"export m --format {flags}")
    assert not Path("out").exists()


@pytest.mark.usefixtures("_saved")
def test_the_extra_is_named_when_it_is_absent(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("maxmargin._models.sql.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    assert "pip install 'maxmargin[sql]'" in refusal("export m --format sql")


@pytest.mark.usefixtures("_saved")
def test_a_name_that_a_terminal_would_obey_is_not_printed_there(monkeypatch):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", terminal := Terminal(io.BytesIO()))
    with pytest.raises(ValueError, match="a terminal might obey"):
        exporting.export(Path("m"), "sql", None, table="\x1b[2J")
    assert not terminal.buffer.getvalue()
    exporting.export(Path("m"), "sql", None)
    assert terminal.buffer.getvalue().startswith(b"WITH")


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "model",
    [
        LinearSVM(multi_class="ovo"),
        LinearSVM(multi_class="ovo", fit_intercept=False),
        LinearSVM(probability=True),
        LinearSVM(probability=True, multi_class="ovo"),
        LogisticRegression(),
        LogisticRegression(multi_class="ovr"),
    ],
    ids=repr,
)
def test_an_estimator_reads_the_columns_that_its_features_name(model, n_classes):
    model.fit(X, PLACES % n_classes)
    for dialect in DIALECTS:
        assert_reproduced(model, NEW_ROWS, dialect)


@pytest.mark.parametrize("labels", [[False, True], [-1, 2**40], [1.0, 2.0], ["1", "b"]], ids=str)
def test_labels_keep_their_type(labels):
    model = LogisticRegression().fit(X, np.array(labels)[PLACES % 2])
    found = assert_reproduced(model, X, "duckdb")
    assert set(map(repr, found["prediction"])) == set(map(repr, labels))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_several_labels_for_a_row(dialect):
    model = LogisticRegression().fit(X, (X[:, :3].to_numpy() + X[:, 2:].to_numpy() > 0).astype(int))
    labels, *figures = (found := scored(model, X, dialect)).values()
    assert list(found)[1:] == [f"{one}_{k}" for one in ("score", "probability") for k in range(3)]
    assert labels == [" ".join(map(str, np.flatnonzero(row))) for row in model.predict(X)]
    expected = np.hstack([model.decision_function(X), model.predict_proba(X)])
    assert_allclose(np.transpose(figures), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_more_classes_than_a_function_has_arguments(dialect):
    assert_reproduced(with_weights(RANDOM.normal(size=(130, 5))), X, dialect)


@pytest.mark.parametrize("n_scores", [1, 3])
def test_a_model_that_reads_no_column_still_answers_each_row(n_scores):
    assert_reproduced(with_weights(np.zeros((n_scores, 5))), X, "sqlite")


def test_an_estimator_takes_no_gaps():
    with pytest.raises(sqlite3.OperationalError, match="no finite number: NULL"):
        scored(with_weights(np.ones((1, 5))), X.with_columns(column_2=np.nan), "sqlite")


def test_features_without_names_are_refused():
    save(LinearSVM().fit(X.to_numpy(), PLACES), "m")
    assert "this model's features have none" in refusal("export m --format sql")


def test_a_long_query_for_postgres_comes_with_advice():
    with pytest.warns(UserWarning, match="SET jit = off"):
        sql_of(with_weights(np.ones((1, 300))), "postgres")


def test_limits_count_only_the_weights_in_use(monkeypatch):
    with pytest.raises(ValueError, match=r"needs 1,700 columns at once.*PostgreSQL is 1,664"):
        sql_of(with_weights(np.ones((1, 1700))), "postgres")
    with pytest.raises(ValueError, match=r"needs 2,001 columns at once.*an SQL export is 2,000"):
        sql_of(with_weights(np.ones((1, 2001))), "duckdb")
    with pytest.raises(ValueError, match="BigQuery allows 1,048,576"):
        sql_of(with_weights(np.ones((30, 1200)) / 3), "bigquery")
    monkeypatch.setattr(sql_export, "MAX_WEIGHTS", 3)
    assert sql_of(with_weights(np.eye(3, 5000))).count(" AS number_") == 3
    with pytest.raises(ValueError, match="at most 3 weights that are not zero"):
        sql_of(with_weights(np.eye(4)))
