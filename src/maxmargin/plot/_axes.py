"""The axes to draw on: the caller's, or new ones. Only new ones need pyplot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def one_axes(ax: Axes | None, height: float = 4.8) -> Axes:
    return new_figure(6.4, height).add_subplot() if ax is None else several_axes(ax, 1)[0]


def several_axes(ax: Any, count: int) -> list[Axes]:
    axes = list(np.ravel(ax))
    if len(axes) != count or not all(isinstance(one, Axes) for one in axes):
        raise ValueError(f"ax must be {count} Matplotlib axes for this picture.")
    return axes
