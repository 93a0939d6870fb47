"""Writing an export, once onnxruntime has shown that it answers as the model does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import polars as pl

from maxmargin._models.onnx.graph import INPUT, as_onnx
from maxmargin._readers.files import write_atomically
from maxmargin._types import Array, Floats, Mask

_TOLERANCE = 1e-9
_USUAL_ROWS = 256
_MOST_ENTRIES = 1 << 22


def export_onnx(path: Path, model: Any, sparse_input: bool = False) -> None:
    exported, rows = as_onnx(model), _probing_rows(model)
    names = list(getattr(model, "feature_names_in_", []))
    X = pl.from_numpy(rows, names, orient="row") if names else rows
    exact = np.count_nonzero(rows, axis=1) == 0
    write_checked(path, exported, {INPUT: rows}, model, X, exact=exact)


def write_checked(
    path: Path,
    exported: bytes,
    feed: Mapping[str, Array],
    model: Any,
    X: Any,
    cutoff: float = 0.0,
    exact: Mask | bool = False,
) -> None:
    """`feed` and `X` hold the same rows. Those that are `exact` are scored with no rounding."""
    onnx.checker.check_model(exported)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported, options, providers=["CPUExecutionProvider"])
    labels, scores, *others = session.run(None, feed)

    expected = model.decision_function(X).reshape(len(X), -1)
    slack = _TOLERANCE * (1.0 + np.abs(expected).max(axis=1, keepdims=True))
    # Rounding may settle a near tie either way.
    by_sign = expected.shape[1] == 1 or labels.ndim == 2
    leads = expected - cutoff if by_sign else np.diff(np.sort(expected)[:, -2:])
    clear = (np.abs(leads) > slack).all(axis=1) | exact
    agreement = {
        "scores": np.abs(scores.reshape(len(X), -1) - expected) <= slack,
        "labels": labels[clear] == model.predict(X)[clear],
    }
    if hasattr(model, "predict_proba"):
        agreement["probabilities"] = np.abs(others[0] - model.predict_proba(X)) <= slack
    if wrong := [name for name, agrees in agreement.items() if not agrees.all()]:
        raise ValueError(
            f"onnxruntime {onnxruntime.__version__} does not reproduce the model's "
            f"{' or '.join(wrong)}, so nothing was written. Try another version of onnxruntime."
        )
    with write_atomically(path) as stream:
        stream.write(exported)


def rows_to_probe(n_features: int, n_classes: int, cases: int = 0) -> int:
    """Enough for so many cases, as far as memory allows."""
    room = _MOST_ENTRIES // max(n_features, n_classes**2)
    return int(np.clip(room, 4, max(cases, _USUAL_ROWS)))


def _probing_rows(model: Any) -> Floats:
    """Zeros, then ever larger random rows in which each feature has an equal say."""
    n_features = model.n_features_in_
    n_rows = rows_to_probe(n_features, len(model.classes_))
    reach = 1.0 + np.abs(model.intercept_).max()
    sizes = np.append(0.0, np.geomspace(0.1, 10.0 * reach, n_rows - 1)) / np.sqrt(n_features)
    weights = np.abs(model.coef_).max(axis=0)
    rows = np.random.default_rng(0).standard_normal((n_rows, n_features))
    return rows * sizes[:, np.newaxis] / np.where(weights > 1e-100, weights, 1.0)
