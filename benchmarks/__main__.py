"""Run the benchmark, and write its pages. What this machine has already measured is skipped."""

import argparse
import math
from dataclasses import asdict
from pathlib import Path

from benchmarks import accuracy, problems, sweep, tables
from benchmarks.cluster import on_cluster
from benchmarks.costs import costs
from benchmarks.disk import from_disk
from benchmarks.objective import OBJECTIVES
from benchmarks.page import write_pages
from benchmarks.race import Race, run_ours, run_peers
from benchmarks.results import Results
from benchmarks.serving import serving
from benchmarks.sparse_scale import sparse_scale
from benchmarks.table_commands import table_commands
from benchmarks.targets import JOBS, Job
from benchmarks.tuning import tuning

# Each takes the folder of data sets, or None, and returns rows for `$name` in page.md.
_MEASURES = {
    "tuning": lambda data: data and tuning(data),
    "costs": costs,
    "tables": lambda data: data and table_commands(data),
    "disk": lambda _: from_disk(),
    "cluster": lambda _: on_cluster(),
    "sparse_scale": lambda _: sparse_scale(),
    "serving": serving,
}
_PARTS = ["races", "sweep", "accuracy", *_MEASURES]
_MAX_TIME = 120.0


def main() -> None:
    arguments = _parse()
    results = Results(arguments.output)
    try:
        for part in arguments.parts:
            if part == "races":
                _races(results, arguments)
            elif part == "sweep":
                _sweep(results, arguments)
            elif part == "accuracy":
                _accuracy(results, arguments)
            elif arguments.redo or not results.of_this_machine(part):
                _measure(part, results, arguments.data)
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. What was measured is saved.") from None
    finally:
        print("Wrote", *write_pages(results.parts, arguments.output))


def _measure(part: str, results: Results, data: Path | None) -> None:
    if rows := _MEASURES[part](data):
        results.keep(part, rows)
        print(f"\n{tables.costs(rows)}\n", flush=True)


def _races(results: Results, arguments: argparse.Namespace) -> None:
    saved = results.of_this_machine("races") or {}

    def is_due(job: Job) -> bool:
        if job.key not in saved:
            return arguments.redo != "ours"
        return bool(arguments.redo) or not Race(**saved[job.key]).is_over(arguments.rivals_within)

    def keep(job: Job, race: Race) -> None:
        saved[job.key] = asdict(race)
        results.keep("races", saved)

    for name in arguments.problems:
        wanted = (j for j in JOBS if j.problem == name and j.objective in arguments.objectives)
        jobs = list(filter(is_due, wanted))
        problem = problems.load(name, arguments.data) if jobs else None
        for job in jobs:
            task = problem, OBJECTIVES[job.objective]
            afresh = job.key not in saved or arguments.redo == "all"
            race = Race.on(problem, job.optimum) if afresh else Race(**saved[job.key])
            if afresh or arguments.redo:
                run_ours(race, task, arguments.max_time or _MAX_TIME)
                keep(job, race)
            if arguments.redo != "ours":
                peers, within = job.peers(problem), arguments.rivals_within
                for _ in run_peers(race, peers, task, rivals_within=within):
                    keep(job, race)
            print(job.key, tables.summary(race), flush=True)


def _sweep(results: Results, arguments: argparse.Namespace) -> None:
    """Cells are saved under their descriptions, so a change to the grid mislabels none."""
    saved = results.of_this_machine("sweep") or {}
    cells = [sweep.CELLS[number] for number in arguments.cells or ()] or sweep.CELLS
    for cell in cells:
        if arguments.cells or arguments.redo or str(cell) not in saved:
            race = sweep.race_on(cell, arguments.max_time or cell.max_time)
            saved[str(cell)] = asdict(race)
            results.keep("sweep", saved)
            print(f"{sweep.CELLS.index(cell)}. {cell}", tables.summary(race), flush=True)
    print(f"\n{tables.worst_cells({cell: Race(**saved[str(cell)]) for cell in cells})}\n")


def _accuracy(results: Results, arguments: argparse.Namespace) -> None:
    if not arguments.data:
        return
    saved = (arguments.redo != "all" and results.of_this_machine("accuracy")) or {}
    if arguments.redo == "ours":
        saved = accuracy.of_peers(saved)
    for name, figures in accuracy.measure(arguments.data, saved, arguments.tables):
        saved[name] = figures
        results.keep("accuracy", saved)
        print(name, figures, flush=True)
    print(f"\n{tables.accuracy(saved)}\n")


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    option = parser.add_argument
    option("--data", type=Path, help="the folder of public data sets")
    option("--output", type=Path, default=Path("build/benchmark"))
    option("--parts", nargs="*", choices=_PARTS, default=_PARTS)
    option("--redo", choices=["all", "ours"], help="measure again; 'ours' keeps the races' peers")
    option("--max-time", type=float, metavar="SECONDS", help="for our fit in each race or cell")
    option = parser.add_argument_group("races").add_argument
    option("--problems", nargs="+", choices=problems.NAMES, metavar="NAME")
    option("--skip", nargs="+", choices=problems.NAMES, default=[], metavar="NAME")
    option("--objectives", nargs="+", choices=OBJECTIVES, default=OBJECTIVES, metavar="NAME")
    option(
        "--rivals-within",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="run no further peer where the fastest so far takes longer than this",
    )
    option = parser.add_argument_group("accuracy").add_argument
    option("--tables", nargs="+", choices=accuracy.NAMES, default=accuracy.NAMES, metavar="NAME")
    option = parser.add_argument_group("sweep").add_argument
    option("--cells", nargs="+", type=int, choices=range(len(sweep.CELLS)), metavar="NUMBER")
    option("--list-cells", action="store_true")

    arguments = parser.parse_args()
    if arguments.list_cells:
        print(*(f"{number}. {cell}" for number, cell in enumerate(sweep.CELLS)), sep="\n")
        parser.exit()
    available = [name for name in problems.NAMES if problems.is_at_hand(name, arguments.data)]
    if missing := set(arguments.problems or ()) - set(available):
        parser.error(f"{sorted(missing)} need --data, and fashion Debian's dataset-fashion-mnist")
    arguments.problems = [p for p in arguments.problems or available if p not in arguments.skip]
    return arguments


if __name__ == "__main__":
    main()
