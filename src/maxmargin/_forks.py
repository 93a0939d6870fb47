"""Whether Polars can work in this process.

A fork copies none of its threads, and it then waits for them for ever.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_PROCESS = Path("/proc/self")
_POLARS_THREADS = *(f"polars-{digit}" for digit in range(10)), "async-executor"
_FORKED_WITHOUT_EXEC = 0x40  # among Linux's flags for a process
_SECONDS_TO_START = 1.0  # ample for a new thread to take its name


def polars_works() -> bool:
    global _is_stranded
    if _is_stranded is None:
        _is_stranded = not _starts_threads()
    return not _is_stranded


def require_polars(job: str) -> None:
    if not polars_works():
        raise RuntimeError(
            f"{job} needs Polars, which would hang here: this process was forked after Polars had "
            "started its threads. Do it before the fork, or start the workers with "
            "multiprocessing.get_context('spawn')."
        )


def _has_threads() -> bool:
    return any(_read(one / "comm").startswith(_POLARS_THREADS) for one in _PROCESS.glob("task/*"))


def _starts_threads() -> bool:
    """Asked for their number, Polars starts its threads, unless it believes that it has them."""
    sys.modules["polars"].thread_pool_size()
    deadline = time.monotonic() + _SECONDS_TO_START
    while not (found := _has_threads()) and time.monotonic() < deadline:
        time.sleep(0.001)
    return found


def _is_a_fork() -> bool:
    fields = _read(_PROCESS / "stat").rpartition(")")[2].split()
    return bool(fields and int(fields[6]) & _FORKED_WITHOUT_EXEC)


def _read(path: Path) -> str:
    with suppress(OSError):  # the thread has just ended, or this is not Linux
        return path.read_text(errors="replace")
    return ""


def _before_a_fork() -> None:
    global _was_running
    _was_running = "polars" in sys.modules and (_has_threads() or not _PROCESS.is_dir())


def _in_the_child() -> None:
    global _is_stranded
    _is_stranded = _was_running or _is_stranded


_was_running = False
# None while it is unknown, where this module came too late to see the fork.
_is_stranded: bool | None = None if "polars" in sys.modules and _is_a_fork() else False

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_a_fork, after_in_child=_in_the_child)
