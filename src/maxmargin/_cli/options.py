"""The arguments and options that several commands take."""

from dataclasses import dataclass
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
        Option(metavar="MARK", help="A further mark of a missing value; may be repeated."),
    ] = None
