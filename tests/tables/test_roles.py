import numpy as np
import polars as pl
import pytest
from generated_tables import blobs, fit, members

from maxmargin._readers.tables.reading import table_of_frame
from maxmargin._tables.columns.cells import places_of
from maxmargin._tables.columns.roles import parse_columns
from maxmargin._tables.columns.text import Words

RNG = np.random.default_rng(0)
ROWS = range(200)


def role_of(name, values, **roles):
    table = table_of_frame(pl.DataFrame({name: values, "y": 1}))
    [column] = parse_columns(table, "y", roles).columns
    return column.detail if column.role == "ignored" else column.role


def test_every_column_gets_a_role_and_a_reason(members_fit):
    assert [(name, role) for name, role, _ in members_fit.columns] == [
        ("member_id", "ignored"),
        ("fee", "number"),
        ("age", "number"),
        ("joined", "date"),
        ("plan", "category"),
        ("note", "text"),
        ("country", "ignored"),
    ]
    details = {name: detail for name, _, detail in members_fit.columns}
    assert details["age"] == "18 to 79, 147 missing"
    assert details["joined"].startswith("2020-01-0")
    assert (details["plan"], details["note"]) == ("3 levels", "11 words")
    assert (details["member_id"], details["country"]) == ("ID", "constant")
    assert members_fit.model.id_columns == ["member_id"]
    assert members_fit.warnings == []


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("#1", RNG.permutation(200) + 1000, "ID"),
        ("#1", [None, *range(199)], "ID"),
        ("PassengerId", 977 * RNG.permutation(200), "ID"),
        ("account number", 977 * RNG.permutation(200), "ID"),
        ("InvoiceNo", 977 * RNG.permutation(200), "ID"),
        ("Kundennummer", 977 * RNG.permutation(200), "ID"),
        ("Phone", 5_550_000_000 + 977 * RNG.permutation(200), "ID"),
        ("BillingPostalCode", [10001, 94110] * 100, "category"),
        ("casino", 977 * RNG.permutation(200), "number"),
        ("email", [f"u{row}@example.org" for row in ROWS], "ID"),
        ("email", [f"u{row // 2}@example.org" for row in ROWS], "ID"),  # each row twice
        ("store_id", RNG.integers(5, size=200), "category"),
        ("Zip Code", [10001, 94110] * 100, "category"),
        ("paid", 977 * RNG.permutation(200), "number"),
        ("x", np.arange(20), "number"),
        ("number", RNG.integers(5, size=200), "number"),
        ("vip", ["x", None] * 100, "category"),
        ("state", ["Ohio", " OHIO"] * 100, "constant"),
        ("rate", [1.5] * 200, "constant"),
        ("remark", ["NA", None] * 100, "empty"),
        ("name", [f"Smith{row}, Mr. John" for row in ROWS], "text"),
        ("review", [f"很好吃{row}" for row in ROWS], "text"),
    ],
)
def test_guesses(name, values, role):
    assert role_of(name, values) == role


def test_a_role_can_be_given():
    assert role_of("zone", RNG.integers(5, size=200), zone="category") == "category"
    assert role_of("n", np.arange(200), n="number") == "number"
    assert role_of("n", RNG.random(200), n="ignored") == "as asked"
    assert role_of("n", [f"Ann Lee{row}" for row in ROWS], n="ignored") == "ID"
    assert role_of("n", [f"rang us on day {row}" for row in ROWS], n="ignored") == "as asked"
    with pytest.raises(ValueError, match=r"'plan' does not hold numbers.*'Basic'"):
        role_of("plan", ["Basic", "Plus"], plan="number")
    assert fit(blobs(40), roles={"2": "ignored"}).model.feature_names == ["x0", "x2"]


def test_levels_that_differ_in_case_or_spacing_are_one():
    plans = ["Gold plan", "Gold plan", "GOLD  PLAN", "Tin", None] * 8
    names = fit(blobs(40).with_columns(plan=pl.Series(plans)), target="y").model.feature_names
    assert names[3:] == ["plan = (missing)", "plan = Gold plan", "plan = Tin"]


def test_words_are_counted_without_case_or_punctuation():
    words = Words.of(
        pl.Series(["Win £5, WIN!", None, "win café", "...", "cafe\u0301 £ 好吃", "吃"])
    )
    vocabulary = words.vocabulary()
    assert vocabulary == ["café", "win", "£", "吃"]
    expected = [[0, 2, 1, 0], [0] * 4, [1, 1, 0, 0], [0] * 4, [1, 0, 1, 1], [0, 0, 0, 1]]
    assert words.counts(places_of(vocabulary)).toarray().tolist() == expected


@pytest.mark.parametrize(
    ("target", "message"),
    [("member_id", "like an ID"), ("fee", "continuous"), ("country", "one class")],
)
def test_what_cannot_be_a_target_is_refused(target, message):
    with pytest.raises(ValueError, match=message):
        fit(members(100), target=target)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"${row % 40}.99" for row in ROWS], "like a price"),
        ([18 + row % 40 for row in ROWS], "like a price or a measurement"),
        ([f"C{row}" for row in range(12)], "like an ID"),
    ],
)
def test_amounts_and_ids_are_no_target_however_they_are_written(values, message):
    with pytest.raises(ValueError, match=message):
        fit(blobs(len(values)).with_columns(y=pl.Series(values)))


def test_whole_prices_are_no_target_unless_said_to_be_classes():
    frame = blobs(160).with_columns(y=100 + 5 * (np.arange(160) % 32))
    with pytest.raises(ValueError, match=r"32 different values in 160 rows, like a price"):
        fit(frame)
    assert len(fit(frame, roles={"y": "category"}).class_counts) == 32


def test_a_table_with_nothing_to_learn_from_is_refused():
    with pytest.raises(ValueError, match=r"no column to learn from.*member_id: ID.*roles="):
        fit(members(50).select("member_id", "country", "left"))
    with pytest.raises(ValueError, match="no column to learn from"):
        fit(pl.DataFrame({"rare": [f"k{row // 3}" for row in ROWS], "y": [0, 1] * 100}))


def test_a_fold_may_have_no_word_to_learn_from():
    reviews = ["good film", "bad plot", "good cast", "bad song", "nice one", "poor show"]
    model = fit(pl.DataFrame({"review": reviews, "y": [1, 0] * 3})).model
    assert model.feature_names == ["review has bad", "review has good"]


def test_one_wild_value_is_named_and_spoils_only_its_own_column():
    frame = blobs(300)
    result = fit(frame.with_columns(frame["x0"].scatter(6, 1e9)))
    assert "row 7, column 'x0': '1000000000.0' lies far" in result.warnings[0]
    without = fit(frame.drop("x0")).validation.accuracy
    assert result.validation.accuracy == pytest.approx(without, abs=0.04)


def test_an_absurd_number_is_refused_with_its_place():
    with pytest.raises(ValueError, match=r"column 'x0': the number is beyond"):
        fit(blobs(20).with_columns(x0=pl.col("x0") * 1e200))


@pytest.mark.parametrize(
    "leak",
    [
        pl.col("left").replace({"yes": "closed", "no": "open"}),
        (pl.col("left") == "yes") * 500 + pl.col("fee"),
        pl.when(pl.col("left") == "yes").then("joined"),
        pl.format("{} fee {} {}", "member_id", "fee", pl.col("left").replace("yes", "closed")),
        pl.when(pl.col("left") == "yes").then(pl.format("{} {}", "plan", "fee")),
    ],
    ids=["category", "number", "gap", "word", "remark"],
)
def test_a_column_that_gives_the_target_away_is_named(leak):
    frame = members(200).sort("left").select("fee", "plan", leak.alias("after"), "left")
    [warning] = fit(frame).warnings
    assert "'after' all but gives the target away" in warning


def test_blanks_beside_one_label_are_not_taken_for_a_class():
    with pytest.raises(ValueError, match="one class, 'x', and no label in its other rows"):
        fit(blobs(40).with_columns(y=pl.Series(["x", None] * 20)))


def test_a_common_class_that_only_sorts_second_is_pointed_out():
    def warnings_for(rare, common, **request):
        frame = blobs(90, classes=3).with_columns(y=pl.Series([rare, common, common] * 30))
        return fit(frame, **request).warnings

    [warning] = warnings_for("fraud", "ok")
    assert warning.endswith("pass positive='fraud'.")
    assert warnings_for("fraud", "ok", positive="ok") == warnings_for("No", "Yes") == []
