"""The HTML report of a fit on a table."""

from maxmargin._report.page import write_report

__all__ = ["write_report"]
