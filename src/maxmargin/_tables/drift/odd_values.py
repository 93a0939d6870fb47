"""What to say of gaps, unseen levels, far numbers and later dates.

Each is a warning only if the training table's own population would seldom give it. A value that
the model cannot use gets a note in any case. A model without a summary warns of them all.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from maxmargin._tables.columns.kind import EXAMPLES
from maxmargin._tables.columns.number import Number
from maxmargin._tables.drift.shifts import SHIFTED, Shift
from maxmargin._tables.drift.watch import Watched
from maxmargin._tables.population.noise import chance_of_rise
from maxmargin._tables.population.tails import Tail
from maxmargin._wording import counted, listed, quoted

_MANY = 0.2  # a share of the rows that is worth a warning in a short table, if none was expected
_SEVERAL = 1.5  # units
_RISE = 2.0  # times the expected share, which is a large rise
# A far number gets a note below this chance. A table longer than the training table is bound to
# have some, so there it takes a chance below so many times the level of a warning.
_WORTH_A_NOTE, _NOTE_LEVELS = 0.05, 50.0
_LARGE_CARRY = 1.0  # in log-odds


class Remark(NamedTuple):
    words: str
    is_warning: bool
    is_of_rest: bool = False  # whether it is about the rows in the column's last bin


class Company(NamedTuple):
    """What one column's odd values are judged by."""

    rows: int
    shift: Shift
    level: float  # a smaller chance is more than noise
    rest: float  # the share of new rows to expect in the last bin: gaps, or unseen levels
    tails: list[Tail]
    slope: float  # the most that a score moves for each unit beyond a number's range

    def has_risen(self, rows: int, expected: float = 0.0) -> bool:
        share, units = rows / self.rows, (self.shift.then.units, self.shift.now.units)
        return share >= _RISE * expected and chance_of_rise(expected, share, *units) < self.level

    def is_alarming(self, rows: int, expected: float = 0.0) -> bool:
        share = rows / self.rows
        # One group is one case, however many rows it has.
        are_many = share * self.shift.now.units > _SEVERAL or _MANY * self.rows <= 1.0
        is_news = not expected and (share == 1.0 or (share >= _MANY and are_many))
        return is_news or self.has_risen(rows, expected)

    def chance(self, number: Number, value: float) -> float:
        """That some row lies so far out, or 1 if that is not far."""
        if not np.isfinite(value) or not number.are_far(np.array(value)):
            return 1.0
        tail, end = (
            (self.tails[0], number.low) if value < number.low else (self.tails[1], number.high)
        )
        known = self.shift.then.units * (1.0 - self.rest)
        return self.rows / (known + 1.0) * tail.chance(end, value)


def remarks_on(column: Watched, rows: int, company: Company | None) -> Iterator[Remark]:
    feature, name = column.feature, f"Column {quoted(column.feature.name)}"
    if column.gaps and not feature.has_gaps:
        where = "every row" if column.gaps == rows else counted(column.gaps, "row")
        words = f"{name} is empty in {where}, and never was in training. {feature.gap_effect}"
        yield Remark(words, not company or company.is_alarming(column.gaps), is_of_rest=True)
    elif column.gaps == rows > 1 and (not company or company.shift.status == SHIFTED):
        yield Remark(f"{name} is empty in every row, unlike the training table's.", True, True)

    if company and isinstance(feature, Number):
        yield from _of_number(column, feature, company)
    elif column.strangers:
        expected = company.rest if company else 0.0
        is_warning = not company or company.is_alarming(column.strangers, expected)
        yield Remark(_of_strangers(column, list(column.examples)), is_warning, is_of_rest=True)


def has_moved_on(column: Watched, company: Company) -> bool:
    return column.moves_on and company.has_risen(column.past_the_end)


def _of_number(column: Watched, number: Number, company: Company) -> Iterator[Remark]:
    chances = {value: company.chance(number, value) for value in (column.lowest, column.highest)}
    if column.moves_on and column.past_the_end:
        chance, moved = chances.pop(column.highest), has_moved_on(column, company)
        if moved or chance < _WORTH_A_NOTE:
            yield _of_later_dates(column, number, company.slope, moved or chance < company.level)
        if not number.are_far(np.array(column.lowest)) or column.lowest > number.low:
            return
    if not column.strangers:
        return
    farthest = min(chances, key=chances.__getitem__)
    is_warning = chances[farthest] < company.level or company.has_risen(column.strangers)
    is_long = company.rows > company.shift.then.units
    if is_warning or chances[farthest] < (
        _NOTE_LEVELS * company.level if is_long else _WORTH_A_NOTE
    ):
        first = [number.spelled(farthest)] if chances[farthest] < 1.0 else []
        yield Remark(
            _of_strangers(column, list(dict.fromkeys([*first, *column.examples]))), is_warning
        )


def _of_strangers(column: Watched, examples: list[str]) -> str:
    shown = listed(examples[:EXAMPLES]) + (" and others" if examples[EXAMPLES:] else "")
    feature, rows = column.feature, counted(column.strangers, "row")
    return f"Column {quoted(feature.name)}: {rows} {feature.strangeness(shown)}"


def _of_later_dates(column: Watched, number: Number, slope: float, is_sure: bool) -> Remark:
    carried = slope * (column.highest - number.high)
    words = (
        f"Column {quoted(number.name)}: {counted(column.past_the_end, 'row')} past the end of "
        f"training, {number.spelled(number.high)}, up to {number.spelled(column.highest)}. "
    )
    if not slope:
        return Remark(words + "The model carries no trend on beyond that end.", False)
    words += f"The model carries its trend on, which moves a score by up to {carried:,.2f}."
    is_warning = is_sure and carried >= _LARGE_CARRY
    return Remark(words + " Check them, or fit again on later rows." * is_warning, is_warning)
