"""The commands on svmlight files, and with estimators saved from Python."""

import gc
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import typer.core
from command_line import output, predictions, refusal, report, run, said, write
from matplotlib.image import imread

from maxmargin import LinearSVM, LogisticRegression, MarginPerceptron, Perceptron, load, save
from maxmargin._cli import main

# The widest margin has w = (-1, 0) and b = 2, with "small" as the positive class.
BOXES = "width,height,size\n0,0,small\n1,1,small\n1,0,small\n3,0,large\n3,1,large\n5,1,large\n"
SPARSE_BOXES = "1\n1 1:1 2:1\n1 1:1\n-1 1:3\n-1 1:3 2:1\n-1 1:5 2:1\n"


@pytest.fixture(autouse=True)
def boxes(folder):
    write("boxes.csv", BOXES)
    write("boxes.svm", SPARSE_BOXES)


def save_fitted(model, file):
    table = pd.read_csv(file)
    save(model.fit(table.iloc[:, :-1], table.iloc[:, -1]), "m")


def test_fit_reports_the_certificate():
    assert report("fit boxes.svm -C inf") == {
        "rows": 6,
        "features": 2,
        "classes": [-1, 1],
        "loss": "hinge",
        "C": None,
        "support_vectors": pytest.approx(3, abs=1),
        "margin": pytest.approx(2),
        "objective": pytest.approx(0.5),
        "gap": pytest.approx(0, abs=1e-6),
        "status": "optimal",
    }
    assert "status           optimal\n" in output("fit boxes.svm")


def test_options_reach_a_plain_estimator():
    output("fit boxes.svm -o m --loss squared_hinge -C 3 --tol 1e-4 --max-time 50")
    model = load("m")
    expected = LinearSVM(
        loss="squared_hinge", C=3, tol=1e-4, max_time=50, store_support_vectors=False
    )
    assert model.get_params() == expected.get_params()


def test_an_unfinished_fit_warns_and_keeps_its_result():
    result = run("fit boxes.svm --loss logistic -C 100 --max-time 1e-9 --json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["status"] == "max_time"
    assert result.stderr.startswith("warning: ")


@pytest.mark.parametrize(
    "text",
    [
        "width,height,size\n0,7,small\n5,7,large\n",
        "HEIGHT,Width\n7,0\n7,5\n",
        "id,height,width\nA,7,0\nB,7,5\n",
        "0,7,small\n5,7,large\n",
        "0,7\n5,7\n",
    ],
)
def test_predict_lines_columns_up(text):
    save_fitted(LinearSVM(C=np.inf), "boxes.csv")
    write("new.csv", text)
    assert predictions("predict m new.csv").to_dict("list") == {
        "prediction": ["small", "large"],
        "score": pytest.approx([2, -3], abs=1e-4),
    }


def test_names_that_differ_only_in_case_are_not_confused():
    write("train.csv", "d,D,kind\n0,1,a\n1,0,b\n")
    save_fitted(LinearSVM(), "train.csv")
    write("new.csv", "D,d\n0,1\n")
    assert predictions("predict m new.csv")["prediction"].tolist() == ["b"]
    write("new.csv", "d,e\n0,1\n")
    assert "needs: 'D'" in refusal("predict m new.csv")


def test_predict_writes_exact_probabilities_to_a_file():
    write("three.csv", BOXES + "9,9,huge\n")
    save_fitted(LogisticRegression(), "three.csv")
    assert output("predict m three.csv -o out.csv") == ""
    written = pd.read_csv("out.csv")
    model, X = load("m"), pd.read_csv("three.csv")[["width", "height"]]
    assert written["prediction"].tolist() == model.predict(X).tolist()
    assert written["score"].to_numpy() == pytest.approx(model.decision_function(X).max(axis=1))
    probabilities = written[["probability_huge", "probability_large", "probability_small"]]
    assert probabilities.to_numpy() == pytest.approx(model.predict_proba(X), rel=1e-14)


def test_evaluate_gives_the_figures_of_a_known_case():
    write("train", "0 1:1\n0 1:2\n1 1:4\n1 1:5\n")
    output("fit train -C inf -o m")
    write("test", "0\n0 1:1\n0 1:9\n1 1:8\n")
    expected = {"rows": 4, "accuracy": 0.75, "baseline": 0.75, "roc_auc": pytest.approx(2 / 3)}
    assert report("evaluate m test") == expected
    write("test", "2 1:8\n2 1:9\n")
    assert report("evaluate m test --map-label 2=1")["roc_auc"] is None


def test_svmlight_files_line_up_with_the_training_file():
    write("train", "1 0:1 2:1\n-1 1:1\n")
    output("fit train -o m")
    model = load("m")
    for text, row in [("1 1:2\n", [0, 2, 0]), ("1 2:3\n", [0, 0, 3]), ("1\n", [0, 0, 0])]:
        write("test", text)
        [score] = model.decision_function([row])
        assert predictions("predict m test")["score"].tolist() == [pytest.approx(score)]
    write("test", "1 0:1 9:1\n")
    result = run("predict m test")
    assert result.stdout.splitlines()[1].startswith("1,")
    assert "dropped 1 value " in result.stderr


def test_index_0_is_refused_unless_training_counted_from_0():
    write("train", "1 1:1\n-1 2:1\n")
    write("test", "1 0:1 1:1\n")
    output("fit train -o m")
    assert "test, line 1: index 0" in refusal("evaluate m test")
    output("fit train -o m --zero-based")
    assert report("evaluate m test")["accuracy"] == 1


@pytest.mark.parametrize("to_features", [np.asarray, pd.DataFrame])
def test_models_saved_from_python_work_too(to_features):
    table = pd.read_csv("boxes.csv")
    table["size"] = table["size"] == "large"
    table.to_csv("flags.csv", index=False)
    save(LogisticRegression().fit(to_features(table[["width", "height"]]), table["size"]), "m")
    assert report("evaluate m flags.csv")["accuracy"] == 1


def test_padding_and_the_encoding_of_accents_do_not_matter():
    table = pd.DataFrame({" ho\u0308he": [0, 1], "width ": [1, 0]})
    save(LinearSVM().fit(table, [" no", " si\u0301"]), "m")
    Path("test.csv").write_text("width,höhe,answer\n1,0,no\n0,1,sí\n", encoding="utf-8-sig")
    assert report("evaluate m test.csv")["accuracy"] == 1


def test_a_model_without_an_index_base_says_when_it_guesses_0():
    save(LinearSVM().fit([[1, 0], [0, 1]], [1, -1]), "m")
    write("test", "1 1:1\n-1 2:1\n")
    assert report("evaluate m test")["accuracy"] == 1
    write("test", "1 0:1\n-1 1:1\n")
    result = run("evaluate m test --json")
    assert json.loads(result.stdout)["accuracy"] == 1
    assert "does not record an index base" in result.stderr


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("fit absent", "", "absent: No such file"),
        ("fit data", "1 1:1\n1 oops\n", "data, line 2: 'oops'"),
        ("fit data --target y", "1 1:1\n", "Leave out --target"),
        ("fit data --recall 0.5", "1 1:1\n", "Leave out --recall"),
        ("fit data --no-header", "1 1:1\n", "Leave out --no-header"),
        ("fit data --skip 0", "1 1:1\n", "Leave out --skip"),
        ("fit data --report r.html", "1 1:1\n", "--report needs a table"),
        ("compare data --raw", "1 1:1\n", "Leave out --raw"),
        ("predict m data --decimal-point", "1 1:1\n", "Leave out --decimal-point"),
        ("explain m boxes.csv --row 1", "", "fitted to a table"),
        ("evaluate m boxes.csv --report r.html", "", "fitted to a table"),
        ("predict m boxes.csv --reasons 1", "", "fitted to a table"),
        ("fit data -C inf", "1\n1 1:1 2:1\n2 1:1\n2 2:1\n", "separa"),
        ("fit boxes.csv -C -1", "", "C"),
        ("fit boxes.csv -o boxes.csv", "", "also an input"),
        ("fit boxes.csv -o absent/m", "", "folder does not exist"),
        ("predict boxes.csv m", "", "boxes.csv is not a maxmargin model"),
        ("predict m data", "width,depth\n1,2\n", "needs: 'height'"),
        ("predict m data", "1,2,3,9\n", "has 4 columns"),
        ("predict m data", "1 1:1\n", "needs a table"),
        ("evaluate m data", "width,height\n1,2\n", "needs the true labels"),
        ("evaluate m data", BOXES + "1,2,tiny\n1,2,huge\n", "never saw: 'tiny', 'huge'"),
    ],
)
def test_bad_input_gets_one_message(command, text, message):
    save_fitted(LinearSVM(), "boxes.csv")
    write("data", text)
    assert message in refusal(command)


def test_a_star_is_not_expanded_on_windows(monkeypatch, capsys):
    write("starred.csv", "x,y\n*,a\n" + "".join(f"{i},{'ab'[i > 9]}\n" for i in range(20)))
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(
        sys, "argv", ["maxmargin", "fit", "starred.csv", "--missing", "*", "--json"]
    )
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0
    assert json.loads(capsys.readouterr().out)["columns"]["x"] == "number"


def test_ctrl_c_ends_quietly_and_keeps_the_old_model(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write("m", "old")
    monkeypatch.setattr(LinearSVM, "fit", interrupt)
    result = run("fit boxes.svm -o m")
    assert (result.exit_code, result.output.strip()) == (130, "")
    assert Path("m").read_text() == "old"


@pytest.mark.data
def test_a9a_reaches_its_known_optimum(data_folder):
    lines = output("fit -C 1 -o m", data_folder / "libsvm" / "a9a.xz").splitlines()
    fit = dict(line.split(maxsplit=1) for line in lines)
    assert float(fit["objective"]) == pytest.approx(11433.387, rel=1e-6)
    assert fit["status"] == "optimal"
    test = report("evaluate m", data_folder / "libsvm" / "a9a.t.xz")
    assert test["accuracy"] == pytest.approx(0.85, abs=0.005)


@pytest.mark.parametrize("estimator", [Perceptron, MarginPerceptron])
def test_saved_perceptrons_predict_evaluate_and_plot(estimator):
    boxes = pd.read_csv("boxes.csv")
    save_fitted(estimator(), "boxes.csv")
    assert predictions("predict m boxes.csv")["prediction"].tolist() == boxes["size"].tolist()
    assert report("evaluate m boxes.csv")["accuracy"] == 1
    output("plot m boxes.csv -o boxes.PNG")
    assert Path("boxes.PNG").read_bytes().startswith(b"\x89PNG")


def test_explain_gives_a_bare_model_s_weights():
    output("fit boxes.svm -C inf -o m")
    [score] = report("explain m")["scores"]
    assert (score["class"], score["intercept"]) == (1, pytest.approx(2, abs=1e-3))
    assert score["columns"]["#1"]["weights"] == {"per unit": pytest.approx(-1, abs=1e-3)}
    assert output("explain m").startswith("Score of 1")


def test_compare_reports_each_model_and_each_pair():
    result = report("compare boxes.svm -C 1000")
    models, pairs = result.pop("models"), result.pop("pairs")
    classes = [-1, 1]
    assert result == {"rows": 6, "features": 2, "classes": classes, "folds": 3, "baseline": 0.5}
    assert list(models) == ["perceptron", "margin_perceptron", "logistic", "svm"]
    assert models["svm"].pop("seconds") > 0
    assert models["svm"] == {
        "accuracy": 1,
        "spread": 0,
        "training_errors": 0,
        "margin": pytest.approx(2),
        "unfinished_fits": 0,
    }
    assert len(pairs) == 6
    assert pairs[4] == {
        "models": ["margin_perceptron", "svm"],
        "angle": pytest.approx(0, abs=0.01),
        "difference": 0,
        "p_value": 1,
        "within_noise": True,
    }
    assert output("compare boxes.svm").endswith("these rows do not show a winner.\n")


def test_compare_names_the_models_that_are_clearly_worse():
    write("line.svm", "1 1:1\n" * 70 + "-1 1:-1\n" * 30)
    assert output("compare line.svm -C 1e-6").splitlines()[-3:] == [
        "logistic is less accurate than perceptron, margin_perceptron.",
        "svm is less accurate than perceptron, margin_perceptron.",
        "The other differences in accuracy are within noise.",
    ]


def test_compare_gives_no_margin_or_angle_where_there_is_none():
    write("xor.svm", "1\n1 1:1 2:1\n2 1:1\n2 2:1\n" * 2)
    result = report("compare xor.svm")
    assert (result["models"]["svm"]["margin"], result["pairs"][-1]["angle"]) == (None, None)
    assert output("compare xor.svm").count("none") == 10


def test_compare_refuses_what_it_cannot_cross_validate():
    write("few.csv", "0,a\n1,a\n2,b\n")
    assert "at least two rows each" in refusal("compare few.csv")
    assert "C must be a positive" in refusal("compare boxes.csv -C 0")


def test_plot_writes_the_same_svg_each_time_with_names_as_text():
    write("odd.csv", BOXES.replace("width", "$\\frac{$").replace("small", "<b>--&"))
    save_fitted(LinearSVM(), "odd.csv")
    assert output("plot m odd.csv -o first.svg") == output("plot m odd.csv -o second.svg") == ""
    picture = Path("first.svg").read_text(encoding="utf-8")
    assert picture == Path("second.svg").read_text(encoding="utf-8")
    assert ElementTree.fromstring(picture).tag.endswith("svg")
    assert "$\\frac{$" in picture


@pytest.mark.parametrize("picture", ["boxes.png", "boxes.svg"])
def test_plot_warns_once_of_all_the_characters_that_the_font_lacks(picture):
    write("odd.csv", BOXES.replace("small", "小さい箱").replace("large", "कमल"))
    save_fitted(LinearSVM(), "odd.csv")
    result = run("plot m odd.csv -o", picture)
    (warning,) = said("warning", result)
    assert warning.startswith("The font lacks 'क', 'म', 'ल', 'い', 'さ' and 2 more, so")
    assert Path(picture).exists()


def test_plot_draws_sparse_rows_of_three_classes():
    write("rows.svm", "1 1:1\n1 1:2\n2 2:1\n2 2:2\n3 3:1\n3 3:2\n")
    output("fit rows.svm -o m --loss logistic")
    output("plot m rows.svm -o rows.png")
    assert imread("rows.png").std() > 0


def test_a_refused_plot_leaves_the_old_picture():
    save_fitted(LinearSVM(), "boxes.csv")
    write("old.svg", "old")
    write("unlabelled.csv", "width,height\n1,2\n")
    assert "needs the true labels" in refusal("plot m unlabelled.csv -o old.svg")
    assert ".png or .svg" in refusal("plot m boxes.csv -o new.jpg")
    assert "folder does not exist" in refusal("plot m boxes.csv -o absent/new.png")
    assert Path("old.svg").read_text() == "old"
