"""How well a multi-label model does on labelled rows."""

from typing import Any

import numpy as np

from maxmargin._estimators.constant_labels import constant_labels
from maxmargin._linear import scores_in_blocks
from maxmargin._types import ArrayLike

_RANKS = np.array([1, 3, 5])


def label_figures(model: Any, X: ArrayLike, Y: Any) -> dict[str, float]:
    """Y is CSR, of any width. A label past the model's last counts as missed.

    Macro F1 is the mean over the labels that occur in these rows or did in training.
    """
    width = len(model.coef_)
    known = Y[:, :width]
    known.resize((Y.shape[0], width))
    found, predicted = np.zeros((2, width))
    hits = np.zeros(len(_RANKS))
    for rows, scores in scores_in_blocks(model, X):
        truth, choices = known[rows].toarray(), model._decision.choices(scores)
        found += (choices * truth).sum(axis=0)
        predicted += choices.sum(axis=0)
        places = np.minimum(_RANKS, width) - 1
        best = np.argpartition(-scores, places, axis=1)[:, : _RANKS[-1]]
        hits += np.take_along_axis(truth, best, axis=1).sum(axis=0).cumsum()[places]

    both = predicted + known.sum(axis=0)
    counted = np.count_nonzero((both > 0) | ~constant_labels(model))
    counted += len(np.unique(Y.indices[Y.indices >= width]))
    precisions = hits / (_RANKS * Y.shape[0])
    return {
        "micro_f1": float(2.0 * found.sum() / max(predicted.sum() + Y.nnz, 1)),
        "macro_f1": float((2.0 * found / np.maximum(both, 1)).sum() / max(counted, 1)),
    } | {f"precision_at_{k}": float(one) for k, one in zip(_RANKS, precisions, strict=True)}
