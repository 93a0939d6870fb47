"""Putting a view on the axes: its rows, lines and shading."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from maxmargin._types import Floats, Mask
from maxmargin.plot._geometry import above, band, corners, level
from maxmargin.plot._scene import Scene
from maxmargin.plot._style import COLOURS, GREY, INK, PLAIN, class_style, shortened
from maxmargin.plot._views import View

_MOST_NAMED_STRIPS = 40
_LEGEND_INCHES = 0.42
_CROWD = 300  # rows


@dataclass(frozen=True)
class Drawing:
    """The artists of a boundary, for restyling.

    Attributes
    ----------
    ax : Axes
    points : tuple of PathCollection
        The rows of each class, in the order of `classes_`.
    boundary : Line2D
        Where the prediction changes.
    margins : tuple of Line2D
        The negative side's, then the positive side's. Empty where there is no margin.
    shading : tuple of Polygon
        The buffer between the margins, or else the region of each class.
    circles : PathCollection or None
        The rings around the support vectors.
    """

    ax: Axes
    points: tuple[PathCollection, ...]
    boundary: Line2D
    margins: tuple[Line2D, ...] = ()
    shading: tuple[Polygon, ...] = ()
    circles: PathCollection | None = None


def draw_separator(
    ax: Axes, scene: Scene, view: View, reach: float | None, circled: Mask | None = None
) -> Drawing:
    """The rows and the line of score 0, with margins at scores -reach and +reach if it is given."""
    points = _draw_rows(ax, scene, view)
    layer = 3.0 if len(view.rows) > _CROWD else 1.3  # under a few rows, but never under a crowd
    line = ax.add_line(Line2D([], [], color=INK, lw=1.8, zorder=layer))
    margins: tuple[Line2D, ...] = ()
    shading: tuple[Polygon, ...] = ()
    circles = None
    if reach is not None:
        dashed = [Line2D([], [], color=INK, lw=1, ls=(0, (5, 3)), zorder=layer) for _ in range(2)]
        margins = tuple(map(ax.add_line, dashed))
        shading = (_shade(ax, np.empty((0, 2)), GREY),)
    if circled is not None:
        x, y = view.points[circled[view.rows]].T
        # A crowd of rings is drawn lightly and beneath the rows, so that it hides none.
        width = float(np.interp(len(x), [10, 60, 500], [1.1, 0.6, 0.3]))
        size = 3.6 * marker_size(view)
        circles = ax.scatter(x, y, s=size, fc="none", ec=INK, lw=width, zorder=1.2)
    drawing = Drawing(ax, points, line, margins, shading, circles)
    move_separator(drawing, view.coef[0], view.intercept[0], reach or 0.0)
    return drawing


def move_separator(drawing: Drawing, w: Floats, b: float, reach: float) -> None:
    canvas = _canvas(drawing.ax)
    for line, score in zip((drawing.boundary, *drawing.margins), (0, -reach, reach), strict=False):
        line.set_data(*level(canvas, w, b, score).T)
    for buffer in drawing.shading:
        buffer.set_xy(band(canvas, w, b, -reach, reach))


def draw_regions(ax: Axes, scene: Scene, view: View) -> Drawing:
    """The rows, and the polygon in which each class has the highest score."""
    points = _draw_rows(ax, scene, view)
    regions, outlines = [], []
    for k, (w, b) in enumerate(zip(view.coef, view.intercept, strict=True)):
        region = _canvas(ax)
        for rival, (rival_w, rival_b) in enumerate(zip(view.coef, view.intercept, strict=True)):
            if rival < k and b == rival_b and (w == rival_w).all():
                region = region[:0]  # a tie goes to the first class
            region = above(region, w - rival_w, b - rival_b)
        regions.append(_shade(ax, region, COLOURS[k]))
        outlines += [region, region[:1], np.full((1, 2), np.nan)]
    x, y = np.vstack(outlines).T
    line = ax.add_line(Line2D(x, y, color=INK, lw=1.4, zorder=3))
    return Drawing(ax, points, line, shading=tuple(regions))


def limits(ax: Axes) -> Floats:
    return np.column_stack([ax.get_xlim(), ax.get_ylim()])


def marker_size(view: View) -> float:
    return float(np.interp(np.log10(len(view.rows)), [1.5, 2.3, 3.3], [48.0, 30.0, 10.0]))


def _draw_rows(ax: Axes, scene: Scene, view: View) -> tuple[PathCollection, ...]:
    labels, size = scene.labels[view.rows], marker_size(view)
    _frame(ax, view, len(scene.classes))
    ax.set_xlabel(view.axis_names[0], **PLAIN)
    ax.set_ylabel(view.axis_names[1], **PLAIN)
    if view.kind == "strips":
        stride = -(-len(scene.classes) // _MOST_NAMED_STRIPS)
        names = [shortened(label, 18) for label in scene.classes[::stride]]
        font = "medium" if len(names) <= 15 else "x-small"
        ax.set_yticks(range(0, len(scene.classes), stride), names, size=font, **PLAIN)
    return tuple(
        ax.scatter(
            view.points[labels == k, 0],
            view.points[labels == k, 1],
            s=size,
            edgecolors="white",
            linewidths=size / 70.0,
            alpha=1.0 if len(labels) <= _CROWD else 0.75,
            zorder=2.0 - 0.5 * np.mean(labels == k),  # a rare class lies on top
            **class_style(k),
        )
        for k in range(len(scene.classes))
    )


def _frame(ax: Axes, view: View, n_classes: int) -> None:
    """Fit the limits to the rows, with room above them for the legend."""
    low, high = view.points.min(axis=0), view.points.max(axis=0)
    if view.kind == "projection":
        low[1], high[1] = min(low[1], -1.0), max(high[1], 1.0)
    if view.kind == "strips":
        low[1], high[1] = -0.4, n_classes - 0.6
    if n_classes > 2 and view.kind == "strips":
        low[0], high[0] = min(low[0], 0.0), max(high[0], 0.0)
    centre, span = (low + high) / 2.0, high - low
    # A constant column borrows the other's span, as far as its own digits allow.
    span = np.where(span > 0.0, span, span.max() or 1.0)
    span = 1.14 * np.maximum(span, 1e-12 * np.abs(centre))

    # Equal scales show distances and right angles truly, unless they would flatten the data.
    equal = view.kind == "features" and span.max() <= 3.0 * span.min()
    pixels = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
    width, height = pixels / ax.figure.dpi
    if equal:
        height = min(height, width * (span[1] / span[0] + 0.15))
    if n_classes == 2 or view.kind != "strips":
        headroom = span[1] * _LEGEND_INCHES / max(height - _LEGEND_INCHES, 1.0)
        centre[1] += headroom / 2.0
        span[1] += headroom
    if equal:
        span = np.maximum(span, span[::-1] * [1.0, 0.75])
    ax.set_xlim(centre[0] - span[0] / 2.0, centre[0] + span[0] / 2.0)
    ax.set_ylim(centre[1] - span[1] / 2.0, centre[1] + span[1] / 2.0)
    ax.set_aspect("equal" if equal else "auto")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))


def _canvas(ax: Axes) -> Floats:
    """Three times the view, so that the lines outlast a change of limits."""
    low, high = limits(ax)
    return corners(np.array([2.0 * low - high, 2.0 * high - low]))


def _shade(ax: Axes, outline: Floats, colour: str) -> Polygon:
    polygon = Polygon(outline, facecolor=colour, alpha=0.14, lw=0, zorder=1)
    ax.add_artist(polygon)
    return polygon
