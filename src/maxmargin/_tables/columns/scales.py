"""What is watched of a column for drift: each row's place on one or more scales."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from maxmargin._types import Array, Floats, Indices


class Scale(NamedTuple):
    """Either quantities, which `spelled` words, or else the codes of some `levels`."""

    name: str
    phrase: str  # follows a share, and takes a bin's label: "of the rows are {}"
    rest: str = "(missing)"  # the label of NaN, or of the code -1
    spelled: Callable[[float], str] = "{:z.6g}".format
    levels: Sequence[str] | None = None
    is_first_apart: bool = False  # whether the first level always has a bin of its own


class Marks(NamedTuple):
    """Some rows on a scale."""

    numbers: Array  # floats, or codes
    rows: Indices | None = None  # the row of each, where a row is shared equally among several

    def of_rows(self, values: Array) -> Array:
        """For each number, its row's value."""
        return values if self.rows is None else values[self.rows]

    def masses(self, weights: Floats | None) -> Floats | None:
        """For each number, its part of its row's weight. None stands for ones."""
        if self.rows is None:
            return weights
        return self.of_rows((1.0 if weights is None else weights) / np.bincount(self.rows))


def seen_elsewhere(marks: Marks, groups: Indices, counts: Floats) -> Array:
    """For each code, how many rows of other groups have it too."""
    codes, own = marks.numbers, marks.of_rows(counts).copy()
    totals = np.bincount(codes, own)
    shared = marks.of_rows(np.bincount(groups)[groups] > 1)
    pairs = marks.of_rows(groups)[shared].astype(np.int64) * len(totals) + codes[shared]
    _, places = np.unique(pairs, return_inverse=True)
    own[shared] = np.bincount(places, own[shared])[places]
    return totals[codes] - own
