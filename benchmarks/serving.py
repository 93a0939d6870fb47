"""A model in production: one row, a cold start, a long file, and the size of a wide model."""

import io
import itertools
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import generated, pipeline
from benchmarks.costs import Row
from benchmarks.results import ROOT
from benchmarks.table_commands import Finished, run_command, run_python, write_copies
from maxmargin import LinearSVM, LogisticRegression, load, save

RELEASE = "1698b17"
_ROUNDS, _CALLS_A_ROUND = 10, 50
_STARTS, _PASSES = 7, 3
_LONG = 1_000_000
_COPIES = 31  # of adult, which make so many rows
_WIDE_ROWS = 10_000
_WIDE_MODELS = {
    "logistic": LogisticRegression(penalty="l1", C=2),
    "hinge": LinearSVM(penalty="l1", C=1),
    "squared hinge": LinearSVM(penalty="l1", loss="squared_hinge", C=0.4),
}


def serving(data: Path | None) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if data is None:
            return wide_models(scratch)
        X, y = pipeline.telco(data / "tables" / "Telco-Customer-Churn.csv")
        return [
            *one_row(X, y, scratch),
            cold_start(X, y, scratch),
            *long_file(data / "tables" / "adult.data", scratch),
            *wide_models(scratch),
        ]


def one_row(X: pd.DataFrame, y: pd.Series, scratch: Path) -> list[Row]:
    richer = _with_date_and_text(X, y)
    plain, curved, worded = (
        load(_fitted(table, y, scratch, *flags))
        for table, *flags in ([X], [X, "--curves"], [richer, "--role", "notes=text"])
    )
    count = _ROUNDS * _CALLS_A_ROUND
    frames = [X.iloc[[k]].copy() for k in range(count)]
    dicts, richer_dicts = (table.head(count).to_dict("records") for table in (X, richer))
    calls = [
        (_peer(X, y).predict, frames),
        (plain.predict, dicts),
        (plain.predict, frames),
        (curved.predict, dicts),
        (worded.predict, richer_dicts),
    ]
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        theirs, from_dict, from_frame, with_curves, with_text = median_calls(calls)
    what = "Speed over the pipeline on one row, from a"
    return [
        _speed(f"{what} dict", from_dict, theirs, "ms", ">= 20"),
        _speed(f"{what} frame", from_frame, theirs, "ms", ">= 3"),
        ("One row from a dict, with curves", with_curves, " ms", ""),
        ("One row from a dict, with a date and a text added", with_text, " ms", ""),
    ]


def median_calls(calls: Sequence[tuple[Callable[[Any], object], Sequence[Any]]]) -> list[float]:
    """Each function's median milliseconds on an input that it has not met. They take turns."""
    times: list[list[float]] = [[] for _ in calls]
    for turn in range(_ROUNDS):
        for (call, inputs), taken in zip(calls, times, strict=True):
            for each in inputs[turn::_ROUNDS]:
                start = time.perf_counter()
                call(each)
                taken.append(time.perf_counter() - start)
    return [1e3 * median(taken) for taken in times]


def cold_start(X: pd.DataFrame, y: pd.Series, scratch: Path) -> Row:
    model, row = _fitted(X, y, scratch), scratch / "row.csv"
    X.head(1).to_csv(row, index=False)
    predict = partial(run_command, "predict", model, row)
    bare_import = partial(run_python, "-c", "import sklearn.linear_model")
    ours, theirs = (run.seconds for run in _in_turn([predict, bare_import], _STARTS))
    what = "Speed of `maxmargin predict` on one row over `import sklearn.linear_model`"
    return _speed(what, ours, theirs, "s", ">= 1.5")


def long_file(adult: Path, scratch: Path) -> list[Row]:
    copies, long, tenth = (scratch / f"{name}.csv" for name in ("copies", "long", "tenth"))
    write_copies(adult, _COPIES, copies)
    for path, count in (long, _LONG), (tenth, _LONG // 10):
        with copies.open() as source, path.open("w") as file:
            file.writelines(itertools.islice(source, count))

    def predicting(model: Path, source: Path | None = None) -> Callable[..., Finished]:
        run_command("fit", adult, "-o", model, source=source)
        return partial(run_command, "predict", model, "-o", scratch / "out.csv", source=source)

    predict = predicting(scratch / "adult.model")
    commands = [partial(predict, long), partial(predict, tenth)]
    commands.append(partial(predict, long, "--reasons", 3))
    if source := released_source(scratch):
        commands.append(partial(predicting(scratch / "released.model", source), long))
    ours, short, reasons, *released = _in_turn(commands, _PASSES)

    what = f"Speed of `predict` on a million rows over release {RELEASE}'s"
    speed: Row = f"{what} (it needs a git checkout with that commit)", None, "x", ">= 1"
    if released:
        speed = _speed(what, ours.seconds, released[0].seconds, "s", ">= 1")
    flat = "Its memory over that for a tenth of the rows"
    with_reasons = "with `--reasons 3` over that without"
    return [
        speed,
        _ratio(flat, ours.megabytes, short.megabytes, "MB", "<= 1.2"),
        _ratio(f"Its time {with_reasons}", reasons.seconds, ours.seconds, "s"),
        _ratio(f"Its memory {with_reasons}", reasons.megabytes, ours.megabytes, "MB"),
    ]


def released_source(scratch: Path) -> Path | None:
    """The folder that holds the release's package, if git can give it."""
    try:
        command = "git", "-C", ROOT, "archive", RELEASE, "src"
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "release", filter="data")
    return scratch / "release" / "src"


def wide_models(scratch: Path) -> list[Row]:
    X, y = generated.text(np.arange(_WIDE_ROWS) % 2, columns=2**20, words=30)
    files = {}
    for name, model in _WIDE_MODELS.items():
        fitted, path = sklearn.clone(model).fit(X, y), scratch / f"{name}.model"
        save(fitted, path)
        counts = f"{np.count_nonzero(fitted.coef_):,} weights"
        if hasattr(fitted, "support_"):
            counts += f", {len(fitted.support_):,} support vectors"
        files[f"Model file of 2^20 columns, {name} ({counts})"] = path
    for rows, *flags in ["dense rows"], ["indices and values", "--sparse-input"]:
        path = scratch / f"{rows}.onnx"
        run_command("export", scratch / "logistic.model", "--format", "onnx", *flags, "-o", path)
        files[f"ONNX file of the logistic model, for {rows}"] = path
    return [(what, path.stat().st_size / 1e3, " kB", "<= 50") for what, path in files.items()]


def _fitted(X: pd.DataFrame, y: pd.Series, scratch: Path, *flags: str) -> Path:
    table, model = scratch / "table.csv", scratch / "table.model"
    X.assign(target=y).to_csv(table, index=False)
    run_command("fit", table, "--target", "target", *flags, "-o", model)
    return model


def _peer(X: pd.DataFrame, y: pd.Series) -> Pipeline:
    """Two blocks of columns, with dense output: on one row, each further step costs time."""
    numbers = X.select_dtypes("number").columns
    features = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list(numbers)),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            list(X.columns.drop(numbers)),
        ),
    )
    return make_pipeline(features, linear_model.LogisticRegression(max_iter=1000)).fit(X, y)


def _with_date_and_text(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Both as strings, as a request in JSON has them."""
    rng = np.random.default_rng(0)
    days = np.datetime64("2020-01-01") + rng.integers(1500, size=len(X))
    words = rng.zipf(1.3, (len(X), 20)) % 2000 + y.to_numpy()[:, np.newaxis]
    notes = [" ".join(f"word{number}" for number in row) for row in words]
    return X.assign(joined=days.astype(str), notes=notes)


def _in_turn(commands: Sequence[Callable[[], Finished]], repeats: int) -> list[Finished]:
    """Each command's median time and memory, after a turn that warms the caches."""
    turns = [[command() for command in commands] for _ in range(repeats + 1)]
    return [
        Finished("", median(run.seconds for run in runs), median(run.megabytes for run in runs))
        for runs in zip(*turns[1:], strict=True)
    ]


def _ratio(what: str, first: float, second: float, unit: str, target: str = "") -> Row:
    return f"{what} ({first:.4g} {unit} and {second:.4g} {unit})", first / second, "x", target


def _speed(what: str, ours: float, theirs: float, unit: str, target: str) -> Row:
    return f"{what} ({ours:.3g} {unit} and {theirs:.3g} {unit})", theirs / ours, "x", target
