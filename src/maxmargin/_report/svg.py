"""A picture as the address of an image that needs no file."""

import base64
import io
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],
    # Text stays text, so the browser finds a font for any script.
    "svg.fonttype": "none",
    # With no random IDs and no date, the same fit gives the same file.
    "svg.hashsalt": "maxmargin",
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_FONT_WARNINGS = r"Glyph \d+ .*missing from|Matplotlib currently does not support"


def as_data_url(draw: Callable[[Axes], None], width: float, height: float) -> str:
    """The size is in inches. Text can be read on a phone up to a width of about five."""
    svg = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _FONT_WARNINGS)
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", metadata=_NO_METADATA)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
