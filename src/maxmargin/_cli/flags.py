"""The flags, in the groups that --help shows. None keeps the library's own default."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DATA_HELP = "A table (CSV, TSV, Excel, Parquet) or an svmlight file; - is standard input."

Data = Annotated[Path, Argument(metavar="DATA", help=DATA_HELP)]
Model = Annotated[
    Path, Argument(metavar="MODEL", help="A file from `fit -o`, save() or LIBLINEAR.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
LabelMap = Annotated[
    list[str] | None,
    Option(metavar="OLD=NEW", help="Read this label as that class; may be repeated."),
]

Loss = StrEnum("Loss", ["hinge", "squared_hinge", "logistic", "perceptron", "margin_perceptron"])
Penalty = StrEnum("Penalty", ["l2", "l1", "elasticnet"])
MultiClass = StrEnum("MultiClass", ["ovr", "ovo", "crammer_singer", "softmax"])
# scikit-learn's scorers that need neither probabilities nor a positive class.
Scoring = StrEnum("Scoring", ["accuracy", "balanced_accuracy", "f1_macro", "f1_micro", "roc_auc"])
ExportFormat = StrEnum("ExportFormat", ["liblinear", "onnx", "sql"])


@dataclass(frozen=True)
class ColumnFlags:
    """A table's columns."""

    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The classes, by name or position from 1. [default: last]"),
    ] = None
    role: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=ROLE",
            help="number, category, text, date or ignored; may be repeated. [default: guess]",
        ),
    ] = None
    raw: Annotated[bool, Option("--raw", help="Keep numbers in their own units.")] = False


@dataclass(frozen=True)
class FormFlags:
    """The form of a table's score."""

    curves: Annotated[
        bool, Option("--curves", help="Give each number and date a curve, not a straight line.")
    ] = False
    pairs: Annotated[
        int, Option(min=0, metavar="N", help="Add up to N pairs of columns that act together.")
    ] = 0
    monotone: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=up|down",
            help="The score never falls, or never rises, with this column; may be repeated.",
        ),
    ] = None


@dataclass(frozen=True)
class SamplingFlags:
    """A table's rows (these columns are features only if --role says so)."""

    group: Annotated[
        str | None,
        Option(
            metavar="COLUMN", help="Keep each group, such as a customer, on one side of splits."
        ),
    ] = None
    time: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Train on earlier rows, and test on later ones by period."),
    ] = None
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="A weight of k counts as k copies of the row.")
    ] = None


@dataclass(frozen=True)
class LaterFlags:
    """A later table's rows (by default the fit's columns, where it has them)."""

    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Give the figures period by period.")
    ] = None
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="A weight of k counts as k copies of the row.")
    ] = None


@dataclass(frozen=True)
class ReadingFlags:
    """Reading a table (each is guessed unless given)."""

    separator: Annotated[
        str | None, Option(metavar="MARK", help="A character, or tab or space.")
    ] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
    ] = None
    skip: Annotated[
        int | None, Option(min=0, metavar="LINES", help="How many lie above the table.")
    ] = None
    quoting: Annotated[
        bool | None, Option("--quoting/--no-quoting", help='Whether " marks enclose cells.')
    ] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as utf-8 or latin-1.")] = None
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet, or its position from 1.")
    ] = None
    decimal_comma: Annotated[
        bool | None,
        Option("--decimal-comma/--decimal-point", help="Whether 1,234 is 1.234 or 1234."),
    ] = None
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="Whether 01/02/2024 is in February or January."),
    ] = None
    missing: Annotated[
        list[str] | None,
        Option(
            metavar="MARK",
            help="A further mark of a missing value, or COLUMN=MARK; may be repeated.",
        ),
    ] = None
    not_missing: Annotated[
        list[str] | None,
        Option(
            metavar="MARK",
            help="A mark such as NA that is a real value, or COLUMN=MARK; may be repeated.",
        ),
    ] = None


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
    verbose: Annotated[bool, Option("--verbose", help="Print progress to standard error.")] = False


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
