"""Pictures of linear classifiers, and of how they are found.

Each function draws on `ax`, or on a new pyplot figure, and returns what it drew. None calls `show`
or changes Matplotlib's settings.
"""

from maxmargin.plot._animation import animation
from maxmargin.plot._boundary import boundary
from maxmargin.plot._drawing import Drawing
from maxmargin.plot._histories import costs, gaps
from maxmargin.plot._losses import losses
from maxmargin.plot._paths import path, validation
from maxmargin.plot._separators import separators
from maxmargin.plot._surface import surface

__all__ = [
    "Drawing",
    "animation",
    "boundary",
    "costs",
    "gaps",
    "losses",
    "path",
    "separators",
    "surface",
    "validation",
]
