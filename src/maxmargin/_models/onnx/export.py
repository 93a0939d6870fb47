"""Writing an export, once onnxruntime has shown that it answers as the model does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from scipy import sparse

from maxmargin._models.checking import (
    Answers,
    dense_probe,
    probing_values,
    rows_to_probe,
    unnamed,
    wrong_answers,
)
from maxmargin._models.onnx.estimator import (
    INDICES,
    ROWS,
    VALUES,
    as_onnx,
    used_columns,
    warn_if_wide,
)
from maxmargin._readers.files import write_atomically
from maxmargin._types import Array, Floats, Mask

_USUAL_ENTRIES = 32


def export_onnx(path: Path, model: Any, sparse_input: bool = False) -> None:
    exported = as_onnx(model, sparse_input)
    feed, X = _sparse_probe(model) if sparse_input else _dense_probe(model)
    write_checked(path, exported, feed, unnamed(model), X, exact=np.arange(X.shape[0]) == 0)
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
    found = Answers(labels, scores, others[0] if hasattr(model, "predict_proba") else None)
    if wrong := wrong_answers(found, model, X, cutoff, exact):
        raise ValueError(
            f"onnxruntime {onnxruntime.__version__} does not reproduce the model's "
            f"{' or '.join(wrong)}, so nothing was written. Try another version of onnxruntime."
        )
    with write_atomically(path) as stream:
        stream.write(exported)


def _dense_probe(model: Any) -> tuple[dict[str, Array], Floats]:
    rows = dense_probe(model)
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
    values = probing_values(model, indices)
    rows = np.repeat(np.arange(n_rows), indices.shape[1])
    X = sparse.csr_array((values.ravel(), (rows, indices.ravel())), (n_rows, n_features))
    feed = {
        INDICES: np.hstack([indices, np.tile([0, -1, n_features], (n_rows, 1))]),
        VALUES: np.hstack([values, np.tile([0.0, 1.0, 1.0], (n_rows, 1))]),
    }
    return feed, X
