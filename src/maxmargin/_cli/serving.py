"""Running a saved model on a data file. A table model reads its own columns; any other is bare."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from maxmargin._api.arguments import named_columns
from maxmargin._api.drift_summaries import drift_in_brief
from maxmargin._api.progress_bar import activity
from maxmargin._api.storage import read_any
from maxmargin._api.summaries import evaluation_result
from maxmargin._api.table_model import TableModel
from maxmargin._cli import explanations, results, terminal, text
from maxmargin._cli.flags import LaterFlags, ReadingFlags
from maxmargin._cli.predictions_csv import write_label_predictions, write_predictions
from maxmargin._cli.results import note_reading
from maxmargin._cli.settings import is_table, label_map, options_for, refuse_for_svmlight
from maxmargin._cli.spelling import spelled
from maxmargin._readers.data_files import (
    feature_batches,
    read_multilabel_test_data,
    read_test_data,
)
from maxmargin._readers.files import write_atomically
from maxmargin._readers.sources import DataSource, open_data
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._readers.tables.reading import read_table, table_batches
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._tables.drift import NO_SUMMARY, Drift, Drifted, findings_of
from maxmargin._tables.evaluation import evaluate_table, labelled_rows
from maxmargin._tables.explaining import explain_row
from maxmargin._tables.reasons import NO_AVERAGES
from maxmargin._tables.serving import Predictions, predict_batches
from maxmargin._types import ArrayLike, Indices
from maxmargin._wording import counted


class Job(NamedTuple):
    model: Any
    layout: SvmlightLayout | None
    source: DataSource
    options: TableOptions

    @property
    def is_multilabel(self) -> bool:
        return not isinstance(self.model, TableModel) and self.model._multilabel


@contextmanager
def opened(
    model_file: Path, data: Path, reading: ReadingFlags, to_predict: bool = False
) -> Iterator[Job]:
    model, layout = read_any(model_file, to_predict)
    with open_data(data) as source:
        if not (is_table(source, reading) or isinstance(model, TableModel)):
            refuse_for_svmlight(source, reading)
        options = options_for(reading)
        if isinstance(model, TableModel):
            options = replace(options, rules=model.options.rules)
        yield Job(model, layout, source, options)


def predict(job: Job, output: Path | None, reasons: int | None) -> None:
    if reasons:
        _check_reasons(job.model, reasons)
    if output is None:  # a progress bar would be drawn among the rows
        _write(job, sys.stdout.buffer, reasons)
        return
    with activity("Predicting"), write_atomically(output) as stream:
        _write(job, stream, reasons)


def evaluate(
    job: Job, later: LaterFlags, renames: list[str] | None, report: Path | None, as_json: bool
) -> None:
    if report and not isinstance(job.model, TableModel):
        raise ValueError("--report needs a model that was fitted to a table. Leave it out.")
    if later != LaterFlags() and not isinstance(job.model, TableModel):
        raise ValueError("--time and --weight need a model that was fitted to a table.")
    if renames and job.is_multilabel:
        raise ValueError(
            "--map-label renames classes, and this model is multi-label. Leave it out."
        )
    model, mapping = job.model, label_map(renames, job.model.classes_)
    if job.is_multilabel:
        with activity("Reading"):
            X, Y = read_multilabel_test_data(job.source, model, job.layout)
        results.show_multilabel_evaluation(model, X, Y, as_json)
    elif isinstance(model, TableModel):
        evaluation = evaluate_table(
            model, table := _whole_table(job), mapping, named_columns(**asdict(later))
        )
        note_reading(table)
        _say(evaluation.rows.drift)
        if model.summary is None:
            terminal.note(NO_SUMMARY)
        if report:
            with activity("Writing the report"):
                from maxmargin._report import write_evaluation  # loads Matplotlib

                write_evaluation(report, model, evaluation, model._fit, spelled)
        text.show_result(evaluation_result(model, evaluation, is_whole=False), as_json)
    else:
        with activity("Reading"):
            X, truth = _bare_test_data(job, mapping)
        results.show_evaluation(model, X, truth, as_json)


def explain(job: Job, row: int, as_json: bool) -> None:
    if not isinstance(job.model, TableModel):
        raise ValueError("--row needs a model that was fitted to a table. Leave out it and DATA.")
    table = _whole_table(job)
    contributions = explain_row(job.model, table, row - 1)
    note_reading(table)
    _say(contributions.drift)
    if job.model.averages is None:
        terminal.note(NO_AVERAGES)
    explanations.show_row(row, contributions, as_json)


def plot(job: Job, renames: list[str] | None, output: Path) -> None:
    from maxmargin._cli.pictures import write_boundary  # loads Matplotlib

    if job.is_multilabel:
        raise ValueError("A picture needs one class for each row, and this model is multi-label.")
    model, mapping = job.model, label_map(renames, job.model.classes_)
    with activity("Drawing"):
        if isinstance(model, TableModel):
            table = read_table(job.source, job.options, model.heading.names)
            _, inputs, truth, drift = labelled_rows(model, table, mapping, {})
            X = model.encoding.transform(inputs)
            write_boundary(output, model.estimator, X, model.classes_[truth], model.feature_names)
            note_reading(table)
            _say(drift)
        else:
            X, truth = _bare_test_data(job, mapping)
            write_boundary(output, model, X, model.classes_[truth])


def _check_reasons(model: Any, reasons: int) -> None:
    if not isinstance(model, TableModel):
        raise ValueError(
            "--reasons needs a model that was fitted to a table, since no other knows its average "
            "row. Leave it out, or see the weights with explain."
        )
    if model.averages is None:
        terminal.warn(NO_AVERAGES)
    if reasons > (most := model.strengths.shape[1]):
        terminal.note(f"The model reads {counted(most, 'column')}, so no row has more reasons.")


def _write(job: Job, stream: BinaryIO, reasons: int | None) -> None:
    model, layout, source, options = job
    if job.is_multilabel:
        batches = feature_batches(source, model, layout, options, note_reading)
        write_label_predictions(batches, model, stream)
    else:
        write_predictions(_predictions(job, reasons), model.classes_, stream)


def _predictions(job: Job, reasons: int | None) -> Iterator[Predictions]:
    model, layout, source, options = job
    if isinstance(model, TableModel):
        drift = Drift(model)
        tables = _noted(table_batches(source, options, model.heading.names))
        yield from predict_batches(model, tables, drift, reasons)
        terminal.note(*drift_in_brief(found := findings_of(drift)))
        _say(found)
    else:
        for X in feature_batches(source, model, layout, options, note_reading):
            yield Predictions.of_estimator(model, X)


def _say(drift: Drifted) -> None:
    terminal.note(*drift.notes)
    terminal.warn(*drift.warnings)


def _noted(batches: Iterator[TextTable]) -> Iterator[TextTable]:
    """The guesses and counts are complete only after the last batch."""
    for table in batches:
        yield table
    note_reading(table)


def _bare_test_data(job: Job, mapping: dict[str, str]) -> tuple[ArrayLike, Indices]:
    return read_test_data(job.source, job.model, job.layout, job.options, mapping, note_reading)


def _whole_table(job: Job) -> TextTable:
    with activity("Reading"):
        return read_table(job.source, job.options, job.model.heading.names)
