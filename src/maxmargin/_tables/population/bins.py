"""Cutting a scale into bins that hold about equally many training rows.

Bin k reaches from above cut k - 1 up to cut k. After the last of those comes one for the scale's
rest. A cut is a round number or lies beside a value that many rows share, so it gives no row away.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from maxmargin._tables.columns.scales import Marks, Scale
from maxmargin._types import Array, Floats, Indices, Mask

_OF_QUANTITIES, _OF_LEVELS = 10, 20  # bins, beside those of the commonest values
_OF_THE_REST = 4  # bins at least, however little the commonest quantities leave
_FEW_LEVELS = 30  # so many get a bin each
_ROWS_A_BIN, _ROWS_A_VALUE = 10, 5  # at least, for a range and for a value in a bin of its own
_LEEWAY = 0.002  # the share of the rows by which a cut may move to be round
_HAIR = 1e-12  # how far, as a share of its size, a value may be off and still be itself
_TINY = 1e-300


def cuts_for(
    scale: Scale, values: Floats, masses: Floats, rows: float, are_shared: Callable[[Floats], Mask]
) -> Floats:
    """From distinct values, in order, of so many rows. Only a shared one can be common."""
    if not len(values):
        return np.empty(0)
    shares = masses / masses.sum()
    most = _OF_QUANTITIES if scale.levels is None else _OF_LEVELS
    size = len(values if scale.levels is None else scale.levels)
    is_few = size <= min(most if scale.levels is None else _FEW_LEVELS, rows / _ROWS_A_VALUE)
    if is_few and scale.levels is not None:
        return np.arange(size - 1.0)
    is_common = (shares * rows >= _ROWS_A_VALUE) & (is_few | (shares >= 1.0 / most))
    is_common[is_common] = are_shared(values[is_common])

    common, rest = values[is_common], np.where(is_common, 0.0, shares)
    if scale.levels is None and 0.0 < rest.sum() < _OF_THE_REST / most:  # such as beside many zeros
        ends, marks = rest.cumsum() / rest.sum(), _marks(rows * rest.sum(), _OF_THE_REST)
    else:
        ends, marks = shares.cumsum(), _marks(rows, most)
        halves = shares[is_common] / 2.0
        apart = np.abs(marks[:, None] - (ends[is_common] - halves)) - halves
        marks = marks[(apart > 0.5 / (len(marks) + 1)).all(axis=1)]
    first, last = ends.searchsorted(marks - _LEEWAY), ends.searchsorted(marks + _LEEWAY) + 1
    first, last = first[last < len(values)], last[last < len(values)]
    if scale.levels is not None:
        cuts = np.unique([*values[first], *common, *common - 1.0, *[0.0] * scale.is_first_apart])
        return cuts[(cuts >= 0.0) & (cuts < size - 1)]
    hair = _HAIR * np.abs(common) + _TINY
    return np.unique(
        np.concat([_roundest(values[first], values[last]), common - hair, common + hair])
    )


def _marks(rows: float, most: int) -> Floats:
    """The shares of the rows that lie below each cut."""
    bins = int(np.clip(rows // _ROWS_A_BIN, 1, most))
    return np.arange(1, bins) / bins


def _roundest(lows: Floats, highs: Floats) -> Floats:
    """Numbers of few digits, each at least its low and below its high."""
    powers = np.floor(np.log10(np.maximum(highs - lows, _TINY))) + np.array([[1.0], [0.0]])
    up, down = 10.0 ** np.maximum(powers, 0.0), 10.0 ** np.maximum(-powers, 0.0)
    coarse, fine = np.ceil(lows / up * down) * up / down + 0.0  # which is not -0
    return np.where(coarse < highs, coarse, np.where(fine < highs, fine, lows))


def places_among(cuts: Floats, marks: Marks) -> Indices:
    """The bin of each number."""
    numbers, rest = marks.numbers, len(cuts) + 1
    if numbers.dtype.kind == "i":
        return np.append(cuts.searchsorted(np.arange(numbers.max(initial=0) + 1)), rest)[numbers]
    # With so few cuts, this is several times as quick as a search.
    places = (np.ascontiguousarray(numbers) > cuts[:, None]).sum(axis=0, dtype=np.uint8)
    places[np.isnan(numbers)] = rest
    return places


def tally(cuts: Floats, marks: Marks, weights: Floats | None) -> Array:
    """The weight of the rows in each bin."""
    return np.bincount(places_among(cuts, marks), marks.masses(weights), len(cuts) + 2)


def single_valued(cuts: Floats) -> Mask:
    """Whether each bin of quantities, but the last, is that of one common value."""
    are_close = np.diff(cuts) <= 3.0 * (_HAIR * np.abs(cuts[1:]) + _TINY)
    return np.r_[False, are_close, False][: len(cuts) + 1]


def labels_of(scale: Scale, cuts: Floats) -> list[str]:
    if scale.levels is not None:
        ends = [0, *(cuts.astype(int) + 1).tolist(), len(scale.levels)]
        return [*(_levels(scale, *span) for span in pairwise(ends)), scale.rest]
    spans, are_single = pairwise([-np.inf, *cuts.tolist(), np.inf]), single_valued(cuts).tolist()
    labels = []
    for (low, high), is_single, ends_short in zip(
        spans, are_single, [*are_single[1:], False], strict=True
    ):
        start, end = _spelled(scale, low), "under " * ends_short + _spelled(scale, high)
        if is_single:
            labels.append(end)
        elif low == -np.inf:
            labels.append("any value" if high == np.inf else "up to " * (not ends_short) + end)
        else:
            labels.append(f"over {start}" if high == np.inf else f"{start} to {end}")
    return [*labels, scale.rest]


def _spelled(scale: Scale, cut: float) -> str:
    if np.isinf(cut):
        return ""
    return scale.spelled(float(f"{cut:.11g}") if abs(cut) > _TINY else 0.0)  # without its hair


def _levels(scale: Scale, start: int, stop: int) -> str:
    own = (scale.levels or [])[start:stop]
    return " or ".join(own) if len(own) <= 2 else f"{own[0]} to {own[-1]} ({len(own):,} in all)"
