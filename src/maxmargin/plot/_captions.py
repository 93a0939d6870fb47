"""The words on a boundary: its legend, and notes on what the picture leaves out."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from maxmargin.plot._drawing import Drawing, limits, marker_size
from maxmargin.plot._geometry import corners, level
from maxmargin.plot._scene import Scene
from maxmargin.plot._style import INK, add_legend, shortened
from maxmargin.plot._views import View

Entry = tuple[Artist, str]


def explain(drawing: Drawing, scene: Scene, view: View, entries: Sequence[Entry] = ()) -> None:
    add_key(drawing, scene, view, entries)
    if notes := notes_on(drawing.ax, scene, view):
        add_notes(drawing.ax, notes)


def line_entries(drawing: Drawing) -> list[Entry]:
    return [(drawing.boundary, "boundary"), (drawing.margins[0], "scores ±1")]


def add_key(drawing: Drawing, scene: Scene, view: View, entries: Sequence[Entry]) -> None:
    names = [shortened(label, 18) for label in scene.classes]
    # Strips are named on the axis.
    classes = [] if view.kind == "strips" else list(zip(drawing.points, names, strict=True))
    if listed := [*classes, *entries]:
        add_legend(
            drawing.ax,
            listed,
            loc="upper center",
            ncols=len(listed) if len(listed) <= 3 else (len(listed) + 1) // 2,
            fontsize="small",
            markerscale=(24.0 / marker_size(view)) ** 0.5,
            columnspacing=1.2,
            handletextpad=0.5,
            handlelength=1.6,
        )


def notes_on(ax: Axes, scene: Scene, view: View) -> str:
    notes = []
    if not scene.coef.any():
        notes.append("w = 0: every row has the same score")
    elif len(view.coef) == 1:
        seen = level(corners(limits(ax)), view.coef[0], view.intercept[0], 0.0)
        if not len(seen):
            notes.append("the boundary is out of view")
    if len(view.rows) < len(scene.labels):
        notes.append(f"showing {len(view.rows):,} of {len(scene.labels):,} rows")
    return "\n".join(notes)


def add_notes(ax: Axes, notes: str) -> Text:
    note = ax.text(0.985, 0.018, notes, transform=ax.transAxes, ha="right", va="bottom", zorder=4)
    note.set(size="small", color=INK, bbox={"fc": "white", "ec": "none", "alpha": 0.85, "pad": 1.5})
    return note
