"""The cache never gives stale code and never stops a fit, and Ctrl-C is never lost."""

import importlib
import io
import re
import signal
import sys
import threading
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import event

import maxmargin
from maxmargin._kernels import compilation, kernel
from maxmargin._kernels.fingerprint import fingerprint

PARTS = """
import numpy as np
from numba.extending import overload
from maxmargin._kernels import kernel

STEP, TABLE, FAR, UNUSED = 1, np.array([10]), 100, 7

@kernel
def helper(x, extra=1000):
    return x + extra + 10_000

def operation(x): ...

@overload(operation)
def _operation(x):
    return lambda x: x + 100_000
"""
MAIN = """
import toy_parts
from maxmargin._kernels import kernel
from toy_parts import STEP, TABLE, helper, operation

@kernel
def total(x):
    return operation(helper(x)) + STEP + TABLE[0] + toy_parts.FAR

@kernel
def double(x):
    return 2 * x
"""

needs_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the two modules afresh, as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(parts=PARTS):
        (tmp_path / "toy_parts.py").write_text(parts)
        (tmp_path / "toy_main.py").write_text(MAIN)
        importlib.invalidate_caches()
        for name in "toy_main", "toy_parts":
            sys.modules.pop(name, None)
        return importlib.import_module("toy_main")

    return load


def was_cached(function):
    return bool(function.stats.cache_hits) and not function.stats.cache_misses


def test_an_edit_elsewhere_recompiles_only_what_uses_it(load):
    first = load()
    assert (first.total(0), first.double(1)) == (111_111, 2)
    same = load("# A comment.\n" + PARTS.replace("100, 7", "100, 8"))
    assert same.total(0) == 111_111
    assert was_cached(same.total)
    edited = load(PARTS.replace("10_000", "20_000"))
    assert (edited.total(0), edited.double(1)) == (121_111, 2)
    assert was_cached(edited.double)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 1,", "= 2,"),
        ("= 1,", "= 1.0,"),
        ("[10]", "[20]"),
        ("100, 7", "200, 7"),
        ("=1000", "=2000"),
        ("x + extra", "x - extra"),
        ("100_000", "200_000"),
        ("@kernel", "@kernel(reorder=True)"),
    ],
)
def test_the_fingerprint_covers_all_that_a_kernel_uses(load, old, new):
    before = fingerprint(load().total)
    assert fingerprint(load().total) == before
    assert fingerprint(load(PARTS.replace(old, new)).total) != before


def test_the_fingerprint_covers_the_order_of_an_argument_s_fields():
    one, other = (numba.typeof(namedtuple("Pair", names)(1, 2)) for names in ("a b", "b a"))
    assert fingerprint(one) != fingerprint(other)


def test_the_package_s_fingerprints_hold_no_address(monkeypatch):
    """One that did would compile again in every process."""
    texts, root = [], Path(maxmargin.__file__).parent
    spy = lambda value: texts.append(repr(value)) or texts[-1]  # noqa: E731
    monkeypatch.setitem(fingerprint.__globals__, "repr", spy)
    for path in root.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert not re.search(r"(@|numba.*\b)n?jit\b", source), f"{path} should use @kernel"
        if re.search(r"_kernels import .*\bkernel\b", source):
            name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            members = vars(importlib.import_module(name)).values()
            fingerprint([member for member in members if hasattr(member, "py_func")])
    assert texts
    assert [text for text in texts if " at 0x" in text] == []


def test_kernels_from_one_factory_are_cached_apart():
    def adder(step):
        return kernel(lambda x: x + step)

    assert [adder(1)(0), adder(2)(0)] == [1, 2]
    again = adder(1), adder(2)
    assert [add(0) for add in again] == [1, 2]
    assert all(map(was_cached, again))


@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[:100], lambda old: old[:500] + bytes(500) + old[1000:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_cache_is_mended(load, cache, damage):
    load().double(1)
    [path] = cache.glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    for is_mended in False, True:
        double = load().double
        assert double(1) == 2
        assert was_cached(double) == is_mended


def test_nowhere_to_cache(load, cache, tmp_path, monkeypatch):
    for path in cache, tmp_path / "__pycache__":
        path.touch()  # a file in a folder's place stops even root
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(cache))
    assert load().double(1) == 2


def test_a_full_disk(load, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert load().double(1) == 2


def test_constants_passed_between_kernels_share_one_compilation(load):
    double = load().double
    assert kernel(lambda: double(1) + double(2))() == 6
    assert len(double.signatures) == 1


@pytest.mark.parametrize("place", ["terminal", "notebook", "pipe"])
def test_a_slow_compilation_is_announced_once(load, monkeypatch, place):
    screen = io.StringIO()
    screen.isatty = lambda: place == "terminal"
    monkeypatch.setattr(sys, "stderr", screen)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    load().double(1)
    screen.truncate(0)
    screen.seek(0)
    monkeypatch.setattr(compilation, "_MOMENT", 0.0)
    monkeypatch.setattr(compilation._listener, "_has_spoken", False)
    load().double(1)
    assert not screen.getvalue()
    load().double(1.0)
    assert len(screen.getvalue().splitlines()) == (place != "pipe")


@needs_timer
def test_ctrl_c_in_a_kernel_that_returns_arrays():
    @kernel
    def slow(n):
        total = 0.0
        for i in range(n):
            total += np.sqrt(i + total)
        return np.empty(1), np.empty(2), total

    def interrupted():
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        while True:
            slow(5_000_000)

    slow(1)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted()
    finally:
        signal.signal(signal.SIGALRM, before)


@needs_timer
def test_ctrl_c_abandons_a_compilation(load):
    double, heard, compilers = load().double, threading.Event(), []

    class Interrupt(event.Listener):
        def on_start(self, _):
            compilers.append(threading.current_thread())
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            heard.wait(10)

        def on_end(self, _):
            pass

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with event.install_listener("numba:compile", Interrupt()), pytest.raises(KeyboardInterrupt):
        double(1)
    signal.signal(signal.SIGALRM, before)
    heard.set()
    compilers[0].join()
    assert not double.signatures
    assert double(1) == 2


def test_a_result_that_ctrl_c_could_break_is_refused():
    Pair = namedtuple("Pair", "a b")
    with pytest.raises(TypeError, match="plain tuples"):
        kernel(lambda x: Pair(x, x))(1)
