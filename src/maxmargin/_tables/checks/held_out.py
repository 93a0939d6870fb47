"""What the held-out rows show to be wrong with a model."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, rel_entr

from maxmargin._messages import Message, Setting
from maxmargin._tables.checks.evidence import FALSE_ALARM
from maxmargin._tables.columns.encoding import Dataset
from maxmargin._tables.findings import Figures, HeldOut
from maxmargin._tables.request import Request
from maxmargin._tables.validation.intervals import Evidence
from maxmargin._tables.validation.ranking import separation_of
from maxmargin._tables.validation.search import Recipe
from maxmargin._types import Array, Floats, Indices, Mask
from maxmargin._wording import listed, quoted

_USEFUL_AUC = 0.6  # one above this is no cause for a warning, however few the rows
_LEAST_SHARE = 1e-12  # of the weight, so that no class's rate rounds to 0 or 1
_ROWS_A_BIN = 3  # of the rarer side
# For each number of bins, how far a bin's probability must be from its rate on average. The unit is
# 2 rate (1 - rate), which is how far always giving the overall rate is from the labels.
# One bin finds a shift soonest, three a wrong slope, and ten a bend.
_OFF = {1: 0.15, 3: 0.2, 10: 0.2}
# A calibration is itself an estimate, whose error the test takes for a fault, so it asks for more.
_CALIBRATION_LEVEL = FALSE_ALARM / 5


class _Miss(NamedTuple):
    is_shift: bool  # of all the rows together
    size: float
    label: int
    predicted: float  # in the bin that is furthest off
    actual: float


def warn_of_test(
    rows: HeldOut, figures: Figures, data: Dataset, recipe: Recipe, request: Request
) -> None:
    _warn_of_unnamed_classes(rows, recipe.classes)
    if (roc_auc := figures.roc_auc) is None:
        return
    groups, least = _groups_of(rows, data), figures.roc_auc_low
    judged = np.unique(rows.truth).tolist() if recipe.positive is None else [recipe.positive]
    if rows.weights is not None:  # the printed interval takes each copy of a row for evidence
        least = separation_of(
            rows, np.array(judged), Evidence(rows.weights_or_ones, groups)
        ).roc_auc_low
    if roc_auc < _USEFUL_AUC and (least or roc_auc) <= 0.5:
        _warn_of_chance(roc_auc, request)
        return
    weights = (rows.weights_or_ones / rows.weights_or_ones.sum()).clip(_LEAST_SHARE)
    weights /= weights.sum()
    level = _CALIBRATION_LEVEL / len(judged)
    misses = (_miss(rows, k, count, weights, groups, level) for k in judged for count in _OFF)
    if worst := max(filter(None, misses), default=None):
        _warn_of_miss(worst, recipe, request)


def _warn_of_unnamed_classes(rows: HeldOut, classes: Array) -> None:
    """A good accuracy can hide that the rare classes are never found."""
    if len(unnamed := np.setdiff1d(rows.truth, rows.predicted)):
        problem = f"No held-out row was predicted to be {listed(classes[unnamed].tolist())}. "
        for_two = Message(Setting("positive"), " with ", Setting("recall"))
        cure = for_two if len(classes) == 2 else Setting("class_weight", "balanced")
        message = Message(problem, "To find more of a rare class, use ", cure, ".")
        warnings.warn(message, stacklevel=2)


def _groups_of(rows: HeldOut, data: Dataset) -> Indices:
    """Numbered from 0. The pieces of a row of counts are separate cases."""
    if len(data.rows) > data.rows.max() + 1:
        return np.arange(len(rows.rows))
    return np.unique(data.groups[rows.rows], return_inverse=True)[1]


def _warn_of_chance(roc_auc: float, request: Request) -> None:
    verdict = "no better than" if roc_auc <= 0.5 else "not clearly better than"
    problem = f"The held-out ROC AUC is {roc_auc:.3f}, which is {verdict} chance. "
    if request.time is not None:
        problem += "If the pattern changed over time, fit on recent rows alone. "
    cure = "Check ", Setting("target"), " and that each label is on its own row, or add columns"
    warnings.warn(Message(problem, *cure, " that bear on it."), stacklevel=2)


def _miss(
    rows: HeldOut, label: int, count: int, weights: Floats, groups: Indices, level: float
) -> _Miss | None:
    """A G-test of one class's probabilities in bins of equal weight, as Hosmer and Lemeshow's."""
    said, is_actual = rows.probabilities[:, label], rows.truth == label
    if min(np.count_nonzero(is_actual), np.count_nonzero(~is_actual)) < _ROWS_A_BIN * count:
        return None
    shares = np.arange(1, count) / count
    edges = np.quantile(said, shares, weights=weights, method="inverted_cdf")
    bins = np.unique(np.searchsorted(edges, said), return_inverse=True)[1]
    sizes = np.bincount(bins, weights)
    predicted = np.bincount(bins, weights * said) / sizes
    actual = np.bincount(bins, weights * is_actual) / sizes

    rate, gaps = float(sizes @ actual), np.abs(predicted - actual)
    if (size := float(sizes @ gaps) / (2.0 * rate * (1.0 - rate))) < _OFF[count]:
        return None
    # No bin is held to a probability that is closer to 0 or 1 than its rows could show.
    held = predicted.clip(0.1 / len(said), 1.0 - 0.1 / len(said))
    losses = rel_entr(actual, held) + rel_entr((1.0 - actual).clip(0.0), 1.0 - held)
    evidence = 2.0 * _effective_rows(is_actual, actual[bins], weights, groups) * (sizes @ losses)
    if chdtrc(len(sizes), evidence) > level:
        return None
    worst = (sizes * gaps).argmax()
    return _Miss(count == 1, size, label, predicted[worst], actual[worst])


def _effective_rows(is_actual: Mask, rates: Floats, weights: Floats, groups: Indices) -> float:
    """Kish's count for the weights, less what the likeness of a group's rows takes from it."""
    errors = weights * (is_actual - rates)
    alone, together = errors @ errors, np.square(np.bincount(groups, errors)).sum()
    return float((alone / together if together > alone else 1.0) / (weights @ weights))


def _warn_of_miss(miss: _Miss, recipe: Recipe, request: Request) -> None:
    is_shift, _, label, predicted, actual = miss
    figures = (
        f"they average {predicted:.1%}, and its rate is {actual:.1%}"
        if is_shift
        else f"where they are about {predicted:.1%}, its rate is {actual:.1%}"
    )
    problem = f"The probabilities of {quoted(recipe.classes[label])} are off on the held-out rows"
    warnings.warn(
        Message(f"{problem}: {figures}. ", _cure(is_shift, recipe, request)), stacklevel=2
    )


def _cure(is_shift: bool, recipe: Recipe, request: Request) -> Message:
    if recipe.estimator.class_weight is not None:
        return Message(Setting("class_weight"), " shifts them. Leave it out if they must be right.")
    if request.time is not None and (is_shift or request.curves):
        cure = "Fit on recent rows alone, or favour them with ", Setting("weight"), "."
        return Message("The pattern may have moved over time. ", *cure)
    if recipe.is_maximum_likelihood:
        return Message("Leave out ", Setting("C"), ", for a penalty and a calibration.")
    if request.pairs and request.curves:
        return Message("Use them only to rank rows, or add the columns that the model lacks.")
    freer = Setting("pairs", 10) if request.curves else Setting("curves", True)
    return Message("The score may have the wrong shape. Try ", freer, ".")
