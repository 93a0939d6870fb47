"""The whole procedure, from choosing C to the threshold: tested on unseen rows, then run on all."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from maxmargin._decision import Decision
from maxmargin._messages import Message, Setting
from maxmargin._tables.columns.encoding import Dataset, Encoded, encoded_sides
from maxmargin._tables.findings import HeldOut
from maxmargin._tables.request import Request
from maxmargin._tables.sampling import Sampling, taken
from maxmargin._tables.validation.search import Advance, OutOfFold, Recipe, Truth, out_of_fold
from maxmargin._tables.validation.splits import Split, split_for_testing
from maxmargin._tables.validation.thresholds import cut_for_precision, cut_for_recall
from maxmargin._types import Floats

# Hears of each stage, and what share of the whole procedure is done.
Describe: TypeAlias = Callable[[str, float], None]

# Roughly the shares that are done when the test ends, and when the last fit begins.
_TESTED, _CALIBRATED = 0.75, 0.95


class Tested(NamedTuple):
    held_out: HeldOut
    split: Split
    C: float | None  # as chosen without the held-out rows, if that was done just once


class Final(NamedTuple):
    seen: Encoded  # the dataset's rows
    estimator: Any
    scores: OutOfFold  # as far as can be from fits that did not see their rows
    mean: Floats  # of all the rows of X that the estimator was fitted to


# Fits all the rows, with the C that the folds chose.
FinalFit: TypeAlias = Callable[[Recipe, Dataset, OutOfFold], Final]


def fit_in_memory(recipe: Recipe, data: Dataset, inner: OutOfFold) -> Final:
    with quiet_about_convergence():
        seen = recipe.encoded_finally(data)
    estimator = recipe.fit_finally(seen, inner.C)
    shares = data.weights_or_ones / data.weights_or_ones.sum()
    return Final(seen, estimator, inner.completed(data, estimator, seen.X), shares @ seen.X)


def validate(
    recipe: Recipe, data: Dataset, sampling: Sampling, request: Request, describe: Describe
) -> Tested | None:
    """Predict rows that took no part in the transforms, C, the calibration or the threshold."""
    split = split_for_testing(data, sampling)
    if split is None:
        warnings.warn(
            f"{_why_unsplit(sampling)}, so the model is untested and its probabilities may be too "
            "confident." + " C was left at 1." * recipe.searches,
            stacklevel=2,
        )
        return None
    parts, turns = [], len(split.folds)
    for turn, (train, test) in enumerate(split.folds):
        stage = "Validating" if turns == 1 else f"Validating, part {turn + 1} of {turns}"
        advance = _begin(describe, stage, _TESTED * turn / turns, _TESTED * (turn + 1) / turns)
        training = data.take(train)
        with quiet_about_convergence():
            inner = _inner_scores(recipe, training, request, None, advance)
            encode = partial(recipe.encoded_for_fold, alone=True)
            seen, unseen = encoded_sides(data, train, test, encode)
            fitted = recipe.fit_fold(seen, inner.C, alone=True)
        if split.kind != "random" and _has_choices(recipe, request) and not len(inner.rows):
            _warn_of_no_folds(recipe, split)
        decision, _ = _decide(recipe, training, inner.completed(training, fitted, seen.X), request)
        facts = data.rows[test], taken(data.weights, test), taken(data.times, test)
        parts.append(HeldOut.of(decision, fitted._raw_scores(unseen), data.labels[test], *facts))
    return Tested(HeldOut.joined(parts), split, inner.C if turns == 1 else None)


def final_model(
    recipe: Recipe,
    data: Dataset,
    request: Request,
    C: float | None,
    fit_finally: FinalFit,
    describe: Describe,
) -> tuple[Final, Decision]:
    """The final model, certified on all rows. A C of None is chosen, if one may be."""
    stage = "Choosing C" if C is None and recipe.searches else f"Calibrating{_at(C)}"
    with quiet_about_convergence():
        advance = _begin(describe, stage, _TESTED, _CALIBRATED)
        inner = _inner_scores(recipe, data, request, C, advance)
    describe(f"Fitting{_at(inner.C)}", _CALIBRATED)
    final = fit_finally(recipe, data, inner)
    decision, precision = _decide(recipe, data, final.scores, request)
    if request.precision is not None and precision < request.precision:
        raise ValueError(
            Message(
                f"No threshold reaches a precision of {request.precision:g} on held-out rows. "
                f"The best is {np.floor(1000 * precision) / 1000:g}: lower ",
                Setting("precision"),
                ", or use ",
                Setting("recall"),
                ".",
            )
        )
    if unproven := sorted(recipe.statuses - {"optimal"}):
        warnings.warn(
            f"Some fits on the folds ended with status {unproven[0]!r}, so C, the probabilities "
            "and the held-out figures may be off.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return final, decision


def _has_choices(recipe: Recipe, request: Request) -> bool:
    return request.moves_threshold or not recipe.is_maximum_likelihood


def _inner_scores(
    recipe: Recipe, data: Dataset, request: Request, C: float | None, advance: Advance
) -> OutOfFold:
    if not _has_choices(recipe, request):
        return OutOfFold.without_folds(C)
    return out_of_fold(recipe, data, C, advance)


def _decide(
    recipe: Recipe, data: Dataset, scored: OutOfFold, request: Request
) -> tuple[Decision, float]:
    """The calibration and threshold for out-of-fold scores, and the precision at a moved one."""
    truth = Truth.of(data, scored.rows)
    decision = recipe.calibrated(scored.raw, truth)
    rows = decision.scores(scored.raw), truth.labels == decision.positive
    if request.recall is not None:
        cutoff, precision = cut_for_recall(*rows, request.recall, truth.weights)
    elif request.precision is not None:
        cutoff, precision = cut_for_precision(*rows, request.precision, truth.weights)
    else:
        return decision, np.nan
    return replace(decision, cutoff=cutoff), precision


def _warn_of_no_folds(recipe: Recipe, split: Split) -> None:
    warnings.warn(
        f"The rows that were not held out were too few to split by {split.kind} again. So a model "
        f"in the test was calibrated on its own training rows{', at C = 1' * recipe.searches}, and "
        "the figures may understate the final one.",
        stacklevel=2,
    )


def _why_unsplit(sampling: Sampling) -> str:
    if "time" in sampling.columns:
        return "No split in time has every class before it and two classes after it"
    units = "groups" if "group" in sampling.columns else "distinct rows"
    return f"There are too few {units} to hold any out"


def _begin(describe: Describe, stage: str, start: float, end: float) -> Advance:
    describe(stage, start)
    return lambda share: describe(stage, start + share * (end - start))


def _at(C: float | None) -> str:
    return "" if C is None else f" at C = {C:.3g}"


def quiet_about_convergence() -> AbstractContextManager[None]:
    """`final_model` gives one warning for all the folds."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
