"""The ways of running `fit`. Each reads the data, fits, saves and reports."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from maxmargin._cli import results, terminal
from maxmargin._cli.estimator_flags import estimator_for, loss_for, match_to_classes
from maxmargin._cli.fit_flags import ModelFlags, RunFlags
from maxmargin._formats.data_files import read_training_data
from maxmargin._formats.tables import DataSource, read_table
from maxmargin._workflow.request import Request
from maxmargin._workflow.storage import write_any


class Job(NamedTuple):
    """What every way of fitting is asked for."""

    model: ModelFlags
    run: RunFlags
    output: Path | None
    as_json: bool


def on_svmlight(source: DataSource, job: Job, zero_based: bool) -> None:
    loss = loss_for(job.model, is_scaled=False)
    model = estimator_for(loss, job.model, job.run, for_table=False)
    with terminal.activity("Reading"):
        X, y, layout = read_training_data(source, zero_based)
    match_to_classes(model, y)
    with terminal.falling_gap():
        model.fit(X, y)
    if job.output:
        write_any(job.output, model, layout)
    results.show_fit(model, loss, len(y), job.as_json)


def on_table(source: DataSource, job: Job, request: Request, report: Path | None) -> None:
    from maxmargin._workflow.fitting import fit_table  # loads scikit-learn's transformers

    loss = loss_for(job.model, is_scaled=not request.raw)
    estimator = estimator_for(loss, job.model, job.run, for_table=True)
    with terminal.activity("Reading") as describe:
        # The reader's warnings belong in the report too.
        with warnings.catch_warnings(record=True) as caught:
            table = read_table(source, request.options)
        fit = fit_table(table, estimator, request, describe)
    fit = replace(fit, warnings=[str(each.message) for each in caught] + fit.warnings)
    terminal.warn(*fit.warnings)
    if job.output:
        write_any(job.output, fit.model)
    if report:
        with terminal.activity("Writing the report"):
            from maxmargin._report import write_report  # loads Matplotlib

            write_report(report, fit)
    results.show_table_fit(fit, loss, job.as_json)
