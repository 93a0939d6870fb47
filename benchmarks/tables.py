"""The results as Markdown tables."""

import textwrap
from collections.abc import Iterable
from functools import partial
from math import inf, isclose
from operator import ge, le
from statistics import geometric_mean
from typing import Any

from benchmarks.objective import OBJECTIVES
from benchmarks.process import Run
from benchmarks.race import Race, seconds
from benchmarks.sweep import CELLS, HARD, Cell
from benchmarks.targets import HINGE, JOBS, LARGE, QUICK_ENOUGH, SQUARED, SQUARED_HINGE, Job

Races = dict[Job, Race]

_NEAR_IN_AUC = 0.003
_BOUNDS = {
    "<=": ("at most", le),
    ">=": ("at least", ge),
    "~": ("by formula,", partial(isclose, rel_tol=0.25)),
}
_DUEL = ["maxmargin", "Fastest peer", "Its time", "It ends above the optimum by", "Speed-up"]
_WORST_CELLS = 10
_SAME_OPTIMUM = 1e-4  # some are known to no more digits


def lead(races: Races) -> str:
    return duels({_name(job, race): race for job, race in races.items() if job in LARGE + HINGE})


def duels(races: dict[str, Race]) -> str:
    rows = ([name, _shape(race), *_duel(race)] for name, race in races.items())
    table = _table(["Job", "Shape", *_DUEL], rows)
    return table + "\n\n† Not every peer has run on this job, so another might be faster." * (
        "†" in table
    )


def standing(races: Races) -> str:
    """The wins and losses, in a paragraph."""
    raced = {_name(job, race): race for job, race in races.items() if job.rivals and race.fastest}
    unproven = [name for name, race in raced.items() if not race.certified]
    won = [name for name, race in raced.items() if race.certified and race.speedup() > 1]
    lost = [name for name in raced if name not in won + unproven]
    long = [name for name in lost if seconds(raced[name].ours) >= QUICK_ENOUGH]
    partly = sum(not raced[name].complete for name in won)

    text = f"Of {len(raced)} races, maxmargin proved the optimum before the fastest peer had ended "
    text += f"in {len(won)}" + f" ({partly} of them against only some of the peers)" * bool(partly)
    text += f". It lost {len(lost)}" * bool(lost)
    if len(long) < len(lost):
        text += f", in {len(lost) - len(long)} of which it took under {1000 * QUICK_ENOUGH:g} ms"
    if long:
        worst = min(long, key=lambda name: raced[name].speedup())
        text += f". Its worst loss on a longer fit is {worst}, where it takes "
        text += f"{_digits(1 / raced[worst].speedup())} times as long as the peer"
    if unproven:
        text += f". It proved no optimum in time on {'; '.join(unproven)}"
    return _paragraph(text + ".")


def missed_targets(races: Races) -> str:
    judged = {job: race for job, race in races.items() if job.rivals and race.peers}
    rows = [
        [_name(job, race), _our_time(race), _entry(race, _mark(job, race)), *_verdict(job, race)]
        for job, race in judged.items()
        if not _meets_target(job, race)
    ]
    text = f"Targets are met in {len(judged) - len(rows)} of {len(judged)} races."
    if rows:
        text += " These are the misses.\n\n"
        text += _table(["Job", "maxmargin", "Against", "Speed-up", "Target"], rows)
    unrun = "; ".join(job.key for job in JOBS if job not in races or not races[job].peers)
    return text + f"\n\n{_paragraph(f'Not raced: {unrun}.')}" * bool(unrun)


def squared_hinge(races: Races) -> str:
    run = [races[job] for job in SQUARED if job in races and races[job].fastest]
    ratios = [race.speedup("LinearSVC") for race in run if race.certified]
    if not ratios:
        return "The squared hinge has no certified fit on the standing problems."
    mean = geometric_mean(ratios)
    verdict = _judged(f"{_digits(mean)}×", mean >= SQUARED_HINGE and len(ratios) == len(run))
    return _paragraph(
        f"The squared hinge ran on {len(run)} of the {len(SQUARED)} standing problems, and was "
        f"certified on {len(ratios)}. The geometric mean of its speed-ups over `LinearSVC()` is "
        f"{verdict}, and the target {SQUARED_HINGE}×."
    )


def memory(races: Races) -> str:
    def row(job: Job, race: Race) -> list[str]:
        used, limit = race.ours.get("bytes"), race.memory_limit()
        ours = "" if used is None else _judged(_megabytes(used), used <= limit)
        theirs = race.runs.get(race.fastest, {}).get("bytes")
        return [_name(job, race), ours, _megabytes(limit), _megabytes(theirs)]

    rows = (row(job, race) for job, race in races.items() if job in LARGE)
    return _table(["Job", "maxmargin", "Limit", "Fastest peer"], rows)


def every_run(races: Races) -> str:
    def row(job: Job, race: Race) -> list[str]:
        found, known = race.optimum, job.optimum or race.optimum
        optimum = f"{found:.7g}" if race.certified else ""
        if race.certified and not isclose(found, known, rel_tol=_SAME_OPTIMUM):
            optimum = f"**{optimum}, not the known {known:.7g}**"
        return [_name(job, race), optimum, _our_time(race), _entries(race), *_verdict(job, race)]

    header = ["Job", "Optimum", "maxmargin", "Peers", "Speed-up", "Target"]
    return _table(header, (row(*item) for item in races.items()))


def worst_cells(races: dict[Cell, Race]) -> str:
    def rank(cell: Cell) -> tuple[bool, bool, float]:
        race = races[cell]
        ratio = race.speedup()
        return race.certified, seconds(race.ours) < QUICK_ENOUGH, ratio if ratio > 0 else inf

    unproven = sum(not race.certified for race in races.values())
    lost = sum(race.certified and race.speedup() < 1 for race in races.values())
    count = max(_WORST_CELLS, unproven)
    shown = [cell for k, cell in enumerate(sorted(races, key=rank)) if k < count or cell in HARD]
    rows = ([str(CELLS.index(cell)), str(cell), *_duel(races[cell])] for cell in shown)
    text = (
        f"Of {len(races)} cells, we certified {len(races) - unproven} in time, and a peer was "
        f"faster in {lost} of those. The worst come first."
    )
    return f"{text}\n\n{_table(['Cell', 'Problem', *_DUEL], rows)}"


def summary(race: Race) -> str:
    """One race, for the terminal."""
    return f"| {_speedup(race, race.fastest)} | ours {_our_time(race)} | {_entries(race)}"


def costs(rows: list[Any]) -> str:
    def row(name: str, value: float | None, unit: str, target: str) -> list[str]:
        result = "not measured" if value is None else _digits(value) + {"x": "×"}.get(unit, unit)
        if not target:
            return [name, result, ""]
        sign, limit = target.split()
        bound, meets = _BOUNDS[sign]
        is_no_miss = value is None or meets(value, float(limit))
        return [name, _judged(result, is_no_miss), f"{bound} {limit}"]

    return _table(["Measure", "Result", "Target"], (row(*cells) for cells in rows))


def accuracy(saved: dict[str, Any]) -> str:
    """Of the tables on which every contender has run."""
    names = [key.partition("/")[0] for key in saved if key.endswith("/default ebm")]
    areas, times = [], []
    for name in names:
        runs = {key.partition("/")[2]: run for key, run in saved.items() if key.startswith(name)}
        areas.append([name])
        times.append([name])
        for ours, peer in ("curves", "ebm"), ("pairs", "ebm pairs"):
            area, goal = runs[ours]["auc"], runs[peer]["auc"]
            areas[-1] += _judged(f"{area:.4f}", area >= goal - _NEAR_IN_AUC), f"{goal:.4f}"
            is_quicker = seconds(runs[ours]) < seconds(runs["default ebm"])
            times[-1].append(_judged(_time(runs[ours]), is_quicker))
        areas[-1].append(f"{runs['boosting']['auc']:.4f}")
        times[-1].append(_time(runs["default ebm"]))
    curves, pairs = "`--curves`", "`--curves --pairs 10`"
    parts = [
        _table(["ROC AUC", curves, "EBM", pairs, "EBM, 10 pairs", "Boosting"], areas),
        _table(["Time", curves, pairs, "EBM at its defaults"], times),
    ]
    others = [row for key, rows in saved.items() if "/" not in key for row in rows]
    return "\n\n".join([*parts, costs(others)] if others else parts)


def _mark(job: Job, race: Race) -> str | None:
    """The peer that the target is against."""
    return job.first if job.against_first else race.fastest


def _meets_target(job: Job, race: Race) -> bool:
    is_ahead = race.speedup(_mark(job, race)) >= (job.target or inf)
    return race.certified and (is_ahead or seconds(race.ours) < QUICK_ENOUGH)


def _verdict(job: Job, race: Race) -> list[str]:
    """The speed-up and its target."""
    speedup = _speedup(race, _mark(job, race))
    if job in SQUARED or not race.peers:
        return [speedup, ""]
    target = f"{job.target:g}×" if job.target else f"under {1000 * QUICK_ENOUGH:g} ms"
    return [_judged(speedup, _meets_target(job, race)), target]


def _name(job: Job, race: Race) -> str:
    return f"{job.problem}, {OBJECTIVES[job.objective].name(race.classes)}"


def _shape(race: Race) -> str:
    classes = f", {race.classes} {'labels' if race.multilabel else 'classes'}" * (race.classes > 2)
    return f"{race.rows:,} × {race.columns:,}{', sparse' * race.sparse}{classes}"


def _duel(race: Race) -> list[str]:
    if (peer := race.fastest) is None:
        return [_our_time(race), "none has ended", "", "", ""]
    run, speedup = race.runs[peer], _speedup(race, peer)
    distance = _distance(race.above(peer)) if "objective" in run else ""
    speedup = speedup if race.certified and race.speedup() >= 1 else f"**{speedup}**"
    return [_our_time(race), peer + " †" * (not race.complete), _time(run), distance, speedup]


def _our_time(race: Race) -> str:
    if race.certified:
        return _time(race.ours)
    gap = f"gap {_distance(race.ours['gap'])} at " if "gap" in race.ours else ""
    return f"**{gap}{_time(race.ours)}**"


def _speedup(race: Race, peer: str | None) -> str:
    if not race.certified:
        return "not certified"
    if peer not in race.runs or "failed" in race.runs[peer]:
        return "no peer"
    return f"{'over ' * ('over' in race.runs[peer])}{_digits(race.speedup(peer))}×"


def _entries(race: Race) -> str:
    return "; ".join(_entry(race, peer) for peer in race.peers) + " †" * (not race.complete)


def _entry(race: Race, peer: str | None) -> str:
    if peer not in race.runs:
        return ""
    text = f"{peer}: {_time(race.runs[peer])}"
    if "objective" not in race.runs[peer]:
        return text
    text += f" ({_distance(race.above(peer))})"
    return text if race.did_the_job(peer) else f"*{text}*"


def _judged(text: str, met: bool) -> str:
    return text if met else f"**{text}, a miss**"


def _time(run: Run) -> str:
    if "failed" in run:
        return "failed"
    taken = seconds(run)
    text = f"{_digits(1000 * taken)} ms" if taken < 0.9995 else f"{_digits(taken)} s"
    return f"over {text}" if "over" in run else text


def _megabytes(size: int | None) -> str:
    return "" if size is None else f"{size / 1e6:,.0f}"


def _distance(above: float) -> str:
    if above >= 1e-3:
        return f"{_digits(100 * above)}%"
    return "under 1e-6" if above < 1e-6 else f"{above:.0e}".replace("e-0", "e-")


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.2g}"


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 110, break_on_hyphens=False)


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)
