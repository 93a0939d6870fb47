"""The `export` command."""

import re
import sys
from pathlib import Path
from typing import Any

from maxmargin._api import exports
from maxmargin._api.progress_bar import activity
from maxmargin._api.storage import read_any
from maxmargin._wording import printable


def export(model_file: Path, format: str, output: Path | None, **settings: Any) -> None:
    with activity("Exporting"):
        model, layout = read_any(model_file)
        sql = exports.export(model, output, format, layout, **settings)
    if output is None:
        _print(sql)


def _print(sql: str) -> None:
    """SQL has escapes for text, but none for the name of a table or a column."""
    if sys.stdout.isatty() and printable(line := re.sub("[\n\t]", "", sql)) != line:
        raise ValueError(
            "A name in the query holds a control character, which a terminal might obey. "
            "Write it to a file, with -o."
        )
    sys.stdout.buffer.write(sql.encode())
    sys.stdout.buffer.flush()
