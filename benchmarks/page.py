"""The performance page: `page.md` with the results filled in."""

from pathlib import Path
from string import Template
from typing import Any

from benchmarks import figure, tables
from benchmarks.targets import HINGE

_NOT_RUN = "Not run."


def write_page(results: dict[str, Any], folder: Path) -> Path:
    def section(suite: str, table: Any, *arguments: str) -> str:
        return table(_in_order(results[suite]), *arguments) if suite in results else _NOT_RUN

    def costs(part: str) -> str:
        return tables.costs(results[part]) if part in results else _NOT_RUN

    machine = results["machine"]
    text = Template(Path(__file__).with_name("page.md").read_text(encoding="utf-8")).substitute(
        machine=f"{machine['cores']} cores of an {machine['processor']}",
        versions=", ".join(f"{name} {number}" for name, number in machine["versions"].items()),
        problems=section("hinge", tables.problems),
        hinge=section("hinge", tables.hinge),
        hinge_tight=section("hinge", tables.to_accuracy, "hinge"),
        memory=section("hinge", tables.memory),
        squared_hinge=section("squared_hinge", tables.squared_hinge),
        logistic=section("logistic", tables.against_fastest, "logistic"),
        lasso=section("lasso", tables.against_fastest, "lasso"),
        crammer_singer=section("crammer_singer", tables.against_fastest, "crammer_singer"),
        **{part: costs(part) for part in ("tuning", "tables", "costs", "disk", "cluster")},
    )
    if "hinge" in results:
        figure.draw(_in_order(results["hinge"]), folder / "figures" / "performance.png")
    page = folder / "performance.md"
    page.write_text(text, encoding="utf-8")
    return page


def _in_order(races: tables.Races) -> tables.Races:
    return {name: races[name] for name in HINGE if name in races}
