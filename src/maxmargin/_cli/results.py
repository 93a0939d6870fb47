"""What `fit` and `evaluate` report, and how a table was read, as aligned text or as JSON."""

from typing import Any

import numpy as np

from maxmargin._api.display import Fields
from maxmargin._api.summaries import (
    calibration_fields,
    fit_summary,
    form_fields,
    guess_items,
    left_out_items,
    solution,
)
from maxmargin._api.table_model import TableModel
from maxmargin._cli import terminal, text
from maxmargin._cli.spelling import spelled
from maxmargin._readers.text_table import Guess, TextTable
from maxmargin._tables.findings import TableFit
from maxmargin._tables.preparation import PreparedTable
from maxmargin._tables.sampling import PARTS
from maxmargin._types import ArrayLike, Indices


def show_fit(model: Any, n_rows: int, guesses: list[Guess], as_json: bool) -> None:
    data = {"rows": n_rows, "features": model.n_features_in_}
    if as_json or not model._multilabel:
        data["classes"] = model.classes_.tolist()
    if model._multilabel:
        data["labels"] = len(model.classes_)
    if guesses and as_json:
        data["guesses"] = _guess_fields(guesses)
    elif guesses:
        data["guessed"] = guess_items(guesses, spelled)
    _show(data | solution(model), as_json)


def show_table_fit(model: TableModel, fit: TableFit, as_json: bool) -> None:
    if not as_json:
        text.show(*fit_summary(fit, spelled))
        return
    text.show_json(
        table_fields(fit, model.target)
        | {part: model.sampling.columns.get(part) for part in PARTS}
        | {"features": model.estimator.n_features_in_}
        | form_fields(fit, spelled)
        | solution(model.estimator)
        | {"calibration": calibration_fields(model)}
        | {"positive": model.positive, "threshold": model.threshold}
        | {"validation": model.validation, "warnings": list(map(spelled, fit.warnings))}
    )


def show_evaluation(model: Any, X: ArrayLike, truth: Indices, as_json: bool) -> None:
    """`truth` holds places in `model.classes_`."""
    from sklearn.metrics import roc_auc_score  # predicting does without it

    counts = np.bincount(truth)
    result = {
        "rows": len(truth),
        "accuracy": np.mean(model.predict(X) == model.classes_[truth]),
        "baseline": counts.max() / len(truth),
    }
    if len(model.classes_) == 2:
        has_both = np.count_nonzero(counts) == 2
        result["roc_auc"] = roc_auc_score(truth, model.decision_function(X)) if has_both else None
    _show(result, as_json)


def show_multilabel_evaluation(model: Any, X: ArrayLike, Y: Any, as_json: bool) -> None:
    from maxmargin._estimators.label_figures import label_figures  # as above

    _show({"rows": X.shape[0]} | label_figures(model, X, Y), as_json)


def _show(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        text.show_json(result)
    else:
        text.show(Fields(result))


def table_fields(table: TableFit | PreparedTable, target: str) -> dict[str, Any]:
    return {
        "rows": sum(table.class_counts.values()),
        "target": target,
        "classes": list(table.class_counts),
        "class_counts": table.class_counts,
        "columns": {column.name: column.role for column in table.columns},
        "left_out": table.left_out,
        "guesses": _guess_fields(table.guesses),
        "notes": list(map(spelled, table.notes)),
    }


def note_reading(table: TextTable) -> None:
    """For the commands whose standard output is about something else."""
    if table.guesses:
        terminal.note(f"{table.source}: guessed {', '.join(guess_items(table.guesses, spelled))}.")
    if table.left_out:
        terminal.note(f"{table.source}: left out {', '.join(left_out_items(table.left_out))}.")


def _guess_fields(guesses: list[Guess]) -> list[dict[str, str]]:
    return [{"what": what, "value": value, "flag": spelled(flag)} for what, value, flag in guesses]
