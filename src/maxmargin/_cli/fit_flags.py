"""The flags of `fit`, in the groups that --help shows. None keeps the estimator's own default."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from typer import Option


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


@dataclass(frozen=True)
class DecisionFlags:
    """Deciding between a table's two classes."""

    positive: Annotated[
        str | None,
        Option(metavar="CLASS", help="The class of interest. [default: the second, sorted]"),
    ] = None
    recall: Annotated[
        float | None,
        Option(metavar="SHARE", help="Set the threshold to find this share of that class."),
    ] = None
    precision: Annotated[
        float | None,
        Option(metavar="SHARE", help="Or to be right about this share of the rows flagged."),
    ] = None


@dataclass(frozen=True)
class ModelFlags:
    """The model."""

    loss: Annotated[
        Loss | None,
        Option(
            help="The two hinges give an SVM. [default: squared_hinge for a table; hinge with "
            "--raw and for svmlight]"
        ),
    ] = None
    C: Annotated[
        str | None,
        Option(
            "-C",
            metavar="NUMBER|auto",
            help="Weight of the loss; inf asks for a hard margin, and auto cross-validates. "
            "[default: auto for a table, else 1]",
        ),
    ] = None
    penalty: Annotated[
        Penalty | None, Option(help="l1 and elasticnet give exact zeros. [default: l2]")
    ] = None
    l1_ratio: Annotated[
        float | None, Option(help="The elastic net's share of L1, from 0 to 1.")
    ] = None
    multi_class: Annotated[
        MultiClass | None,
        Option(help="For more than two classes. [default: ovr; softmax if logistic]"),
    ] = None
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="balanced|CLASS=WEIGHT", help="Weigh the classes; may be repeated."),
    ] = None
    no_intercept: Annotated[bool, Option("--no-intercept", help="Fix the intercept at 0.")] = False
    intercept_scaling: Annotated[
        float | None, Option(help="Penalise the intercept, as LIBLINEAR's -B does.")
    ] = None
    probability: Annotated[
        bool, Option("--probability", help="Calibrate an SVM. A table's model always is.")
    ] = False
    folds: Annotated[int | None, Option(help="For -C auto and calibration. [default: 5]")] = None
    Cs: Annotated[
        str | None,
        Option(
            "--Cs",
            metavar="COUNT|C,C,...",
            help="How many values -C auto tries, or the values. [default: 20]",
        ),
    ] = None
    scoring: Annotated[
        Scoring | None, Option(help="What -C auto maximises. [default: minus the log loss]")
    ] = None
    average: Annotated[
        bool, Option("--average", help="Use the mean of the perceptron's weights.")
    ] = False
    no_shuffle: Annotated[
        bool, Option("--no-shuffle", help="Keep the perceptron to the file's row order.")
    ] = False


@dataclass(frozen=True)
class RunFlags:
    """Running the solver."""

    tol: Annotated[
        float | None, Option(help="The relative duality gap to reach. [default: 1e-6]")
    ] = None
    max_iter: Annotated[int | None, Option(help="Stop after this many steps.")] = None
    max_time: Annotated[float | None, Option(help="Stop after this many seconds.")] = None
    jobs: Annotated[int | None, Option(help="Threads. [default: every core]")] = None
    seed: Annotated[int | None, Option(help="Seeds sampling and shuffling.")] = None
    verbose: Annotated[bool, Option("--verbose", help="Print each step to standard error.")] = False


@dataclass(frozen=True)
class ScaleFlags:
    """Parquet or svmlight data that is larger than memory."""

    memory_limit: Annotated[
        str | None,
        Option(metavar="SIZE", help="Keep the rows on disk, and this process within, say, 2GB."),
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Keep them on this Dask cluster's workers.")
    ] = None

    @property
    def given(self) -> str | None:
        """The flag that keeps the rows out of memory, if one does."""
        if self.scheduler is not None:
            return "--scheduler"
        return None if self.memory_limit is None else "--memory-limit"
