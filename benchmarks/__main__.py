"""Run the benchmark, and write its page."""

import argparse
import json
import pickle
import platform
import re
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks import problems, targets, tuning
from benchmarks.cluster import on_cluster
from benchmarks.contenders import CORES, SUITES
from benchmarks.costs import costs
from benchmarks.disk import from_disk
from benchmarks.page import write_page
from benchmarks.race import race
from benchmarks.table_commands import table_commands

_PEERS = "scikit-learn", "liblinear-multicore", "snapml", "dask-ml"
_PACKAGES = "maxmargin", "numpy", "numba", "dask", *_PEERS
_PARTS = [*SUITES, "tuning", "tables", "costs", "disk", "cluster"]


def main() -> None:
    arguments = _parse()
    output: Path = arguments.output
    output.mkdir(parents=True, exist_ok=True)
    results_file = output / "performance.json"
    results = json.loads(results_file.read_text()) if results_file.exists() else {}
    if results.get("machine") != _machine():
        results = {"machine": _machine()}

    def keep() -> None:
        results_file.write_text(json.dumps(results, indent=1) + "\n")

    suites = [part for part in arguments.parts if part in SUITES]
    for name in arguments.problems if suites else ():
        problem = problems.load(name, arguments.data)
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "problem")
            file.write_bytes(pickle.dumps(problem))
            for suite in suites:
                if name not in (SUITES[suite].only or [name]):
                    continue
                longer = targets.patience(suite, name)
                result = race(SUITES[suite], problem, file, arguments.cap, longer)
                results.setdefault(suite, {})[name] = result
                print(name, suite, _summary(result["runs"]), flush=True)
                keep()
    tuned = [name for name in tuning.NAMES if name in arguments.problems]
    others = {
        "tuning": tuned and partial(tuning.tuning, tuned, arguments.data),
        "tables": arguments.data and partial(table_commands, arguments.data),
        "costs": partial(costs, arguments.data),
        "disk": from_disk,
        "cluster": on_cluster,
    }
    for part, measure in others.items():
        if measure and part in arguments.parts:
            results[part] = measure()
            keep()
    print("Wrote", write_page(results, output))


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--problems", nargs="+", choices=problems.NAMES, metavar="NAME")
    parser.add_argument("--parts", nargs="*", choices=_PARTS, default=_PARTS)
    parser.add_argument("--cap", type=float, default=2.0, help="seconds for one fit by a peer")
    parser.add_argument("--output", type=Path, default=Path("build/benchmark"))
    arguments = parser.parse_args()
    available = problems.NAMES if arguments.data else list(problems.BUNDLED)
    if not problems.FASHION.is_dir():
        available = [name for name in available if not name.startswith("fashion")]
    if missing := set(arguments.problems or ()) - set(available):
        parser.error(f"{sorted(missing)} need --data, and fashion Debian's dataset-fashion-mnist")
    arguments.problems = arguments.problems or available
    return arguments


def _machine() -> dict[str, object]:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return {
        "processor": named[1] if named else platform.processor(),
        "cores": CORES,
        "versions": {"Python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
    }


def _summary(runs: dict[str, dict[str, dict[str, float]]]) -> str:
    defaults = {name: settings["default"] for name, settings in runs.items()}
    return ", ".join(
        f"{name} " + (f"over {run['over']:g} s" if "over" in run else f"{run['seconds']:.3g} s")
        for name, run in defaults.items()
    )


if __name__ == "__main__":
    main()
