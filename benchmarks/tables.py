"""The results as Markdown tables."""

from collections.abc import Iterable
from functools import partial
from math import isclose
from operator import ge, le
from statistics import geometric_mean
from typing import Any

from benchmarks import targets
from benchmarks.contenders import SUITES

Run = dict[str, Any]
Races = dict[str, dict[str, Any]]

_BOUNDS = {
    "<=": ("at most", le),
    ">=": ("at least", ge),
    "~": ("by formula,", partial(isclose, rel_tol=0.25)),
}


def problems(races: Races) -> str:
    def row(name: str, race: dict[str, Any]) -> list[str]:
        shape = f"{race['rows']:,} × {race['columns']:,}" + (", sparse" if race["sparse"] else "")
        gap = f"{race['gap']:.0e}"
        return [name, shape, str(race["classes"]), f"{race['optimum']:.7g}", gap]

    header = ["Problem", "Shape", "Classes", "Hinge optimum", "Our gap"]
    return _table(header, (row(*item) for item in races.items()))


def hinge(races: Races) -> str:
    def row(name: str, runs: dict[str, Any]) -> list[str]:
        peer, target = targets.HINGE[name]
        cells = [_at_defaults(runs.get(peer_name)) for peer_name in _peers("hinge")]
        against = "" if peer == "LinearSVC" else f" against {peer}"
        speedup = _speedup(runs, runs[peer]["default"], target)
        return [name, _time(_ours(runs)), *cells, speedup, f"{target:g}×{against}"]

    header = ["Problem", "maxmargin", *_peers("hinge"), "Speed-up", "Target"]
    return _table(header, (row(name, race["runs"]) for name, race in races.items()))


def to_accuracy(races: Races, suite: str) -> str:
    def row(name: str, runs: dict[str, Any]) -> list[str]:
        cells = [_tightened(runs.get(peer), SUITES[suite].accuracy) for peer in _peers(suite)]
        return [name, _time(_ours(runs)), *cells]

    header = ["Problem", "maxmargin", *_peers(suite)]
    return _table(header, (row(name, race["runs"]) for name, race in races.items()))


def memory(races: Races) -> str:
    def cell(settings: dict[str, Run] | None) -> str:
        used = settings and settings["default"].get("bytes")
        return "" if used is None else f"{used / 1e6:,.0f}"

    names = ["maxmargin", *_peers("hinge")]
    rows = ([name, *(cell(race["runs"].get(n)) for n in names)] for name, race in races.items())
    return _table(["Problem", *names], rows)


def squared_hinge(races: Races) -> str:
    def row(name: str, runs: dict[str, Any]) -> list[str]:
        peer = runs["LinearSVC"]
        cells = _at_defaults(peer), _tightened(peer, SUITES["squared_hinge"].accuracy)
        return [name, _time(_ours(runs)), *cells, _speedup(runs, peer["default"], 1)]

    all_runs = {name: race["runs"] for name, race in races.items()}
    mean = geometric_mean(_ratio(runs, runs["LinearSVC"]["default"]) for runs in all_runs.values())
    verdict = _judged(f"{_digits(mean)}×", mean >= targets.SQUARED_HINGE)
    header = ["Problem", "maxmargin", "LinearSVC", "LinearSVC, to 1e-4", "Speed-up"]
    table = _table(header, (row(*item) for item in all_runs.items()))
    return f"{table}\n\nThe geometric mean is {verdict}, and the target {targets.SQUARED_HINGE}×."


def against_fastest(races: Races, suite: str) -> str:
    """Against the fastest peer that reaches the suite's accuracy, or might have past its cap."""
    accuracy = SUITES[suite].accuracy

    def row(name: str, runs: dict[str, Any]) -> list[str]:
        cells = [_tightened(runs.get(peer), accuracy) for peer in _peers(suite)]
        tight = [runs[peer]["tight"] for peer in _peers(suite) if peer in runs]
        rivals = [run for run in tight if run.get("above_own", 0.0) <= accuracy]
        target = targets.against_fastest(suite, name)
        speedup = _speedup(runs, min(rivals, key=seconds), target) if rivals else "none arrives"
        return [name, _time(_ours(runs)), *cells, speedup, f"{target:g}×"]

    header = ["Problem", "maxmargin", *_peers(suite), "Speed-up", "Target"]
    return _table(header, (row(name, race["runs"]) for name, race in races.items()))


def costs(rows: list[Any]) -> str:
    def row(name: str, value: float, unit: str, target: str) -> list[str]:
        sign, limit = target.split()
        bound, meets = _BOUNDS[sign]
        unit = "×" if unit == "x" else unit
        return [
            name,
            _judged(_digits(value) + unit, meets(value, float(limit))),
            f"{bound} {limit}",
        ]

    return _table(["Measure", "Result", "Target"], (row(*cells) for cells in rows))


def seconds(run: Run) -> float:
    return run.get("over") or run["seconds"]


def _peers(suite: str) -> list[str]:
    return [contender.name for contender in SUITES[suite].contenders[1:]]


def _ours(runs: dict[str, Any]) -> Run:
    return runs["maxmargin"]["default"]


def _ratio(runs: dict[str, Any], peer: Run) -> float:
    return seconds(peer) / seconds(_ours(runs))


def _speedup(runs: dict[str, Any], peer: Run, target: float) -> str:
    ratio = _ratio(runs, peer)
    return _judged(f"{'over ' if 'over' in peer else ''}{_digits(ratio)}×", ratio >= target)


def _judged(text: str, met: bool) -> str:
    return text if met else f"**{text}, a miss**"


def _at_defaults(settings: dict[str, Run] | None) -> str:
    if settings is None:
        return ""
    run = settings["default"]
    return _time(run) + ("" if "over" in run else f" ({_distance(run['above'])})")


def _tightened(settings: dict[str, Run] | None, accuracy: float) -> str:
    if settings is None:
        return ""
    run = settings["tight"]
    if run.get("above_own", 0.0) > accuracy:
        return f"stops at {_distance(run['above_own'])}"
    return _time(run)


def _time(run: Run) -> str:
    if "over" in run:
        return f"over {run['over']:g} s"
    taken = run["seconds"]
    return f"{_digits(1000 * taken)} ms" if taken < 1 else f"{_digits(taken)} s"


def _distance(above: float) -> str:
    if above >= 1e-3:
        return f"{_digits(100 * above)}%"
    return "under 1e-6" if above < 1e-6 else f"{above:.0e}".replace("e-0", "e-")


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.2g}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)
