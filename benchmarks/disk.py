"""Fits from a file that is mapped into memory: their time, passes and private memory."""

import multiprocessing
import re
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from benchmarks.costs import MODELS, Row
from benchmarks.process import measured
from maxmargin._partitions import LocalHost

ROWS, COLUMNS = 20_000_000, 50
_REPEATS = 3


class _Fit(NamedTuple):
    seconds: float
    objective: float
    passes: int
    private_bytes: int


def from_disk() -> list[Row]:
    """Each storage has a process of its own, and they take turns."""
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write(folder)
        for name in MODELS:
            turns = [
                [_alone(folder, name, mapped) for mapped in (True, False)] for _ in range(_REPEATS)
            ]
            disk, memory = (
                _Fit(*map(median, zip(*fits, strict=True))) for fits in zip(*turns, strict=True)
            )
            times = f"{disk.seconds:.3g} s and {memory.seconds:.3g} s"
            slowdown, apart = disk.seconds / memory.seconds, disk.objective / memory.objective - 1
            rows += [
                (f"Time from disk over in memory, {name} ({times})", slowdown, "x", "<= 2"),
                (f"Passes over X, {name}", disk.passes, "", "<= 12"),
                (f"Private memory, {name}", disk.private_bytes / 1e6, " MB", "<= 1000"),
                (f"Difference in the objective, {name}", abs(apart), "", "<= 1e-6"),
            ]
    return rows


def _write(folder: Path) -> None:
    """Rows like those of `tall`, a million at a time."""
    X = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float32, (ROWS, COLUMNS))
    y, rng = np.empty(ROWS, bool), np.random.default_rng(0)
    mixing = np.eye(COLUMNS) + 0.9 * rng.standard_normal((COLUMNS, COLUMNS)) / np.sqrt(COLUMNS)
    weights = rng.standard_normal(COLUMNS)
    weights /= np.linalg.norm(mixing @ weights)
    for part, labels in zip(np.split(X, ROWS // 10**6), np.split(y, ROWS // 10**6), strict=True):
        part[:] = rng.standard_normal(part.shape) @ mixing
        labels[:] = part @ weights + 0.5 * rng.standard_normal(len(part)) > 0.5
    X.flush()
    np.save(folder / "y.npy", y)


def _alone(*arguments: Any) -> _Fit:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_fit, *arguments).result()


def _fit(folder: Path, name: str, mapped: bool) -> _Fit:
    X, y = np.load(folder / "X.npy", mmap_mode="r" if mapped else None), np.load(folder / "y.npy")
    model, visit, passes = MODELS[name], LocalHost._pass, []
    model.fit(X[: ROWS // 10], y[: ROWS // 10])

    def counted(host: LocalHost, job: Any, inputs: Any, collect: Any) -> Any:
        passes.append(any(given is X for given in inputs[0]))
        return visit(host, job, inputs, collect)

    with mock.patch.object(LocalHost, "_pass", counted), _private_bytes() as sizes:
        seconds = measured(lambda: model.fit(X, y), weigh=False)[1]
    assert model.certificate_.status == "optimal"
    return _Fit(seconds, model.certificate_.primal, sum(passes), max(sizes))


@contextmanager
def _private_bytes() -> Iterator[list[int]]:
    """Linux keeps no peak of memory without mapped files, so it is read every few milliseconds."""
    sizes, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            status = Path("/proc/self/status").read_text()
            sizes.append(1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0]))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()
