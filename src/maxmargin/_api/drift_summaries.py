"""A later table's drift, in a repr and on the command line alike."""

from typing import Any

from maxmargin._api.display import Block, Result, Table, shortened
from maxmargin._tables.drift import NO_SUMMARY, Drifted
from maxmargin._tables.drift.shifts import Shift
from maxmargin._tables.predictor import Predictor

_MOST_COLUMNS = 10  # in print. The result itself has them all.
_LEAST_ROWS = 100  # fewer give an index that is mostly noise


def drift_result(model: Predictor, drift: Drifted) -> Result:
    notes = [*drift.notes, *[NO_SUMMARY] * (model.summary is None)]
    fields = {
        "rows": drift.rows,
        "score": _shift_fields(drift.score),
        "columns": {name: _shift_fields(shift) for name, shift in drift.columns.items()},
        "warnings": drift.warnings,
        "notes": notes,
    }
    return Result(fields, [*drift_tables(drift), *remarks(drift.warnings, notes)])


def remarks(warnings: list[str], notes: list[str]) -> list[Block]:
    return [*(f"Warning: {one}" for one in warnings), *(f"Note: {one}" for one in notes)]


def drift_tables(drift: Drifted) -> list[Block]:
    if drift.score is None:
        return []
    ranked = drift.ranked()
    shown = [("(score)", drift.score), *ranked[:_MOST_COLUMNS]]
    rows = [[shortened(name), shift.status, f"{shift.psi:.3f}"] for name, shift in shown]
    if rest := ranked[_MOST_COLUMNS:]:
        rows.append([f"({len(rest):,} more)", "", ""])
    title = "Population stability index, against the training rows"
    return [Table([["column", "status", "psi"], *rows], words=2, title=title)]


def drift_in_brief(drift: Drifted) -> list[str]:
    """One sentence, if the rows are enough for one."""
    if drift.score is None or drift.rows < _LEAST_ROWS:
        return []
    most = max(shift.psi for _, shift in drift.ranked())
    return [
        f"The population stability index is {drift.score.psi:.3f} for the score, and at most "
        f"{most:.3f} for a column."
    ]


def _shift_fields(shift: Shift | None) -> dict[str, Any]:
    if shift is None:
        return {"psi": None, "status": None, "measure": None, "bins": []}
    bins = [one._asdict() for one in shift.filled_bins()]
    return {"psi": shift.psi, "status": shift.status, "measure": shift.scale.name, "bins": bins}
