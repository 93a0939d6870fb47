"""Copying rows of the user's X, as it is stored."""

from typing import Any

import numpy as np

from maxmargin._matrices.device_rows import DeviceRows, to_host
from maxmargin._threads import Workers
from maxmargin._types import Indices


def copy_rows(X: Any, rows: Indices, workers: Workers) -> Any:
    """X[rows]. Most of the cost of a large copy is in touching new memory, which threads share."""
    if isinstance(X, DeviceRows):
        return to_host(X[rows].X)
    if not (isinstance(X, np.ndarray) and X.flags.c_contiguous and X.flags.aligned):
        return X[rows]
    copy = np.empty((len(rows), X.shape[1]), X.dtype)
    spans = workers.split(len(rows), copy.size)
    workers.map(lambda at: X.take(rows[at], axis=0, out=copy[at], mode="clip"), spans)
    return copy
