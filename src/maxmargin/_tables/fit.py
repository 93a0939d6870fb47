"""From a table of text to a tested, certified model."""

from typing import Any

import numpy as np
from sklearn.base import clone

from maxmargin._decision import Decision
from maxmargin._messages import Message, Setting
from maxmargin._readers.text_table import Guess, TextTable
from maxmargin._tables.checks.held_out import warn_of_test
from maxmargin._tables.checks.settings import warn_of_common_positive
from maxmargin._tables.columns.encoding import Dataset
from maxmargin._tables.curves.hint import bent_columns
from maxmargin._tables.explaining import strengths_of
from maxmargin._tables.explaining.odds_ratios import odds_ratios_of
from maxmargin._tables.findings import HeldOut, Sample, Shaping, TableFit
from maxmargin._tables.form import form_of, warn_of_flat_columns
from maxmargin._tables.population.learning import Scored, summary_of
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.preparation import PreparedTable, prepare
from maxmargin._tables.profiles import Rows, strong_profiles
from maxmargin._tables.reasons import averages_of
from maxmargin._tables.request import Request
from maxmargin._tables.sampling import taken
from maxmargin._tables.separation import naming_separators
from maxmargin._tables.validation.figures import summarise
from maxmargin._tables.validation.procedure import (
    Describe,
    Final,
    FinalFit,
    final_model,
    fit_in_memory,
    validate,
)
from maxmargin._tables.validation.search import Recipe, Truth
from maxmargin._threads import thread_pool
from maxmargin._types import Indices

_SAMPLE_ROWS = 2_000
_SAMPLE_ROWS_A_CLASS = 50


def fit_text_table(
    table: TextTable, estimator: Any, request: Request, describe: Describe
) -> TableFit:
    """It is for the caller to gather the warnings into the result.

    The estimator is left as it is. `LinearSVMCV` and `LogisticRegressionCV` ask for C to be chosen.
    """
    describe("Reading the columns", 0.0)
    ready = prepare(table, request, estimator.class_weight)
    return fit_prepared(ready, estimator, request, fit_in_memory, describe)


def fit_prepared(
    ready: PreparedTable,
    estimator: Any,
    request: Request,
    fit_finally: FinalFit,
    describe: Describe,
) -> TableFit:
    table, classes, sampling = ready.table, ready.classes, ready.sampling
    recipe, data = _recipe(estimator, ready, request), ready.data

    test = validate(recipe, data, sampling, request, describe)
    with naming_separators(data):
        final, decision = final_model(recipe, data, request, test and test.C, fit_finally, describe)
    seen, fitted, _, mean = final
    weights, _ = decision.folded_into(fitted)
    strengths, averages = strengths_of(seen, weights), averages_of(seen.encoding, weights, mean)
    reading = ready.heading, table.options, ready.columns
    scorings = _scorings(data, final, decision, test and test.held_out)
    summary = summary_of(data, classes, decision, scorings, "group" in sampling.columns)
    model = Predictor(
        *reading, seen.encoding, fitted, decision, strengths, sampling, averages, summary
    )
    warn_of_flat_columns(model, seen)

    guesses, validation = list(ready.guesses), None
    if request.positive is None and model.positive is not None:
        guesses.append(Guess("positive class", str(model.positive), Setting("positive")))
        warn_of_common_positive(data, classes)
    groups = data.groups if "group" in sampling.columns else None
    if test:
        _, kind, method = test.split
        tested = test.held_out._replace(groups=taken(groups, test.held_out.rows))
        validation = summarise(tested, classes, decision, sampling, method, kind)
        warn_of_test(test.held_out, validation, data, recipe, request)
    _, firsts = np.unique(data.rows, return_index=True)
    sample = firsts[_sample(data.labels[firsts])]
    monotone = {table.column(name): word for name, word in request.monotone.items()}
    could_curve = not (request.curves or request.raw) and fit_finally is fit_in_memory
    bent = _bent(recipe, data, final, decision) if could_curve else []
    return TableFit(
        model=model,
        source=table.source,
        class_counts=ready.class_counts,
        left_out=table.left_out,
        guesses=guesses,
        warnings=[],
        notes=ready.notes,
        validation=validation,
        C_was_chosen=recipe.searches and final.scores.C is not None,
        shaping=Shaping(request.curves, int(request.pairs), monotone, bent),
        odds_ratios=odds_ratios_of(model, seen, groups) if recipe.is_maximum_likelihood else None,
        profiles=strong_profiles(
            model, Rows(seen.encoding, data.inputs, seen.X, data.labels, data.weights_or_ones)
        ),
        held_out=test and test.held_out,
        sample=Sample(seen.X[sample], data.labels[sample]),
    )


def _scorings(
    data: Dataset, final: Final, decision: Decision, tested: HeldOut | None
) -> list[Scored]:
    """The rows' scores by the final model, and then by any fits that did not see them."""
    own, (_, rows, raw) = final.estimator._raw_scores(final.seen.X), final.scores
    scorings = [Scored(np.arange(len(own)), decision.scores(own))]
    if not np.array_equal(raw, own[rows]):
        scorings.append(Scored(rows, decision.scores(raw)))
    elif tested and not data.is_in_pieces:  # no folds were needed but the test's
        scorings.append(Scored(tested.rows, tested.scores))
    return scorings


def _bent(recipe: Recipe, data: Dataset, final: Final, decision: Decision) -> list[str]:
    _, rows, raw = final.scores
    scored = data.take(rows)._replace(weights=recipe.weighed(Truth.of(data, rows)).weights)
    with thread_pool(1):  # for BLAS, whose matrices here are small
        return bent_columns(
            final.seen.encoding, scored, decision.probabilities(decision.scores(raw))
        )


def _sample(labels: Indices) -> Indices:
    """Random rows, among which even a rare class shows."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    n_classes = labels.max() + 1
    each = min(_SAMPLE_ROWS_A_CLASS, _SAMPLE_ROWS // n_classes)
    firsts = [shuffled[labels[shuffled] == k][:each] for k in range(n_classes)]
    return np.unique(np.concatenate([shuffled[:_SAMPLE_ROWS], *firsts]))


def _recipe(estimator: Any, ready: PreparedTable, request: Request) -> Recipe:
    if getattr(estimator, "scoring", None) == "roc_auc" and len(ready.classes) > 2:
        problem = " needs two classes. Use balanced_accuracy or f1_macro."
        raise ValueError(Message(Setting("scoring", "roc_auc"), problem))
    given = clone(estimator).set_params(class_weight=ready.class_weight)
    return Recipe(
        given, ready.classes, request.positive_among(ready.classes), form_of(request, ready)
    )
