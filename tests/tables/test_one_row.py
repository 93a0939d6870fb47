"""A row gets one answer: alone or in company, typed or as text, as a dict, a frame or a file."""

import csv
import datetime as dt
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from generated_tables import blobs, fit, members, seasons
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import maxmargin
from maxmargin._readers.sources import DataSource
from maxmargin._readers.tables.reading import read_table, table_of_frame
from maxmargin._readers.text_table import TableOptions

LATER = members(30, seed=1)
ROW = LATER.row(0, named=True)

# Each column's way of writing a value. They mix conventions, as tables joined by hand do.
WRITERS = {
    "plain": lambda number: f"{number:.3f}",
    "dollars": lambda number: f"${number:,.0f}",
    "german": lambda number: f"{number:,.1f}".translate({44: 46, 46: 44}).removesuffix(",0"),
    "british": "{:%d/%m/%Y}".format,
    "american": "{:%m/%d/%Y}".format,
    "dotted": "{:%m.%d.%Y}".format,
    "moment": "{:%Y-%m-%d %H:%M}".format,
    "size": str,
    "note": str,
}
SIZES = ["1.5", "2,5", "01/02/2020", "Large"]
DAYS = st.dates(dt.date(2020, 1, 1), dt.date(2023, 12, 31))
VALUES = {
    "plain": st.integers(-3000, 3000).map(lambda whole: whole / 1000),
    "dollars": st.integers(0, 9000),
    "german": st.integers(0, 18_000).map(lambda whole: whole / 2),
    "british": DAYS,
    "american": DAYS,
    "dotted": DAYS,
    "moment": st.integers(0, 2_000_000).map(
        lambda k: dt.datetime(2020, 1, 1) + dt.timedelta(0, 60 * k)
    ),
    "size": st.sampled_from([*SIZES, " LARGE ", "unseen", "NA"]),
    "note": st.lists(st.sampled_from(["red", "Blue", "GREEN", "zebra", "日本"])).map(" ".join),
}
ROWS = st.fixed_dictionaries({name: st.one_of(one, one, st.none()) for name, one in VALUES.items()})


def as_text(row):
    return {name: None if one is None else WRITERS[name](one) for name, one in row.items()}


@pytest.fixture(scope="module")
def mixed():
    rng, start = np.random.default_rng(0), dt.datetime(2020, 1, 1)
    rows = [
        {
            "plain": rng.normal(),
            "dollars": rng.integers(9000),
            "german": rng.integers(18_000) / 2,
            **{name: start + dt.timedelta(rng.uniform(0, 1400)) for name in list(WRITERS)[3:7]},
            "size": rng.choice(SIZES),
            "note": " ".join(rng.choice(["red", "blue", "green", "日本"], 3)),
        }
        for _ in range(300)
    ]
    frame = pl.DataFrame(map(as_text, rows))
    frame = frame.with_columns(
        y=np.digitize([row["plain"] + rng.normal() for row in rows], [-1, 1])
    )
    roles = {"size": "category", "note": "text"}
    model = maxmargin.fit_table(frame, "y", roles=roles, loss="logistic", C=1.0)
    assert len(model.encoding.features) == len(WRITERS)
    return model


def by_polars(model, table):
    return model.decision.scores(model.raw_scores(model.inputs(table)))


def from_file(model, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["n", *rows[0]])
    writer.writeheader()
    writer.writerows({"n": "row"} | row for row in rows)
    source = DataSource(
        "x.csv", io.BufferedReader(io.BytesIO(text.getvalue().encode())), "text", None
    )
    return by_polars(model, read_table(source, TableOptions(), model.heading.names))


@settings(max_examples=30)
@given(st.lists(ROWS, min_size=1, max_size=4))
def test_a_row_scores_alike_to_the_last_digit(mixed, typed):
    text, scores = list(map(as_text, typed)), mixed.decision_function
    expected = np.concatenate([scores(row) for row in typed])
    assert_array_equal(np.concatenate([scores(row) for row in text]), expected)
    assert_array_equal(scores([*typed, *text]), np.tile(expected, (2, 1)))
    for rows in typed, text:
        frame = pl.DataFrame(rows)
        for one in frame, frame.to_arrow(), frame.to_pandas(), pd.DataFrame(rows):
            assert_array_equal(scores(one), expected)
        assert_array_equal(by_polars(mixed, table_of_frame(frame)), expected)
    assert_array_equal(from_file(mixed, text), expected)
    assert_array_equal(from_file(mixed, text[:1]), expected[:1])


@pytest.mark.parametrize("curves", [False, True])
def test_scores_are_the_estimators_in_a_batch_of_any_size(curves):
    frame = seasons(1500)
    model = maxmargin.fit_table(frame, "y", curves=curves, pairs=int(curves), C=1.0)
    assert bool(model.encoding.shapes) == curves
    inputs = model.inputs_of(frame)
    expected = model.estimator.decision_function(model.encoding.transform(inputs))
    assert_allclose(model.raw_scores(inputs)[:, 0], expected, atol=1e-12)
    whole = model.decision_function(frame)
    assert_array_equal(model.decision_function(frame[:7]), whole[:7])
    assert_array_equal(
        [model.decision_function(row)[0] for row in frame.to_dicts()[:50]], whole[:50]
    )


def test_a_row_that_shows_a_new_convention_is_read_by_it():
    days = [dt.date(2020, 1, 1) + dt.timedelta(7 * k) for k in range(60)]
    written = {"start": map(WRITERS["british"], days), "end": map(WRITERS["british"], days[::-1])}
    frame = pd.DataFrame(written | {"y": [k > 30 or k % 3 == 0 for k in range(60)]})
    scores = fit(frame, target="y").model.decision_function
    american = {"start": "01/02/2020", "end": "02/25/2020"}
    british = {"start": "01/02/2020", "end": "25/02/2020"}
    january, february = (
        {"start": dt.date(2020, *day), "end": "2020-02-25"} for day in [(1, 2), (2, 1)]
    )
    assert_array_equal(scores([american, british]), scores([january, february]))
    assert_array_equal(scores(pd.DataFrame([american] * 2)), scores([january] * 2))


@pytest.mark.parametrize(
    ("column", "given", "same"),
    [
        ("fee", np.float32(61.1), 61.1),
        ("fee", Decimal("61.10"), " 61.1 "),
        ("fee", np.int8(61), "€61"),
        ("fee", np.nan, None),
        ("fee", pd.NA, "N/A"),
        ("fee", Decimal("NaN"), ""),
        ("joined", np.datetime64("2021-03-04"), "4 March 2021"),
        ("joined", pd.Timestamp("2021-03-04 01:00", tz="+01:00"), dt.date(2021, 3, 4)),
        ("joined", pd.NaT, np.datetime64("NaT", "D")),
        ("plan", np.str_("PLUS"), "Plus"),
        ("plan", b"Plus", "Plus"),
        ("note", None, float("nan")),
    ],
)
def test_any_type_of_value(members_fit, column, given, same):
    scores = members_fit.model.decision_function
    assert scores(ROW | {column: given}) == scores(ROW | {column: same}) != scores(ROW)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_a_float32_is_the_number_that_it_prints_as(members_fit, dtype):
    model, frame = members_fit.model, LATER.to_pandas().astype({"fee": dtype})
    assert_array_equal(model.decision_function(frame), model.decision_function(LATER))
    assert_array_equal(by_polars(model, table_of_frame(frame)), model.decision_function(LATER))


@pytest.mark.parametrize("library", [pl.DataFrame, pd.DataFrame])
def test_levels_that_are_stored_dates_match_however_they_print(library):
    moments = [dt.datetime(2020, 1, 10), dt.datetime(2020, 1, 10, 10), dt.datetime(2020, 1, 10, 1)]
    frame = library({"when": moments * 20, "y": [0, 1, 2] * 20})
    with pytest.warns(UserWarning, match="when"):
        model = maxmargin.fit_table(frame, "y", roles={"when": "category"}, C=1.0)
    rows = [{"when": one} for one in (*moments, dt.date(2020, 1, 10), "2020-01-10T10:00")]
    assert model.predict(rows).tolist() == [0, 1, 2, 0, 1]


@pytest.mark.parametrize(
    "levels",
    [
        [1e-7, 1.5e-5, 1e22],
        [dt.timedelta(seconds=one) for one in (0.1, 0.7, 90)],
        [0.0, 1.0, 2.5],
    ],
)
def test_levels_that_are_stored_fractions_match_however_they_print(levels):
    frame = pl.DataFrame({"x": levels * 20, "y": [0, 1, 2] * 20})
    model = fit(frame, target="y", roles={"x": "category"}).model
    model.predict({"x": -0.0})  # which must not be remembered as 0.0
    for rows in frame, frame.to_dicts(), frame.to_pandas().astype("category"):
        assert model.predict(rows).tolist() == frame["y"].to_list()


def test_without_a_header_keys_are_numbers_in_any_order():
    X = np.random.default_rng(0).normal(size=(200, 12))
    frame = pd.DataFrame(X).assign(y=X @ np.arange(12) > 0).set_axis(range(13), axis=1)
    scores, cells = fit(frame, target="13").model.decision_function, list(enumerate(X[0]))[::-1]
    for name in int, str, "column_{}".format, lambda j: f"#{j + 1}":
        assert scores({name(j): cell for j, cell in cells}) == scores(frame)[0]
    with pytest.raises(ValueError, match="lacks 1 column that the model needs: '#6'"):
        scores({j: 1.0 for j in range(13) if j != 5})
    with pytest.raises(ValueError, match="the training table had no header"):
        scores(dict(zip("abcdefghijkl", X[0], strict=True)))
    assert scores(pd.DataFrame(X[:1], columns=[*"lkjihgfedcba"])) == scores(frame)[0]


def test_a_column_that_is_not_read_can_settle_a_date(members_fit):
    scores = members_fit.model.decision_function
    row = ROW | {"joined": "01/02/2021", "seen": "25/03/2021"}
    assert (
        scores(row) == scores(pd.DataFrame([row] * 2))[0] == scores(ROW | {"joined": "2021-02-01"})
    )


def test_marks_of_the_fit_apply_to_stored_numbers():
    frame = blobs(60).with_columns(x0=blobs(60)["x0"].scatter([0, 1], -999))
    scores = maxmargin.fit_table(frame, "y", missing=["x0=-999"], C=1.0).decision_function
    row = frame.row(5, named=True)
    assert scores(row | {"x0": -999}) == scores(row | {"x0": -999.0}) == scores(row | {"x0": None})
    assert scores(row | {"x1": -999}) != scores(row | {"x1": None})


def test_the_forms_of_a_row(members_fit):
    model = members_fit.model
    shouted = {name.upper(): one for name, one in reversed(ROW.items())} | {"extra": [1, 2]}
    for row in shouted, [ROW], (ROW,), LATER.to_pandas().iloc[0], LATER[0]:
        assert_array_equal(model.predict_proba(row), model.predict_proba(LATER)[:1])
    assert model.predict([]).shape == (0,)
    assert model.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        ([ROW, {"fee": 1}], ValueError, "row 2 lacks 4 columns that the model needs: 'age'"),
        ({}, ValueError, "lacks 5 columns"),
        ([ROW, ROW | {"fee": "cheap"}], ValueError, "row 2, column 'fee': 'cheap' is not a finite"),
        (ROW | {"fee": np.inf}, ValueError, "'inf' is not a finite number"),
        (ROW | {"fee": 10**400}, ValueError, "is not a finite number"),
        (ROW | {"fee": True}, ValueError, "'True' is not a finite number"),
        (ROW | {"joined": "01/02/2021"}, ValueError, "could have the day or the month first"),
        (ROW | {"note": "a" * 2**21}, ValueError, "the limit is 1,048,576"),
        (ROW | {"plan": ["Plus"]}, TypeError, "column 'plan': a cell holds one value, not a list"),
        (LATER.to_dict(), TypeError, "give a list of dicts or a frame"),
        ([list(ROW.values())], TypeError, "must be a dict, not list"),
        (np.ones((2, 5)), TypeError, "a dict, a list of dicts, or"),
        ("later.csv", TypeError, "not str"),
    ],
)
def test_bad_rows_are_named(members_fit, rows, error, message):
    with pytest.raises(error, match=message):
        members_fit.model.predict(rows)


def test_what_is_remembered_is_bounded(monkeypatch):
    monkeypatch.setattr("maxmargin._tables.records._MOST_KNOWN", 10)
    model = fit(members(200), target="left").model
    model.predict([ROW | {"plan": f"plan {k}"} for k in range(50)])
    assert len(model._records._known) <= 10


def test_many_threads_share_a_new_model(members_fit, tmp_path, monkeypatch):
    monkeypatch.setattr("maxmargin._tables.records._MOST_KNOWN", 10)
    maxmargin.save(members_fit.model, tmp_path / "m")
    model = maxmargin.load(tmp_path / "m")
    with ThreadPoolExecutor(8) as pool:
        scores = list(pool.map(model.decision_function, [*LATER.to_dicts(), LATER] * 8))
    assert_array_equal(np.concatenate(scores), np.tile(model.decision_function(LATER), 16))


AFTER_A_FORK = """
import multiprocessing, sys
import maxmargin, numpy as np, polars as pl

def in_a_child(job):
    child = multiprocessing.get_context("fork").Process(target=job)
    child.start(), child.join(60), child.kill()
    assert child.exitcode == 0, job.__name__

def evaluate():
    assert model.evaluate(sys.argv[2])["rows"] == 1000

def serve():
    for rows in forms:
        assert np.array_equal(model.decision_function(rows), expected)
    for job in model.evaluate, maxmargin.fit_table:
        assert refused(job, forms[1]) and refused(job, sys.argv[2])
    assert refused(lambda path: maxmargin.fit_table(path, memory_limit="1GB"), parquet)
    assert refused(lambda X: maxmargin.LinearSVM().fit(X, np.arange(1000) % 2), fees)

def refused(job, data):
    try:
        job(data)
    except RuntimeError as error:
        return "get_context('spawn')" in str(error)

def fork_again():
    in_a_child(serve)

model = maxmargin.load(sys.argv[1])
model.predict({"fee": "$1", "age": 2, "joined": "3 May 2021", "plan": "x", "note": "y z"})
in_a_child(evaluate)  # a dict does not start Polars's threads
frame = pl.read_csv(sys.argv[2])
forms = frame, frame.to_pandas(), frame.to_arrow(), frame.to_dicts()
expected, fees = model.decision_function(frame), frame.select("fee", twice="fee")
frame.write_parquet(parquet := sys.argv[2] + ".parquet")
in_a_child(fork_again)
"""
IMPORTED_AFTER_A_FORK = """
import multiprocessing, sys
import polars as pl

def serve(rows, polars_works):
    import maxmargin
    assert len(maxmargin.load(sys.argv[1]).predict(rows)) == 1000
    assert sys.modules["maxmargin._forks"].polars_works() == polars_works

for polars_works in True, False:
    cells = {"fee": 1, "age": 2, "joined": "3 May 2021", "plan": "x", "note": "y", "more": 0}
    rows = pl.DataFrame([cells] * 1000) if polars_works else pl.read_csv(sys.argv[2])
    child = multiprocessing.get_context("fork").Process(target=serve, args=(rows, polars_works))
    child.start(), child.join(60), child.kill()
    assert child.exitcode == 0, polars_works
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's threads")
@pytest.mark.parametrize("program", [AFTER_A_FORK, IMPORTED_AFTER_A_FORK], ids=["early", "late"])
def test_a_forked_child_serves_every_form_and_refuses_the_rest(members_fit, tmp_path, program):
    paths = tmp_path / "m", tmp_path / "later.csv"
    maxmargin.save(members_fit.model, paths[0])
    members(1000, seed=2).write_csv(paths[1])
    done = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
