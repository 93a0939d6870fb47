"""All that there is to say of a later table, once its rows are counted."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from maxmargin._readers.text_table import TextTable
from maxmargin._tables.columns.number import Scaling
from maxmargin._tables.drift.odd_values import Company, has_moved_on, remarks_on
from maxmargin._tables.drift.shifts import MOVED_ON, SHIFTED, Shift
from maxmargin._tables.drift.watch import Drift, Watched
from maxmargin._tables.population.noise import Size
from maxmargin._tables.population.scores import score_scales
from maxmargin._tables.predictor import Predictor
from maxmargin._wording import counted, listed, quoted

NO_SUMMARY = (
    "There is no stability index, since this model's file holds no summary of its training rows. "
    "Fit the table again for one."
)
_FALSE_ALARMS = 0.001  # of tables from the training population; the scales share it equally
_MOST_DESCRIBED = 10  # columns, in each kind of message. Any others share one.


@dataclass
class Drifted:
    rows: int
    columns: dict[str, Shift | None]  # None where there is no index
    score: Shift | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def ranked(self) -> list[tuple[str, Shift]]:
        """The columns that have an index, the most alarming first."""
        known = [(name, shift) for name, shift in self.columns.items() if shift]
        return sorted(known, key=lambda pair: pair[1].rank(), reverse=True)


def drift_in(model: Predictor, batches: Iterable[TextTable], named: Mapping[str, str]) -> Drifted:
    drift = Drift(model, named)
    for table in batches:
        drift.add(table, model.inputs(table))
    return findings_of(drift)


def findings_of(drift: Drift) -> Drifted:
    model, weighing = drift.model, drift.weighing
    found = Drifted(drift.rows, dict.fromkeys(one.feature.name for one in drift.columns))
    if drift.by_position:
        found.warnings.append(
            "Columns were matched by position, since only one of this table and the training "
            "table has a header."
        )
    companies: dict[str, Company] = {}
    if drift.score and weighing and weighing.total:
        scales = score_scales(model.decision, model.classes_)
        level = _FALSE_ALARMS / (
            len(scales) + sum(len(one.feature.scales) for one in drift.columns)
        )
        companies = dict(_companies(drift, weighing.size, level))
        found.score = Shift.of(drift.score, scales, weighing.size, level)

    explained = set()
    warnings: list[tuple[Watched, str]] = []
    notes: list[tuple[Watched, str]] = []
    for column in drift.columns:
        name, company = column.feature.name, companies.get(column.feature.name)
        found.columns[name] = shift = company and _shift_of(column, company)
        is_in_rest = shift and (shift.rest_has_grown or column.gaps == drift.rows)
        for words, is_warning, is_of_rest in remarks_on(column, drift.rows, company):
            (warnings if is_warning else notes).append((column, words))
            if is_warning and is_of_rest and is_in_rest:
                explained.add(name)
    most = _MOST_DESCRIBED if model.summary else len(drift.columns)
    found.warnings += _of_odd_values(warnings, most)
    found.notes += _of_odd_values(notes, most)
    shifted = [one for one in found.ranked() if one[1].status == SHIFTED]
    found.warnings += _of_columns([one for one in shifted if one[0] not in explained])
    if found.score and found.score.status == SHIFTED:
        found.warnings.append(_of_score(drift, found.score))
    found.notes += _of_weights(drift, bool(shifted))
    return found


def _companies(drift: Drift, size: Size, level: float) -> Iterator[tuple[str, Company]]:
    summary, slopes = drift.model.summary, _slopes_beyond(drift.model)
    for column in drift.columns:
        assert summary
        assert column.tallies
        name, [first, *_] = column.feature.name, column.tallies.histograms
        shift = Shift.of(column.tallies, column.feature.scales, size, level)
        of_number = summary.tails.get(name, []), slopes.get(name, 0.0)
        yield name, Company(drift.rows, shift, level, first.shares[-1, -1], *of_number)


def _slopes_beyond(model: Predictor) -> dict[str, float]:
    """For each number, the most that a score moves for each unit beyond the training range."""
    scaling = model.encoding.encoders[0]
    assert isinstance(scaling, Scaling)
    if scaling.ends is not None:
        return {}
    weights, _ = model.decision.folded_into(model.linear)
    slopes = np.abs(weights[:, : len(scaling.scales)]).max(axis=0) / scaling.scales
    return {one.name: slope for one, slope in zip(scaling.features, slopes.tolist(), strict=True)}


def _shift_of(column: Watched, company: Company) -> Shift:
    shift = company.shift
    if shift.status == SHIFTED and shift.grown == len(shift.cuts) and has_moved_on(column, company):
        return shift._replace(status=MOVED_ON)
    return shift


def _of_odd_values(remarks: list[tuple[Watched, str]], most: int) -> list[str]:
    """The columns with the most odd cells keep their remarks, which stay in order."""
    cells = {one.feature.name: one.odd_cells for one, _ in remarks}
    others = sorted(cells, key=cells.__getitem__, reverse=True)[most:]
    described = cells.keys() - others
    messages = [words for one, words in remarks if one.feature.name in described]
    if others:
        columns = counted(len(others), "more column")
        messages.append(f"There are gaps or odd values in {columns}: {listed(others)}.")
    return messages


def _of_columns(shifted: list[tuple[str, Shift]]) -> list[str]:
    described, others = shifted[:_MOST_DESCRIBED], [name for name, _ in shifted[_MOST_DESCRIBED:]]
    messages = [f"Column {quoted(name)} {_has_shifted(shift)}" for name, shift in described]
    if others:
        messages.append(f"{counted(len(others), 'more column')} shifted too: {listed(others)}.")
    return messages


def _of_score(drift: Drift, shift: Shift) -> str:
    model, words = drift.model, f"The score {_has_shifted(shift)}"
    if model.summary is None or (k := model.decision.positive) is None:
        return words
    rate = drift.probabilities[k] / drift.probabilities.sum()
    rates = _against(rate, model.summary.rates[k])
    return f"{words} The mean probability of {quoted(model.positive)} is {rates}."


def _has_shifted(shift: Shift) -> str:
    label, then, now = shift.starkest()
    rows = shift.scale.phrase.format(label if shift.scale.levels is None else quoted(label))
    shares = _against(now, then, f" {rows}")
    return f"has shifted, with a stability index of {shift.psi:.2f}: {shares}."


def _against(now: float, then: float, what: str = "") -> str:
    return f"{now:.1%}{what}, against {then:.1%} in training"


def _of_weights(drift: Drift, has_shifted: bool) -> list[str]:
    weighing, trained = drift.weighing, drift.model.sampling.columns.get("weight")
    if not weighing:
        return []
    column = quoted(weighing.column or trained)
    if weighing.unweighed:
        rows = counted(weighing.unweighed, "row")
        return [f"The stability index leaves out {rows} for want of a sound weight in {column}."]
    if weighing.column and not weighing.total:
        return [f"There is no stability index, since every weight in {column} is 0."]
    if has_shifted and trained and not weighing.column:
        return [f"The training rows count by their weight in {column}, and these once each."]
    return []
