"""Writing any model in another program's format."""

from pathlib import Path
from typing import Any

from maxmargin._messages import Message, Setting
from maxmargin._models.liblinear.writer import export_liblinear
from maxmargin._readers.files import FilePath
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._tables.predictor import Predictor


def export(
    model: Any,
    path: FilePath,
    format: str,
    layout: SvmlightLayout | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    sparse_input: bool = False,
) -> None:
    if sparse_input and (format != "onnx" or isinstance(model, Predictor)):
        problem = "Only the ONNX form of a model without a table takes indices and values. "
        raise ValueError(Message(problem, "Leave out ", Setting("sparse_input"), "."))
    is_bare = not isinstance(model, Predictor)
    if format == "onnx":
        try:
            from maxmargin._models.onnx.export import export_onnx
            from maxmargin._tables.onnx_export import export_table_onnx
        except ImportError as error:
            raise ValueError(
                f"ONNX export needs onnx and onnxruntime ({error}). "
                "Install them with: pip install 'maxmargin[onnx]'"
            ) from error
        if is_bare:
            export_onnx(Path(path), model, sparse_input)
        else:
            export_table_onnx(Path(path), model)
    elif format != "liblinear":
        raise ValueError(Message(f"{format!r} is no export. Use ", Setting("format", "onnx"), "."))
    elif is_bare:
        export_liblinear(Path(path), model, layout)
    else:
        problem = "This model prepares a table's columns, which LIBLINEAR's files cannot do. Use "
        raise ValueError(
            Message(problem, Setting("format", "onnx"), ", or fit to an svmlight file.")
        )
