"""A model's predictions as CSV, a batch at a time."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from maxmargin._linear import scores_in_blocks
from maxmargin._tables.serving import Predictions
from maxmargin._types import Array, ArrayLike
from maxmargin._wording import printable

# Some spreadsheets also take the full-width forms of these signs.
_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_SIGNED_NUMBER = r"^[-+]([0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?)?$"
_MAY_BE_UNPRINTABLE = r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]"


def write_predictions(batches: Iterable[Predictions], classes: Array, stream: BinaryIO) -> None:
    """Write each row's IDs, its class, its score, and any probabilities and reasons, in UTF-8."""
    names = pl.Series([printable(str(label)) for label in classes])
    spellings = _inert(names)
    for number, (ids, labels, scores, probabilities, reasons) in enumerate(batches):
        places = np.searchsorted(classes, labels)
        if scores.ndim == 2:  # where votes tie, the winner's score may not be the largest
            scores = scores[np.arange(len(places)), places]
        header, columns = ["prediction", "score"], [spellings.gather(places), scores]
        if probabilities is not None:
            header += [f"probability_{name}" for name in names]
            columns += list(probabilities.T)
        if reasons is not None:
            if number == 0:  # the last, which the place -1 picks, is for no reason
                causes = _inert(pl.Series([*reasons.names, None], dtype=pl.String))
            for rank, (own, amounts) in enumerate(
                zip(reasons.places.T, reasons.amounts.T, strict=True), 1
            ):
                header += [f"reason_{rank}", f"amount_{rank}"]
                columns += [causes.gather(own), pl.Series(amounts, nan_to_null=True)]
        if number == 0:
            id_names = _apart(ids.columns, header)
            stream.write(_as_csv([[name] for name in _inert(pl.Series(id_names + header))]))
        stream.write(_as_csv([*map(_inert, ids), *columns]))
        stream.flush()


def write_label_predictions(batches: Iterable[ArrayLike], model: Any, stream: BinaryIO) -> None:
    """Write each row's labels, then every label's score and any probabilities.

    Spaces part the labels, since a spreadsheet would take 3,125 for a number.
    """
    decision = model._decision
    kinds = ["score", "probability"] if decision.link else ["score"]
    header = ["prediction", *(f"{kind}_{label}" for kind in kinds for label in model.classes_)]
    blocks = (scores for X in batches for _, scores in scores_in_blocks(model, X))
    for number, scores in enumerate(blocks):
        labels = [" ".join(map(str, row.nonzero()[0])) for row in decision.choices(scores)]
        chances = decision.probabilities(scores).T if decision.link else []
        if number == 0:
            stream.write(_as_csv([[name] for name in header]))
        stream.write(_as_csv([labels, *scores.T, *chances]))
        stream.flush()


def _apart(ids: list[str], header: list[str]) -> list[str]:
    """Names for the ID columns that no other column has."""
    names, taken = [], {*ids, *header}
    for name in ids:
        own = name
        while name in header and own in taken:
            own = f"input_{own}"
        names.append(own)
        taken.add(own)
    return names


def _inert(cells: pl.Series) -> pl.Series:
    """The cells in a form that neither a terminal nor a spreadsheet will run."""
    cells = cells.alias("cell")  # Polars takes a name such as ^a$ for a pattern
    is_formula = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
    cells = ("'" + cells).zip_with(is_formula.fill_null(False), cells)
    suspects = cells.filter(cells.str.contains(_MAY_BE_UNPRINTABLE))
    return cells.replace({cell: printable(cell) for cell in suspects}) if len(suspects) else cells


def _as_csv(columns: list[Any]) -> bytes:
    # Polars would turn the error of a closed pipe into its own, so it does not get the stream.
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return frame.write_csv(include_header=False).encode()
