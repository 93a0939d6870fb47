"""The `fit` command. An option left at None keeps the estimator's own default."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from maxmargin._cli.options import Data, DecimalComma, Header, Json, Target


class Loss(StrEnum):
    hinge = "hinge"
    squared_hinge = "squared_hinge"
    logistic = "logistic"
    perceptron = "perceptron"
    margin_perceptron = "margin_perceptron"


class Penalty(StrEnum):
    l2 = "l2"
    l1 = "l1"
    elasticnet = "elasticnet"


class MultiClass(StrEnum):
    ovr = "ovr"
    ovo = "ovo"
    crammer_singer = "crammer_singer"
    softmax = "softmax"


class Scoring(StrEnum):
    """scikit-learn's scorers that need neither probabilities nor a positive class."""

    accuracy = "accuracy"
    balanced_accuracy = "balanced_accuracy"
    f1_macro = "f1_macro"
    roc_auc = "roc_auc"


def fit(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
    target: Target = None,
    loss: Annotated[Loss, typer.Option(help="The two hinges give an SVM.")] = Loss.hinge,
    C: Annotated[
        str | None,
        typer.Option(
            "-C",
            metavar="NUMBER|auto",
            help="Weight of the loss; inf asks for a hard margin, and auto cross-validates. "
            "[default: 1]",
        ),
    ] = None,
    penalty: Annotated[
        Penalty | None, typer.Option(help="l1 and elasticnet give exact zeros. [default: l2]")
    ] = None,
    l1_ratio: Annotated[
        float | None, typer.Option(help="The elastic net's share of L1, from 0 to 1.")
    ] = None,
    multi_class: Annotated[
        MultiClass | None,
        typer.Option(help="For more than two classes. [default: ovr; softmax if logistic]"),
    ] = None,
    class_weight: Annotated[
        list[str] | None,
        typer.Option(metavar="balanced|CLASS=WEIGHT", help="Weigh the classes; may be repeated."),
    ] = None,
    no_intercept: Annotated[
        bool, typer.Option("--no-intercept", help="Fix the intercept at 0.")
    ] = False,
    intercept_scaling: Annotated[
        float | None, typer.Option(help="Penalise the intercept, as LIBLINEAR's -B does.")
    ] = None,
    probability: Annotated[
        bool, typer.Option("--probability", help="Calibrate an SVM to give probabilities.")
    ] = False,
    folds: Annotated[
        int | None, typer.Option(help="Folds for -C auto and --probability. [default: 5]")
    ] = None,
    Cs: Annotated[
        str | None,
        typer.Option(
            "--Cs",
            metavar="COUNT|C,C,...",
            help="How many values -C auto tries, or the values. [default: 20]",
        ),
    ] = None,
    scoring: Annotated[
        Scoring | None, typer.Option(help="What -C auto maximises. [default: minus the log loss]")
    ] = None,
    average: Annotated[
        bool, typer.Option("--average", help="Use the mean of the perceptron's weights.")
    ] = False,
    no_shuffle: Annotated[
        bool, typer.Option("--no-shuffle", help="Keep the perceptron to the file's row order.")
    ] = False,
    tol: Annotated[
        float | None, typer.Option(help="The relative duality gap to reach. [default: 1e-6]")
    ] = None,
    max_iter: Annotated[int | None, typer.Option(help="Stop after this many steps.")] = None,
    max_time: Annotated[float | None, typer.Option(help="Stop after this many seconds.")] = None,
    jobs: Annotated[int | None, typer.Option(help="Threads. [default: every core]")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds sampling and shuffling.")] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Print each step to standard error.")
    ] = False,
    zero_based: Annotated[
        bool, typer.Option("--zero-based", help="svmlight indices count from 0, even if none is 0.")
    ] = False,
    header: Header = None,
    decimal_comma: DecimalComma = False,
    as_json: Json = False,
) -> None:
    """Fit a classifier and certify that it is optimal."""
    from maxmargin._cli import estimator_flags, results, terminal
    from maxmargin._formats.data_files import TableOptions, read_training_data
    from maxmargin._formats.files import check_destination
    from maxmargin._formats.model_file import write_model

    with terminal.plain_messages():
        model = estimator_flags.estimator_for(
            loss.value,
            C,
            penalty=penalty and penalty.value,
            l1_ratio=l1_ratio,
            multi_class=multi_class and multi_class.value,
            class_weight=estimator_flags.class_weights(class_weight),
            fit_intercept=False if no_intercept else None,
            intercept_scaling=intercept_scaling,
            probability=probability or None,
            cv=folds,
            Cs=estimator_flags.grid(Cs),
            scoring=scoring and scoring.value,
            average=average or None,
            shuffle=False if no_shuffle else None,
            tol=tol,
            max_iter=max_iter,
            max_time=max_time,
            n_jobs=jobs,
            random_state=seed,
            verbose=verbose or None,
        )
        if output:
            check_destination(output, inputs=[data])
        with terminal.activity("Reading"):
            options = TableOptions(header, decimal_comma)
            X, y, layout = read_training_data(data, target, zero_based, options)
        estimator_flags.match_to_classes(model, y)
        with terminal.falling_gap():
            model.fit(X, y)
        if output:
            write_model(output, model, layout, include_rows=False)
        results.show(results.of_fit(model, loss.value, len(y), layout), as_json)
