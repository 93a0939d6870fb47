"""A release's model files and pickled estimators open, whole, in every later one."""

import io
import pickle
from pathlib import Path

import numpy as np
import observing as see
import pandas as pd
import polars as pl
import pytest

from maxmargin import LinearSVM, LogisticRegression, load, save

MODELS, PICKLES = see.recorded("models.json"), see.recorded("pickles.json")
FIRST_MODELS = Path(__file__).parent / "release_1698b17" / "models"


def assert_holds(then, now, where="the model"):
    """Everything recorded is still there. A mapping may have gained keys."""
    if isinstance(then, dict):
        assert not then.keys() - now.keys(), where
        for key, value in then.items():
            assert_holds(value, now[key], f"{where}: {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for old, new in zip(then, now, strict=True):
            assert_holds(old, new, where)
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-10, abs=1e-12, nan_ok=True), where
    else:
        assert (type(now), now) == (type(then), then), where


def assert_as_recorded(model, release, entry):
    assert_holds(entry["behaviour"], see.behaviour(model, release, entry["form"]))
    if "coef_after_partial_fit" in entry:
        X, frame = see.rows(release, "train.csv", entry["form"])
        model.partial_fit(X, frame[entry["labels"]])
        assert_holds(entry["coef_after_partial_fit"], model.coef_.tolist())


def unpickled(release, name):
    return pickle.loads((release / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("key", MODELS, ids=see.label)
def test_a_model_file_gives_the_same_answers_and_can_be_saved_again(key, tmp_path):
    release, name = key
    model = load(release / "models" / f"{name}.model")
    save(model, tmp_path / "again", include_rows=True)
    assert_as_recorded(model, release, MODELS[key])
    assert_as_recorded(load(tmp_path / "again"), release, MODELS[key])


@pytest.mark.parametrize("key", [key for key in MODELS if "csv" in MODELS[key]], ids=see.label)
def test_predict_writes_the_same_columns_and_cells(key, monkeypatch):
    monkeypatch.chdir(key[0])
    then, now = (
        pd.read_csv(io.StringIO(text)).to_dict("list")
        for text in (MODELS[key]["csv"], see.printed(MODELS[key]["command"]))
    )
    assert_holds(then, now)


@pytest.mark.parametrize("key", PICKLES, ids=see.label)
def test_a_pickle_gives_the_same_answers(key):
    assert_as_recorded(unpickled(*key), key[0], PICKLES[key])


@pytest.mark.parametrize("key", [key for key in PICKLES if "labels" in PICKLES[key]], ids=see.label)
@pytest.mark.filterwarnings("ignore:The best C")
def test_a_pickle_can_be_saved_and_fitted_again(key, tmp_path):
    model, entry, file = unpickled(*key), PICKLES[key], tmp_path / "model"
    X, frame = see.rows(key[0], "train.csv", entry["form"])
    save(model, file, include_rows=True)
    assert_as_recorded(load(file), key[0], entry)

    model.fit(X, frame[entry["labels"]])
    fitted = {name for name in entry["behaviour"] if name.endswith("_")}
    assert not fitted - set(see.fitted_names(model))
    save(model, file)
    assert_holds(see.answers(model, X), see.answers(load(file), X))


def test_a_version_1_svm_still_opens():
    model = load(FIRST_MODELS / "version_1_svm.model")
    assert (type(model), model.C, model.certificate_.status) == (LinearSVM, np.inf, "optimal")
    rows = pd.DataFrame({"width": [0.0, 5.0], "height": [0.0, 0.0]})
    assert model.predict(rows).tolist() == ["small", "large"]
    assert model.decision_function(rows) == pytest.approx([2, -3])


def test_a_version_1_logistic_model_still_opens(tmp_path):
    model = load(FIRST_MODELS / "version_1_logistic.model")
    assert (type(model), model.classes_.tolist()) == (LogisticRegression, [1, 2, 3])
    scores = [0.2527271894533689, 0.8920398149808202, -1.144767004434189]
    assert model.decision_function([[1, 2]])[0] == pytest.approx(scores, rel=1e-14)

    # It was fitted on indices that count from 0, so index 1 is its second feature.
    (tmp_path / "row.svm").write_text("1 1:2\n")
    result = see.run("predict", FIRST_MODELS / "version_1_logistic.model", tmp_path / "row.svm")
    [score] = pd.read_csv(io.StringIO(result.stdout))["score"]
    assert score == pytest.approx(model.decision_function([[0, 2]]).max())


def test_a_version_1_table_model_still_opens():
    model = load(FIRST_MODELS / "version_1_table.model")
    rows = pl.DataFrame(
        {
            "fee": [95.5, 20.0],
            "age": [None, 40],
            "joined": ["2021-03-04", "2020-01-31"],
            "plan": ["basic", "Plus"],
            "note": ["Please cancel my phone", None],
        }
    )
    assert (model.target, model.id_columns, model.positive) == ("left", ["member_id"], "yes")
    assert model.predict(rows).tolist() == ["yes", "no"]
    scores = [2.619119787010656, -3.4493557030316557]
    assert model.decision_function(rows) == pytest.approx(scores, rel=1e-12)
