"""Writing any model in another program's format."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maxmargin._messages import Message, Setting
from maxmargin._models.liblinear.writer import export_liblinear
from maxmargin._readers.files import FilePath, write_atomically
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._tables.predictor import Predictor

_FORMATS = "sql", "onnx", "liblinear"
_COUNTS_FROM_0 = (
    "The graph counts its indices from 0, and this model's svmlight files count from 1. "
    "Subtract 1 from theirs."
)


def export(
    model: Any,
    path: FilePath | None,
    format: str,
    layout: SvmlightLayout | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    sparse_input: bool = False,
) -> str:
    """Returns the SQL, if that is the format. It alone needs no path."""
    is_bare = not isinstance(model, Predictor)
    if format not in _FORMATS:
        cure = Message(Setting("format", "sql"), " or ", Setting("format", "onnx"))
        raise ValueError(Message(f"{format!r} is no export. Use ", cure, "."))
    if sparse_input and not (format == "onnx" and is_bare):
        problem = "Only the ONNX form of a model without a table takes indices and values. "
        raise ValueError(Message(problem, "Leave out ", Setting("sparse_input"), "."))
    if format == "sql":
        sql = _as_sql(model, "sqlite" if dialect is None else dialect, table)
        if path is not None:
            with write_atomically(path) as stream:
                stream.write(sql.encode())
        return sql

    for name, value in ("dialect", dialect), ("table", table):
        if value is not None:
            cure = Message("Leave it out, or use ", Setting("format", "sql"), ".")
            raise ValueError(Message(Setting(name), " is only for SQL. ", cure))
    if path is None:
        raise ValueError(Message("Name the file to write, with ", Setting("output"), "."))
    if format == "onnx":
        with _needing("onnx", "onnx and onnxruntime"):
            from maxmargin._models.onnx.export import export_onnx
            from maxmargin._tables.onnx_export import export_table_onnx
        if is_bare:
            export_onnx(Path(path), model, sparse_input)
            if sparse_input and layout and not layout.zero_based:
                warnings.warn(_COUNTS_FROM_0, stacklevel=2)
        else:
            export_table_onnx(Path(path), model)
    elif is_bare:
        export_liblinear(Path(path), model, layout)
    else:
        problem = "This model prepares a table's columns, which LIBLINEAR's files cannot do. Use "
        raise ValueError(
            Message(problem, Setting("format", "onnx"), ", or fit to an svmlight file.")
        )
    return ""


def _as_sql(model: Any, dialect: str, table: str | None) -> str:
    with _needing("sql", "sqlglot"):
        from maxmargin._models.sql.export import estimator_sql
        from maxmargin._tables.sql_export import table_sql
    write = table_sql if isinstance(model, Predictor) else estimator_sql
    return write(model, dialect, "data" if table is None else table)


@contextmanager
def _needing(extra: str, packages: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ValueError(
            f"{extra.upper()} export needs {packages} ({error}). "
            f"Install the extra with: pip install 'maxmargin[{extra}]'"
        ) from error
