"""The commands and their options. Each imports what it needs, so that --help is quick."""

import io
import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from maxmargin._cli.fit_command import fit
from maxmargin._cli.options import Data, DecimalComma, Header, Json, Model, Target

app = typer.Typer(
    help="Linear classifiers that return the true optimum and prove it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ExportFormat(StrEnum):
    liblinear = "liblinear"
    onnx = "onnx"


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that the locale lacks
    app(prog_name="maxmargin")


app.command()(fit)


@app.command()
def predict(
    model_file: Model,
    data: Data,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv", help="[default: standard output]"),
    ] = None,
    header: Header = None,
    decimal_comma: DecimalComma = False,
) -> None:
    """Write each row's class and score as CSV."""
    from maxmargin._cli import terminal
    from maxmargin._formats.data_files import TableOptions, read_features
    from maxmargin._formats.files import check_destination, write_atomically
    from maxmargin._formats.model_file import read_model
    from maxmargin._formats.predictions import write_predictions

    with terminal.plain_messages():
        if output:
            check_destination(output, inputs=[model_file, data])
        with terminal.activity("Reading"):
            model, layout = read_model(model_file)
            X = read_features(data, model, layout, TableOptions(header, decimal_comma))
        with write_atomically(output) if output else nullcontext(sys.stdout.buffer) as stream:
            write_predictions(model, X, stream)


@app.command()
def evaluate(
    model_file: Model,
    data: Data,
    header: Header = None,
    decimal_comma: DecimalComma = False,
    as_json: Json = False,
) -> None:
    """Measure a model on labelled rows."""
    from maxmargin._cli import results, terminal
    from maxmargin._formats.data_files import TableOptions, read_test_data
    from maxmargin._formats.model_file import read_model

    with terminal.plain_messages():
        with terminal.activity("Reading"):
            model, layout = read_model(model_file)
            X, truth = read_test_data(data, model, layout, TableOptions(header, decimal_comma))
        results.show(results.of_evaluation(model, X, truth), as_json)


@app.command()
def compare(
    data: Data,
    target: Target = None,
    C: Annotated[
        float, typer.Option("-C", help="Weight of the loss in logistic regression and the SVM.")
    ] = 1.0,
    max_time: Annotated[
        float | None, typer.Option(help="Stop each fit after this many seconds.")
    ] = None,
    header: Header = None,
    decimal_comma: DecimalComma = False,
    as_json: Json = False,
) -> None:
    """Cross-validate four classifiers on the same folds.

    They are the perceptron, the margin perceptron, logistic regression and the SVM.
    """
    from maxmargin._cli import comparison, terminal
    from maxmargin._formats.data_files import TableOptions, read_training_data
    from maxmargin._workflow.comparison import compare_classifiers

    with terminal.plain_messages():
        with terminal.activity("Reading") as describe:
            options = TableOptions(header, decimal_comma)
            X, y, _ = read_training_data(data, target, zero_based=False, options=options)
            result = compare_classifiers(X, y, C, max_time, describe)
        comparison.show(result, as_json)


@app.command()
def plot(
    model_file: Model,
    data: Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .png or .svg file.")
    ],
    header: Header = None,
    decimal_comma: DecimalComma = False,
) -> None:
    """Draw a model's boundary and margins over labelled rows."""
    from maxmargin._cli import pictures, terminal
    from maxmargin._formats.data_files import TableOptions, read_test_data
    from maxmargin._formats.files import check_destination
    from maxmargin._formats.model_file import read_model

    with terminal.plain_messages():
        check_destination(output, inputs=[model_file, data])
        pictures.format_of(output)
        with terminal.activity("Reading") as describe:
            model, layout = read_model(model_file)
            X, truth = read_test_data(data, model, layout, TableOptions(header, decimal_comma))
            describe("Drawing")
            pictures.write_boundary(output, model, X, model.classes_[truth])


@app.command()
def export(
    model_file: Model,
    to: Annotated[ExportFormat, typer.Option("--format", help="The format to write.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ],
) -> None:
    """Write a model for LIBLINEAR or for an ONNX runtime."""
    from maxmargin._cli import terminal
    from maxmargin._formats.exports import export_liblinear, export_onnx
    from maxmargin._formats.files import check_destination
    from maxmargin._formats.model_file import read_model

    with terminal.plain_messages():
        check_destination(output, inputs=[model_file])
        with terminal.activity("Exporting"):
            model, layout = read_model(model_file)
            if to is ExportFormat.onnx:
                export_onnx(output, model)
            else:
                export_liblinear(output, model, layout)
