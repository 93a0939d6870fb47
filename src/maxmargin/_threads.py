"""The threads of one fit.

Work runs on an ordinary thread pool, with BLAS held to one thread. That makes `n_jobs` exact,
survives a fork, and stops the spinning pools of NumPy's and SciPy's BLAS from fighting ours.
"""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Multiply-adds that pay for waking a thread.
_WORK_PER_THREAD = 400_000


class CancelledError(Exception):
    """Unwinds a worker after the fit was interrupted."""


class Workers:
    """Maps a function over items on up to `count` threads, the caller's among them."""

    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(count - 1, 1), "maxmargin")  # starts threads lazily
        self._busy = False
        self._cancelled = False

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The results in order, or the first item's error, as a plain loop would give.

        A call from inside another runs on its own thread alone.
        """
        if self._busy or self.count == 1 or len(items) == 1:
            return [function(item) for item in items]

        results: list[Any] = [None] * len(items)
        errors: dict[int, Exception] = {}
        queue = enumerate(items)

        def work() -> None:
            for position, item in queue:
                self.check()
                if errors and min(errors) < position:
                    return
                try:
                    results[position] = function(item)
                except Exception as error:
                    errors[position] = error

        self._busy = True
        try:
            helpers = [
                self._pool.submit(contextvars.copy_context().run, work)
                for _ in range(min(self.count, len(items)) - 1)
            ]
            work()
            for helper in helpers:
                helper.result()
        except BaseException:
            self._cancelled = True
            raise
        self._busy = False
        if errors:
            raise errors[min(errors)]
        return results

    def split(self, length: int, work: float) -> list[slice]:
        """One slice of `range(length)` for each thread that `work` multiply-adds can occupy."""
        self.check()
        parts = 1 if self._busy else max(1, min(self.count, length, int(work / _WORK_PER_THREAD)))
        return [slice(*ends) for ends in pairwise(length * k // parts for k in range(parts + 1))]

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError

    def close(self) -> None:
        self._pool.shutdown(wait=not self._cancelled)


@contextmanager
def thread_pool(n_jobs: int | None, most: int | None = None) -> Iterator[Workers]:
    """Workers for `n_jobs` as joblib counts it; None takes what BLAS is allowed."""
    with _single_threaded_blas.hold() as allowed:
        if n_jobs is None:
            count = min(allowed, _cores())
        else:
            count = n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)
        workers = Workers(count if most is None else min(count, most))
        try:
            yield workers
        finally:
            workers.close()


class _BlasLimit:
    """The limit is process-wide, so the first of several fits sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: list[int] = []

    @contextmanager
    def hold(self) -> Iterator[int]:
        with self._lock:
            if not self._holders:
                self._before = [library.num_threads for library in _blas()]
                self._set([1] * len(self._before))
            self._holders += 1
        try:
            yield min(self._before, default=_cores())
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._set(self._before)

    def reset_after_fork(self) -> None:
        """The fits that held the limit, or its lock, do not exist in the child."""
        if self._holders:
            self._set(self._before)
        self._lock, self._holders = threading.Lock(), 0

    @staticmethod
    def _set(counts: list[int]) -> None:
        for library, count in zip(_blas(), counts, strict=True):
            library.set_num_threads(count)


@cache
def _blas() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def _cores() -> int:
    return joblib.cpu_count()


_single_threaded_blas = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_single_threaded_blas.reset_after_fork)
