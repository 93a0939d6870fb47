"""Where the columns lie.

A free intercept absorbs any shift of the columns, so centring changes only the rounding. Any
point near the data will do, and a sample of rows finds one.
"""

import numpy as np

from maxmargin._types import Array, Floats, Mask


def mean_row(sample: Array) -> Floats:
    """Summed relative to the first row, so that a constant column centres to exactly zero."""
    first = sample[0].astype(np.float64)
    return first + (sample - first).sum(axis=0) / len(sample)


def locate(sample: Array, beyond: float) -> tuple[Floats, Mask]:
    """Each column's mean, and whether that is more than `beyond` spreads from zero."""
    mean = mean_row(sample)
    return mean, np.abs(mean) > beyond * np.abs(sample - mean).mean(axis=0)
