"""Class labels as files spell them."""

import difflib
import unicodedata
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from maxmargin._limits import MAX_CLASSES, MAX_WEIGHTS
from maxmargin._messages import Message, Part, Setting
from maxmargin._readers.cells.codes import category_keys
from maxmargin._readers.cells.spelling import as_words
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._types import Array, Indices, Mask
from maxmargin._wording import listed, quoted

YES = ("yes", "y", "true", "ja", "oui", "si", "sí", "wahr")
_SYNONYMS = dict.fromkeys(YES, "yes") | dict.fromkeys(("n", "false"), "no")


class Labels(NamedTuple):
    values: Array  # one for each row that has a label
    present: Mask  # which rows those are
    merged: dict[str, str]  # the class that each rarer spelling joined


def read_labels(
    table: TextTable, column: str, options: TableOptions, fractions_are_names: bool = False
) -> Labels:
    """Numbers if all the labels are, or else each class in its commonest spelling."""
    cells = as_words(table, column, options)
    present = cells.is_not_null().to_numpy()
    words = cells.drop_nulls().str.normalize("NFC").alias("word")
    counts = words.value_counts().sort("count", "word", descending=[True, False])
    spellings, keys = counts["word"], category_keys(counts["word"])
    # Codes such as 007 are names, and inf is a word.
    if not spellings.str.contains(r"^[-+]?0\d|\d\s|^\D*$").any():
        # A float would round a long ID.
        are_names = keys.str.contains(r"^-?\d{16,}$").any() or (
            fractions_are_names and keys.str.contains(r"^-?\d+\.\d+$").any()
        )
        for dtype in [pl.Int64] if are_names else [pl.Int64, pl.Float64]:
            numbers = keys.cast(dtype, strict=False)
            if not numbers.has_nulls() and numbers.n_unique() == keys.n_unique():
                return Labels(words.replace_strict(spellings, numbers).to_numpy(), present, {})
    classes = counts.select(pl.col("word").first().over(keys)).to_series()
    merged = {word: name for word, name in zip(spellings, classes, strict=True) if word != name}
    return Labels(words.replace(merged).to_numpy(), present, merged)


def read_true_labels(
    table: TextTable, column: str, options: TableOptions, classes: Array
) -> Labels:
    """A later table's, for `match_classes`. Only a model's classes say whether 3.10 is 3.1."""
    if classes.dtype.kind in "iuf":
        return read_labels(table, column, options)
    cells = as_words(table, column, options)
    words = cells.drop_nulls().str.normalize("NFC")
    return Labels(words.to_numpy(), cells.is_not_null().to_numpy(), {})


def as_classes(
    labels: Array, n_features: int, place: str, repeats: Sequence[int] = (), most: int = MAX_CLASSES
) -> Array:
    """Labels to train on, whole numbers as integers. Refuses what cannot be classes.

    With `repeats` the labels are distinct, and each stands for that many rows.
    """
    if labels.dtype.kind == "f":
        is_whole = (labels == np.round(labels)) & (np.abs(labels) <= 2**53)
        if not is_whole.all():
            problem = f"{place} holds continuous values, such as {labels[is_whole.argmin()]:g}. "
            rule = "The target must hold classes: whole numbers or names. In a table, "
            raise ValueError(Message(problem, rule, Setting("target"), " chooses its column."))
        labels = labels.astype(np.int64)
    values = labels.tolist()
    counts = Counter(dict(zip(values, repeats, strict=True)) if repeats else values)
    classes, rows = list(counts), counts.total()
    if len(classes) == 1:
        raise ValueError(f"{place} holds one class, {quoted(classes[0])}. A fit needs two or more.")
    limit = min(most, max(20, rows // 2))
    if len(classes) > limit:
        problem = (
            f"{place} holds {len(classes):,} different values in {rows:,} rows, like an ID or a "
            f"measurement. The target must hold classes, here at most {limit:,}. In a table, "
        )
        raise ValueError(Message(problem, Setting("target"), " chooses its column."))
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
        folded = "".join(folded.split()).rstrip(".")
        spellings.setdefault(_SYNONYMS.get(folded, folded), []).append(label)
    if alike := [label for group in spellings.values() if len(group) > 1 for label in group]:
        warnings.warn(f"{place}: {listed(alike)} look alike but are kept apart.", stacklevel=3)
    lone = [label for label, count in counts.items() if count == 1 and label not in alike]
    if lone and max(counts.values()) >= 10:
        warnings.warn(f"{place}: only one row has the label {listed(lone)}.", stacklevel=3)


def match_classes(
    labels: Sequence[object], classes: Array, place: Part, mapping: Mapping[str, str] | None = None
) -> Indices:
    """Where each label is in `classes`, whatever its case, spacing or spelling as a number.

    `mapping` renames labels first. Pass it, even if empty, where the user can rename them.
    """
    distinct = list(dict.fromkeys(labels))
    keys, typed = _keys(distinct), mapping or {}
    renamed = dict(zip(_keys(list(typed), keys), typed.values(), strict=True))
    names = [
        typed.get(str(label), renamed.get(key, label))
        for key, label in zip(keys, distinct, strict=True)
    ]
    exact = {label: index for index, label in enumerate(classes.tolist())}
    alike = {key: index for index, key in enumerate(_keys(classes.tolist()))}
    found = {
        label: exact.get(name, alike.get(key))
        for label, name, key in zip(distinct, names, _keys(names, list(alike)), strict=True)
    }
    if unknown := [_shown(label) for label in distinct if found[label] is None]:
        cure = "" if mapping is None else _suggest_mapping(unknown, classes)
        problem = f" holds labels that the model never saw: {listed(unknown)}. "
        raise ValueError(
            Message(place, problem, f"Use its classes: {listed(list(classes))}.", cure)
        )
    return np.array([found[label] for label in labels], dtype=np.intp)


def _keys(labels: Sequence[object], known: list[str] | None = None) -> list[str]:
    return category_keys(pl.Series(list(map(str, labels)), dtype=pl.String), known).to_list()


def _shown(label: object) -> object:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _suggest_mapping(labels: list[object], classes: Array) -> str:
    names = list(map(str, classes))
    pairs = {
        label: closest
        for label in labels[:10]
        for closest in difflib.get_close_matches(str(label), names, n=1)
    }
    cure = Setting("map_label", pairs or {"OLD": "NEW"})
    return Message(" To rename labels, pass ", cure, ".")
