"""All of a suite's contenders on one problem."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import scipy.sparse as sp

from benchmarks.contenders import Contender, Options, Suite
from benchmarks.objective import objective
from benchmarks.problems import Problem
from benchmarks.process import Fit, Process

_SECONDS_TO_COMPILE = 8.0
_OUR_CAP = 3600.0
_REPEATS = 5
# A setting is not run again once it has used this many seconds.
_SECONDS_FOR_REPEATS = 2.5


@dataclass
class Entry:
    """One contender at one setting."""

    process: Process
    extra: Options
    cap: float
    fits: list[Fit] = field(default_factory=list)
    capped: bool = False

    def run(self) -> None:
        fit = self.process.fit(self.extra, self.cap, weigh=len(self.fits) < 2)
        self.capped = fit is None
        self.fits += [fit] if fit else []

    @property
    def spent(self) -> float:
        return sum(fit.seconds for fit in self.fits)


def race(suite: Suite, problem: Problem, file: Path, cap: float, longer: dict[str, float]) -> Any:
    """`longer` gives some peers up to that many times our own time, if that is over the cap."""
    us, *peers = suite.contenders
    ours = Entry(Process(us, file), {}, _OUR_CAP)
    ours.run()
    if ours.spent < _SECONDS_TO_COMPILE:  # a few rows do not reach the compiled kernels
        ours.fits.clear()
        ours.run()
    proof = ours.fits[0].certificate
    assert proof.status == "optimal", proof

    @cache
    def optimum(with_intercept: bool) -> float:
        return _with_penalised_intercept(us, problem) if with_intercept else proof.primal

    def above(entry: Entry, with_intercept: bool) -> float:
        value = objective(problem, suite, entry.fits[0].theta, with_intercept)
        return value / optimum(with_intercept) - 1

    entries = {(us.name, "default"): ours}
    for peer in peers:
        if problem.X.shape[1] > peer.max_columns or problem.y.max() >= peer.max_classes:
            continue
        process = Process(peer, file)
        own_cap = max(cap, round(longer.get(peer.name, 1.25) * ours.spent))
        entry = entries[peer.name, "default"] = Entry(process, {}, own_cap)
        entry.run()
        tight_cap = max(cap, round(1.25 * ours.spent), round(1.25 * entry.spent))
        tight_cap = max(tight_cap, own_cap) if suite.accuracy <= 1e-6 else tight_cap
        for extra in peer.tighter:
            if entry.capped or above(entry, peer.penalises_intercept) <= suite.accuracy:
                break
            entry = Entry(process, extra, tight_cap)
            entry.run()
        entries[peer.name, "tight"] = entry

    _repeat_in_turn(list({id(entry): entry for entry in entries.values()}.values()))
    penalises = {contender.name: contender.penalises_intercept for contender in suite.contenders}
    runs: dict[str, dict[str, Any]] = {}
    for (name, setting), entry in entries.items():
        entry.process.close()
        # The first of several runs is a further warm-up.
        runs.setdefault(name, {})[setting] = (
            {"over": entry.cap}
            if not entry.fits
            else {
                "seconds": median(fit.seconds for fit in entry.fits[1:] or entry.fits),
                "bytes": entry.fits[:2][-1].extra_bytes,
                "above": above(entry, False),
                "above_own": above(entry, penalises[name]),
            }
        )
    shape = {
        "rows": len(problem.y),
        "columns": problem.X.shape[1],
        "sparse": sp.issparse(problem.X),
    }
    found = {"optimum": proof.primal, "gap": proof.gap}
    return shape | {"classes": int(problem.y.max()) + 1} | found | {"runs": runs}


def _repeat_in_turn(entries: list[Entry]) -> None:
    for _ in range(_REPEATS):
        for entry in entries:
            if not entry.capped and entry.spent < _SECONDS_FOR_REPEATS:
                entry.run()


def _with_penalised_intercept(us: Contender, problem: Problem) -> float:
    """The optimum, to 1e-6, of the objective that treats b as one more weight."""
    X, y, C = problem
    ones = np.ones((len(y), 1))
    X = sp.hstack([X, ones], format="csr") if sp.issparse(X) else np.hstack([X, ones])
    proof = us.fit((X, y), C, {"fit_intercept": False}).certificate_
    assert proof.status == "optimal", proof
    return proof.primal
