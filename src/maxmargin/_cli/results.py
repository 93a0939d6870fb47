"""What `fit` and `evaluate` report, as aligned text or as JSON."""

import json
import math
from typing import Any

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from maxmargin._formats.layouts import Layout, TableLayout
from maxmargin._formats.wording import printable
from maxmargin._types import ArrayLike, Indices

_FORMATS = {
    "C": "g",
    "objective": ".8g",
    "gap": ".1e",
    "margin": ".6g",
    "accuracy": ".2%",
    "baseline": ".2%",
    "roc_auc": ".4f",
}
_MOST_CLASSES_SHOWN = 30


def of_fit(model: Any, loss: str, n_rows: int, layout: Layout) -> dict[str, Any]:
    result = {"rows": n_rows, "features": model.n_features_in_}
    if isinstance(layout, TableLayout):
        result["target"] = layout.target
    result |= {"classes": model.classes_.tolist(), "loss": loss}
    if hasattr(model, "penalty"):
        result["C"] = float(model.C_ if hasattr(model, "C_") else model.C)
        if model.penalty != "l2":
            result["nonzero_weights"] = int(np.count_nonzero(model.coef_))
    if hasattr(model, "support_"):
        result["support_vectors"] = len(model.support_)
        if len(model.classes_) == 2:
            result["margin"] = float(model.margin_)
    proof = model.certificate_
    if proof is None:
        return result | dict.fromkeys(["objective", "gap", "status"])
    return result | {"objective": proof.primal, "gap": proof.gap, "status": proof.status}


def of_evaluation(model: Any, X: ArrayLike, truth: Indices) -> dict[str, Any]:
    """`truth` holds places in `model.classes_`."""
    counts = np.bincount(truth)
    result = {
        "rows": len(truth),
        "accuracy": np.mean(model.predict(X) == model.classes_[truth]),
        "baseline": counts.max() / len(truth),
    }
    if len(model.classes_) == 2:
        has_both = np.count_nonzero(counts) == 2
        result["roc_auc"] = roc_auc_score(truth, model.decision_function(X)) if has_both else None
    return result


def show(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps({name: _as_json(value) for name, value in result.items()}, indent=2))
        return
    width = max(map(len, result))
    for name, value in result.items():
        typer.echo(f"{name:<{width}}  {printable(_as_text(name, value))}")


def _as_json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_text(name: str, value: Any) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, list):
        shown = ", ".join(map(str, value[:_MOST_CLASSES_SHOWN]))
        return shown if len(value) <= _MOST_CLASSES_SHOWN else f"{shown}, ... ({len(value):,})"
    return format(value, _FORMATS.get(name, "," if isinstance(value, int) else ""))
