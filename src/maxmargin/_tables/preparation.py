"""A training table made ready for fits: its classes, its columns' roles, and what was guessed."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from maxmargin._messages import Message, Setting
from maxmargin._readers.cells.spelling import Spelling
from maxmargin._readers.text_table import Guess, TableOptions, TextTable
from maxmargin._tables.checks import settings
from maxmargin._tables.checks.duplicates import notes_on_duplicates, warn_of_clashes
from maxmargin._tables.checks.evidence import cases_of
from maxmargin._tables.checks.far_values import check_far_values
from maxmargin._tables.checks.identities import warn_of_shared_labels
from maxmargin._tables.checks.leaks import warn_of_leaks
from maxmargin._tables.columns.cells import ID
from maxmargin._tables.columns.encoding import Dataset, Inputs
from maxmargin._tables.columns.kind import Column, Feature
from maxmargin._tables.columns.matching import Heading
from maxmargin._tables.columns.number import Number
from maxmargin._tables.columns.roles import parse_columns
from maxmargin._tables.request import Request
from maxmargin._tables.sampling import Sampled, Sampling, counts_of
from maxmargin._tables.target import labelled_rows
from maxmargin._types import Array, Floats, Indices
from maxmargin._wording import listed, quoted

_FEW_COMBINATIONS = 100
_LEAST_SHARED = 0.25  # of the rows of a table of counts: those with another label's row beside them
_MOST_PIECES = 100_000  # more would cost time, and hardly change a figure
_OF_COUNTS = Message(
    "The weights were taken for counts of separate cases, which can fall in different folds. If "
    "each row is one case, number the rows and name that column with ",
    Setting("group"),
    ".",
)


@dataclass(frozen=True)
class PreparedTable:
    table: TextTable  # the rows that count
    heading: Heading
    columns: list[Column]
    data: Dataset
    classes: Array
    class_weight: Any  # naming the classes as the table does
    guesses: list[Guess]
    sampling: Sampling
    class_counts: dict[Any, int]  # rows
    notes: list[str]  # worth knowing, but no cause for a warning

    @property
    def left_out(self) -> dict[str, int]:
        return self.table.left_out


def prepare(table: TextTable, request: Request, class_weight: Any = None) -> PreparedTable:
    names, target = table.cells.columns, request.target_in(table)
    roles = {table.column(name): role for name, role in request.roles.items()}
    if (role := roles.pop(target, None)) not in (None, "category"):
        problem = f"{quoted(target)} is the target, so its "
        raise ValueError(Message(problem, Setting("roles"), " can only be category."))
    whole = table
    sampling = Sampling.of(table, {k: table.column(name) for k, name in request.sampling.items()})
    is_category = role is not None or target in table.categorical
    table, classes, labels, class_weight = labelled_rows(
        sampling.usable_rows(table), target, class_weight, is_category
    )
    sampled = sampling.read(table)
    settings.require_splits(sampled, sampling)

    settings.warn_of_idle_marks(whole)
    uses, counts = {name: k for k, name in sampling.columns.items()}, counts_of(sampled.weights)
    columns, used, copies, of_roles = parse_columns(table, target, roles, uses, counts)
    inputs = Inputs.of(used, len(labels))
    settings.require_features(inputs, counts, columns, table.source)
    copies = _copies_within(copies, sampled)
    data, apart = _dataset(inputs, labels, copies, sampled)

    notes = notes_on_duplicates(copies, labels, not apart or sampled.times is not None)
    if data.is_in_pieces:
        notes.append(_OF_COUNTS)
    if not apart:
        warn_of_clashes(data, copies)
    named = warn_of_shared_labels(table, columns, data, uses)
    groups = data.groups if named is None else named
    cases = cases_of(groups, data.groups if apart else copies, data.labels)
    warn_of_leaks(data, groups, cases, classes)
    ordered = set(map(table.column, request.monotone))
    notes += check_far_values(table, data, cases, set(names) - ordered if request.curves else set())

    guesses = table.guesses + of_roles + _spelling_guesses(inputs.features, table.options)
    if request.target is None:
        guesses.append(Guess("target", target, Setting("target")))
    ignored = (one for one in columns if one.role == "ignored")
    ids = [one.name for one in ignored if one.detail == ID or uses.get(one.name) == "group"]
    heading = Heading(names, table.has_header, target, ids)
    class_counts = dict(zip(classes.tolist(), np.bincount(labels).tolist(), strict=True))
    parts = classes, class_weight, guesses, sampling, class_counts, notes
    return PreparedTable(table, heading, columns, data, *parts)


def _copies_within(copies: Indices, sampled: Sampled) -> Indices:
    """A row that is alike in another group or at another time is no copy."""
    for values in sampled.groups, sampled.times:
        if values is not None:
            pairs = copies * len(copies) + np.unique(values, return_inverse=True)[1]
            _, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
            copies = firsts[places]
    return copies


def _dataset(
    inputs: Inputs, labels: Indices, copies: Indices, sampled: Sampled
) -> tuple[Dataset, bool]:
    """A named group's rows stay together, or else copies do. Also says if those count apart."""
    groups, times, weights = sampled
    rows, counts = np.arange(len(labels)), weights if _are_counts(weights, copies, labels) else None
    apart = groups is None and _must_repeat(inputs, len(rows) if counts is None else counts.sum())
    if groups is None:
        groups = rows if apart else copies
    data = Dataset(inputs, labels, groups, rows, weights, times)
    if apart and counts is not None and times is None:
        data = _in_pieces(data, counts)
    return data, apart


def _are_counts(weights: Floats | None, copies: Indices, labels: Indices) -> bool:
    """Whether each row sums up the cases of one label and one combination of the columns.

    Any other weight, such as a survey's, belongs to one case, which must not be tested on itself.
    """
    if weights is None or (weights % 1.0).any():
        return False
    is_once = len(np.unique(copies * (labels.max() + 1) + labels)) == len(labels)
    return is_once and bool(np.mean(np.bincount(copies)[copies] > 1) >= _LEAST_SHARED)


def _in_pieces(data: Dataset, weights: Floats) -> Dataset:
    """A table of counts, with each row shared among several that can fall in different folds."""
    pieces = np.ceil(weights * min(1.0, _MOST_PIECES / weights.sum())).astype(np.intp)
    rows = np.repeat(data.rows, pieces)
    return data.take(rows)._replace(groups=np.arange(len(rows)), weights=(weights / pieces)[rows])


def _must_repeat(inputs: Inputs, rows: float) -> bool:
    """Whether rows are alike only because the columns allow so few combinations.

    Such rows are separate observations. Keeping them together would hold out whole levels, and a
    table of one category could never be predicted.
    """
    combinations, most_levels = 1, 0
    for _, values in inputs.columns():
        if values.ndim > 1:  # such as the counts of words
            return False
        levels = len(np.unique(values))
        combinations, most_levels = combinations * levels, max(most_levels, levels)
        if 2 * combinations > rows:
            return False
    return combinations <= max(_FEW_COMBINATIONS, most_levels)


def _spelling_guesses(features: list[Feature], rules: TableOptions) -> list[Guess]:
    """One for each way of writing values that the rules for the whole table do not cover."""
    columns = defaultdict(list)
    for number in (one for one in features if isinstance(one, Number)):
        spelling = number.spelling
        if spelling.day_first == rules.day_first:
            spelling = replace(spelling, day_first=None)
        if rules.decimal_comma:
            spelling = replace(spelling, decimal="")
        if description := spelling.describe():
            columns[description, _override(spelling)].append(number.name)
    return [Guess(listed(names, most=3), *guess) for guess, names in columns.items()]


def _override(spelling: Spelling) -> Setting:
    if spelling.day_first is not None:
        return Setting("day_first", not spelling.day_first)
    if spelling.decimal == "," or spelling.thousands == ".":
        return Setting("decimal_comma", False)
    return Setting("decimal_comma", True) if spelling.thousands else Setting("roles")
