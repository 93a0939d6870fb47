"""Whole commands on real tables: against a scikit-learn script, and as the table grows."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.contenders import CORES
from benchmarks.costs import Row

# The file, its target, the accuracy and ROC AUC to match, and the points that count as noise.
_TABLES = {
    "adult": ("adult.data", "15", 0.854, 0.905, 0.3),
    "telco": ("Telco-Customer-Churn.csv", "Churn", 0.80, 0.84, 1.1),
    "sms": ("SMSSpamCollection", "1", 0.986, 0.992, 0.4),
}
_ADULT_LABELS = "--map-label", "<=50K.=<=50K", "--map-label", ">50K.=>50K"
_PIPELINE = Path(__file__).with_name("pipeline.py")
_REPEATS = 3
# A process starts with its parent's peak memory, so the parent must be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Finished(NamedTuple):
    printed: str
    seconds: float
    megabytes: float


def table_commands(data: Path) -> list[Row]:
    folder = data / "tables"
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        rows = [row for name in _TABLES for row in _against_pipeline(name, folder, model)]
        return [*rows, *_growth(folder / "adult.data", model)]


def _against_pipeline(name: str, folder: Path, model: Path) -> list[Row]:
    file, target, accuracy, area, noise = _TABLES[name]
    fit = "fit", folder / file, "--target", target, "-o", model, "--json"
    figures = json.loads(run_command(*fit).printed)["validation"]  # this run compiles the kernels
    if name == "adult":
        test = run_command("evaluate", model, folder / "adult.test", *_ADULT_LABELS, "--json")
        figures = json.loads(test.printed)

    trials = {jobs: run_python(_PIPELINE, name, folder, jobs) for jobs in {1, CORES}}
    jobs = min(trials, key=lambda jobs: trials[jobs].seconds)
    turns = [
        (run_command(*fit).seconds, run_python(_PIPELINE, name, folder, jobs).seconds)
        for _ in range(_REPEATS)
    ]
    ours, theirs = map(median, zip(*turns, strict=True))
    peer = json.loads(trials[jobs].printed)
    speed = f"Speed of `fit` over the script, {name} ({ours:.3g} s and {theirs:.3g} s)"
    rows: list[Row] = [(speed, theirs / ours, "x", ">= 1")]
    for what, key, goal in ("Accuracy", "accuracy", accuracy), ("ROC AUC", "roc_auc", area):
        short = f"{what} short of {goal}, {name} ({figures[key]:.4f}; the script {peer[key]:.4f})"
        rows.append((short, 100 * max(goal - figures[key], 0), " points", f"<= {noise}"))
    return rows


def _growth(adult: Path, model: Path) -> list[Row]:
    files = {copies: model.with_name(f"{copies}.csv") for copies in (1, 10)}
    for copies, path in files.items():
        write_copies(adult, copies, path)
    one, ten = (run_command("fit", files[copies], "-o", model) for copies in (1, 10))
    growths = [
        ("Time of `fit`, ten times adult over adult", ten.seconds, one.seconds, "s", 12),
        ("Memory of `fit`, ten times adult over adult", ten.megabytes, one.megabytes, "MB", 12),
    ]
    return [
        (f"{what} ({large:.4g} {unit} and {small:.4g} {unit})", large / small, "x", f"<= {limit}")
        for what, large, small, unit, limit in growths
    ]


def write_copies(adult: Path, copies: int, path: Path) -> None:
    """Each copy has its own third column, a sampling weight, so that none is a duplicate."""
    rows = [line.split(", ", 3) for line in adult.read_text().splitlines() if line]
    with path.open("w") as file:
        for copy in range(copies):
            file.writelines(f"{a}, {b}, {int(weight) + copy}, {c}\n" for a, b, weight, c in rows)


def run_command(*arguments: object, source: Path | None = None) -> Finished:
    return run_python("-m", "maxmargin", *arguments, source=source)


def run_python(*arguments: object, source: Path | None = None) -> Finished:
    """Packages in the folder `source` come before those that are installed."""
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if result.returncode:
        raise RuntimeError(result.stderr)
    *printed, last = result.stdout.splitlines()
    seconds, peak = map(float, last.split())
    return Finished("\n".join(printed), seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))
