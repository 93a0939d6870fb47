"""Predicting from a model file imports neither scikit-learn nor Numba, nor Matplotlib."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from generated_tables import members
from numpy.testing import assert_allclose

import maxmargin
from maxmargin._api.storage import read_any

RELEASE = Path(__file__).parents[1] / "promises" / "release_1698b17"

PREDICT = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "numba", "matplotlib", "pandas"]))  # cannot load

import maxmargin
from maxmargin._cli.commands import app

model = maxmargin.load(sys.argv[1])
row = {"fee": 1, "age": 2, "joined": "2021-03-04", "plan": "Plus", "note": "cancel"}
model.predict(row), model.predict_proba([row]), model.reasons(row), model.classes_, model.threshold
for job in sys.argv[2:]:
    assert not app(["predict", *job.split("|")], standalone_mode=False), job
"""


def test_every_kind_of_model_predicts_without_them(tmp_path):
    frame, table, ours = members(300), tmp_path / "members.csv", tmp_path / "members.model"
    maxmargin.save(maxmargin.fit_table(frame, "left", C=1.0), ours)
    frame.write_csv(table)
    (theirs := tmp_path / "liblinear").write_text(
        "solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\nw\n0.5\n"
    )
    (rows := tmp_path / "rows.svm").write_text("1 1:2\n")
    models, data = RELEASE / "models", RELEASE / "data"
    jobs = [
        (ours, table, "--reasons", 2, "-o", tmp_path / "out.csv"),
        (models / "table_ovo.model", data / "new_table.csv"),
        (models / "cli_svm.model", data / "new.svm"),
        (models / "svm_named.model", data / "new.csv"),
        (theirs, rows),
        (Path(__file__).parents[1] / "models" / "multilabel_format_2.model", rows),
    ]
    arguments = ("|".join(map(str, job)) for job in jobs)
    done = subprocess.run([sys.executable, "-c", PREDICT, ours, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.count(b"prediction,score") == len(jobs) - 1


def test_a_stored_estimator_answers_as_the_real_one():
    for path in sorted(RELEASE.glob("models/[clmps]*.model")):
        stored, real = read_any(path, to_predict=True)[0], maxmargin.load(path)
        X = np.random.default_rng(0).normal(size=(5, real.n_features_in_))
        assert_allclose(stored.decision_function(X), real._decision.scores(real._raw_scores(X)))
        assert stored._link == real._link


def test_a_table_model_follows_changes_to_its_estimator():
    frame = members(200)
    model = pickle.loads(pickle.dumps(maxmargin.fit_table(frame, "left", C=1.0)))
    assert np.ptp(model.decision_function(frame)) > 0.0
    model.estimator.coef_ = np.zeros_like(model.estimator.coef_)
    assert np.ptp(model.decision_function(frame)) == 0.0
