"""What there is to say of a fit and of its test, in a repr and on the command line alike."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from maxmargin._api.display import Block, Fields, Result, Table, shortened
from maxmargin._api.drift_summaries import drift_result, drift_tables, remarks
from maxmargin._messages import Part, Setting
from maxmargin._readers.text_table import Guess
from maxmargin._tables.columns.kind import Column
from maxmargin._tables.columns.roles import ROLES
from maxmargin._tables.explaining.effects import calibrations_of
from maxmargin._tables.findings import Decile, Period, TableFit, Validation
from maxmargin._tables.predictor import Predictor
from maxmargin._types import Array
from maxmargin._wording import amount, listed

if TYPE_CHECKING:
    from maxmargin._tables.evaluation import Evaluation, Rate

Spell: TypeAlias = Callable[[Part], str]  # words a setting; `str` does so for Python

# With more, a confusion matrix is too wide to read, and each class gets a line of figures.
_MOST_CLASSES_IN_A_MATRIX = 12
# An SVM's loss is one of its parameters.
_LOSSES = {
    "LogisticRegression": "logistic",
    "LogisticRegressionCV": "logistic",
    "MarginPerceptron": "margin_perceptron",
    "Perceptron": "perceptron",
}
# In the units of transformed features these say little, and JSON has them.
_NOT_FOR_TABLES = "support_vectors", "margin"


def model_summary(model: Predictor, fit: TableFit | None) -> list[Block]:
    if fit is None:
        known = {"target": model.target, "classes": model.classes_.tolist()}
        return [Fields(known | _roles(model.columns) | _brief_solution(model.estimator))]
    return [*fit_summary(fit, str), *remarks(fit.warnings, fit.notes)]


def fit_summary(fit: TableFit, spell: Spell) -> list[Block]:
    lines = table_lines(fit, fit.model.target, spell) | _form_lines(fit)
    lines |= _brief_solution(fit.model.estimator)
    if fit.C_was_chosen:
        lines["C"] = f"{fit.C:.3g}, by cross-validation"
    lines |= _filled({"log-odds": _calibration_line(fit.model)})
    if bent := fit.shaping.bent:
        cure = spell(Setting("curves", True)) + " and a finite C" * bool(fit.odds_ratios)
        lines["hint"] = f"{cure} would help, for {listed(bent, most=4)}"
    tested = validation_summary(fit.validation, fit.model.classes_) if fit.validation else []
    return [Fields(lines), *tested]


def table_lines(table: Any, target: str, spell: Spell) -> dict[str, Any]:
    """For a `TableFit` or a `PreparedTable`."""
    lines = {
        "rows": sum(table.class_counts.values()),
        "left out": left_out_items(table.left_out),
        "target": target,
        "classes": [f"{label} ({count:,})" for label, count in table.class_counts.items()],
        "guessed": [*guess_items(table.guesses, spell), f"roles ({spell(Setting('roles'))})"],
    }
    return _filled(lines) | _roles(table.columns)


def loss_of(estimator: Any) -> str:
    return _LOSSES.get(type(estimator).__name__) or estimator.loss


def solution(estimator: Any) -> dict[str, Any]:
    result: dict[str, Any] = {"loss": loss_of(estimator)}
    if hasattr(estimator, "penalty"):
        result["C"] = float(estimator.C_ if hasattr(estimator, "C_") else estimator.C)
        if estimator.penalty != "l2":
            result["nonzero_weights"] = int(np.count_nonzero(estimator.coef_))
    if hasattr(estimator, "support_"):
        result["support_vectors"] = len(estimator.support_)
        if len(estimator.coef_) == 1:
            result["margin"] = float(estimator.margin_)
    proof = estimator.certificate_
    if proof is None:
        return result | dict.fromkeys(["objective", "gap", "status"])
    return result | {"objective": proof.primal, "gap": proof.gap, "status": proof.status}


def validation_result(validation: Validation, classes: Array) -> Result:
    return Result(asdict(validation), _in_full(validation, classes))


def evaluation_result(model: Predictor, evaluation: "Evaluation", is_whole: bool = True) -> Result:
    """A command leaves out of the print what it says on standard error."""
    validation, rates, (table, *_, drift), *_ = evaluation
    figures, *tables = _in_full(validation, model.classes_)
    of_drift, k = drift_result(model, drift), model.decision.positive
    blocks = [figures, _rates(rates if k is None else [rates[k]]), *drift_tables(drift), *tables]
    reading = {
        "left out": left_out_items(table.left_out),
        "guessed": guess_items(table.guesses, str),
    }
    if is_whole:
        blocks = [Fields(_filled(reading))] * any(reading.values()) + blocks
        blocks += remarks(of_drift["warnings"], of_drift["notes"])
    fields = {
        "classes": model.classes_,
        "actual_rate": None if k is None else rates[k].actual,
        "predicted_rate": None if k is None else rates[k].predicted,
        "rates": [{"class": one, "actual_rate": a, "predicted_rate": p} for one, a, p in rates],
        "drift": of_drift,
    }
    return Result(asdict(validation) | fields, blocks)


def _rates(rates: "list[Rate]") -> Table:
    rows = (
        [shortened(label), f"{predicted:.2%}", f"{actual:.2%}"]
        for label, actual, predicted in rates
    )
    return Table([["class", "predicted_rate", "actual_rate"], *rows])


def validation_summary(validation: Validation, classes: Array) -> list[Block]:
    is_mean = validation.positive is None
    scope = "as a mean over the classes" if is_mean else f"for {validation.positive}"
    total = validation.total_weight
    figures: dict[str, Any] = {
        "rows": f"{validation.rows:,}" + ("" if total is None else f", of weight {amount(total)}"),
        "roc_auc": _area(validation),
        "ks": validation.ks,
        "brier": f"{validation.brier:.4f}, against {validation.brier_baseline:.4f} for the "
        "classes' shares alone",
        "accuracy": f"{validation.accuracy:.2%}, against a majority baseline of "
        f"{validation.baseline:.2%}",
        "precision": _share(validation.precision, scope),
        "recall": _share(validation.recall, scope),
    }
    if not is_mean:
        figures["threshold"] = validation.threshold
    confusion = _confusion(validation.confusion, [shortened(label, 20) for label in classes])
    periods = [_periods(validation.periods)] if validation.periods else []
    return [Fields(figures, validation.method), confusion, *periods]


def _in_full(validation: Validation, classes: Array) -> list[Block]:
    figures, *tables = validation_summary(validation, classes)
    return [figures, _deciles(validation.deciles, validation.positive), *tables]


def guess_items(guesses: list[Guess], spell: Spell) -> list[str]:
    return [f"{what}: {value} ({spell(setting)})" for what, value, setting in guesses]


def left_out_items(counts: Mapping[str, int]) -> list[str]:
    return [f"{what} ({count:,})" for what, count in counts.items()]


def form_fields(fit: TableFit, spell: Spell) -> dict[str, Any]:
    curves, _, monotone, bent = fit.shaping
    shapes = fit.model.encoding.shapes
    return {
        "curves": curves,
        "pairs": [[axis.name for axis in shape.axes] for shape in shapes if shape.is_pair],
        "monotone": dict(monotone),
        "hint": {"flag": spell(Setting("curves", True)), "columns": list(bent)} if bent else None,
    }


def _form_lines(fit: TableFit) -> dict[str, Any]:
    (curves, most_pairs, monotone, _), shapes = fit.shaping, fit.model.encoding.shapes
    return _filled(
        {
            "curves": curves and ([one.name for one in shapes if not one.is_pair] or "none bend"),
            "pairs": most_pairs and ([one.name for one in shapes if one.is_pair] or "none help"),
            "monotone": [f"{name} ({word})" for name, word in monotone.items()],
        }
    )


def calibration_fields(model: Predictor) -> list[dict[str, float]] | None:
    return [one._asdict() for one in calibrations_of(model.decision)] or None


def _calibration_line(model: Predictor) -> list[str]:
    """With more than two classes, in the order of the scores. Only pairs differ in slope."""
    lines = calibrations_of(model.decision)
    if not lines:
        return []
    slopes = [f"{one.slope:.4f}" for one in lines[: len(lines) if model.decision.pairwise else 1]]
    offsets = [f"{one.offset:+z.4f}" for one in lines]
    return [f"calibrated by slope {slopes[0]}", *slopes[1:], f"offset {offsets[0]}", *offsets[1:]]


def _brief_solution(estimator: Any) -> dict[str, Any]:
    return {name: one for name, one in solution(estimator).items() if name not in _NOT_FOR_TABLES}


def _roles(columns: list[Column]) -> dict[str, Any]:
    roles: dict[str, list[str]] = {role: [] for role in ROLES}
    for name, role, detail in columns:
        roles[role].append(f"{name} ({detail})" if role == "ignored" else name)
    return _filled(roles)


def _filled(lines: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in lines.items() if value}


def _share(share: float | None, scope: str) -> str | None:
    return None if share is None else f"{share:.2%} {scope}"


def _area(figures: Validation) -> str | float | None:
    if figures.roc_auc_low is None:
        return figures.roc_auc
    ends = f"{figures.roc_auc_low:.4f} to {figures.roc_auc_high:.4f}"
    return f"{figures.roc_auc:.4f}, with a 95% interval of {ends}"


def _confusion(counts: Array, labels: list[str]) -> Table:
    heading = ["true \\ predicted", *labels]
    if len(labels) > _MOST_CLASSES_IN_A_MATRIX:
        heading = ["class", "true", "predicted", "both"]
        counts = np.column_stack([counts.sum(axis=1), counts.sum(axis=0), counts.diagonal()])
    rows = ([label, *map(amount, row)] for label, row in zip(labels, counts, strict=True))
    return Table([heading, *rows])


def _periods(periods: list[Period]) -> Table:
    rates = [] if periods[0].actual_rate is None else ["actual_rate", "predicted_rate"]
    shares = dict.fromkeys([*rates, "accuracy", "precision", "recall"], ".2%")
    formats = {"period": "", "rows": ",", **shares, "roc_auc": ".4f"}
    return Table(_formatted(periods, formats))


def _deciles(deciles: list[Decile], positive: Any) -> Table:
    rates = dict.fromkeys(["lowest", "highest", "predicted_rate", "actual_rate"], ".2%")
    formats = {"decile": "", "rows": ",", **rates, "lift": ".2f", "captured": ".2%"}
    event = "the prediction" if positive is None else shortened(positive)
    return Table(_formatted(deciles, formats), title=f"By the probability of {event}")


def _formatted(records: list[Any], formats: dict[str, str]) -> list[list[str]]:
    rows = (
        ["undefined" if one[name] is None else format(one[name], formats[name]) for name in formats]
        for one in map(asdict, records)
    )
    return [list(formats), *rows]
