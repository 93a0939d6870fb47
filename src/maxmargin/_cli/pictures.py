"""Pictures as files. Leaving pyplot out means that no display or backend is needed."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from maxmargin._formats.files import write_atomically
from maxmargin._types import ArrayLike
from maxmargin.plot import boundary

_FORMATS = ("png", "svg")


def format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in _FORMATS:
        raise ValueError(f"{path} names no picture format. End the name with .png or .svg.")
    return name


def write_boundary(path: Path, model: Any, X: ArrayLike, y: ArrayLike) -> None:
    figure = Figure(figsize=(8, 5.5), dpi=150, layout="constrained")
    boundary(model, X, y, ax=figure.add_subplot())
    # With no date and no random IDs, the same input gives the same file.
    with mpl.rc_context({"svg.hashsalt": "maxmargin"}), write_atomically(path) as stream:
        figure.savefig(stream, format=format_of(path), metadata={"Date": None})
