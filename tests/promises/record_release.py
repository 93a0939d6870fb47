"""Record what a release promises, in a new folder beside this file.

With the release checked out and installed:

    PYTHONPATH=tests/support python tests/promises/record_release.py release_COMMIT

The tests find every such folder. Add cases here for whatever is new in a release, and never
change the folder of an earlier one.
"""

import json
import os
import pickle
import sys
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import observing as see
import pandas as pd

import maxmargin as mm

# name: the estimator, the form of X and the column of labels
ESTIMATORS = {
    "svm": (mm.LinearSVM(), "array", "two"),
    "svm_named": (mm.LinearSVM(class_weight={"no": 2.0}, intercept_scaling=2), "frame", "word"),
    "svm_sparse": (mm.LinearSVM(fit_intercept=False), "sparse", "flag"),
    "svm_hard": (mm.LinearSVM(C=np.inf), "array", "apart"),
    "svm_lasso": (mm.LinearSVM(loss="squared_hinge", penalty="l1"), "array", "three"),
    "svm_ovo": (mm.LinearSVM(multi_class="ovo"), "sparse", "colour"),
    "svm_crammer_singer": (mm.LinearSVM(multi_class="crammer_singer"), "array", "three"),
    "svm_calibrated": (mm.LinearSVM(probability=True), "array", "word"),
    "svm_calibrated_ovr": (mm.LinearSVM(probability=True), "frame", "colour"),
    "svm_calibrated_ovo": (mm.LinearSVM(probability=True, multi_class="ovo"), "array", "three"),
    "svm_warm": (mm.LinearSVM(warm_start=True, store_support_vectors=False), "array", "three"),
    "svm_cv": (mm.LinearSVMCV(Cs=[0.1, 1.0], cv=2), "array", "two"),
    "svm_cv_calibrated": (mm.LinearSVMCV(Cs=3, cv=2, probability=True), "frame", "colour"),
    "logistic": (mm.LogisticRegression(class_weight="balanced"), "frame", "word"),
    "logistic_softmax": (mm.LogisticRegression(), "sparse", "colour"),
    "logistic_ovr": (
        mm.LogisticRegression(multi_class="ovr", penalty="elasticnet", l1_ratio=0.5),
        "array",
        "three",
    ),
    "logistic_warm": (mm.LogisticRegression(warm_start=True), "array", "two"),
    "logistic_cv": (mm.LogisticRegressionCV(Cs=3, cv=2, scoring="accuracy"), "array", "two"),
    "logistic_cv_softmax": (mm.LogisticRegressionCV(Cs=[0.1, 1.0], cv=2), "frame", "colour"),
    "margin_perceptron": (mm.MarginPerceptron(), "array", "two"),
    "margin_perceptron_ovr": (mm.MarginPerceptron(), "frame", "colour"),
    "perceptron": (mm.Perceptron(), "array", "apart"),
    "perceptron_averaged": (mm.Perceptron(average=True), "frame", "colour"),
    "svm_bounded": (mm.LinearSVM(lower_bounds={"b": 0}, penalty_factor=[1, 2, 3]), "frame", "two"),
    "svm_multilabel": (mm.LinearSVM(probability=True, cv=2), "array", ["apart", "flag"]),
    "logistic_multilabel": (mm.LogisticRegressionCV(Cs=[1.0], cv=2), "sparse", ["apart", "flag"]),
}
# Classes 3 and 1 always tie, so the answers show whether the file's order of them is kept.
LIBLINEAR = (
    "solver_type L2R_LR\nnr_class 3\nlabel 3 1 2\nnr_feature 3\nbias 1\n"
    "w\n0.5 0.5 -1\n-1 -1 0.5\n0.25 0.25 0\n2 2 0\n"
)

TABLE = "data/table.csv --missing=unknown --day-first --decimal-comma"
# name: the arguments of `fit`, the form of rows for Python, and the file for `predict`
FITS = {
    "cli_svm": ("data/two.svm", "array", "new.svm"),
    "cli_zero_based": ("data/three.svm --loss logistic", "sparse", "new_zero_based.svm"),
    "cli_auto": ("data/two.svm -C auto --Cs 3 --probability", "array", "new.svm"),
    "table_two": (
        f"{TABLE} --target left --role tier=ignored --role note=text --positive no --recall 0.9",
        "new_table.csv",
        "new_table.csv",
    ),
    "table_three": (
        f"{TABLE} --target tier --role left=ignored --role note=text --loss logistic -C 1",
        "new_table.csv",
        "new_table.csv",
    ),
    "table_ovo": (
        f"{TABLE} --target tier --role left=ignored --role note=ignored --multi-class ovo -C 1",
        "new_table.csv",
        "new_table.csv",
    ),
    "table_raw": (
        f"{TABLE} --target left --role tier=ignored --role note=ignored --role joined=ignored "
        "--raw -C 1",
        "new_table.csv",
        "new_table.csv",
    ),
    "table_curves": (
        f"{TABLE} --target left --role tier=ignored --role note=ignored --curves --pairs 1 "
        "--monotone fee=up -C 1",
        "new_table.csv",
        "new_table.csv --reasons 2",
    ),
    "table_sampled": (
        f"{TABLE} --target left --role tier=ignored --role note=ignored --group member_id "
        "--time joined --weight age --loss logistic -C inf",
        "new_table.csv",
        "new_table.csv",
    ),
}
EXPORTS = [
    "svm_multilabel",
    "table_curves",
    "svm",
    "svm_sparse",
    "svm_calibrated_ovr",
    "table_ovo",
    "table_raw",
]
REPORTS = [
    "fit data/two.svm",
    "fit data/three.svm --loss logistic --penalty l1",
    "fit data/two.svm --loss perceptron",
    f"fit {TABLE} --target left --role tier=ignored --Cs 2 --folds 2",
    "evaluate models/cli_svm.model data/two.svm",
    "evaluate models/table_two.model data/table.csv",
    "evaluate models/table_three.model data/table.csv",
    "evaluate models/table_sampled.model data/table.csv",
    "explain models/table_curves.model",
    "explain models/table_sampled.model",
    "explain models/cli_svm.model",
    "explain models/table_two.model",
    "explain models/table_two.model data/new_table.csv --row 1",
    "compare data/two.svm",
    f"compare {TABLE} --target left --role tier=ignored --role note=ignored",
]


def numbers(n, rng):
    X = rng.normal(size=(n, 3)).round(1)
    noisy = X + rng.normal(scale=0.7, size=X.shape)
    two, three = noisy[:, 0] > noisy[:, 1], noisy.argmax(axis=1)
    return pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        two=np.where(two, 1, -1),
        flag=two,
        word=np.where(two, "yes", "no"),
        apart=(X[:, 0] > 0).astype(int),
        three=three + 1,
        colour=np.array(["red", "green", "blü"])[three],
    )


def members(n, rng):
    fee, plan = rng.uniform(10, 99, n), rng.choice(["basic", "plus", "gold", ""], n)
    left = fee / 20 + (plan == "basic") + rng.normal(size=n) > 3
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, n), unit="D")
    words = ["cancel", "refund", "thanks", "upgrade", "phone", "bill"]
    frame = pd.DataFrame(
        {
            "member_id": [f"M{number:03}" for number in range(n)],
            "fee": [f"{one:.2f}".replace(".", ",") for one in fee],
            "age": rng.integers(18, 80, n).astype(str),
            "joined": days.strftime("%d/%m/%Y"),
            "plan": plan,
            "note": [" ".join(rng.choice(words, 3)) for _ in range(n)],
            "tier": np.array(["low", "mid", "top"])[
                np.digitize(fee + rng.normal(0, 15, n), [40, 70])
            ],
            "left": np.where(left, "yes", "no"),
        }
    )
    frame.loc[1::9, "age"] = "unknown"
    frame.loc[2::11, ["joined", "note"]] = ""
    return frame


def write_svmlight(file, frame, labels, base):
    lines = (
        f"{label} " + " ".join(f"{at}:{value}" for at, value in enumerate(row, base) if value)
        for label, row in zip(frame[labels], frame[["a", "b", "c"]].to_numpy(), strict=True)
    )
    Path(file).write_text("\n".join(lines) + "\n")


def write_data():
    rng = np.random.default_rng(0)
    train, new = numbers(18, rng), numbers(3, rng)
    train.to_csv("data/train.csv", index=False)
    new.to_csv("data/new.csv", index=False)
    write_svmlight("data/two.svm", train, "two", 1)
    write_svmlight("data/three.svm", train, "three", 0)
    write_svmlight("data/new.svm", new, "two", 1)
    # With no index 0 in it, only the model can tell that this file counts from 0.
    write_svmlight("data/new_zero_based.svm", new.assign(a=0), "three", 0)
    members(45, rng).to_csv("data/table.csv", sep=";", index=False)
    later = members(4, rng)
    later.loc[3, ["plan", "joined"]] = "unseen", "01/02/2021"
    later.to_csv("data/new_table.csv", sep=";", index=False)


def write_record(file, record):
    """One line for each entry."""
    lines = (f" {json.dumps(key)}: {json.dumps(entry)}" for key, entry in record.items())
    Path(file).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def fitted_estimators(here):
    for name, (estimator, form, labels) in ESTIMATORS.items():
        X, frame = see.rows(here, "train.csv", form)
        if estimator.get_params().get("warm_start"):  # it remembers the way from fit to fit
            for C in 0.25, 0.5, 1.0:
                estimator.set_params(C=C).fit(X, frame[labels])
        else:
            estimator.fit(X, frame[labels])
        yield name, estimator, form, labels

    X, frame = see.rows(here, "train.csv", "array")
    y = frame["two"].to_numpy()
    path = mm.regularization_path(mm.LinearSVM(warm_start=True), X, y, [0.1, 0.2, 0.4, 0.8])
    yield "svm_from_path", path[-1], "array", "two"
    yield "svm_from_dask", mm.LinearSVM().fit(da.from_array(X, chunks=(9, -1)), y), "array", "two"
    updated = mm.LogisticRegression().fit(X[:9], y[:9], prior=mm.LogisticRegression().fit(X, y))
    yield "logistic_from_prior", updated, "array", "two"
    Path("models/liblinear.txt").write_text(LIBLINEAR)
    yield "logistic_from_liblinear", mm.load("models/liblinear.txt"), "array", "three"
    Path("models/liblinear.txt").unlink()


def record_models(here):
    models, pickles = {}, {}
    for name, estimator, form, labels in fitted_estimators(here):
        X, frame = see.rows(here, "train.csv", form)
        file = f"models/{name}.model"
        mm.save(estimator, file, include_rows=name in ("svm_named", "svm_sparse"))
        models[name] = {"form": form, "behaviour": see.behaviour(mm.load(file), here, form)}
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(estimator))
        behaviour = see.behaviour(pickle.loads(pickle.dumps(estimator)), here, form)
        pickles[name] = {"form": form, "labels": labels, "behaviour": behaviour}
        if hasattr(estimator, "partial_fit"):
            for entry, model in (models[name], mm.load(file)), (pickles[name], estimator):
                model.partial_fit(X, frame[labels])
                entry |= {"labels": labels, "coef_after_partial_fit": model.coef_.tolist()}
    for name, (arguments, form, new) in FITS.items():
        file = f"models/{name}.model"
        see.printed(f"fit {arguments} -o {file}")
        command = f"predict {file} data/{new}"
        models[name] = {
            "form": form,
            "behaviour": see.behaviour(mm.load(file), here, form),
            "command": command,
            "csv": see.printed(command),
        }
    table = mm.load("models/table_two.model")
    Path("pickles/table_two.pickle").write_bytes(pickle.dumps(table))
    pickles["table_two"] = {key: models["table_two"][key] for key in ("form", "behaviour")}
    write_record("models.json", models)
    write_record("pickles.json", pickles)


def main(name):
    here = Path(__file__).resolve().parent / name
    for part in "data", "models", "pickles":
        (here / part).mkdir(parents=True, exist_ok=part == "models")
    os.chdir(here)
    write_data()
    record_models(here)
    write_record("python.json", see.python_names(mm.load("models/table_two.model")))
    write_record("flags.json", see.flags())
    reports = {}
    for command in (f"{report} --json" for report in REPORTS):
        keys = see.json_keys(command)
        typed = {key.rpartition(": ")[0] for key in keys}
        reports[command] = sorted(keys - typed)
    write_record("json_keys.json", reports)
    with tempfile.TemporaryDirectory() as folder:
        ports = {one: see.onnx_ports(f"models/{one}.model", Path(folder)) for one in EXPORTS}
    write_record("onnx.json", ports)


if __name__ == "__main__":
    main(*sys.argv[1:])
