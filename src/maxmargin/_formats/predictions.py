"""A model's predictions as CSV."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from maxmargin._formats.wording import printable
from maxmargin._types import ArrayLike

_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+(\.\d+)?([eE][-+]?\d+)?)?")
_ROWS_PER_WRITE = 10_000


def write_predictions(model: Any, X: ArrayLike, stream: BinaryIO) -> None:
    """Write each row's class, its score, and any probabilities, in UTF-8."""
    spellings = np.array([_inert(str(label)) for label in model.classes_], dtype=object)
    places = np.searchsorted(model.classes_, model.predict(X))
    scores = model.decision_function(X)
    if scores.ndim == 2:  # where votes tie, the winner's score may not be the largest
        scores = scores[np.arange(len(places)), places]
    header, columns = ["prediction", "score"], [spellings[places], scores]
    if hasattr(model, "predict_proba"):
        header += [printable(f"probability_{label}") for label in model.classes_]
        columns += list(model.predict_proba(X).T)

    stream.write(_as_csv([header]))
    for start in range(0, len(scores), _ROWS_PER_WRITE):
        parts = (column[start : start + _ROWS_PER_WRITE].tolist() for column in columns)
        stream.write(_as_csv(zip(*parts, strict=True)))
    stream.flush()


def _inert(text: str) -> str:
    """The text in a form that neither a terminal nor a spreadsheet will run."""
    is_formula = _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return printable(f"'{text}" if is_formula else text)


def _as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
