"""Rows given as dicts. Each is read as a table of that one row would be, whatever its company."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from maxmargin._readers.cells.spelling import may_be_ambiguous
from maxmargin._readers.cells.typed import cell_of, is_nested
from maxmargin._readers.tables.listed_tables import heading_table, table_of_values
from maxmargin._readers.tables.reading import with_spelling_rules
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._tables.columns.cells import Cells
from maxmargin._tables.columns.conventions import with_changes
from maxmargin._tables.columns.encoding import Inputs
from maxmargin._tables.columns.kind import Feature, Values
from maxmargin._tables.columns.matching import Heading, match_columns
from maxmargin._wording import quoted

_SOURCE = "the input"
_MOST_KNOWN, _LONGEST_KNOWN = 100_000, 200  # cells that are remembered, and their length
_MOST_LAYOUTS = 64


class RecordReader:
    """It remembers what cells were found to mean, which threads may safely share."""

    def __init__(
        self, features: list[Feature], heading: Heading, optional: set[str], options: TableOptions
    ) -> None:
        self._features, self._options = features, options
        self._heading, self._optional = heading, optional
        self._glances = [one.glance(options) for one in features]
        self._known: dict[tuple[int, type, Any], Any] = {}
        self._places = lru_cache(_MOST_LAYOUTS)(self._match)

    def inputs(self, rows: Sequence[Mapping[Any, Any]], source: str = _SOURCE) -> Inputs:
        if not rows:
            nothing = table_of_values({one.name: [] for one in self._features}, source)
            return Inputs.of(((one, self._read(one, nothing)) for one in self._features), 0)
        cells = [self._cells(row, source, number) for number, row in enumerate(rows, start=1)]
        values = [self._values(own, source, number) for number, own in enumerate(cells, start=1)]
        columns: list[Values] = list(zip(*values, strict=True))
        for j, feature in enumerate(self._features):
            if not feature.is_scalar:
                column = {feature.name: [own[j] for own in cells]}
                columns[j] = self._read(feature, _table(column, source, 1))
        return Inputs.of(zip(self._features, columns, strict=True), len(rows))

    def _cells(self, row: Mapping[Any, Any], source: str, number: int) -> list[Any]:
        """In the order of the features."""
        if not isinstance(row, Mapping):
            raise TypeError(f"Row {number:,} must be a dict, not {type(row).__name__}.")
        try:
            places = self._places(tuple(row))
        except ValueError as error:
            raise ValueError(f"{source}, row {number:,}{error}") from None
        cells = list(row.values())
        return [cells[place] for place in places]

    def _match(self, keys: tuple[Any, ...]) -> list[int]:
        """Each feature's place among the keys. An error's text lacks its subject."""
        table, needed = heading_table(keys or ["?"], ""), [one.name for one in self._features]
        found = match_columns(table, self._heading, needed, self._optional)
        places = {name: position - 1 for position, name in table.positions.items()}
        return [places[found[name]] for name in needed]

    def _values(self, cells: list[Any], source: str, number: int) -> list[Any]:
        values, company = [], None
        for j, (cell, glance) in enumerate(zip(cells, self._glances, strict=True)):
            value = glance(cell) if glance else None
            if value is None and type(cell) is str:
                value = self._known.get((j, str, cell))
            if value is None and (feature := self._features[j]).is_scalar:
                if isinstance(cell, str) and feature.is_spelled and may_be_ambiguous(cell):
                    company = company or self._company(cells, source, number)
                    [value] = self._read(feature, company)
                else:
                    value = self._alone(j, cell, source, number)
            values.append(value)
        return values

    def _alone(self, j: int, given: Any, source: str, number: int) -> Any:
        cell = given if type(given) is str or is_nested(given) else cell_of(given)
        is_usual = type(cell) in (str, int, float, type(None))  # 1 equals 1.0, but is another code
        if is_usual and (value := self._known.get((j, type(cell), cell))) is not None:
            return value
        feature = self._features[j]
        [value] = self._read(feature, _table({feature.name: [cell]}, source, number)).tolist()
        if is_usual and len(str(cell)) <= _LONGEST_KNOWN:
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            self._known[j, type(cell), cell] = value
        return value

    def _company(self, cells: list[Any], source: str, number: int) -> TextTable:
        """The row's numbers and dates, which may settle what 1,234 or 01/02/2024 is."""
        pairs = [pair for pair in zip(self._features, cells, strict=True) if pair[0].is_spelled]
        table = _table({one.name: [cell] for one, cell in pairs}, source, number)
        table = with_spelling_rules(table, TableOptions())
        return with_changes(table, {one.name: one for one, _ in pairs}, self._options)

    def _read(self, feature: Feature, table: TextTable) -> Values:
        return feature.read(Cells(table, feature.name, self._options))


def _table(columns: dict[str, list[Any]], source: str, first_row: int) -> TextTable:
    for name, cells in columns.items():
        for number, cell in enumerate(cells, start=first_row):
            if is_nested(cell):
                raise TypeError(
                    f"{source}, row {number:,}, column {quoted(name)}: a cell holds one value, not "
                    f"a {type(cell).__name__}. For several rows, give a list of dicts or a frame."
                )
    return table_of_values(columns, source, first_row)
