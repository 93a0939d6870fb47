"""Reading a LIBLINEAR model file: keyword lines, then `w`, then a line of weights a feature."""

import io
import itertools
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from maxmargin._limits import MAX_CLASSES, MAX_WEIGHTS
from maxmargin._models.liblinear.solver_types import (
    CLASSIFIERS,
    CRAMMER_SINGER,
    OTHER_MODELS,
    estimator_for,
)
from maxmargin._models.stored import StoredEstimator
from maxmargin._readers.svmlight.reader import MAX_INDEX
from maxmargin._types import Floats
from maxmargin._wording import counted, quoted

LABEL_RANGE = range(-(1 << 31), 1 << 31)  # a C int
WEIGHTS_PER_BLOCK = 1 << 16

_KEYWORDS = ("solver_type", "nr_class", "label", "nr_feature", "bias")
_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*(solver_type|nr_class|nr_feature|bias)[ \t]")
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")


class _Line(NamedTuple):
    number: int
    text: str


class _Header(NamedTuple):
    solver: str
    labels: list[int]
    n_features: int
    bias: float  # negative if there is none
    last_line: int


class _BadLine(Exception):
    def __init__(self, number: int, problem: str) -> None:
        self.number, self.problem = number, problem


def looks_like_liblinear(head: bytes) -> bool:
    return _OPENING.match(head) is not None


def read_liblinear(stream: BinaryIO, name: str) -> StoredEstimator:
    """A fitted estimator that predicts as LIBLINEAR does. The stream is closed."""
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as text:
        try:
            header = _read_header(_numbered(text, after=0))
            return _as_estimator(header, _read_weights(text, header, name))
        except _BadLine as bad:
            raise ValueError(f"{name}, line {bad.number}: {bad.problem}") from None


def _numbered(texts: Iterable[str], after: int) -> Iterator[_Line]:
    """The lines that are not blank."""
    return (_Line(n, text) for n, text in enumerate(texts, after + 1) if not text.isspace())


def _read_header(lines: Iterator[_Line]) -> _Header:
    fields, last_line = _read_fields(lines)
    n_classes = _count(fields["nr_class"], "nr_class", 2, MAX_CLASSES)
    n_features = _count(fields["nr_feature"], "nr_feature", 1, MAX_INDEX + 1)
    if n_classes * n_features > MAX_WEIGHTS:
        raise _BadLine(
            fields["nr_feature"].number,
            f"{n_classes:,} classes of {n_features:,} features pass the limit of "
            f"{MAX_WEIGHTS:,} weights.",
        )
    labels = _labels(fields["label"], n_classes)
    [[bias]] = _numbers([fields["bias"]], width=1).tolist()
    return _Header(fields["solver_type"].text, labels, n_features, bias, last_line)


def _read_fields(lines: Iterator[_Line]) -> tuple[dict[str, _Line], int]:
    """What follows each keyword, and the number of the line `w`."""
    fields: dict[str, _Line] = {}
    for number, text in lines:
        keyword, *values = text.split()
        missing = [each for each in _KEYWORDS if each not in fields]
        if keyword == "w" and not values and not missing:
            return fields, number
        if keyword not in missing:
            expected = f"a `{missing[0]}` line" if missing else "`w` alone"
            raise _BadLine(number, f"expected {expected}, not {quoted(text.strip())}.")
        fields[keyword] = _Line(number, " ".join(values))
        if keyword == "solver_type":  # other kinds of model have other keywords
            _check_solver(fields[keyword])
    raise _BadLine(number, "the file ends before its weights. Copy it again.")


def _check_solver(field: _Line) -> None:
    if field.text not in CLASSIFIERS:
        kind = OTHER_MODELS.get(field.text, "an unknown solver_type")
        raise _BadLine(
            field.number,
            f"{quoted(field.text)} is {kind}. maxmargin reads LIBLINEAR's classifiers, -s 0 to 7.",
        )


def _count(field: _Line, keyword: str, least: int, most: int) -> int:
    if keyword == "nr_class" and field.text == "1":
        raise _BadLine(field.number, "the model has one class. Train it on two or more.")
    if not (_INTEGER.fullmatch(field.text) and least <= int(field.text) <= most):
        raise _BadLine(
            field.number,
            f"{keyword} must be a whole number from {least} to {most:,}, not {quoted(field.text)}.",
        )
    return int(field.text)


def _labels(field: _Line, n_classes: int) -> list[int]:
    words = field.text.split()
    for word in words:
        if not (_INTEGER.fullmatch(word) and int(word) in LABEL_RANGE):
            raise _BadLine(field.number, f"the label {quoted(word)} is not a 32-bit integer.")
    labels = list(map(int, words))
    if not len(labels) == len(set(labels)) == n_classes:
        raise _BadLine(
            field.number,
            f"nr_class calls for {n_classes:,} different labels, not {quoted(field.text)}.",
        )
    return labels


def _read_weights(text: Iterator[str], header: _Header, name: str) -> Floats:
    """A row for each feature, then any bias's. Memory follows the file, not what it claims."""
    n_classes = len(header.labels)
    width = 1 if n_classes == 2 and header.solver != CRAMMER_SINGER else n_classes
    height = header.n_features + (header.bias >= 0)
    promised = f"the {counted(height, 'line')} of weights that nr_feature and bias call for"
    blocks, left, last = [], height, _Line(header.last_line, "w")
    passed = header.last_line
    while block := list(itertools.islice(text, min(left, WEIGHTS_PER_BLOCK // width))):
        # Numbering a line takes longer than reading it, so that is left for a fault.
        if filled := [k for k, line in enumerate(block) if not line.isspace()]:
            table = _parsed([block[k] for k in filled], width)
            blocks.append(_numbers([*_numbered(block, passed)], width) if table is None else table)
            left, last = left - len(filled), _Line(passed + 1 + filled[-1], block[filled[-1]])
        passed += len(block)
    if left:
        raise _BadLine(
            last.number, f"the file ends after {height - left:,} of {promised}. Copy it again."
        )
    if extra := next(_numbered(text, passed), None):
        raise _BadLine(extra.number, f"the file goes on after {promised}.")
    if not last.text[-1].isspace():
        warnings.warn(
            f"{name}, line {last.number}: the file ends inside or just after a weight, which "
            "LIBLINEAR's never do. If it was cut short, copy it again.",
            stacklevel=5,
        )
    weights = np.vstack(blocks)
    if header.bias >= 0 and math.isinf(2 * header.bias * float(np.abs(weights[-1]).max())):
        raise _BadLine(last.number, "the bias times its weight overflows.")
    return weights


def _numbers(lines: list[_Line], width: int) -> Floats:
    """The lines as a table of finite numbers with this many columns."""
    if (table := _parsed([line.text for line in lines], width)) is not None:
        return table
    for number, text in lines:
        words = text.split()
        if len(words) != width:
            raise _BadLine(number, f"expected {counted(width, 'number')}, found {len(words):,}.")
        if _parsed([text], width) is None:
            bad = next((word for word in words if _parsed([word], 1) is None), text)
            raise _BadLine(number, f"{quoted(bad)} is not a finite number.")
    raise _BadLine(lines[0].number, "the weights from here on cannot be read.")


def _parsed(texts: list[str], width: int) -> Floats | None:
    try:
        table = np.loadtxt(texts, comments=None, ndmin=2) if all(texts) else None
    except ValueError:
        return None
    is_sound = table is not None and table.shape[1] == width and np.isfinite(table).all()
    return table if is_sound else None


def _as_estimator(header: _Header, weights: Floats) -> StoredEstimator:
    classes, places = np.unique(header.labels, return_inverse=True)
    if len(classes) == 2:
        # Only a positive first column gives the first label, so ties go to the second.
        tie_order = places[::-1].copy()
        scale = 1.0 if places[0] == 1 else -1.0
        if header.solver == CRAMMER_SINGER:
            scale *= 2.0  # the columns are opposites, and their difference has margins at 1
        theta = scale * weights[:, :1].T
    else:
        tie_order, theta = places, weights.T[np.argsort(places)]

    class_name, params = estimator_for(header.solver, header.bias)
    state = {
        "classes_": classes,
        "n_features_in_": header.n_features,
        "coef_": np.ascontiguousarray(theta[:, : header.n_features]),
        "intercept_": header.bias * theta[:, -1] if header.bias > 0 else np.zeros(len(theta)),
        "n_iter_": 0,
        "certificate_": None,
        "_scheme": params["multi_class"],
        "_tie_order": tie_order,
    }
    return StoredEstimator(class_name, params, state)
