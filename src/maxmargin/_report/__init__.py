"""The HTML reports of a fit on a table, and of its model on a later one."""

from maxmargin._report.page import write_evaluation, write_report

__all__ = ["write_evaluation", "write_report"]
