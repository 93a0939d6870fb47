"""Measurements other than the races: growth, memory, prediction, the reader and the first fit."""

import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_svmlight_file
from sklearn.svm import LinearSVC

from benchmarks import generated, problems
from benchmarks.process import measured
from maxmargin import LinearSVM, LogisticRegression, load_svmlight

# What was measured, the value if it could be, its unit, and any target as a comparison.
Row = tuple[str, float | None, str, str]

MODELS = {
    "hinge": LinearSVM(store_support_vectors=False),
    "squared hinge": LinearSVM(loss="squared_hinge", store_support_vectors=False),
    "logistic": LogisticRegression(),
}
_FIRST_FIT = """
import time
from sklearn.datasets import load_breast_cancer
from sklearn.svm import LinearSVC
X, y = load_breast_cancer(return_X_y=True)
start = time.perf_counter()
from maxmargin import LinearSVM
LinearSVM().fit(X, y).predict(X)
print(time.perf_counter() - start)
"""


def costs(folder: Path | None) -> list[Row]:
    tall = problems.load("tall", None)
    rows = [*_growth(tall), *_growth_in_classes(), *_prediction(tall), _first_fit()]
    return rows if folder is None else [*rows, _reader(folder)]


def _growth(tall: problems.Problem) -> list[Row]:
    X, y, _ = tall
    tenth, narrow = len(y) // 10, X.astype(np.float32)
    rows: list[Row] = []
    for name, model in MODELS.items():
        small, large = partial(model.fit, X[:tenth], y[:tenth]), partial(model.fit, X, y)
        rows.append((f"Time for ten times the rows, {name}", _ratio(large, small, 3), "x", "<= 12"))
        peaks = [measured(fit)[2] for fit in (small, large, partial(model.fit, narrow, y))]
        if None not in peaks:
            rows += [
                (f"Memory for ten times the rows, {name}", peaks[1] / peaks[0], "x", "<= 12"),
                (f"Extra memory, {name}, float64", peaks[1] / len(y), " bytes a row", "<= 100"),
                (f"Extra memory, {name}, float32", peaks[2] / len(y), " bytes a row", "<= 100"),
            ]
    return rows


def _growth_in_classes() -> list[Row]:
    few, many = (generated.probe(10_000, 128, classes) for classes in (10, 100))
    rows: list[Row] = []
    for name, model in ("hinge", MODELS["hinge"]), ("softmax", MODELS["logistic"]):
        small, large = (partial(clone(model).set_params(C=10).fit, *data) for data in (few, many))
        rows.append(
            (f"Time for ten times the classes, {name}", _ratio(large, small, 1), "x", "<= 12")
        )
        peaks = [measured(fit)[2] for fit in (small, large)]
        if all(peaks):
            rows.append(
                (f"Memory for ten times the classes, {name}", peaks[1] / peaks[0], "x", "<= 12")
            )
    return rows


def _prediction(tall: problems.Problem) -> list[Row]:
    X, y, _ = tall
    peer, ours = (model.fit(X[:2000], y[:2000]).predict for model in (LinearSVC(), LinearSVM()))
    return [
        (f"Speed of `predict` over LinearSVC's, {name}", ratio, "x", ">= 1")
        for name, part, repeats in (("one row", X[:1], 2000), ("a million rows", X, 9))
        for ratio in [_ratio(partial(peer, part), partial(ours, part), repeats)]
    ]


def _reader(folder: Path) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "news20")
        text.write_bytes(lzma.decompress((folder / "libsvm" / "news20.xz").read_bytes()))
        ratio = _ratio(partial(load_svmlight_file, text), partial(load_svmlight, text), 3)
    return "Speed of `load_svmlight` over scikit-learn's, news20", ratio, "x", ">= 3"


def _first_fit() -> Row:
    with tempfile.TemporaryDirectory() as no_kernels:
        environment = os.environ | {"NUMBA_CACHE_DIR": no_kernels}
        seconds = subprocess.check_output([sys.executable, "-c", _FIRST_FIT], env=environment)
    return "Import and first fit, beyond importing scikit-learn", float(seconds), " s", "<= 0.5"


def _ratio(above: Callable[[], object], below: Callable[[], object], repeats: int) -> float:
    """Of the median times, taken in turn after a warm-up."""
    times: tuple[list[float], ...] = [], []
    for _ in range(repeats + 1):
        for work, taken in zip((above, below), times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return median(times[0][1:]) / median(times[1][1:])
