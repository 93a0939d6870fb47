"""What a model file remembers of its training file, so that later files line up with it."""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class SvmlightLayout:
    """The index base. The width is the model's own."""

    zero_based: bool


@dataclass(frozen=True)
class TableLayout:
    """The target's name, and its place among the columns, from 0. Feature names are the model's."""

    target: str
    target_index: int


Layout: TypeAlias = SvmlightLayout | TableLayout
