import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from command_line import output, refusal, run, said, write

from maxmargin import (
    LinearSVM,
    LinearSVMCV,
    LogisticRegression,
    LogisticRegressionCV,
    MarginPerceptron,
    Perceptron,
    load,
    save,
)
from maxmargin._models.onnx import estimator as onnx_estimator
from maxmargin._models.onnx import graph as onnx_graph

RANDOM = np.random.default_rng(0)
PLACES = np.arange(120) % 4
X = RANDOM.normal(size=(4, 5))[PLACES] + 1.5 * RANDOM.normal(size=(120, 5))
# Zeros tie, and the far rows underflow every sigmoid but one.
NEW_ROWS = np.vstack([np.zeros(5), RANDOM.normal(size=(500, 5)), 1e4 * X[:20]])


def answers_to(**feed):
    session = onnxruntime.InferenceSession("m.onnx")
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def in_onnxruntime(model, rows, sparse_input=False):
    save(model, "m")
    assert output("export m --format onnx -o m.onnx" + " --sparse-input" * sparse_input) == ""
    if not sparse_input:
        return answers_to(X=rows)
    answers = answers_to(indices=np.indices(rows.shape)[1], values=rows)
    assert not answers.pop("unmatched").any()
    return answers


def with_weights(coef):
    """A model of one label for each row of weights, or of two classes."""
    y = np.eye(4, dtype=int)[PLACES, : len(coef)] if len(coef) > 1 else PLACES % 2
    model = LogisticRegression().fit(X, y)
    model.coef_, model.n_features_in_ = coef, coef.shape[1]
    return model


def few_weights(n_scores, width, count):
    rng, coef = np.random.default_rng(0), np.zeros((n_scores, width))
    coef.flat[rng.choice(coef.size, count, replace=False)] = rng.normal(size=count)
    return coef


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "model",
    [
        LinearSVM(),
        LinearSVM(multi_class="ovo"),
        LinearSVM(multi_class="ovo", fit_intercept=False),
        LinearSVM(multi_class="crammer_singer"),
        LinearSVM(penalty="l1", C=1e-4, fit_intercept=False),
        LinearSVM(probability=True),
        LinearSVM(probability=True, multi_class="ovo"),
        LinearSVM(probability=True, multi_class="crammer_singer"),
        LinearSVMCV(Cs=[0.1], probability=True),
        LogisticRegressionCV(Cs=[0.1]),
        LogisticRegression(),
        LogisticRegression(multi_class="ovr", intercept_scaling=2.0),
        MarginPerceptron(),
        Perceptron(),
    ],
    ids=repr,
)
def test_onnx_answers_as_the_model_does(model, n_classes):
    model.fit(X, PLACES % n_classes)
    for sparse_input in False, True:
        answers = in_onnxruntime(model, NEW_ROWS, sparse_input)
        assert answers.pop("label").tolist() == model.predict(NEW_ROWS).tolist()
        assert answers.pop("scores") == pytest.approx(model.decision_function(NEW_ROWS), rel=1e-11)
        if hasattr(model, "predict_proba"):
            expected = model.predict_proba(NEW_ROWS)
            assert answers.pop("probabilities") == pytest.approx(expected, rel=1e-9, abs=1e-300)
        assert not answers


@pytest.mark.parametrize("n_scores", [1, 3])
def test_a_wide_model_s_graphs_are_small(n_scores):
    model = with_weights(few_weights(n_scores, 1 << 20, 300))
    used = np.flatnonzero(model.coef_.any(axis=0))
    values = np.random.default_rng(0).normal(size=(2, len(used)))
    rows = np.zeros((2, 1 << 20))
    rows[:, used] = values
    expected = pytest.approx(model.decision_function(rows), rel=1e-11)
    save(model, "m")

    [warning] = said("warning", run("export m --format onnx -o m.onnx"))
    assert "8.4 MB in all. If most are zero, export with --sparse-input to" in warning
    assert Path("m.onnx").stat().st_size < 10_000
    assert answers_to(X=rows)["scores"] == expected

    output("export m --format onnx --sparse-input -o m.onnx")
    assert Path("m.onnx").stat().st_size < 10_000
    assert answers_to(indices=np.tile(used, (2, 1)), values=values)["scores"] == expected


@pytest.mark.parametrize("count", [0, 20, 3000], ids=["no weights", "few", "all"])
def test_padding_repeats_and_indices_out_of_range(count):
    model = with_weights(few_weights(3, 1000, count))
    save(model, "m")
    output("export m --format onnx --sparse-input -o m.onnx")
    j = np.abs(model.coef_).sum(axis=0).argmax()
    cases = [
        ([j, 999, 0], [2, 3, 0], False),
        ([999, j, -1], [3, 2, 0], False),
        ([j, 999, j], [5, 3, -3], False),
        ([j, 999, 1000], [2, 3, 1], True),
        ([j, 999, j - 1000], [2, 3, -1], True),
        ([j, 999, 2**32 + j], [2, 3, 1], True),
        ([j, 999, -(2**63)], [2, 3, 1], True),
    ]
    indices, values, unmatched = map(np.array, zip(*cases, strict=True))
    answers = answers_to(indices=indices, values=values.astype(float))
    expected = model.coef_[:, [j, 999]] @ [2, 3] + model.intercept_
    assert answers["scores"] == pytest.approx(np.tile(expected, (len(cases), 1)))
    assert answers["unmatched"].tolist() == unmatched.tolist()

    for n_rows, n_entries in (2, 0), (0, 3), (0, 0):
        nothing = np.zeros((n_rows, n_entries))
        answers = answers_to(indices=nothing.astype(np.int64), values=nothing)
        assert answers["scores"].tolist() == [model.intercept_.tolist()] * n_rows
        assert answers["unmatched"].tolist() == [False] * n_rows


def test_sparse_input_warns_where_the_files_count_from_one():
    Path("rows.svm").write_text("1 1:1\n-1 2:1\n")
    output("fit rows.svm -o m")
    [warning] = said("warning", run("export m --format onnx --sparse-input -o m.onnx"))
    assert "Subtract 1" in warning


def test_a_model_too_wide_for_dense_rows_is_sent_to_the_flag(monkeypatch):
    monkeypatch.setattr(onnx_graph, "MAX_WEIGHTS", 500)
    save(with_weights(few_weights(1, 1000, 20)), "m")
    assert "Use --sparse-input, which" in refusal("export m --format onnx -o m.onnx")
    output("export m --format onnx --sparse-input -o m.onnx")
    save(with_weights(few_weights(1, 1000, 900)), "m")
    for flag in "", "--sparse-input":
        assert "fewer features" in refusal(f"export m --format onnx {flag} -o m.onnx")


def test_the_check_of_sparse_input_meets_every_weight(monkeypatch):
    save(with_weights(few_weights(1, 50_000, 20_000)), "m")
    used_columns = onnx_estimator.used_columns
    monkeypatch.setattr(onnx_estimator, "used_columns", lambda coef: used_columns(coef)[:-1])
    assert "the model's scores" in refusal("export m --format onnx --sparse-input -o m.onnx")


def test_liblinear_s_lines_of_zeros_keep_their_places():
    model = with_weights(few_weights(1, 70_000, 50))
    save(model, "m")
    output("export m --format liblinear -o theirs")
    assert (load("theirs").coef_ == model.coef_).all()
    assert Path("theirs").stat().st_size < 3 * 70_000 + 2_000


@pytest.mark.parametrize("classes", [["né", "=A1"], [True, False], [2.0, -1.0], [2**62, 3]])
def test_onnx_keeps_the_labels_and_the_names(classes):
    table = pd.DataFrame(X, columns=["a", "b c", "<d>", "é", "e"])
    model = LinearSVM().fit(table, np.array(classes)[PLACES % 2])
    labels = in_onnxruntime(model, X)["label"].tolist()
    assert labels == model.predict(table).tolist()
    assert type(labels[0]) is type(classes[0])
    metadata = {each.key: json.loads(each.value) for each in onnx.load("m.onnx").metadata_props}
    assert metadata == {"classes": sorted(classes), "feature_names": table.columns.tolist()}


@pytest.mark.parametrize(("labels", "weights", "winner"), [("0 1", "1", 1), ("3 1 2", "1 2 3", 3)])
def test_onnx_breaks_ties_as_an_imported_model_does(labels, weights, winner):
    header = f"solver_type L2R_LR\nnr_class {len(labels.split())}\nlabel {labels}\n"
    write("theirs", f"{header}nr_feature 1\nbias -1\nw\n{weights}\n")
    assert in_onnxruntime(load("theirs"), np.zeros((1, 1)))["label"].tolist() == [winner]


def test_an_export_that_onnxruntime_contradicts_is_not_written(monkeypatch):
    monkeypatch.setattr(onnx_graph, "_log_sigmoid", lambda graph, scores: scores)
    save(LogisticRegression().fit(X, PLACES % 2), "m")
    assert "the model's probabilities" in refusal("export m --format onnx -o m.onnx")
    assert not Path("m.onnx").exists()


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "maxmargin._models.onnx.export", raising=False)
    save(LinearSVM().fit(X, PLACES), "m")
    assert "pip install 'maxmargin[onnx]'" in refusal("export m --format onnx -o m.onnx")


@pytest.mark.parametrize(
    ("model", "y", "to", "message"),
    [
        (LinearSVM(multi_class="ovo"), PLACES, "liblinear", "one-vs-one voting. Use --format onnx"),
        (LinearSVM(), PLACES.astype(str), "liblinear", "class '0' is not. Use --format onnx"),
        (LinearSVM(), PLACES > 1, "liblinear", "class 'False' is not"),
        (LinearSVM(), PLACES << 30, "liblinear", "class '2147483648' is not"),
        (LinearSVM(), PLACES.astype("datetime64[ns]"), "liblinear", "32-bit integers"),
        (LinearSVM(), PLACES.astype("datetime64[D]"), "onnx", "Turn y into text"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_kept(model, y, to, message):
    save(model.fit(X, y), "m")
    write("old", "old")
    assert message in refusal(f"export m --format {to} -o old")
    assert Path("old").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["m", "old"]


def test_the_model_is_not_overwritten():
    save(LinearSVM().fit(X, PLACES), "m")
    assert "also an input" in refusal("export m --format liblinear -o m")
