"""Writing a model as LIBLINEAR's `train` does, so that its `predict` gives the same answers."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from maxmargin._messages import Message, Setting
from maxmargin._models.liblinear.reader import LABEL_RANGE, WEIGHTS_PER_BLOCK
from maxmargin._models.liblinear.solver_types import CRAMMER_SINGER, nearest_solver
from maxmargin._readers.files import write_atomically
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._types import Floats
from maxmargin._wording import quoted

_ONNX, _OVR = Setting("format", "onnx"), Setting("multi_class", "ovr")


def export_liblinear(path: Path, model: Any, layout: SvmlightLayout | None) -> None:
    decision = model._decision
    if model._multilabel:
        raise ValueError(Message("LIBLINEAR's format has no multi-label models. Use ", _ONNX, "."))
    if decision.pairwise:
        cure = "Use ", _ONNX, ", or fit with ", _OVR, " or crammer_singer."
        raise ValueError(Message("LIBLINEAR's format has no one-vs-one voting. ", *cure))
    labels = np.array([_as_integer(label) for label in model.classes_])
    coef, intercept = decision.folded_into(model)
    bias = _bias(model, intercept)
    weights = coef.T if bias < 0 else np.vstack([coef.T, intercept / bias])
    if len(labels) == 2:
        # A positive score gives the first label, so the one that wins ties comes second.
        order = decision.tie_order[::-1]
        weights = weights if order[0] == 1 else -weights
    else:
        order = decision.tie_order
        weights = weights[:, order]

    header = [
        f"solver_type {_solver(model)}",
        f"nr_class {len(labels)}",
        f"label {' '.join(map(str, labels[order]))}",
        f"nr_feature {coef.shape[1]}",
        f"bias {bias:.17g}",
        "w\n",
    ]
    with write_atomically(path) as stream:
        stream.write("\n".join(header).encode())
        stream.writelines(_lines(weights))
    if layout == SvmlightLayout(zero_based=True):
        warnings.warn(
            f"The training file counts features from 0, but LIBLINEAR and {path} count from 1. "
            "Add 1 to every index in the files that you predict with it.",
            stacklevel=2,
        )


def _lines(weights: Floats) -> Iterator[bytes]:
    """A line for each feature, in blocks. Only the features in use have numbers to spell."""
    width = weights.shape[1]
    line, unused = b"%.17g " * width + b"\n", b"0 " * width + b"\n"
    step = max(1, WEIGHTS_PER_BLOCK // width)
    for start in range(0, len(weights), step):
        block = weights[start : start + step]
        is_used = np.count_nonzero(block, axis=1) > 0
        template = b"".join([line if used else unused for used in is_used.tolist()])
        yield template % tuple(block[is_used].ravel().tolist())


def _as_integer(label: Any) -> int:
    if not (np.asarray(label).dtype.kind in "iuf" and int(label) in LABEL_RANGE):
        problem = f"LIBLINEAR's labels are 32-bit integers, and the class {quoted(label)} is not. "
        raise ValueError(Message(problem, "Use ", _ONNX, ", or number the classes and fit again."))
    return int(label)


def _bias(model: Any, intercept: Floats) -> float:
    """The value of LIBLINEAR's constant feature, or -1 for none."""
    if not (model.fit_intercept or intercept.any()):
        return -1.0
    return float(getattr(model, "intercept_scaling", None) or 1.0)


def _penalty(model: Any) -> str:
    """By name, even if `l1_ratio` alone chose it."""
    name, share = getattr(model, "penalty", None) or "l2", getattr(model, "_l1_share", 0.0)
    return name if name != "l2" or not share else "l1" if share == 1 else "elasticnet"


def _solver(model: Any) -> str:
    """LIBLINEAR gives probabilities for its logistic types alone, and never by softmax."""
    link, several = model._decision.link, len(model.classes_) > 2
    if several and link == "softmax":
        note = "LIBLINEAR has no softmax, so the file gives this model's classes and scores, "
        cure = "For those use ", _ONNX, ", or fit with ", Setting("loss", "logistic"), " ", _OVR
        warnings.warn(Message(note, "and no probabilities. ", *cure, "."), stacklevel=2)
    if several and (link == "softmax" or model._scheme == "crammer_singer"):
        return CRAMMER_SINGER
    loss = "logistic" if link else getattr(model, "loss", "hinge")
    return nearest_solver(loss, _penalty(model))
