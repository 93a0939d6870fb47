"""The commands and their options. Each imports what it needs, so that --help is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from maxmargin._cli import flags
from maxmargin._cli.destinations import check_destinations
from maxmargin._cli.flag_groups import GroupedHelp, with_flag_groups
from maxmargin._cli.flags import Data, Json, LabelMap, Model

app = Typer(
    help="Linear classifiers that return the true optimum and prove it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    # Or the collector spends a second walking the libraries, as they load and again at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that the locale lacks
    # On Windows, Typer would turn --missing "*" into the names of files.
    app(prog_name="maxmargin", windows_expand_args=False)


def command(function: Callable[..., None]) -> None:
    @wraps(function)
    def with_plain_messages(**given: Any) -> None:
        from maxmargin._cli import terminal

        with terminal.plain_messages():
            function(**given)

    app.command(function.__name__, cls=GroupedHelp)(with_flag_groups(with_plain_messages))


@command
def fit(
    data: Data,
    columns: flags.ColumnFlags,
    form: flags.FormFlags,
    sampling: flags.SamplingFlags,
    decision: flags.DecisionFlags,
    model: flags.ModelFlags,
    run: flags.RunFlags,
    scale: flags.ScaleFlags,
    reading: flags.ReadingFlags,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a report on a table's model.")
    ] = None,
    zero_based: Annotated[
        bool, Option("--zero-based", help="svmlight indices count from 0, even if none is 0.")
    ] = False,
    multilabel: Annotated[
        bool | None,
        Option(
            "--multilabel/--no-multilabel",
            help="Whether an svmlight row has any number of labels. [default: if one has several]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a classifier and certify that it is optimal.

    For a table it also prepares the columns, chooses C and tests the model on held-out rows.
    """
    from maxmargin._cli import fit_jobs, settings, terminal
    from maxmargin._readers.sources import open_data

    check_destinations([output, report], inputs=[data])
    if scale.scheduler is not None:
        terminal.silence_dask()
    job = fit_jobs.Job(model, run, scale, output, as_json)
    with open_data(data) as source:
        if settings.is_table(source, reading):
            if zero_based:
                raise ValueError(f"{source.name} is a table. Leave out --zero-based.")
            if multilabel:
                raise ValueError(f"{source.name} is a table. --multilabel needs an svmlight file.")
            of_table = asdict(sampling) | asdict(decision) | asdict(reading)
            of_table |= settings.column_settings(columns) | settings.form_settings(form)
            fit_jobs.on_table(source, job, of_table, report)
        else:
            if report:
                raise ValueError(f"{source.name} is an svmlight file. --report needs a table.")
            settings.refuse_for_svmlight(source, columns, form, sampling, decision, reading)
            fit_jobs.on_svmlight(source, job, zero_based, multilabel)


@command
def predict(
    model_file: Model,
    data: Data,
    reading: flags.ReadingFlags,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="[default: standard output]")
    ] = None,
    reasons: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Add the N columns that do most for each prediction."),
    ] = None,
) -> None:
    """Write each row's ID, class, score and probabilities as CSV."""
    from maxmargin._cli import serving

    check_destinations([output], inputs=[model_file, data])
    with serving.opened(model_file, data, reading, to_predict=True) as job:
        serving.predict(job, output, reasons)


@command
def evaluate(
    model_file: Model,
    data: Data,
    later: flags.LaterFlags,
    reading: flags.ReadingFlags,
    map_label: LabelMap = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Write a report on these rows and their drift."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure a model on labelled rows, and how they differ from its training table's."""
    from maxmargin._cli import serving

    check_destinations([report], inputs=[model_file, data])
    with serving.opened(model_file, data, reading) as job:
        serving.evaluate(job, later, map_label, report, as_json)


@command
def explain(
    model_file: Model,
    reading: flags.ReadingFlags,
    data: Annotated[Path | None, Argument(metavar="DATA", help=flags.DATA_HELP)] = None,
    row: Annotated[
        int | None,
        Option(min=1, metavar="NUMBER", help="A row of DATA, from 1, not counting the header."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a model's weights, or what makes up one row's score."""
    from maxmargin._api.storage import load
    from maxmargin._api.weights import weights_result
    from maxmargin._cli import serving, text

    if data and row:
        with serving.opened(model_file, data, reading) as job:
            serving.explain(job, row, as_json)
    elif data or row or reading != flags.ReadingFlags():
        raise ValueError("Give both DATA and --row for one row, or MODEL alone for its weights.")
    else:
        model = load(model_file)
        result = model.explain() if hasattr(model, "explain") else weights_result(model)
        text.show_result(result, as_json)


@command
def compare(
    data: Data,
    columns: flags.ColumnFlags,
    reading: flags.ReadingFlags,
    C: Annotated[
        float, Option("-C", help="Weight of the loss in logistic regression and the SVM.")
    ] = 1.0,
    max_time: Annotated[float | None, Option(help="Stop each fit after this many seconds.")] = None,
    as_json: Json = False,
) -> None:
    """Cross-validate four classifiers on the same folds.

    They are the perceptron, the margin perceptron, logistic regression and the SVM.
    """
    from maxmargin._api.progress_bar import activity
    from maxmargin._cli import comparison, settings
    from maxmargin._comparison.compare import compare_classifiers
    from maxmargin._readers.data_files import read_training_data
    from maxmargin._readers.sources import open_data
    from maxmargin._readers.tables.reading import read_table
    from maxmargin._tables.comparison import compare_table

    with open_data(data) as source, activity("Reading") as describe:
        if settings.is_table(source, reading):
            request = settings.request_for(columns, reading)
            rows = read_table(source, request.options)
            result, table = compare_table(rows, request, C, max_time, describe)
        else:
            settings.refuse_for_svmlight(source, columns, reading)
            X, y, _ = read_training_data(source, zero_based=False)
            result, table = compare_classifiers(X, y, C, max_time, describe), None
    comparison.show(result, table, as_json)


@command
def plot(
    model_file: Model,
    data: Data,
    reading: flags.ReadingFlags,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .png or .svg file.")],
    map_label: LabelMap = None,
) -> None:
    """Draw a model's boundary and margins over labelled rows."""
    from maxmargin._cli import pictures, serving

    check_destinations([output], inputs=[model_file, data])
    pictures.format_of(output)
    with serving.opened(model_file, data, reading) as job:
        serving.plot(job, map_label, output)


@command
def export(
    model_file: Model,
    to: Annotated[flags.ExportFormat, Option("--format", help="The format to write.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="[default, for SQL: standard output]"),
    ] = None,
    dialect: Annotated[
        str | None,
        Option(metavar="NAME", help="SQL: duckdb, postgres or bigquery. [default: sqlite]"),
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="SQL: the table to score. [default: data]")
    ] = None,
    sparse_input: Annotated[
        bool, Option("--sparse-input", help="ONNX: take each row as indices and values.")
    ] = False,
) -> None:
    """Write a model as SQL, for an ONNX runtime or for LIBLINEAR."""
    from maxmargin._cli import exporting

    check_destinations([output], inputs=[model_file])
    exporting.export(
        model_file, to.value, output, dialect=dialect, table=table, sparse_input=sparse_input
    )
