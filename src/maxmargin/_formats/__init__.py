"""Reading data, and reading and writing model files."""

from maxmargin._formats.model_file import load, save
from maxmargin._formats.svmlight import load_svmlight

__all__ = ["load", "load_svmlight", "save"]
