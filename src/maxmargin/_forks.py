"""Whether Polars can work in this process.

A fork copies none of its threads, and it then waits for them for ever.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

_THREADS = Path("/proc/self/task")
_POLARS_THREADS = *(f"polars-{digit}" for digit in range(10)), "async-executor"

_was_running = _is_stranded = False


def polars_works() -> bool:
    return not _is_stranded


def require_polars(job: str) -> None:
    if _is_stranded:
        raise RuntimeError(
            f"{job} needs Polars, which would hang here: this process was forked after Polars had "
            "started its threads. Do it before the fork, or start the workers with "
            "multiprocessing.get_context('spawn'). A table model's predictions work in either."
        )


def _look_for_threads() -> None:
    global _was_running
    _was_running = "polars" in sys.modules and (
        not _THREADS.is_dir()  # there is no telling
        or any(_name_of(thread).startswith(_POLARS_THREADS) for thread in _THREADS.iterdir())
    )


def _name_of(thread: Path) -> str:
    with suppress(OSError):  # it has just ended
        return (thread / "comm").read_text(errors="replace")
    return ""


def _note_the_loss() -> None:
    global _is_stranded
    _is_stranded = _is_stranded or _was_running


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_look_for_threads, after_in_child=_note_the_loss)
