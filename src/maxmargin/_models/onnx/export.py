"""Writing an export, once onnxruntime has shown that it answers as the model does."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from scipy import sparse

from maxmargin._models.onnx.estimator import (
    INDICES,
    ROWS,
    VALUES,
    as_onnx,
    used_columns,
    warn_if_wide,
)
from maxmargin._readers.files import write_atomically
from maxmargin._types import Array, Floats, Indices, Mask

_TOLERANCE = 1e-9
_USUAL_ROWS = 256
_USUAL_ENTRIES = 32
_MOST_ENTRIES = 1 << 22


def export_onnx(path: Path, model: Any, sparse_input: bool = False) -> None:
    exported = as_onnx(model, sparse_input)
    feed, X = _sparse_probe(model) if sparse_input else _dense_probe(model)
    unnamed = copy.copy(model)  # a model with names would warn that the rows have none
    vars(unnamed).pop("feature_names_in_", None)
    write_checked(path, exported, feed, unnamed, X, exact=np.arange(X.shape[0]) == 0)
    if not sparse_input:
        warn_if_wide(model.n_features_in_)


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

    expected = model.decision_function(X).reshape(len(labels), -1)
    slack = _TOLERANCE * (1.0 + np.abs(expected).max(axis=1, keepdims=True))
    # Rounding may settle a near tie either way.
    by_sign = expected.shape[1] == 1 or labels.ndim == 2
    leads = expected - cutoff if by_sign else np.diff(np.sort(expected)[:, -2:])
    clear = (np.abs(leads) > slack).all(axis=1) | exact
    agreement = {
        "scores": np.abs(scores.reshape(len(labels), -1) - expected) <= slack,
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


def _dense_probe(model: Any) -> tuple[dict[str, Array], Floats]:
    n_features = model.n_features_in_
    n_rows = rows_to_probe(n_features, len(model.classes_))
    rows = _probing_values(model, np.broadcast_to(np.arange(n_features), (n_rows, n_features)))
    return {ROWS: rows}, rows


def _sparse_probe(model: Any) -> tuple[dict[str, Array], sparse.csr_array]:
    """Every used feature occurs, among unused ones, repeats, padding and indices out of range."""
    rng, n_features, used = (
        np.random.default_rng(0),
        model.n_features_in_,
        used_columns(model.coef_),
    )
    n_rows = rows_to_probe(_USUAL_ENTRIES * len(model.coef_), len(model.classes_))
    shape = n_rows, max(_USUAL_ENTRIES, -(-len(used) // (n_rows - 1)))
    dealt = np.resize(rng.permutation(used), shape)
    others = rng.integers(n_features, size=(n_rows, 2))
    indices = np.hstack([dealt, dealt[:, :1], others]).astype(np.int64)
    values = _probing_values(model, indices)
    rows = np.repeat(np.arange(n_rows), indices.shape[1])
    X = sparse.csr_array((values.ravel(), (rows, indices.ravel())), (n_rows, n_features))
    feed = {
        INDICES: np.hstack([indices, np.tile([0, -1, n_features], (n_rows, 1))]),
        VALUES: np.hstack([values, np.tile([0.0, 1.0, 1.0], (n_rows, 1))]),
    }
    return feed, X


def _probing_values(model: Any, indices: Indices) -> Floats:
    """Zeros, then ever larger random rows in which each of these features has an equal say."""
    n_rows, n_entries = indices.shape
    reach = 1.0 + np.abs(model.intercept_).max()
    sizes = np.append(0.0, np.geomspace(0.1, 10.0 * reach, n_rows - 1)) / np.sqrt(n_entries)
    weights = np.maximum(model.coef_.max(axis=0), -model.coef_.min(axis=0))
    values = np.random.default_rng(0).standard_normal(indices.shape) * sizes[:, np.newaxis]
    return values / np.where(weights > 1e-100, weights, 1.0)[indices]
