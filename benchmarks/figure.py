"""Time against distance from the optimum, one panel for each problem."""

import math
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from benchmarks.tables import Races, seconds

_STYLES = {
    "maxmargin": ("#0072B2", "*", 13),
    "LinearSVC": ("#D55E00", "o", 6),
    "LIBLINEAR": ("#009E73", "s", 6),
    "Snap ML": ("#CC79A7", "D", 5.5),
    "SVC": ("#555555", "^", 6.5),
}
_FLOOR, _CEILING, _CAPPED = 1e-6, 1e2, 3e3


def draw(races: Races, path: Path) -> None:
    columns = min(4, len(races))
    rows = math.ceil(len(races) / columns)
    figure = Figure(figsize=(max(7, 2.6 * columns), 2.0 * rows + 1), layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for ax, (name, race) in zip(panels, races.items(), strict=False):
        ax.set(xscale="log", yscale="log", title=name, ylim=(2e-7, 2e4))
        ax.set_yticks([_FLOOR, 1e-4, 1e-2, 1, _CAPPED], ["≤ 1e-6", "1e-4", "1%", "100%", "capped"])
        ax.xaxis.set_minor_locator(NullLocator())
        ax.grid(color="0.92")
        for contender, settings in race["runs"].items():
            colour, marker, size = _STYLES[contender]
            runs = list(settings.values())
            times = [seconds(run) for run in runs]
            heights = [
                _CAPPED if "over" in run else min(max(run["above"], _FLOOR), _CEILING)
                for run in runs
            ]
            ax.plot(times, heights, color=colour, marker=marker, ms=size, mfc="white", lw=0.7)
            ax.plot(times[0], heights[0], color=colour, marker=marker, ms=size)
    for ax in panels[len(races) :]:
        ax.set_visible(False)
    key = [
        Line2D([], [], color=colour, marker=marker, ms=size, ls="", label=name)
        for name, (colour, marker, size) in _STYLES.items()
    ]
    key.append(Line2D([], [], color="0.3", marker="o", mfc="white", lw=0.7, label="tighter"))
    figure.legend(handles=key, loc="outside upper center", ncols=len(key), frameon=False)
    figure.supxlabel("Seconds")
    figure.supylabel("Distance above the optimum")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
