"""Which copies of a row are one case, in a table that names no groups.

A join may have repeated each case, and then its copies are no more evidence than one. But columns
of few values give copies by chance, and many separate cases may be alike in being blank.
"""

import numpy as np
import polars as pl

from maxmargin._tables.columns.encoding import Dataset
from maxmargin._types import Indices

_MOST_REPEATS = 10.0  # times the mean number. More copies than that are separate cases.


def cases_in(data: Dataset) -> Indices:
    """A number for each row, which it shares with the others of its case."""
    copies, rows = data.groups, len(data.groups)
    sizes = np.bincount(copies)
    repeats = rows / np.count_nonzero(sizes)
    if repeats == 1.0:
        return copies
    by_chance = rows / _distinct_if_shuffled(data)
    if by_chance >= repeats / by_chance:  # chance explains more than it leaves
        return np.arange(rows)
    is_apart = sizes[copies] > _MOST_REPEATS * repeats
    return np.where(is_apart, copies.max() + is_apart.cumsum(), copies)


def _distinct_if_shuffled(data: Dataset) -> int:
    """How many rows would differ, if each column were put in an order of its own."""
    columns = [values for _, values in data.inputs.columns()]
    if any(one.ndim > 1 for one in columns):  # texts are not alike by chance
        return len(data.groups)
    rng = np.random.default_rng(0)
    shuffled = pl.DataFrame({str(j): rng.permutation(one) for j, one in enumerate(columns)})
    return shuffled.hash_rows().n_unique()
