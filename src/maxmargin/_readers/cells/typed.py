"""Python's own values, spelled as a file would spell them."""

from collections.abc import Collection
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from maxmargin._readers.text_table import PADDING

_ABSENT = "NAType", "NaTType"  # of pandas, which need not be imported


def cell_of(value: Any) -> str | float | None:
    """Text without its padding, a number, or None for a gap."""
    if isinstance(value, str):
        return str.strip(value, PADDING) or None
    if type(value) in (float, int):
        return value if value == value else None
    if value is None or type(value).__name__ in _ABSENT:
        return None
    if isinstance(value, bytes):  # as pandas reads it
        return cell_of(value.decode(errors="replace"))
    if isinstance(value, np.datetime64 | np.timedelta64):
        return cell_of(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, np.integer):
        return int(value)
    if isinstance(value, Decimal) and not value.is_nan():
        return _Fixed(value)
    if isinstance(value, np.floating | Decimal):  # a float32 0.1 is the 0.1 that it prints as
        return cell_of(float(str(value)))
    return cell_of(str(value))


def is_nested(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


class _Fixed(float):
    """A decimal, which keeps its digits in case it is a code."""

    digits: str

    def __init__(self, value: Decimal) -> None:
        self.digits = f"{value:f}"


def spelled(cell: str | float) -> str:
    return cell.digits if isinstance(cell, _Fixed) else str(cell)
