"""Codes, quantities, short dates and marks, from the training table to later ones."""

import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from generated_tables import fit_text
from numpy.testing import assert_array_equal

from maxmargin import LogisticRegression, load, save
from maxmargin._cli.spelling import spelled
from maxmargin._messages import gathered_warnings, message_of
from maxmargin._readers.tables.reading import table_of_frame, with_spelling_rules
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.evaluation import evaluate_table
from maxmargin._tables.onnx_export import export_table_onnx
from maxmargin._tables.preparation import prepare
from maxmargin._tables.request import Request

ROWS = 120
NOISE = np.random.default_rng(0).normal(size=ROWS)
FORMAT_1 = Path(__file__).parents[1] / "promises/release_1698b17/models/version_1_table.model"
FORMAT_2 = Path(__file__).with_name("format_2.model")


def table_of(y=("no", "yes"), options=None, **columns):
    """The cells of each column repeat."""
    cells = {name: np.resize(one, ROWS).tolist() for name, one in (columns | {"y": y}).items()}
    frame = pl.DataFrame({"noise": NOISE} | cells)
    return with_spelling_rules(table_of_frame(frame), TableOptions(**options or {}))


def prepared(table, **roles):
    """With what the shell would print of its guesses and warnings."""
    with gathered_warnings() as warnings:
        ready = prepare(table, Request(roles=roles))
    guesses = [f"{what}: {value} ({spelled(flag)})" for what, value, flag in ready.guesses]
    return ready, "\n".join([*guesses, *(spelled(message_of(one)) for one in warnings)])


def fitted(table, **roles):
    return fit_text(table, LogisticRegression(), roles=roles).model


def scores(model, **columns):
    return model.decision_function(pl.DataFrame(columns).with_columns(noise=0.0))


@pytest.mark.parametrize(
    "codes",
    [
        ["0117", "117", "0389", "389"],
        ["02134", "10001", "94110"],
        ["038.9", "250.0", "250.00", "250"],
        ["3.1", "3.10", "3.9"],
        [2**53, 2**53 + 1],
    ],
)
def test_codes_are_guessed_and_the_guess_is_printed(codes):
    ready, printed = prepared(table_of(x=codes))
    assert ready.columns[1] == ("x", "category", f"{len(codes)} levels")
    assert "'x': codes" in printed
    assert "(--role COLUMN=number)" in printed
    assert prepared(table_of(x=codes), x="number")[0].columns[1].role == "number"


@pytest.mark.parametrize(
    "cells",
    [["0012.50", "0130.25"], ["-05", "012"], ["0.10", "0.25"], ["07", *map(str, range(0, 999, 9))]],
)
def test_padded_amounts_and_slips_stay_numbers(cells):
    assert prepared(table_of(x=cells))[0].columns[1].role == "number"


def test_numbers_that_may_be_codes_are_pointed_out():
    _, printed = prepared(table_of(x=["2.1", "2.10", "2.75"]))
    assert "numbers, so 2.1 is 2.10 (--role COLUMN=category)" in printed


def test_a_later_table_matches_codes_as_written_and_else_as_numbers():
    model = fitted(table_of(x=["0117", "117", "05", "1"]), x="category")
    trained = scores(model, x=["0117", "117", "05", "1"])
    assert_array_equal(trained > 0, [False, True, False, True])
    assert_array_equal(scores(model, x=["0117", "117.0", "5", "1.0"]), trained)
    assert_array_equal(scores(model, x=[117.0, 5.0, 1.0]), trained[1:])


def test_a_later_table_with_one_of_two_like_labels_keeps_it():
    model = fitted(table_of(x=["a", "b"], y=["3.1", "3.10"]))
    assert evaluate_table(model, table_of(x=["b"], y=["3.10"]), {}).validation.accuracy == 1.0


@pytest.mark.parametrize(
    ("spelling", "said"),
    [
        (lambda n: f"{n} {'kg' if n % 2 else 'lb'}", "mixes the units 'kg', 'lb'"),
        (lambda n: f"{n}{'GB' if n % 2 else 'MB'}", "mixes the units 'GB', 'MB'"),
        (lambda n: f"{n}h {n % 60}m", "has cells such as '0h 0m'"),
        (lambda n: f"${n}-${n + 5}", "has cells such as '$0-$5'"),
        (lambda n: f"{n}{'AB'[n % 2]}", None),
        (lambda n: f"555-{n:04}", None),
    ],
)
def test_quantities_that_cannot_be_read_are_named(spelling, said):
    ready, printed = prepared(table_of(x=[spelling(n) for n in range(ROWS)]))
    if said:
        assert f"column 'x' looks like quantities, but {said}" in printed
    assert (ready.heading.ids == ["x"]) == ("quantities" not in printed) == (said is None)


def test_na_is_a_label_or_a_level_on_request():
    cells = {"x": ["NA", "", "EU", "EU"], "n": ["1", "2", "NA", "4"], "y": ["EU", "AS", "NA"]}
    ready, printed = prepared(table_of(**cells))
    assert "left out 40 rows with no label. 'NA' counted as missing" in printed
    assert "To make it a level, pass --not-missing 'NA'" in printed
    ready, printed = prepared(table_of(**cells, options={"not_missing": ("NA",)}))
    assert ready.classes.tolist() == ["AS", "EU", "NA"]
    assert [one.detail for one in ready.columns[1:]] == [
        "2 levels, 30 missing",
        "1 to 4, 30 missing",
    ]
    assert "--not-missing" not in printed
    ready, _ = prepared(table_of(**cells, options={"not_missing": ("y=NA",)}))
    assert (len(ready.classes), ready.columns[1].detail) == (3, "1 level, 60 missing")


def test_a_mark_that_holds_an_equals_sign_is_still_a_mark():
    table = table_of(x=["x=1", "1", "a", "=NA()"], options={"missing": ("x=1", "=NA()", "z=9")})
    ready, printed = prepared(table)
    assert ready.columns[1].detail == "2 levels, 60 missing"
    assert printed.count("names no column") == printed.count("--missing 'z=9'") == 1


def format_2_table():
    return table_of(
        age=[20.0, 999.0, 35.0, 50.0, 999.0],
        bill=["999", "$1.2K", "$400"],
        code=["0117", "117", "NA", "117"],
        day=["45333", "45400", "45100", "45001", "45222", "45050", "45290"],
        options={"missing": ("Age=999",), "not_missing": ("NA",)},
    )


def test_a_columns_own_marks_reach_later_tables_and_onnx(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    save(fitted(format_2_table(), day="date"), tmp_path / "model")
    model = load(tmp_path / "model")
    rest = {"code": ["NA", "NA", "NA"], "day": ["2024-02-11", "20240211", "45333"]}
    expected = scores(model, AGE=[999, None, None], bill=[999, 999, 400], **rest)
    assert expected[0] == expected[1] != expected[2]
    export_table_onnx(tmp_path / "onnx", model)
    feed = {"noise": [0.0] * 3, "age": [999, np.nan, np.nan], "bill": [999, 999, 400.0]}
    feed = {name: np.array(one) for name, one in (feed | {"day": [19764.0] * 3}).items()}
    session = onnxruntime.InferenceSession(tmp_path / "onnx")
    [answers] = session.run(["scores"], feed | {"code": np.array(rest["code"], object)})
    assert answers == pytest.approx(expected)


def test_a_format_2_file_keeps_its_rules():
    """The file was fitted to `format_2_table`, with a group, a time and a weight beside it."""
    model = load(FORMAT_2)
    assert model.sampling.columns == {"group": "who", "time": "month", "weight": "w"}
    assert (model.validation["split"], len(model.validation["periods"])) == ("time and group", 3)
    assert ": 'ignored'}" in model.warnings[0]
    assert json.loads(zipfile.ZipFile(FORMAT_2).read("model.json"))["version"] == 2
    rows = {"age": [999, 20, 20], "bill": ["1.2k", "999", "999"], "code": ["0117", "117", "NA"]}
    expected = [-3.9386584414161936, 3.1485745119635, -3.955382983483689]
    assert scores(model, **rows, day=["45333"] * 3) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("name", "cell"), [("fee", "12k"), ("joined", "20240211")])
def test_a_format_1_file_keeps_its_rules_even_when_saved_again(name, cell, tmp_path):
    save(load(FORMAT_1), tmp_path / "again")
    row = {"fee": "1", "age": "2", "joined": "2021-03-04", "plan": "Plus", "note": "a"}
    for path in FORMAT_1, tmp_path / "again":
        with pytest.raises(ValueError, match=f"'{cell}' is not a"):
            load(path).predict(pl.DataFrame(row | {name: cell}))
