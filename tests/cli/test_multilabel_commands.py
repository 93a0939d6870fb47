import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command_line import output, predictions, refusal, report, run, said, write
from numpy.testing import assert_allclose, assert_array_equal
from problems import noisy, tags
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import f1_score

import maxmargin as mm

X = noisy(n=80, d=4)[0]
Y = tags(X, labels=6)
FORMAT_2 = Path(__file__).parents[1] / "models" / "multilabel_format_2.model"


def dump(name, X, Y):
    dump_svmlight_file(X, Y, name, multilabel=True, zero_based=False)


@pytest.fixture(autouse=True)
def _tags_file(folder, monkeypatch):
    monkeypatch.setattr("maxmargin._linear._BLOCK_CELLS", 100)
    dump("tags.svm", X, Y)


def test_fit_recognises_the_file_and_says_so():
    result, model = report("fit tags.svm -C 0.5"), mm.LinearSVM(C=0.5).fit(X, Y)
    assert result["objective"] == pytest.approx(model.certificate_.primal)
    assert (result["labels"], result["rows"], result["status"]) == (6, 80, "optimal")
    assert result["guesses"] == [
        {"what": "rows", "value": "multi-label", "flag": "--no-multilabel"}
    ]
    assert "multi-label (--no-multilabel)" in output("fit tags.svm")
    assert "guess" not in output("fit tags.svm --multilabel")


def test_one_list_at_the_end_of_a_long_pipe_is_enough():
    text = "0 1:1\n1 2:1\n 3:1\n" * 8000
    assert "line 3: the row has no label" in run("fit -", stdin=text).stderr
    assert json.loads(run("fit - --json", stdin=text + "0,1 1:1 2:1\n").stdout)["labels"] == 2
    assert json.loads(run("fit - --json --multilabel", stdin=text).stdout)["labels"] == 2


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("--class-weight 1=3", mm.LinearSVM(class_weight={1: 3})),
        ("--loss logistic --class-weight balanced", mm.LogisticRegression(class_weight="balanced")),
        ("--probability", mm.LinearSVM(probability=True)),
        ("-C auto --Cs 1 --scoring f1_micro", mm.LinearSVMCV(Cs=1, scoring="f1_micro")),
    ],
)
def test_predict_gives_python_s_answers(flags, model):
    output(f"fit tags.svm -o model {flags}")
    rows = predictions("predict model tags.svm")
    assert_allclose(rows.filter(like="score"), model.fit(X, Y).decision_function(X), atol=1e-6)
    expected = [" ".join(map(str, np.flatnonzero(row))) for row in model.predict(X)]
    assert rows["prediction"].fillna("").tolist() == expected
    chances = model.predict_proba(X) if hasattr(model, "predict_proba") else X[:, :0]
    assert_allclose(rows.filter(like="probability"), chances, atol=1e-6)


@pytest.mark.parametrize("labels", [Y, Y[:, :3], np.c_[Y, Y[:, 0]]], ids=["same", "fewer", "more"])
def test_evaluate_agrees_with_the_definitions(labels):
    output("fit tags.svm -o model")
    dump("new.svm", X, labels)
    ran = run("evaluate model new.svm --json")
    assert len(said("warning", ran)) == (labels.shape[1] > 6)

    truth, scores = (
        np.zeros((80, max(6, labels.shape[1])), int),
        mm.load("model").decision_function(X),
    )
    truth[:, : labels.shape[1]] = labels
    guess = np.pad(scores > 0, [(0, 0), (0, truth.shape[1] - 6)])
    hits = np.take_along_axis(truth, np.argsort(-scores), axis=1)
    expected = {f"{one}_f1": f1_score(truth, guess, average=one) for one in ("micro", "macro")}
    expected |= {f"precision_at_{k}": hits[:, :k].mean() for k in (1, 3, 5)}
    assert json.loads(ran.stdout) == pytest.approx({"rows": 80} | expected)
    assert f"{expected['micro_f1']:.4f}" in run("evaluate model new.svm").stdout


def test_labels_that_count_from_one_give_the_same_figures():
    dump("two.svm", X, Y[:, :2])
    dump("shifted.svm", X, np.c_[0 * Y[:, 0], Y[:, :2]])
    output("fit two.svm -o two")
    [warning] = said("warning", run("fit shifted.svm -o shifted"))
    assert "no row has 1 label ('0')" in warning
    assert report("evaluate shifted shifted.svm") == report("evaluate two two.svm")
    assert [one["class"] for one in report("explain two")["scores"]] == [0, 1]


@pytest.mark.filterwarnings("ignore:Among the training rows")
@pytest.mark.parametrize("labels", [Y[:, :2], Y * [0, 1, 1, 1, 1, 1]], ids=["two", "one constant"])
@pytest.mark.parametrize(
    "model", [mm.LinearSVM(), mm.LinearSVM(probability=True), mm.LogisticRegressionCV(Cs=1)]
)
def test_the_model_file_and_onnx_give_the_same_answers(model, labels):
    mm.save(model.fit(X, labels), "model")
    assert_array_equal(mm.load("model").decision_function(X), model.decision_function(X))
    assert_array_equal(mm.load("model").predict(X), model.predict(X))

    import onnxruntime

    output("export model --format onnx -o model.onnx")
    label, scores, *chances = onnxruntime.InferenceSession("model.onnx").run(None, {"X": X})
    assert_array_equal(label, model.predict(X))
    assert_allclose(scores, model.decision_function(X), atol=1e-9)
    assert_allclose(chances, [model.predict_proba(X)] if chances else [], atol=1e-9)
    assert len(chances) == hasattr(model, "predict_proba")


def test_a_format_2_file_keeps_its_answers():
    """The file is a calibrated SVM of two labels."""
    assert json.loads(zipfile.ZipFile(FORMAT_2).read("model.json"))["version"] == 2
    model, rows = mm.load(FORMAT_2), np.array([[1.0, 0, 0, 0], [0, -1, 2, 0]])
    expected = [
        [0.23862427339151743, 0.07266640352642208],
        [0.08912311807549235, 0.0065235622053992845],
    ]
    assert_allclose(model.predict_proba(rows), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit tags.svm --no-multilabel", "Only `maxmargin fit --multilabel`"),
        ("fit tags.svm --memory-limit 1GB", "Only `maxmargin fit --multilabel`, in memory"),
        ("fit tags.svm --multilabel --memory-limit 1GB", "Leave out --memory-limit"),
        ("fit tags.svm --loss perceptron", "--loss perceptron needs one class for each row"),
        ("fit tags.svm --multi-class ovo", "--multi-class ovo needs one class"),
        ("fit tags.svm --loss logistic --multi-class softmax", "softmax needs one class"),
        ("fit tags.svm -C auto --scoring balanced_accuracy", "Use 'f1_micro'"),
        ("fit tags.svm --class-weight 3=2", "--class-weight must be"),
        ("fit huge.svm", "takes 2 to 100,000 labels"),
        ("fit table.csv --multilabel", "needs an svmlight file"),
        ("compare tags.svm", "Here a row needs one class"),
        ("evaluate plain tags.svm", "Here a row needs one class"),
        ("evaluate model table.csv", "measured on an svmlight file"),
        ("evaluate model bare.svm", "holds no labels"),
        ("evaluate model tags.svm --map-label 1=2", "--map-label renames classes"),
        ("plot model tags.svm -o out.png", "this model is multi-label"),
        ("export model --format liblinear -o out", "no multi-label models. Use --format onnx"),
    ],
)
def test_refusals(command, message):
    mm.save(mm.LinearSVM().fit(X, Y), "model")
    mm.save(mm.LinearSVM().fit(X, Y[:, 0]), "plain")
    write("huge.svm", "0,100000 1:1\n1 2:1\n")
    write("bare.svm", "1:1 2:1\n")
    write("table.csv", "a,b,c,d,y\n1,2,3,4,0\n")
    assert message in refusal(command)
