"""Reading data, and reading and writing model files."""

from maxmargin._formats.svmlight import load_svmlight

__all__ = ["load_svmlight"]
