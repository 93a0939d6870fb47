"""Class labels as files spell them."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np

from maxmargin._estimators.labels import MAX_CLASSES
from maxmargin._formats.wording import as_seen, listed, quoted
from maxmargin._types import Array, Indices

MAX_WEIGHTS = 1 << 30


def as_classes(labels: Array, n_features: int, place: str) -> Array:
    """Labels to train on, whole numbers as integers. Refuses what cannot be classes."""
    if labels.dtype.kind == "f":
        is_whole = (labels == np.round(labels)) & (np.abs(labels) <= 2**53)
        if not is_whole.all():
            raise ValueError(
                f"{place} holds continuous values, such as {labels[is_whole.argmin()]:g}. "
                "The target must hold classes: whole numbers or names. "
                "In a table, --target chooses its column."
            )
        labels = labels.astype(np.int64)
    counts = Counter(labels.tolist())
    classes = list(counts)
    if len(classes) == 1:
        raise ValueError(f"{place} holds one class, {quoted(classes[0])}. A fit needs two or more.")
    limit = min(MAX_CLASSES, max(20, len(labels) // 2))
    if len(classes) > limit:
        raise ValueError(
            f"{place} holds {len(classes):,} different values in {len(labels):,} rows, like an ID "
            f"or a measurement. The target must hold classes, here at most {limit:,}."
        )
    if len(classes) * n_features > MAX_WEIGHTS:
        raise ValueError(
            f"{place}: {len(classes):,} classes of {n_features:,} features pass the limit of "
            f"{MAX_WEIGHTS:,} weights. Use fewer of either."
        )
    _warn_of_likely_slips(counts, place)
    return labels


def _warn_of_likely_slips(counts: Counter[object], place: str) -> None:
    """A mistyped label, or a row of totals, would otherwise become a class unnoticed."""
    spellings: dict[str, list[object]] = {}
    for label in counts:
        folded = unicodedata.normalize("NFKC", str(label)).casefold()
        spellings.setdefault("".join(folded.split()).rstrip("."), []).append(label)
    if alike := [label for group in spellings.values() if len(group) > 1 for label in group]:
        warnings.warn(f"{place}: {listed(alike)} look alike but are kept apart.", stacklevel=3)
    lone = [label for label, count in counts.items() if count == 1 and label not in alike]
    if lone and max(counts.values()) >= 10:
        warnings.warn(f"{place}: only one row has the label {listed(lone)}.", stacklevel=3)


def match_classes(labels: Sequence[object], classes: Array, place: str) -> Indices:
    """Where each label is in `classes`. 1, +1 and 1.0 are one label, as are True and true."""
    known = {_meaning(label): index for index, label in enumerate(classes)}
    known |= {label: index for index, label in enumerate(classes)}  # an exact match comes first
    found = {label: known.get(label, known.get(_meaning(label))) for label in dict.fromkeys(labels)}
    if unknown := [_meaning(label) for label, index in found.items() if index is None]:
        raise ValueError(
            f"{place} holds labels that the model never saw: {listed(unknown)}. "
            f"Use its classes: {listed(list(classes))}."
        )
    return np.array([found[label] for label in labels], dtype=np.intp)


def _meaning(label: object) -> object:
    text = as_seen(str(label))
    try:
        number = float(text)
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text
    return int(number) if number.is_integer() else number
