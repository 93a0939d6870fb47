import json
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from generated_tables import blobs, fit, members

from maxmargin import LinearSVM, LogisticRegression, fit_table, load, save
from maxmargin._api import arguments
from maxmargin._models.model_file.archive import read_model, write_model
from maxmargin._readers.tables import reading

RELEASE = Path(__file__).parents[1] / "promises" / "release_1698b17"
LATER = members(400, seed=1)


@pytest.fixture
def model(members_fit):
    return members_fit.model


def drift_of(model, data, **settings):
    """Its warnings are also given as Python's."""
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        result = model.drift(data, **settings)
    assert [str(one.message) for one in given] == result["warnings"]
    return result


def shifted(result):
    return {name for name, one in result["columns"].items() if one["status"] == "shifted"}


def fitted(columns, estimator=None, **request):
    """The label follows x."""
    frame = pl.DataFrame(columns)
    y = np.random.default_rng(9).logistic(size=len(frame)) < frame["x"].to_numpy()
    return fit(frame.with_columns(y=y), estimator or LogisticRegression(), **request).model


def named(codes):
    return [f"n{code}" for code in codes]


def test_the_index_is_the_textbook_s():
    rng = np.random.default_rng(0)
    then, now = rng.normal(size=(2, 3000)) + np.array([[0.0], [0.7]])
    plans = [rng.choice([*"abc"], 3000, p=p) for p in ([0.5, 0.3, 0.2], [0.2, 0.3, 0.5])]
    model = fitted({"x": then, "plan": plans[0]})
    result = drift_of(model, pl.DataFrame({"x": now, "plan": plans[1]}))

    def index(p, q):
        return np.sum((q - p) / 3000 * np.log(q / p))

    deciles = np.quantile(then, np.linspace(0.1, 0.9, 9))
    counts = [np.bincount(deciles.searchsorted(one)) for one in (then, now)]
    assert result["columns"]["x"]["psi"] == pytest.approx(index(*counts), rel=0.02)
    counts = [np.unique(one, return_counts=True)[1] for one in plans]
    assert result["columns"]["plan"]["psi"] == pytest.approx(index(*counts))
    assert result["columns"]["plan"]["bins"][0] == pytest.approx(
        {"label": "a", "training": counts[0][0] / 3000, "later": counts[1][0] / 3000}
    )
    assert json.loads(json.dumps(result, allow_nan=False)) == result


@pytest.mark.parametrize("rows", [1, 20, 200, 20_000])
def test_the_training_population_raises_no_warning(model, rows):
    result = drift_of(model, members(rows, seed=rows).drop("left"))
    assert (result["rows"], result["warnings"], result["notes"]) == (rows, [], [])


@pytest.mark.parametrize("training", [40, 1000])
def test_nor_do_long_tails_and_rare_levels(training):
    rng = np.random.default_rng(training)

    def drawn(rows):
        tails = {"income": rng.lognormal(9, 2, rows), "return": rng.standard_cauchy(rows)}
        return {"x": rng.normal(size=rows), "town": named(rng.zipf(1.3, rows))} | tails

    model = fitted(drawn(training), roles={"town": "category"})
    result = drift_of(model, pl.DataFrame(drawn(50_000)))
    assert result["warnings"] == []
    assert any("'town'" in note and "unseen in training" in note for note in result["notes"])


def test_nor_do_the_rows_that_the_model_knows_by_heart():
    rng = np.random.default_rng(0)

    def drawn(rows):
        notes = [" ".join(named(row)) for row in rng.zipf(1.2, (rows, 12)) % 3000]
        return {
            "x": rng.normal(size=rows),
            "note": notes,
            "town": named(rng.integers(0, 700, rows)),
        }

    old, new = pl.DataFrame(drawn(600)), pl.DataFrame(drawn(600))
    model = fitted(old, LogisticRegression(C=100.0), roles={"x": "ignored", "town": "category"})
    for table in old, new, pl.concat([old, new]):
        result = drift_of(model, table)
        assert (result["warnings"], result["score"]["status"]) == ([], "stable")


@pytest.mark.parametrize(("seed", "C"), [(0, 100.0), (1, 1e4)])
def test_nor_do_weights_that_are_larger_than_those_of_the_folds(seed, C):
    """Its rows are only just separable, and any fold's are easily so."""
    rng = np.random.default_rng([seed, 300, 100])
    X = rng.normal(size=(6300, 100))
    frame, y = pl.from_numpy(X), rng.logistic(size=300) < 2 * X[:300, 0]
    result = drift_of(fit(frame[:300].with_columns(y=y), LinearSVM(C=C)).model, frame[300:])
    assert (result["warnings"], result["score"]["status"]) == ([], "unclear")


@pytest.mark.parametrize("request_", [{"group": "who"}, {}, {"weight": "w"}], ids=str)
def test_nor_does_a_value_that_only_one_case_has(request_):
    rng = np.random.default_rng(0)
    sizes = np.r_[30, np.ones(200, int)] if "weight" in request_ else np.r_[12, np.full(22, 4)]

    def drawn(sizes):
        x, z = rng.normal(size=(2, len(sizes)))
        frame = pl.DataFrame({"x": x, "z": z, "w": sizes, "who": named(range(len(sizes)))})
        copies = frame[np.repeat(np.arange(len(sizes)), sizes)]
        return (frame if "weight" in request_ else copies).select("x", "z", *request_.values())

    model = fitted(training := drawn(sizes), **request_)
    assert not np.isclose(model.summary.columns["x"][0].cuts, training[0, "x"]).any()
    assert drift_of(model, drawn(np.tile(sizes, 200)))["warnings"] == []


def test_a_gap_in_one_group_is_one_gap():
    x, who = np.random.default_rng(0).normal(size=20).repeat(5), np.arange(100) // 5
    frame = pl.DataFrame({"x": x, "who": named(who)})
    later = frame[:20].with_columns(pl.when(pl.col("who") != "n0").then("x"))
    result = drift_of(fitted(frame, group="who"), later)
    assert (result["warnings"], "empty in 5 rows" in result["notes"][0]) == ([], True)


def answers(rng, rows):
    return dict(zip("xab", rng.binomial(4, 0.5, (3, rows)) - 2.0, strict=True))


def often_blank(rng, rows):
    return dict(zip("xa", rng.normal(size=(2, rows)) * (rng.random(rows) < 0.6), strict=True))


@pytest.mark.parametrize("drawn", [answers, often_blank])
def test_rows_that_are_alike_by_nature_are_separate_cases(drawn):
    rng = np.random.default_rng(0)
    model, later = fitted(drawn(rng, 2000)), pl.DataFrame(drawn(rng, 20))
    assert drift_of(model, later)["warnings"] == []
    assert shifted(drift_of(model, later.with_columns(pl.col("a") + 2))) == {"a"}


def test_the_copies_of_a_join_are_one_case():
    frame = pl.from_numpy(np.random.default_rng(0).normal(size=(204, 2)).repeat(10, 0), ["x", "z"])
    result = drift_of(fitted(frame[40:]), frame[:40])
    assert (result["columns"]["x"]["status"], result["warnings"]) == ("unclear", [])


def test_new_units_show_in_a_column_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    gains = rng.lognormal(8, 1, 2000) * (rng.random(2000) < 0.1)
    frame = pl.DataFrame({"x": rng.normal(size=2000), "gain": gains})
    model, later = fitted(frame[:1000]), frame[1000:]
    assert drift_of(model, later)["warnings"] == []
    assert shifted(drift_of(model, later.with_columns(pl.col("gain") / 1000))) == {"gain"}


def test_columns_named_by_their_positions_are_matched_in_silence(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 2))
    frame, y = pl.from_numpy(X), X[:, 0] > 0
    assert drift_of(fit(frame.with_columns(y=y)).model, frame)["warnings"] == []
    model = fit(pl.from_numpy(X, ["b", "a"]).with_columns(y=y)).model
    assert "matched by position" in drift_of(model, frame)["warnings"][0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (pl.col("fee") + 40, "of the rows are over"),
        (pl.col("fee") / 3 + 40, "of the rows are"),
        (pl.when(pl.col("fee") > 55).then("age"), "of the rows are missing, against 5.9%"),
        (pl.col("plan").replace("Plus", "Basic"), "of the rows are 'Basic'"),
        (pl.col("note").str.replace("thanks", "cancel"), "of a row's words are 'cancel'"),
        (pl.col("note").str.replace_all("e", "a"), "number of known words"),
        (pl.col("joined").clip(upper_bound=np.datetime64("2020-06-01")), "are up to 2020-0"),
    ],
)
def test_a_shift_is_found_in_its_own_column(model, change, words):
    result, name = drift_of(model, LATER.with_columns(change)), change.meta.output_name()
    assert shifted(result) == {name}
    assert result["warnings"][0].startswith(f"Column {name!r} has shifted, with a stability index")
    assert words in result["warnings"][0]


def test_a_shift_must_be_both_large_and_more_than_noise(model):
    small = drift_of(model, members(20_000, seed=2).with_columns(pl.col("fee") + 4))
    few = drift_of(model, LATER[:3].with_columns(pl.col("fee") + 20))
    assert [one["columns"]["fee"]["status"] for one in (small, few)] == ["stable", "unclear"]
    assert small["warnings"] == few["warnings"] == []


def test_the_score_can_shift_though_no_column_does():
    a, b = np.random.default_rng(0).normal(size=(2, 2000))
    model = fit(pl.DataFrame({"a": a, "b": b, "y": a + b > 0})).model
    [warning] = drift_of(model, pl.DataFrame({"a": a, "b": -a}))["warnings"]
    assert warning.startswith("The score has shifted")


def test_with_more_classes_the_predictions_are_watched():
    frame = blobs(300, classes=3)
    result = drift_of(fit(frame).model, frame.filter(y=2))
    assert (result["score"]["status"], result["score"]["measure"]) == ("shifted", "prediction")
    assert "of the rows are called '2'" in result["warnings"][-1]


def test_bins_that_are_close_have_labels_of_their_own():
    x = np.random.default_rng(0).normal(size=300)
    moments = np.datetime64("2024-01-01", "ms") + (x * 3000).astype(int) * 1000
    frame = pl.DataFrame({"x": x, "latitude": 51.50735 + x / 1e5, "price": 2e4 + x, "at": moments})
    for column in drift_of(fitted(frame), frame)["columns"].values():
        assert len({one["label"] for one in column["bins"]}) == 10


def test_a_rare_flag_has_a_bin_of_its_own():
    x = np.random.default_rng(0).normal(size=1000)
    model = fitted({"x": x, "flag": (np.arange(1000) < 3) * 1})
    result = drift_of(model, pl.DataFrame({"x": x, "flag": np.arange(1000) % 2}))
    assert shifted(result) == {"flag"}
    assert [one["label"] for one in result["columns"]["flag"]["bins"]] == ["0", "over 0"]


@pytest.mark.parametrize("rows", [1, 400])
def test_one_slip_of_units_is_a_warning(model, rows):
    later = LATER[:rows].with_columns(fee=LATER["fee"][:rows].scatter(0, 6000.0))
    [warning] = drift_of(model, later)["warnings"]
    assert "'fee': 1 row far outside the training range" in warning


@pytest.mark.parametrize(("rows", "kind"), [(1, "warnings"), (400, "notes")])
@pytest.mark.parametrize(
    ("column", "cell", "words"), [("plan", "Gold", "'Gold'"), ("fee", None, "empty in")]
)
def test_a_cell_that_the_model_cannot_use_is_always_told(model, rows, kind, column, cell, words):
    result = drift_of(model, LATER[:rows].with_columns(LATER[column][:rows].scatter(0, cell)))
    [said] = result["warnings"] + result["notes"]
    assert (result[kind], words in said) == ([said], True)


@pytest.mark.parametrize(
    ("request_", "days", "kind", "words"),
    [
        ({}, 0, "notes", "carries its trend on, which moves a score by up to 0."),
        ({}, 3000, "warnings", "fit again on later rows"),
        ({"curves": True}, 3000, "notes", "carries no trend on"),
    ],
)
def test_a_date_that_moves_on_matters_by_its_trend(request_, days, kind, words):
    day = np.arange(600)
    y = np.random.default_rng(0).logistic(size=600) < (day - 300) / 200
    start = np.datetime64("2020-01-01")
    model = fit(pl.DataFrame({"day": start + day, "y": y}), LogisticRegression(), **request_).model
    result = drift_of(model, pl.DataFrame({"day": start + 600 + days + day[:60]}))
    assert result["columns"]["day"]["status"] == "moved on"
    assert "60 rows past the end of training, 2021-08-22" in result[kind][0]
    assert words in result[kind][0]
    assert "Check the units" not in str(result)


def test_weights_count_in_both_tables():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    frame = pl.DataFrame({"x": x, "w": np.where(x > 0, 9, 1)})
    model = fitted(frame, weight="w")
    assert drift_of(model, frame)["columns"]["x"]["psi"] == pytest.approx(0.0, abs=1e-12)
    copies = frame.select(pl.col("x").repeat_by("w").explode())
    assert drift_of(model, copies)["columns"]["x"]["psi"] == pytest.approx(0.0, abs=1e-12)
    assert drift_of(model, frame.rename({"w": "v"}), weight="v") == drift_of(model, frame)
    unweighed = drift_of(model, frame.drop("w"))
    assert (shifted(unweighed), "these once each" in unweighed["notes"][0]) == ({"x"}, True)
    for weights, words in (-1, "leaves out 2,000 rows"), ("heavy", "leaves out"), (0, "is 0"):
        result = drift_of(model, frame.with_columns(w=pl.lit(weights)))
        assert (result["score"]["psi"], words in result["notes"][0]) == (None, True)


def test_a_table_of_counts_is_as_sure_as_its_cases():
    frame = pl.DataFrame({"plan": [*"aabb"], "n": [900, 100, 500, 500], "y": [0, 1, 0, 1]})
    model = fit(frame, LogisticRegression(), weight="n").model
    assert shifted(drift_of(model, pl.DataFrame({"plan": [*"ab"], "n": [900, 100]}))) == {"plan"}
    assert not shifted(drift_of(model, pl.DataFrame({"plan": [*"ab"], "n": [4, 1]})))


def test_the_rows_of_a_group_are_no_more_evidence_than_they_differ():
    rng = np.random.default_rng(0)

    def drawn(groups):
        own = np.repeat(np.arange(groups), 30)
        columns = {"x": rng.normal(size=groups)[own], "spend": rng.normal(size=len(own))}
        return pl.DataFrame(columns | {"who": named(own)})

    model, later = fitted(drawn(100), group="who"), drawn(5)
    for table in later, later.drop("who"):
        result = drift_of(model, table)
        assert (result["columns"]["x"]["status"], result["warnings"]) == ("unclear", [])
        assert shifted(drift_of(model, table.with_columns(pl.col("spend") + 2))) == {"spend"}


def test_many_shifted_columns_share_a_warning():
    X = np.random.default_rng(0).normal(size=(300, 14))
    frame = pl.from_numpy(X).with_columns(x=X[:, 0] + X[:, 1] ** 2)
    said = drift_of(fitted(frame), frame.select(pl.all().abs() / 4))["warnings"]
    assert said[10].startswith("5 more columns shifted too")


@pytest.mark.parametrize(("cell", "kind"), [(1e6, "warnings"), (None, "notes")])
def test_so_do_many_columns_with_odd_values(cell, kind):
    frame = pl.from_numpy(np.random.default_rng(0).normal(size=(300, 14)), [*"abcdefghijklmx"])
    rows = pl.int_range(pl.len())
    odd = (pl.when(rows > (one == "x")).then(one).otherwise(cell) for one in frame.columns)
    said = drift_of(fitted(frame), frame.select(odd))[kind]
    assert said[9].startswith("Column 'x'")  # which has the most
    assert said[10:] == ["There are gaps or odd values in 4 more columns: 'j', 'k', 'l', 'm'."]


def test_a_file_in_batches_and_a_loaded_model_give_the_same(model, tmp_path, monkeypatch):
    later = LATER.with_columns(pl.col("fee") + 30)
    later.write_csv(tmp_path / "later.csv")
    save(model, tmp_path / "m")
    monkeypatch.setattr(reading, "BLOCK_BYTES", 5000)
    assert drift_of(load(tmp_path / "m"), tmp_path / "later.csv") == drift_of(model, later)


def test_dicts_and_frames_need_no_polars(monkeypatch):
    def extended(frame):
        return frame.with_columns(w=pl.int_range(pl.len()) % 3 + 1, who=pl.col("age") % 40)

    model = fit(
        extended(members(300)), LogisticRegression(), target="left", weight="w", group="who"
    ).model
    later = extended(LATER).with_columns(pl.col("plan").replace("Plus", "Gold"))
    expected, forms = drift_of(model, later), [later.to_dicts(), later.to_pandas()]
    monkeypatch.setattr(arguments, "polars_works", lambda: False)
    for rows in forms:
        assert drift_of(model, rows) == drift_of(model, rows, weight="w") == expected
    assert drift_of(model, forms[0][0])["rows"] == 1
    for rows, settings, words in ([], {}, "no rows"), (forms[0], {"skip": 1}, "Leave out skip"):
        with pytest.raises(ValueError, match=words):
            model.drift(rows, **settings)


@pytest.mark.filterwarnings("ignore:Python and its libraries")
def test_a_fit_beyond_memory_has_a_summary(tmp_path):
    members(20_000).select("fee", "plan", "left").write_parquet(tmp_path / "t.parquet")
    model = fit_table(tmp_path / "t.parquet", loss="logistic", C=1.0, memory_limit="1MB")
    assert drift_of(model, tmp_path / "t.parquet")["warnings"] == []
    assert shifted(drift_of(model, LATER.with_columns(pl.col("fee") + 20))) == {"fee"}


@pytest.mark.parametrize("rows", [8, 40, 400])
def test_the_summary_holds_no_row_s_value(rows):
    x = np.random.default_rng(0).normal(size=rows)
    [(cuts, [shares], *_)] = fitted({"x": x}).summary.columns["x"]
    assert not np.isclose(cuts[:, None], x, rtol=1e-6).any()
    assert (shares[:-1] * rows >= 8 - 1e-9).all()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("sizes", lambda sizes: sizes[:-1]),
        ("cuts", np.flip),
        ("shares", np.sqrt),
        ("noise", np.negative),
        ("tails", np.zeros_like),
        ("rates", lambda rates: rates[:1]),
        ("rows_a_group", str),
    ],
)
def test_a_damaged_summary_is_refused(model, name, change, tmp_path):
    save(model, path := tmp_path / "m")
    estimator, state = read_model(path)
    state["summary"][name] = change(state["summary"][name])
    write_model(path, estimator, state, include_rows=False)
    with pytest.raises(ValueError, match="is damaged"):
        load(path)


def test_a_file_of_format_1_has_no_index_and_warns_of_every_odd_cell():
    result = drift_of(
        load(RELEASE / "models" / "table_two.model"), RELEASE / "data" / "new_table.csv"
    )
    assert {one["psi"] for one in [result["score"], *result["columns"].values()]} == {None}
    assert "holds no summary" in result["notes"][0]
    assert any("'unseen'" in warning for warning in result["warnings"])


def test_evaluation_has_the_drift_and_both_rates(model):
    result = model.evaluate(LATER)
    assert result["drift"] == model.drift(LATER)
    rates = (LATER["left"] == "yes").mean(), model.predict_proba(LATER)[:, 1].mean()
    assert (result["actual_rate"], result["predicted_rate"]) == pytest.approx(rates)
    assert result["rates"][0] == pytest.approx(
        {"class": "no", "actual_rate": 1 - rates[0], "predicted_rate": 1 - rates[1]}
    )
    assert f"yes {rates[1]:.2%} {rates[0]:.2%}" in " ".join(str(result).split())
