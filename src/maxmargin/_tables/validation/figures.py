"""From the answers for held-out rows to their figures."""

from dataclasses import asdict

import numpy as np

from maxmargin._decision import Decision
from maxmargin._tables.findings import Figures, HeldOut, Period, Validation
from maxmargin._tables.sampling import Sampling
from maxmargin._tables.validation.intervals import Evidence, share_interval
from maxmargin._tables.validation.periods import periods_of
from maxmargin._tables.validation.ranking import deciles_of, separation_of
from maxmargin._types import Array
from maxmargin._wording import quoted


def summarise(
    rows: HeldOut,
    classes: Array,
    decision: Decision,
    sampling: Sampling,
    method: str,
    split: str | None,
) -> Validation:
    positive = decision.positive
    if rows.weights is not None:
        method += f" Each row counts by its weight in {quoted(sampling.columns['weight'])}."
    periods = None
    if rows.times is not None:
        named = periods_of(rows.times, rows.weights, sampling)
        periods = [_period(name, rows.take(members), positive) for name, members in named]
    return Validation(
        **asdict(_figures(rows, positive)),
        method=method,
        split=split,
        confusion=_confusion(rows),
        positive=None if positive is None else classes.tolist()[positive],
        threshold=decision.threshold,
        deciles=deciles_of(rows, positive),
        periods=periods,
    )


def _period(name: str, rows: HeldOut, positive: int | None) -> Period:
    actual = predicted = None
    if positive is not None:
        actual = float(np.average(rows.truth == positive, weights=rows.weights))
        predicted = float(np.average(rows.probabilities[:, positive], weights=rows.weights))
    figures = asdict(_figures(rows, positive))
    return Period(**figures, period=name, actual_rate=actual, predicted_rate=predicted)


def _figures(rows: HeldOut, positive: int | None) -> Figures:
    confusion = _confusion(rows)
    actual, called, right = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    judged = np.flatnonzero(actual) if positive is None else np.array([positive])

    def share_of(totals: Array) -> float | None:
        own = totals[judged]
        return float(np.mean(right[judged] / np.where(own, own, 1))) if own.any() else None

    evidence = Evidence(rows.weights_or_ones, rows.groups)
    low, high = share_interval(rows.predicted == rows.truth, evidence)
    errors = rows.probabilities.copy()
    errors[np.arange(len(errors)), rows.truth] -= 1.0
    per_score = 1.0 if positive is None else 0.5  # two classes' errors are one and the same
    return Figures(
        rows=len(np.unique(rows.rows)),
        total_weight=None if rows.weights is None else actual.sum().item(),
        accuracy=float(right.sum() / actual.sum()),
        accuracy_low=low,
        accuracy_high=high,
        baseline=float(actual.max() / actual.sum()),
        precision=share_of(called),
        recall=share_of(actual),
        **separation_of(rows, judged, evidence)._asdict(),
        brier=per_score * float(np.average(np.square(errors).sum(axis=1), weights=rows.weights)),
        brier_baseline=per_score * float(1.0 - np.square(actual / actual.sum()).sum()),
    )


def _confusion(rows: HeldOut) -> Array:
    """Of whole numbers, unless the weights make fractions."""
    n = rows.probabilities.shape[1]
    sums = np.bincount(n * rows.truth.astype(np.intp) + rows.predicted, rows.weights, n * n)
    are_whole = (sums == np.rint(sums)).all() and sums.sum() < 2**53
    return (sums.astype(np.int64) if are_whole else sums).reshape(n, n)
