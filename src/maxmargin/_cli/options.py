"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="An svmlight file or numeric CSV; may be compressed.")
]
Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file from `fit -o`, save() or LIBLINEAR.")
]
Target = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="A CSV's classes, by name or position from 1. [default: last]"
    ),
]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether a CSV names its columns. [default: detect]"),
]
DecimalComma = Annotated[
    bool, typer.Option("--decimal-comma", help="Read 1,234 in a CSV as 1.234.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
