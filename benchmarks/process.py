"""A contender in a process of its own, where it can be measured alone and stopped."""

import ctypes
import multiprocessing
import os
import pickle
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.contenders import Contender, Options
from benchmarks.problems import Problem

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["benchmarks.contenders"])
_WARM_UP_ROWS_PER_CLASS = 10
_PAUSE = 0.1  # seconds for the last contender's threads to stop spinning


class Fit(NamedTuple):
    seconds: float
    extra_bytes: int | None
    theta: np.ndarray
    certificate: Any


class Process:
    def __init__(self, contender: Contender, problem_file: Path) -> None:
        self._job = contender, problem_file
        self._start()

    def _start(self) -> None:
        self._pipe, their_end = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(target=_serve, args=(*self._job, their_end), daemon=True)
        self._process.start()
        their_end.close()
        self._pipe.recv()

    def fit(self, extra: Options, cap: float, weigh: bool) -> Fit | None:
        """None if the cap ran out, which ends the process until it is next needed."""
        if not self._process.is_alive():
            self._start()
        time.sleep(_PAUSE)
        self._pipe.send((extra, weigh))
        self._pipe.recv()
        if self._pipe.poll(cap):
            return self._pipe.recv()
        self.close()
        return None

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def measured(work: Callable[[], Any], weigh: bool = True) -> tuple[Any, float, int | None]:
    """The result, the seconds, and on Linux the peak resident memory beyond that at the start."""
    weigh = weigh and sys.platform == "linux"
    if weigh:
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = _peak_bytes() if weigh else 0, time.perf_counter()
    result = work()
    return result, time.perf_counter() - start, _peak_bytes() - before if weigh else None


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _serve(contender: Contender, problem_file: Path, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # peers print from C
    problem: Problem = pickle.loads(problem_file.read_bytes())
    X, y, C = problem
    few = np.concatenate([np.flatnonzero(y == k)[:_WARM_UP_ROWS_PER_CLASS] for k in np.unique(y)])
    contender.fit(contender.layout(Problem(X[few], y[few])), 1e-3, {})
    data = contender.layout(problem)
    pipe.send("ready")
    while True:
        extra, weigh = pipe.recv()
        pipe.send("started")
        model, seconds, memory = measured(partial(contender.fit, data, C, extra), weigh)
        spent = 0.0
        while seconds < _PAUSE and spent < _PAUSE / 2:  # so short a fit would feel the pause
            seconds = measured(partial(contender.fit, data, C, extra), weigh=False)[1]
            spent += seconds
        certificate = getattr(model, "certificate_", None)
        pipe.send(Fit(seconds, memory, contender.coefficients(model), certificate))
        del model
