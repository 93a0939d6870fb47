"""Judging a table's model on the labelled rows of a later table."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from maxmargin._messages import Message
from maxmargin._readers.cells.missing import how_to_keep, usual_marks_in
from maxmargin._readers.labels import match_classes, read_true_labels
from maxmargin._readers.text_table import TextTable
from maxmargin._tables.columns.encoding import Inputs
from maxmargin._tables.drift import Drift, Drifted, findings_of
from maxmargin._tables.findings import HeldOut, Validation
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.sampling import groups_in
from maxmargin._tables.target import NO_LABEL
from maxmargin._tables.validation.figures import summarise
from maxmargin._types import Indices
from maxmargin._wording import counted, quoted


class LabelledRows(NamedTuple):
    table: TextTable  # only those
    inputs: Inputs
    truth: Indices  # positions among the classes
    drift: Drifted


class Rate(NamedTuple):
    label: Any
    actual: float  # the class's share of the rows
    predicted: float  # its mean probability


class Evaluation(NamedTuple):
    validation: Validation
    rates: list[Rate]  # in the order of the classes
    rows: LabelledRows
    answers: HeldOut
    time: str | None  # the column that gave the periods


def evaluate_table(
    model: Predictor,
    table: TextTable,
    label_map: Mapping[str, str],
    named: Mapping[str, str] | None = None,
) -> Evaluation:
    """`label_map` takes the table's spelling of a label to one of the model's classes.

    `named` has its columns of time and weight, where they are not those of the training table.
    """
    ruled = replace(table, options=model.options_for(table))
    told = {part: table.column(name) for part, name in (named or {}).items()}
    found = model.find(table)
    sampling = model.sampling.for_later(ruled, found, told)
    usable = replace(sampling.usable_rows(ruled), options=table.options)
    labelled = labelled_rows(model, usable, label_map, told)
    usable = replace(labelled.table, options=ruled.options)
    _, times, weights = sampling.read(usable)
    raw = model.raw_scores(labelled.inputs)
    rows = HeldOut.of(model.decision, raw, labelled.truth, None, weights, times)

    method = f"Tested on the labelled rows of {table.source}."
    if weights is None and (lacking := model.sampling.columns.get("weight")):
        method += f" Each counts once, since it has no weights in {quoted(lacking)}."
    if group := found.get(model.sampling.columns.get("group", "")):
        rows = rows._replace(groups=groups_in(usable, group))
        method += f" The intervals allow for the groups in {quoted(group)}."
    validation = summarise(rows, model.classes_, model.decision, sampling, method, None)
    actual = validation.confusion.sum(axis=1) / validation.confusion.sum()
    predicted = np.average(rows.probabilities, axis=0, weights=weights)
    rates = list(map(Rate, model.classes_.tolist(), actual.tolist(), predicted.tolist()))
    return Evaluation(validation, rates, labelled, rows, sampling.columns.get("time"))


def labelled_rows(
    model: Predictor, table: TextTable, label_map: Mapping[str, str], named: Mapping[str, str]
) -> LabelledRows:
    target = model.find(table).get(model.target)
    if target is None:
        raise ValueError(
            f"{table.source} lacks the true labels. Add them as the column {quoted(model.target)}."
        )
    place = f"{table.source}, column {quoted(target)}"
    options = model.options_for(table)
    read = read_true_labels(table, target, options, model.classes_)
    if not read.present.any():
        raise ValueError(f"{place} is empty. Fill in the true labels, or use predict.")
    truth = match_classes(read.values.tolist(), model.classes_, place, label_map)

    marks = usual_marks_in(table, target, options)
    table = table.only(read.present, NO_LABEL)
    inputs, drift = model.inputs(table), Drift(model, named)
    drift.add(table, inputs)
    if unlabelled := int(np.count_nonzero(~read.present)):
        message = f"{place}: left out {counted(unlabelled, 'row')} with no label."
        warnings.warn(Message(message, how_to_keep(marks, "label")), stacklevel=2)
    return LabelledRows(table, inputs, truth, findings_of(drift))
