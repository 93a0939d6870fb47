"""A table model's query gives the model's answers, in SQLite and in DuckDB."""

import warnings
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot
from databases import (
    DIALECTS,
    ENGINES,
    assert_agrees,
    assert_reproduced,
    fetched,
    scored,
    sql_of,
    with_gaps_and_strangers,
)
from generated_tables import blobs, fit, members, seasons
from scipy.special import expit

from maxmargin import LinearSVM, LogisticRegression, fit_table, load
from maxmargin._models.sql.dialects import dialect_named
from maxmargin._models.sql.query import Query
from maxmargin._tables.columns.axes import Knots, Levels
from maxmargin._tables.columns.number import Scaling
from maxmargin._tables.columns.shapes import Fitted

RELEASED = Path(__file__).parents[1] / "promises/release_1698b17/models"
HOSTILE = [
    "it's",
    'say "no"',
    "back\\slash\\",
    "two\nlines",
    "x'); DROP TABLE data; --",
    "/* open",
    "? $1 :a %s 5%",
    "{0} `b` [c]",
    "\x1b[2J\x9b\u202e.",
    "Ünï 中文 😀",
]


@pytest.fixture(params=DIALECTS)
def dialect(request):
    return request.param


def quick(frame, target=None, **settings):
    with warnings.catch_warnings(action="ignore"):
        return fit_table(frame, target, **{"loss": "logistic", "C": 1} | settings)


@cache
def with_levels(*levels, **settings):
    """A model of one category, in which each level has a score of its own."""
    rng, cells = np.random.default_rng(0), list(levels) * 8
    frame = pl.DataFrame({"c": cells, "x": rng.normal(size=len(cells))})
    frame = frame.with_columns(y=rng.integers(2, size=len(cells)))
    return quick(frame, roles={"c": "category"}, **settings)


def cells(values):
    return pl.DataFrame({"c": values}).with_columns(x=0.5)


@cache
def of_members():
    return quick(members(200).drop("note"))


def test_numbers_dates_and_categories_with_gaps_and_unseen_levels(dialect):
    later = with_gaps_and_strangers(members(80, seed=1), of_members())
    found = assert_reproduced(of_members(), later, dialect)
    assert list(found) == ["member_id", "prediction", "score", "probability_no", "probability_yes"]
    assert found["member_id"] == later["member_id"].to_list()


@pytest.mark.parametrize(
    "settings", [{"raw": True, "positive": "no", "recall": 0.9}, {"recall": 1.0}], ids=str
)
def test_the_threshold_and_the_positive_class(settings, dialect):
    model = fit(members(150).select("fee", "age", "plan", "left"), **settings).model
    assert_reproduced(model, members(80, seed=1), dialect)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_score_at_the_threshold(positive, dialect):
    model = quick(blobs(40), positive=positive)
    flat = np.array([[0.0], [0.25]])
    model = replace(model, decision=replace(model.decision, calibration=flat, cutoff=0.25))
    assert_reproduced(model, blobs(4), dialect)


@pytest.mark.parametrize(
    "estimator", [LinearSVM(), LinearSVM(multi_class="ovo"), LogisticRegression()], ids=repr
)
def test_several_classes_near_and_far(estimator, dialect):
    later = pl.concat([blobs(30, 3, seed=1), blobs(30, 3, spread=1e3)])
    assert_reproduced(fit(blobs(45, 3), estimator).model, later, dialect)


@cache
def of_seasons():
    """Its rows have times of day, and its odds rise in the afternoon."""
    frame, rng = seasons(1500), np.random.default_rng(1)
    micros = rng.integers(86_400_000_000, size=len(frame))
    moments = frame["when"].cast(pl.Datetime) + pl.Series(micros).cast(pl.Duration)
    days, x = frame["when"].to_physical().to_numpy(), frame["x"].to_numpy()
    odds = 2 * np.cos(days * 2 * np.pi / 365.25) + 3 * (micros > 4.3e10) + 2 * np.abs(x) - 5
    odds += 3.0 * (frame["y"] == "yes").to_numpy()
    frame = frame.with_columns(when=moments, y=rng.random(len(frame)) < expit(odds))
    return frame, quick(frame, curves=True, pairs=2)


def test_curves_cycles_and_pairs(dialect):
    frame, model = of_seasons()
    names = {shape.name for shape in model.encoding.shapes}
    assert {"x", "when (season)", "when (weekday)", "when (hour)"} < names
    assert any(shape.is_pair for shape in model.encoding.shapes)
    far = frame.with_columns(pl.col("x") * 5, pl.col("when") - timedelta(20_000))
    later = with_gaps_and_strangers(pl.concat([frame[:150], far[:150]]), model)
    assert_reproduced(model, later, dialect)


@pytest.mark.parametrize("order", [(0,), (0, 1), (2, 1), (1, 2), (2, 3)], ids=str)
def test_a_table_of_values_on_any_axes_is_interpolated(order, dialect):
    rng, category = np.random.default_rng(0), with_levels(*"abcd").encoding.features[1]
    knots = [np.sort(rng.normal(size=size)) for size in (128, 7)]
    axes = [Knots(name, "", own, own) for name, own in zip("uv", knots, strict=True)]
    axes += [Levels("c", np.array([0, 2])), Levels("d", np.array([1, 2, 3]))]
    axes = tuple(axes[k] for k in order)
    shape = Fitted(axes, rng.normal(size=(1, *(axis.size for axis in axes))))
    rows = {name: np.append(knots[0], 2 * rng.normal(size=200)) for name in "uv"}
    rows |= {name: rng.integers(4, size=328) for name in "cd"}
    frame = pl.DataFrame(rows | {name: np.array([*"abcd"])[rows[name]] for name in "cd"})

    query = Query(dialect_named(dialect), ["data"])
    readings = {name: query.let("cell", query.column(name)) for name in rows}
    [term] = shape.sql(query, readings, dict.fromkeys(rows, category))
    found = ENGINES[dialect](query.select([], [("value", term)]).sql, frame)["value"]
    shares = [axis.shares(rows).toarray() for axis in axes]
    expected = np.einsum("ri,i->r" if len(axes) == 1 else "ri,rj,ij->r", *shares, shape.values[0])
    assert found == pytest.approx(expected, abs=1e-9)


def test_dates_of_any_type_and_iso_text_with_offsets(dialect):
    frame, model = of_seasons()
    when, frame = pl.col("when"), frame[:10]
    text = ["2023-03-04", " 2023-03-04T23:59:59.999999Z", "2023-03-04 01:02:03.5+05:30"]
    text += ["2023-03-04 13:14", "n/a", ""]
    text += [f"2023-03-04 01:02:03{zone}" for zone in ("+01", ".25-0330", " +01:00", " UTC")]
    in_tokyo = when.dt.replace_time_zone("Asia/Tokyo")
    for column in when.cast(pl.Date), in_tokyo, pl.Series("when", text):
        assert_reproduced(model, frame.with_columns(column), dialect)


def test_marks_among_numbers_and_dates(dialect):
    frame = members(120).drop("note")
    frame = frame.with_columns(
        frame["age"].scatter(range(0, 120, 9), -999),
        frame["joined"].scatter(range(0, 120, 7), date(9999, 12, 31)),
    )
    model = quick(frame, missing=[-999, "9999-12-31"])
    assert {"age is missing", "joined is missing"} <= set(model.feature_names)
    assert_reproduced(model, frame, dialect)
    stamped = frame.with_columns(pl.col("joined").cast(pl.Datetime))
    assert_reproduced(model, stamped, dialect, rows=frame)
    text = [" 41 ", "-999.0", " ", "?", "NA", "unknown", "4e1", None]
    for ages in text, [np.nan, -999.0] * 4:
        assert_reproduced(model, frame[:8].with_columns(age=pl.Series(ages)), dialect)


@pytest.mark.parametrize(
    ("column", "cell"),
    [("age", "12 or so"), ("age", "1,200"), ("age", np.inf), ("joined", "3/4/21"), ("joined", 2e4)]
    + [("joined", f"2021-03-04 1:00{end}") for end in (" PM", ":00 EST")],
)
def test_a_cell_that_cannot_be_read_stops_the_query(column, cell, dialect):
    with pytest.raises(Exception, match=f'Column "{column}" holds what is no'):
        scored(of_members(), members(1).with_columns(pl.Series(column, [cell])), dialect)


def test_a_day_that_does_not_exist_stops_the_query(dialect):
    with pytest.raises(Exception, match="2021-02-30"):
        scored(of_members(), members(1).with_columns(joined=pl.lit("2021-02-30")), dialect)


def test_a_point_that_marks_thousands_is_not_taken_for_decimals(dialect):
    amounts = [f"{k}.{k:03},50" for k in range(1, 41)]
    model = quick(cells(amounts).with_columns(y=np.arange(40) // 30))
    assert_reproduced(model, cells([1.125, 1200.0]), dialect)
    assert_reproduced(model, cells(["1200", "950.5", ""]), dialect)
    with pytest.raises(Exception, match=r'"c" holds what is no plain number: 1\.200'):
        scored(model, cells(["1.200"]), dialect)


def test_a_number_may_be_stored_as_a_boolean(dialect):
    model = quick(cells([0, 1] * 20).with_columns(y=np.arange(40) % 4 > 0))
    assert_reproduced(model, cells([True, False, None]), dialect, rows=cells([1, 0, None]))


def test_a_float_of_32_bits_counts_as_its_digits_in_duckdb():
    frame = members(20).with_columns(pl.col("fee").round(2).cast(pl.Float32))
    assert_reproduced(of_members(), frame, "duckdb")


def test_an_absent_column_is_an_error_and_not_a_text(dialect):
    with pytest.raises(Exception, match=r"(no such|not have a) column.*plan"):
        scored(of_members(), members(5).drop("plan"), dialect)


@pytest.mark.parametrize("gap", [None, "Tin"])
def test_levels_match_in_any_case_and_spacing(gap, dialect):
    model = with_levels("Gold plan", "Zürich-Öst", "N A", "it's", "ΟΔΟΣ", "İzmir", "\ufb01n", gap)
    spellings = ["  gOLD\tPlan ", "goldplan", "Gold\xa0plan", "ZÜRICH \u2013 ÖST", "zürich-öst"]
    spellings += ["Zu\u0308rich-O\u0308st", "n  a", "NA", " n/A ", "", "IT\u2019S", "οδος", "İZMIR"]
    assert_reproduced(model, cells([*spellings, "\ufb01n", "FIN", "Gold", None]), dialect)


def test_a_capital_that_is_another_letter_makes_another_level(dialect):
    assert_reproduced(with_levels("Maße", "Kilo"), cells(["Masse", "MASSE", "maße"]), dialect)


def test_a_usual_mark_may_be_a_level(dialect):
    model = with_levels("NA", "EU", "none", "?", not_missing="NA", missing="none")
    assert_reproduced(model, cells(["na", "EU", "None", "?", None, "AS"]), dialect)


@pytest.mark.parametrize(
    ("levels", "stored"),
    [
        (["1", "20", "0", "-3", "2.5", "0.25"], [1.0, 20.0, 0.0, -3.0, 2.5, 0.25]),
        (["1.0", "20.0", "300.0"], [1, 20, 300]),
        (["02134", "10001", "00501"], [2134, 10001, 501]),
        (["1,5", "2,25", "3"], [1.5, 2.25, 3.0]),
        ([str(1 / 3), "0.00001", "1e20"], [1 / 3, 1e-5, 1e20]),
        (["9007199254740993", "9007199254740992"], [9007199254740993, 9007199254740992]),
        (["True", "False"], [True, False]),
        (["Yes", "No"], [True, False]),
        (["1", "0"], [True, False]),
        (["8:30", "17:00"], [time(8, 30), time(17)]),
        (["2024-01-01", "2024-02-01"], [datetime(2024, 1, 1), datetime(2024, 2, 1)]),
        (["2024-01-01", "2024-02-01"], ["2024-01-01T00:00:00", "2024-02-01 00:00:00.000000"]),
    ],
    ids=str,
)
def test_levels_that_were_loaded_as_another_type(levels, stored, dialect):
    assert_reproduced(with_levels(*levels), cells(stored), dialect, rows=cells(levels))


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_levels_that_are_moments_match_in_any_time_zone(zone, dialect):
    moments = [datetime(2024, 1, 1, 8) + timedelta(9 * k, microseconds=k) for k in range(24)]
    frame = cells(moments).with_columns(pl.col("c").dt.replace_time_zone(zone))
    seen = pl.concat([frame[1:-1:2]] * 5).with_columns(y=np.arange(55) % 3 > 0)
    assert_reproduced(quick(seen, roles={"c": "category"}), frame, dialect)


def test_numerals_are_one_level_unless_the_training_table_kept_them_apart(dialect):
    model = with_levels("0117", "117", "1.1", "1.10", "250", "1.2", "0", "-5", "x")
    spellings = ["0117", "0117.0", "00117", "117.00", "1.10", "1.100", "+250.", "25", "2500"]
    spellings += ["1.2.0", "000", "0.0", "-", ".", "-05.0", "5", "0x"]
    assert_reproduced(model, cells(spellings), dialect)
    assert_reproduced(with_levels("Yes", "No"), cells(["true", "1", "no"]), dialect)


def test_decimals_in_duckdb():
    frame = pl.DataFrame({"c": [Decimal("20.00"), Decimal("2.50")], "x": [Decimal("1.25")] * 2})
    assert_reproduced(with_levels("20", "2.5", "2"), frame, "duckdb")


def test_many_levels_in_a_query_of_linear_size(dialect):
    levels = [f"{'SKU-' * (k % 2)}{k}" for k in range(1200)] + ["é1", "é11", "a\0b", "S"]
    model = with_levels(*levels)
    assert_reproduced(model, cells([*levels, "SKU-", "SKU-2", "é", "a\0c", None]), dialect)
    assert len(sql_of(model, dialect)) < 80 * len(levels)


def test_hostile_names_levels_and_classes_stay_text(dialect):
    rng, levels = np.random.default_rng(0), [*HOSTILE, "nul\0l", "a\0" + "0\0b", "\x07" * 3]
    columns = {"id " + HOSTILE[1]: [f"r{k}" for k in range(260)]}
    for k, name in enumerate([*HOSTILE, "t", "step_1", "score", "number_1", "select"]):
        columns[name] = rng.choice(np.array(levels, object), 260) if k % 2 else rng.normal(size=260)
    frame = pl.DataFrame(columns).with_columns(y=pl.Series(levels * 20))
    model = quick(frame, roles=dict.fromkeys(HOSTILE[1::2], "category"))
    assert len(model.encoding.features) == 15
    table = "".join(HOSTILE).replace(".", "")
    found = ENGINES[dialect](sql_of(model, dialect, table), frame, table)
    assert_agrees(found, model, frame)
    assert {'id say "no"', "probability_two\\nlines", "probability_nul\\x00l"} <= set(found)


def test_control_characters_in_text_are_written_as_codes():
    for dialect in "sqlite", "duckdb", "postgres", "bigquery":
        sql = sql_of(with_levels(*HOSTILE, "a\0b"), dialect)
        assert sql.replace("\n", "").replace("\xa0", "").isprintable()
        assert "back\\" not in sql
        [statement] = sqlglot.parse(sql, dialect)
        assert isinstance(statement, sqlglot.exp.Select)


def test_an_id_gives_way_to_the_answers(dialect):
    frame = blobs(40).with_columns(Score=pl.format("r{}", pl.int_range(40)))
    assert next(iter(assert_reproduced(quick(frame, "y"), frame, dialect))) == "input_Score"


def test_names_that_a_database_cannot_hold():
    twins = quick(blobs(40).rename({"x0": "a", "x1": "A"}))
    with pytest.raises(ValueError, match="SQLite cannot tell the columns 'a' and 'A' apart"):
        sql_of(twins)
    assert 't."A"' in sql_of(twins, "postgres")
    with pytest.raises(ValueError, match=r"DuckDB can have no column named 'a\\x00b'"):
        sql_of(quick(blobs(40).rename({"x0": "a\0b"})), "duckdb")

    frame = blobs(40).with_columns(y=pl.format("é" * 40 + "{}", "y"))
    with pytest.warns(UserWarning, match="PostgreSQL cannot keep every name"):
        names = sqlglot.parse_one(sql_of(quick(frame), "postgres"), "postgres").named_selects
    assert names[2:] == ["probability_" + "é" * 25, "probability_" + "é" * 24 + "_2"]
    with pytest.warns(UserWarning, match=r"reads 'fee \(€\)' as 'fee ___'"):
        assert "t.`fee ___`" in sql_of(quick(blobs(40).rename({"x0": "fee (€)"})), "bigquery")


def test_more_columns_than_an_expression_may_be_deep():
    rng = np.random.default_rng(0)
    frame = pl.from_numpy(rng.normal(size=(12, 1100))).rename(lambda name: f"x{name}")
    assert_reproduced(quick(frame.with_columns(y=np.arange(12) % 2)), frame, "sqlite")


@pytest.mark.parametrize("name", ["table_ovo", "table_raw", "table_three", "version_1_table"])
def test_released_models_export_unless_they_read_text(name):
    model = load(RELEASED / f"{name}.model")
    if any(column.role == "text" for column in model.columns):
        with pytest.raises(ValueError, match="SQL cannot reproduce the tf-idf step"):
            sql_of(model)
    else:
        assert sqlglot.parse_one(sql_of(model)).named_selects[-1].startswith("probability_")


def test_text_is_refused_with_the_cure(members_fit, tmp_path):
    with pytest.raises(ValueError, match=r"step of 'note'.*roles=\{'COLUMN': 'ignored'\}"):
        members_fit.model.export(tmp_path / "model.sql")
    assert not list(tmp_path.iterdir())


def test_a_query_that_disagrees_is_not_written(tmp_path, monkeypatch, dialect):
    honest = Scaling.sql
    monkeypatch.setattr(
        Scaling, "sql", lambda self, query, coef, *more: honest(self, query, coef + 1e-7, *more)
    )
    with pytest.raises(ValueError, match="does not reproduce the model's scores"):
        of_members().export(tmp_path / "model.sql", dialect=dialect)
    assert not list(tmp_path.iterdir())


@cache
def of_public_table(path, target):
    return quick(path, target, loss="hinge")


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "target"),
    [("Telco-Customer-Churn.csv", "Churn"), ("adult.data", "15"), ("penguins.csv", "species")],
)
def test_public_tables(data_folder, name, target, dialect):
    path = data_folder / "tables" / name
    model = of_public_table(path, target)
    layout = {"has_header": model.heading.named, "new_columns": model.heading.names}
    frame = pl.read_csv(path, infer_schema_length=None, **layout)
    frame = frame.drop_nulls(model.target)
    assert_reproduced(model, frame, dialect)
    assert_reproduced(model, with_gaps_and_strangers(frame[:2000], model), dialect)
    if dialect == "duckdb":  # its own reader makes booleans of Yes and No
        with duckdb.connect() as database:
            database.read_csv(path, names=model.heading.names).limit(2000).create("data")
            assert_agrees(fetched(database.execute(sql_of(model, dialect))), model, frame[:2000])

    hostile = {one: f"{HOSTILE[k % 10]} {k}" for k, one in enumerate(frame.columns)}
    frame = frame[:1000].rename(hostile)
    model = quick(frame, hostile[model.target])
    assert_reproduced(model, with_gaps_and_strangers(frame, model), dialect)
