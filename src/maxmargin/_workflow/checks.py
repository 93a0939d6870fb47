"""What may be wrong with a training table: no usable column, repeated rows, a leak."""

import warnings

import numpy as np

from maxmargin._formats.wording import counted, listed, quoted
from maxmargin._types import Array, Indices
from maxmargin._workflow.dataset import Dataset
from maxmargin._workflow.features import Inputs, Schema
from maxmargin._workflow.findings import Column

# Rows that are alike in a column disagree at most this often, relative to any two rows.
_GIVEAWAY = 0.1
_LEAST_BY_CHANCE = 15  # disagreements; with fewer expected, luck could avoid them all
_MOST_ROWS = 20_000


def require_features(inputs: Inputs, columns: list[Column], source: str) -> None:
    if not columns:
        raise ValueError(
            f"{source} has one column. It needs features beside the target; if it has them, name "
            "what parts them with --separator."
        )
    if not (inputs.numbers.size or inputs.codes.size or any(one.nnz for one in inputs.counts)):
        reasons = listed([f"{column.name}: {column.detail}" for column in columns])
        raise ValueError(
            f"{source} has no column to learn from ({reasons}). Add one, or correct a guess with "
            "--role COLUMN=ROLE."
        )


def warn_of_duplicates(copies: Indices, labels: Indices, kept_together: bool) -> None:
    """`copies` gives each row's first copy, whatever their labels."""
    repeats = len(labels) - len(np.unique(copies * (labels.max() + 1) + labels))
    treatment = (
        "Copies were kept on one side of every split."
        if kept_together
        else "The columns allow so few combinations that rows must repeat, so each counts alone."
    )
    if repeats:
        warnings.warn(
            f"The table has {counted(repeats, 'duplicate row')} ({repeats / len(labels):.1%}), "
            f"leaving ignored columns aside. {treatment}",
            stacklevel=2,
        )


def warn_of_giveaways(schema: Schema, data: Dataset) -> None:
    """A column whose value alone settles the class may have been recorded after the outcome."""
    _, rows = np.unique(data.groups, return_index=True)
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]  # files come sorted by label
    labels = data.labels[rows]
    numbers = zip(schema.quantities, data.inputs.numbers[rows].T, strict=True)
    codes = zip(schema.categories, data.inputs.codes[rows].T, strict=True)
    names = [one.name for one, values in numbers if _settles(values, labels, ordered=True)]
    names += [one.name for one, values in codes if _settles(values, labels, ordered=False)]
    for name in names:
        warnings.warn(
            f"Column {quoted(name)} all but gives the target away. If it is not known before the "
            "outcome, it is a leak and the figures are too good: use --role COLUMN=ignored.",
            stacklevel=2,
        )


def _settles(values: Array, labels: Indices, ordered: bool) -> bool:
    """Whether rows that are neighbours in this column nearly always share their class."""
    order = np.argsort(values, kind="stable")
    changes = np.diff(labels[order]) != 0
    shares = np.bincount(labels) / len(labels)
    if ordered:  # a perfect column still changes once from each class to the next
        pairs, unlike = len(changes), changes.sum() - (np.count_nonzero(shares) - 1)
    else:
        same_level = np.diff(values[order]) == 0
        pairs, unlike = same_level.sum(), changes[same_level].sum()
    by_chance = pairs * (1.0 - shares @ shares)
    can_tell = 2 * pairs >= len(labels) and by_chance >= _LEAST_BY_CHANCE
    return bool(can_tell and unlike <= _GIVEAWAY * by_chance)
