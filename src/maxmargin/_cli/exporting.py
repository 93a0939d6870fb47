"""The `export` command."""

from pathlib import Path
from typing import Any

from maxmargin._api import exports
from maxmargin._api.progress_bar import activity
from maxmargin._api.storage import read_any


def export(model_file: Path, format: str, output: Path | None, **settings: Any) -> None:
    if output is None:
        raise ValueError("Name the file to write, with --output.")
    with activity("Exporting"):
        model, layout = read_any(model_file)
        exports.export(model, output, format, layout, **settings)
