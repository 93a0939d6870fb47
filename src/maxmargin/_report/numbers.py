"""The numbers that the page derives from a fit, and how many of them it has room for."""

from typing import Any, NamedTuple

import numpy as np

from maxmargin._tables.explaining.effects import Effect, Term
from maxmargin._tables.explaining.reading import readable_terms
from maxmargin._tables.findings import OddsRatio
from maxmargin._types import Indices

_LEVELS_EACH_WAY = 4


class ClassResult(NamedTuple):
    label: Any
    rows: int
    recall: float
    precision: float | None
    mistaken_for: Any  # the commonest wrong prediction, or None


def class_results(labels: list[Any], confusion: Indices) -> list[ClassResult]:
    """For the classes that occur, the commonest first."""
    rows, called, right = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    results = []
    for k in np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]:
        wrong = np.where(np.arange(len(labels)) == k, 0, confusion[k])
        precision = right[k] / called[k] if called[k] else None
        rival = labels[wrong.argmax()] if wrong.any() else None
        results.append(ClassResult(labels[k], rows[k], right[k] / rows[k], precision, rival))
    return results


def leading_terms(effect: Effect) -> list[Term]:
    """Of a category's many levels, those at each end. Other roles have only a few terms."""
    if effect.role != "category" or len(effect.terms) <= 2 * _LEVELS_EACH_WAY:
        return readable_terms(effect)
    return effect.terms[:_LEVELS_EACH_WAY] + effect.terms[-_LEVELS_EACH_WAY:]


def percent(share: float | None) -> str:
    """To a tenth, but never rounded to all or nothing."""
    if share is None:
        return "undefined"
    if 0.0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1.0 else f"{share:.1%}"


def area(under_curve: float | None) -> str:
    if under_curve is None:
        return "undefined"
    return ">0.999" if 0.9995 <= under_curve < 1.0 else f"{under_curve:.3f}"


def significant(error: float) -> str:
    """To three digits, since a rare class has small errors."""
    if error < 1e-4:
        return "<0.0001" if error else "0"
    return f"{error:#.3g}"


def signed(weight: float) -> str:
    return f"{weight:+,.3f}".replace("-", "\N{MINUS SIGN}") if abs(weight) >= 5e-4 else "0"


def places(ratio: OddsRatio) -> list[int]:
    """Of the interval's ends and the ratio between them, from 0 for a tenth to 100 for ten."""
    ratios = np.clip([ratio.low, ratio.odds_ratio, ratio.high], 0.1, 10.0)
    return np.rint(50.0 + 50.0 * np.log10(ratios)).astype(int).tolist()
