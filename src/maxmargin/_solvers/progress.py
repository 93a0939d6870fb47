"""What a fit tells those who watch it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """The best bounds so far, on all rows of one subproblem."""

    name: str
    step: int
    primal: float
    dual: float
    gap: float
    seconds: float


Listener = Callable[[Progress], None]

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener`, possibly from worker threads, during the fits inside the block."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def listeners(verbose: bool) -> tuple[Listener, ...]:
    return (*_listeners.get(), _print) if verbose else _listeners.get()


def _print(p: Progress) -> None:
    sys.stderr.write(
        f"{p.name}step {p.step:4d}  primal {p.primal:<15.9g} dual {p.dual:<15.9g} "
        f"gap {p.gap:.2e}  {p.seconds:.3f} s\n"
    )
