"""How well scores put a class above the rest: the area under the ROC curve, KS, and deciles."""

from typing import NamedTuple

import numpy as np

from maxmargin._tables.findings import Decile, HeldOut
from maxmargin._tables.validation.intervals import Evidence, area_interval
from maxmargin._types import Floats, Indices, Mask

_DECILES = 10


class Separation(NamedTuple):
    roc_auc: float | None = None
    roc_auc_low: float | None = None
    roc_auc_high: float | None = None
    ks: float | None = None


def separation_of(rows: HeldOut, judged: Indices, evidence: Evidence) -> Separation:
    """Means over the judged classes, each against the rest.

    The variance is DeLong's (1988), and with groups Obuchowski's (1997).
    """
    if not np.ptp(rows.truth):
        return Separation()
    figures, influences = [], np.zeros(len(rows.truth))
    for k in judged:
        scores = rows.scores if rows.scores.ndim == 1 else rows.probabilities[:, k]
        own, moves = _against_the_rest(scores, rows.truth == k, evidence)
        figures.append(own)
        influences += moves / len(judged)
    area, ks, units = np.mean(figures, axis=0).tolist()
    return Separation(area, *area_interval(area, evidence.variance(influences), units), ks)


def _against_the_rest(
    scores: Floats, actual: Mask, evidence: Evidence
) -> tuple[tuple[float, float, float], Floats]:
    """The area, KS and the smaller side's units, and then each row's influence on the area."""
    _, places = np.unique(scores, return_inverse=True)
    sides = actual, ~actual
    masses = np.array([np.bincount(places, evidence.weights * side) for side in sides])
    so_far = masses.cumsum(axis=1)
    totals = so_far[:, -1:]
    own_below, rest_below = (so_far - masses / 2.0) / totals  # a tie counts half
    area = float(np.average(rest_below, weights=masses[0]))
    ks = float(np.ptp(so_far / totals, axis=0).max())

    units = np.array([[evidence.units(side)] for side in sides])
    unbiased = np.sqrt(units / np.maximum(units - 1.0, 1.0))
    own, rest = (np.array([rest_below, 1.0 - own_below]) - area) * unbiased / totals
    return (area, ks, float(units.min())), np.where(actual, own[places], rest[places])


def deciles_of(rows: HeldOut, positive: int | None) -> list[Decile]:
    """Rows of equal score are never parted, so deciles can be uneven, or absent."""
    stated, happened = rows.claims(positive)
    weights = rows.weights_or_ones
    _, places = np.unique(-(stated if positive is None else rows.scores), return_inverse=True)
    masses = np.bincount(places, weights)
    middles = _DECILES * (masses.cumsum() - masses / 2.0) / masses.sum()
    tenths = np.minimum(middles.astype(np.intp), _DECILES - 1)[places]

    cases = np.bincount(tenths, weights * happened)
    found, deciles = cases.cumsum(), []
    for tenth in np.unique(tenths).tolist():
        own = tenths == tenth
        total = float(weights[own].sum())
        rate = float(np.average(happened[own], weights=weights[own]))
        deciles.append(
            Decile(
                decile=tenth + 1,
                rows=len(np.unique(rows.rows[own])),
                total_weight=None if rows.weights is None else total,
                lowest=float(stated[own].min()),
                highest=float(stated[own].max()),
                predicted_rate=float(np.average(stated[own], weights=weights[own])),
                actual_rate=rate,
                lift=float(rate * masses.sum() / found[-1]) if found[-1] else None,
                captured=float(found[tenth] / found[-1]) if found[-1] else None,
            )
        )
    return deciles
