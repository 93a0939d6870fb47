"""The commands on tables, from a file to decisions."""

import csv
import gzip
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import output, predictions, refusal, report, run, said, write
from scipy.special import expit

from maxmargin import load
from maxmargin._readers.tables import reading as tables

PLANS = {"basic": 1.5, "plus": 0.0, "gold": -1.5}


def members(rows, seed):
    """The log-odds of leaving rise by 0.1 a euro, and as in PLANS."""
    random = np.random.default_rng(seed)
    fee, plan = random.normal(60, 15, rows).round(3), random.choice(list(PLANS), rows)
    chance = expit(0.1 * (fee - 60) + np.vectorize(PLANS.get)(plan) - 1)
    left = np.where(random.random(rows) < chance, "yes", "no")
    ids = [f"{seed:03}{number:04}" for number in random.permutation(rows)]
    return pd.DataFrame({"member_id": ids, "fee": fee, "plan": plan, "land": "IE", "left": left})


TRAIN, TEST = members(300, seed=0), members(200, seed=1)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A model file, and what `fit --json` said of it."""
    folder = tmp_path_factory.mktemp("members")
    TRAIN.to_csv(folder / "train.csv", index=False)
    return folder / "m", report("fit --target left", folder / "train.csv", "-o", folder / "m")


@pytest.fixture(autouse=True)
def files(folder, fitted):
    TRAIN.to_csv("train.csv", index=False)
    TEST.to_csv("test.csv", index=False)
    shutil.copy(fitted[0], "m")


def lines_of(text):
    return {line[:11].strip(): line[11:] for line in text.splitlines()}


def test_fit_gives_roles_a_certificate_and_held_out_figures(fitted):
    result = fitted[1]
    roles = {"member_id": "ignored", "fee": "number", "plan": "category", "land": "ignored"}
    assert (result["rows"], result["classes"], result["columns"]) == (300, ["no", "yes"], roles)
    assert result["class_counts"] == TRAIN["left"].value_counts().to_dict()
    proof = load("m").estimator.certificate_
    assert [result["objective"], result["gap"]] == [proof.primal, proof.gap]
    assert result["status"] == "optimal"
    validation = result["validation"]
    assert np.trace(validation["confusion"]) == round(validation["accuracy"] * validation["rows"])
    assert validation["accuracy"] > validation["baseline"] + 0.1
    assert validation["roc_auc"] > 0.8


def test_fit_prints_each_guess_with_its_flag_and_counts_what_it_left_out():
    body = TRAIN.to_csv(index=False, sep=";", decimal=",")
    write("export.csv", f"Members, spring\n\n{body}9;1,5;gold;IE;\n")
    printed = output("fit export.csv --Cs 0.1,1")
    guessed = " ".join(printed.split())
    for guess in [
        "separator: semicolon (--separator)",
        "line 3 (--skip)",
        "header: line 3 (--no-header)",
        "decimal mark: comma (--decimal-point)",
        "target: left (--target)",
        "yes (--positive)",
        "roles (--role)",
        "title lines (1)",
        "rows with no label (1)",
    ]:
        assert guess in guessed
    lines = lines_of(printed)
    assert (lines["number"], lines["category"]) == ("fee", "plan")
    assert lines["ignored"] == "member_id (ID), land (constant)"
    assert lines["C"].endswith("by cross-validation")
    assert "majority baseline" in lines["accuracy"]


def test_flags_replace_the_guesses():
    table = TRAIN.assign(fee=TRAIN["fee"].mask(TRAIN.index % 9 == 0), day="01/02/2024")
    table.loc[::2, "day"] = "03/04/2024"
    body = table.to_csv(index=False, sep="|", decimal=",", na_rep="néant")
    Path("odd.txt").write_text(f"a|b\n{body}", encoding="mac-roman")
    flags = "--separator | --skip 1 --header --no-quoting --encoding mac-roman --decimal-comma"
    flags += " --day-first --missing néant --target 5 --positive no --role land=ignored -C 1"
    result = json.loads(run(f"fit odd.txt -o m {flags} --json").stdout)
    assert (result["rows"], result["positive"], result["C"]) == (300, "no", 1)
    assert not {"--separator", "--skip", "--encoding", "--target", "--positive"}.intersection(
        guess["flag"] for guess in result["guesses"]
    )
    details = {column.name: column.detail for column in load("m").columns}
    assert details["day"].startswith("2024-02-01 to 2024-04-03")
    assert "34 missing" in details["fee"]


def test_raw_numbers_give_the_textbook_s_problem():
    write("boxes.csv", "0,0,small\n1,1,small\n1,0,small\n3,0,large\n3,1,large\n5,1,large\n")
    result = report("fit boxes.csv --raw -C inf")
    assert [result["objective"], result["margin"]] == pytest.approx([0.5, 2])


@pytest.mark.parametrize(
    ("flags", "loss"),
    [("", "squared_hinge"), ("--raw", "hinge"), ("--multi-class crammer_singer", "hinge")],
)
def test_the_default_loss(flags, loss):
    assert report(f"fit train.csv -C 1 -o m {flags}")["loss"] == load("m").estimator.loss == loss


def test_standard_input_may_be_compressed_and_gives_the_same_model():
    piped = run("fit - -C 1 --json", stdin=gzip.compress(Path("train.csv").read_bytes()))
    assert json.loads(piped.stdout) == report("fit train.csv -C 1")


@pytest.mark.parametrize("figure", ["recall", "precision"])
def test_a_threshold_is_set_and_kept(figure):
    result = report(f"fit train.csv -C 1 -o m --{figure} 0.9")
    test = report("evaluate m test.csv")
    assert test["threshold"] == result["threshold"] != 0.5
    assert test[figure] == pytest.approx(0.9, abs=0.1)


def test_warnings_and_notes_reach_the_terminal_the_json_and_the_report():
    write("short.csv", TRAIN[["left", "fee", "plan"]].to_csv(index=False) + "no,1.5\n" * 2)
    result = run("fit short.csv --target 1 -C 1 --json --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    for kind, phrase in ("warning", "2 rows stopped short"), ("note", "1 duplicate row"):
        [message] = said(kind, result)
        assert [message] == json.loads(result.stdout)[f"{kind}s"]
        assert phrase in message
        assert phrase in page
    assert "1 warning" in page


def test_predict_keeps_the_ids_and_the_order_whatever_the_columns_order():
    TEST[["plan", "fee", "member_id"]].to_csv("new.csv", index=False)
    result = run("predict m new.csv -o out.csv")
    assert result.stdout == ""
    assert "(--separator)" in said("note", result)[0]
    written, model = pd.read_csv("out.csv", dtype={"member_id": str}), load("m")
    assert written.to_dict("list") == {
        "member_id": TEST["member_id"].tolist(),
        "prediction": model.predict(TEST).tolist(),
        "score": pytest.approx(model.decision_function(TEST), rel=1e-12),
        "probability_no": pytest.approx(model.predict_proba(TEST)[:, 0], rel=1e-12),
        "probability_yes": pytest.approx(model.predict_proba(TEST)[:, 1], rel=1e-12),
    }


def test_predict_writes_each_batch_before_it_reads_the_next(monkeypatch):
    whole = output("predict m test.csv")
    monkeypatch.setattr(tables, "BLOCK_BYTES", 1000)
    assert output("predict m test.csv") == whole

    write("test.csv", Path("test.csv").read_text() + "9,oops,gold,IE,no\n")
    result = run("predict m test.csv")
    assert (result.exit_code, "line 202, column 'fee'" in result.stderr) == (2, True)
    assert whole.startswith(result.stdout)
    assert result.stdout.count("\n") > 100
    write("out.csv", "old")
    refusal("predict m test.csv -o out.csv")
    assert Path("out.csv").read_text() == "old"


def test_predict_says_how_the_table_has_changed():
    write("new.csv", "fee,plan\n60,platinum\n\n6000,gold\n,gold\n")
    result = run("predict m new.csv")
    assert len(result.stdout.splitlines()) == 4
    assert "left out blank rows (1)" in said("note", result)[-1]
    warnings = " ".join(said("warning", result))
    for phrase in "'platinum'", "'6000'", "'fee' is empty in 1 row":
        assert phrase in warnings
    [warning] = said("warning", run("explain m new.csv --row 1"))
    assert "'platinum'" in warning


def test_a_name_that_looks_like_a_pattern_is_only_a_name():
    days = pd.date_range("2024-01-01", periods=len(TRAIN))
    ids = [f"k{row}" for row in range(len(TRAIN))]
    TRAIN[["fee", "left"]].assign(**{"^who$": ids, "^day$": days}).to_csv("odd.csv", index=False)
    assert run("fit odd.csv --target left -C 1 -o odd").exit_code == 0
    assert predictions("predict odd odd.csv")["^who$"].tolist() == ids
    assert output("export odd --format onnx -o odd.onnx").strip() == ""


def test_evaluate_agrees_with_predict():
    result, written = report("evaluate m test.csv"), predictions("predict m test.csv")
    confusion = pd.crosstab(TEST["left"], written["prediction"]).to_numpy()
    assert (result["rows"], result["confusion"]) == (200, confusion.tolist())
    assert result["recall"] == confusion[1, 1] / confusion[1].sum()
    *_, no, yes = output("evaluate m test.csv").splitlines()
    assert [no.split(), yes.split()] == np.column_stack([["no", "yes"], confusion]).tolist()


def test_labels_that_hold_an_equals_sign_can_be_mapped():
    for file, table, end in ("train.csv", TRAIN, ""), ("test.csv", TEST, "."):
        table.replace({"no": f"<=50K{end}", "yes": f">50K{end}"}).to_csv(file, index=False)
    expected = report("fit train.csv -C 1 -o m")["validation"]["accuracy"]
    message = refusal("evaluate m test.csv")
    assert all(part in message for part in ["'<=50K.'", "'>50K.'", "--map-label"])
    flags = "--map-label <=50K.=<=50K --map-label >50K.=>50K"
    assert report(f"evaluate m test.csv {flags}")["accuracy"] == pytest.approx(expected, abs=0.1)
    output(f"plot m test.csv -o picture.svg {flags}")
    assert "plan" not in output("predict m test.csv")


def test_many_classes_get_a_line_each_in_place_of_a_matrix():
    write("many.csv", "".join(f"{k % 13 + k / 1000},c{k % 13:02}\n" for k in range(130)))
    run("fit many.csv -C 100 --loss logistic -o m")
    heading, *rows = output("evaluate m many.csv").split("\n\n")[-1].splitlines()
    assert heading.split() == ["class", "true", "predicted", "both"]
    assert [row.split()[:2] for row in rows] == [[f"c{k:02}", "10"] for k in range(13)]


def test_explain_gives_weights_in_the_columns_own_units():
    [score] = report("explain m")["scores"]
    fee, plan = (score["columns"][name]["weights"] for name in ("fee", "plan"))
    assert fee["per unit"] == pytest.approx(0.1, abs=0.03)
    by_hand = score["intercept"] + fee["per unit"] * TEST["fee"] + TEST["plan"].map(plan)
    assert predictions("predict m test.csv")["score"].tolist() == pytest.approx(by_hand.tolist())
    assert f"per 10 {10 * fee['per unit']:+.4f}" in " ".join(output("explain m").split())


def test_a_row_s_contributions_add_up_to_its_score():
    result, written = report("explain m test.csv --row 3"), predictions("predict m test.csv")
    [score] = result["scores"]
    total = score["base"] + sum(part["amount"] for part in score["columns"].values())
    assert total == pytest.approx(written["score"][2])
    assert result["prediction"] == written["prediction"][2]
    assert score["columns"]["plan"]["cell"] == TEST["plan"][2]
    assert output("explain m test.csv --row 3").split()[-2:] == ["score", f"{total:+.4f}"]


def test_compare_prepares_a_table_s_columns():
    result = json.loads(run("compare train.csv --role land=ignored --json").stdout)
    assert result["columns"]["plan"] == "category"
    assert result["models"]["svm"]["accuracy"] > result["baseline"] + 0.1


def test_export_writes_the_whole_pipeline_for_onnx():
    pytest.importorskip("onnx")
    onnxruntime = pytest.importorskip("onnxruntime")
    output("export m --format onnx -o m.onnx")
    inputs = onnxruntime.InferenceSession("m.onnx").get_inputs()
    assert {each.name for each in inputs} == {"fee", "plan"}


def test_the_user_s_text_stays_text():
    labels = ["=SUM(A1)", "-1", "-1+2", "@x", "[bold]b", "\x1b[31mred"]
    inert = ["'=SUM(A1)", "-1", "'-1+2", "'@x", "[bold]b", "\\x1b[31mred"]
    ids = ["=1+1", "-7", "+cmd|x", "a\x1b[2J", 'say "b", c', "\uff1d1"]
    table = pd.DataFrame({"=id": ids, "[red]\x07x": np.arange(6) + 0.5, "y": labels})
    pd.concat([table] * 3).to_csv("odd.csv", index=False)
    commands = [
        "fit odd.csv --loss logistic -C 1e4 -o m --role =id=ignored",
        "explain m",
        "evaluate m odd.csv",
    ]
    for command in [*commands, "explain m odd.csv --row 4"]:
        printed = run(command).output
        assert "[bold]b" in printed
        assert "\\x1b[31mred" in printed
        assert not {"\x1b", "\x07"}.intersection(printed)
    header, *rows = csv.reader(io.StringIO(output("predict m odd.csv")))
    assert header[:2] == ["'=id", "prediction"]
    assert "probability_\\x1b[31mred" in header
    assert [row[0] for row in rows[:6]] == [
        *["'=1+1", "-7", "'+cmd|x", "a\\x1b[2J", 'say "b", c', "'\uff1d1"]
    ]
    assert [row[1] for row in rows[:6]] == inert


def test_an_id_column_cannot_take_the_name_of_a_result():
    TRAIN.assign(score="S" + TRAIN["member_id"]).to_csv("train.csv", index=False)
    output("fit train.csv --target left -C 1 -o m")
    assert output("predict m train.csv").startswith("member_id,input_score,prediction,score,")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit train.csv --target member_id", "like an ID"),
        ("fit train.csv --target fee", "continuous values"),
        ("fit train.csv --target churn", "no column 'churn'"),
        ("fit train.csv --positive maybe", "'maybe'"),
        ("fit train.csv --recall 80", "such as 0.8"),
        ("fit train.csv --role fee", "COLUMN=ROLE"),
        ("fit train.csv --role fee=money", "number, category, text, date, ignored"),
        ("fit train.csv --role fee=number --role fee=text", "'fee' twice"),
        ("fit train.csv --zero-based", "Leave out --zero-based"),
        ("fit train.csv -C 1 --Cs 5", "--Cs needs -C auto"),
        ("fit train.csv --report train.csv", "also an input"),
        ("fit train.csv --report out -o ./out", "two outputs"),
        ("fit train.csv --report absent/r.html", "folder does not exist"),
        ("predict m fees.csv", "needs: 'plan'"),
        ("predict m sparse.svm", "needs a table"),
        ("evaluate m test.csv --map-label yes=maybe", "NEW is one of 'no', 'yes'"),
        ("evaluate m test.csv --map-label y=yes --map-label y=no", "'y' twice"),
        ("explain m test.csv", "both DATA and --row"),
        ("explain m --row 1", "both DATA and --row"),
        ("explain m test.csv --row 201", "from 1 to 200"),
        ("export m --format liblinear -o out", "Use --format onnx"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(command, message):
    write("fees.csv", "fee,land\n1,IE\n")
    write("sparse.svm", "1 1:1\n")
    before = set(Path().iterdir())
    assert message in refusal(command)
    assert set(Path().iterdir()) == before


@pytest.mark.data
def test_adult_s_test_file_is_scored_once_its_labels_are_mapped(data_folder):
    train, test = (data_folder / "tables" / f"adult.{part}" for part in ("data", "test"))
    assert run("fit -C 0.1 -o m", train).exit_code == 0
    assert "'>50K.'" in refusal("evaluate m", test)
    flags = "--map-label <=50K.=<=50K --map-label >50K.=>50K --json"
    result = json.loads(run(f"evaluate m {flags}", test).stdout)
    assert result["rows"] == 16_281
    assert [result["accuracy"], result["roc_auc"]] == pytest.approx([0.854, 0.905], abs=0.005)


def test_reasons_are_written_as_python_gives_them(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 1000)
    result = run("predict m test.csv --reasons 5")
    assert "The model reads 2 columns, so no row has more reasons." in said("note", result)
    written = list(csv.DictReader(io.StringIO(result.stdout)))
    assert list(written[0])[-4:] == ["reason_1", "amount_1", "reason_2", "amount_2"]
    expected = load("m").reasons(TEST)
    assert {len(own) for own in expected} >= {1, 2}
    for row, own in zip(written, expected, strict=True):
        cells = [(row[f"reason_{k}"], row[f"amount_{k}"]) for k in (1, 2)]
        assert [{"column": name, "amount": float(x)} for name, x in cells[: len(own)]] == own
        assert cells[len(own) :] == [("", "")] * (2 - len(own))


def test_a_reason_stays_text_and_no_id_shares_its_heading():
    ids = {
        name: [f"{name}{k}" for k in range(len(TRAIN))] for name in ("reason_1", "input_reason_1")
    }
    TRAIN[["fee", "left"]].rename(columns={"fee": "=A1"}).assign(**ids).to_csv(
        "odd.csv", index=False
    )
    run("fit odd.csv --target left -C 1 -o odd")
    written = predictions("predict odd odd.csv --reasons 1")
    assert list(written)[:2] == ["input_input_reason_1", "input_reason_1"]
    assert set(written["reason_1"].dropna()) == {"'=A1"}


def test_predict_and_evaluate_report_drift():
    assert said("note", run("predict m test.csv"))[-1].startswith("The population stability index")
    TEST.assign(fee=TEST["fee"] / 2 + 50).to_csv("later.csv", index=False)
    warnings = said("warning", run("predict m later.csv"))
    assert [one.partition(" has shifted")[0] for one in warnings] == ["Column 'fee'", "The score"]
    result = run("evaluate m later.csv --json --report page.html")
    assert json.loads(result.stdout)["drift"]["warnings"] == said("warning", result) == warnings
    assert "stability index" in Path("page.html").read_text(encoding="utf-8")
    assert "also an input" in refusal("evaluate m later.csv --report later.csv")
