"""Rows given as dicts. Each is read as a table of that one row would be, whatever its company."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from maxmargin._readers.cells.spelling import may_be_ambiguous
from maxmargin._readers.cells.typed import cell_of, is_nested, spelled
from maxmargin._readers.tables.listed_tables import heading_table, table_of_values
from maxmargin._readers.tables.reading import INPUT, with_spelling_rules
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._tables.columns.cells import Cells
from maxmargin._tables.columns.conventions import with_changes
from maxmargin._tables.columns.encoding import Inputs
from maxmargin._tables.columns.kind import Feature, Values
from maxmargin._tables.columns.matching import Heading, match_columns
from maxmargin._wording import quoted

_MOST_KNOWN, _LONGEST_KNOWN = 100_000, 200  # cells that are remembered, and their length
_MOST_LAYOUTS = 64
_NUMBERED = re.compile(r"\D*(\d{1,9})")


class RecordReader:
    """It remembers what cells were found to mean, which threads may safely share."""

    def __init__(
        self, features: list[Feature], heading: Heading, optional: set[str], options: TableOptions
    ) -> None:
        self._features, self._options = features, options
        self._heading, self._optional = heading, optional
        self._glances = [one.glance(options) for one in features]
        self._known: dict[tuple[int, type, str], Any] = {}
        self._places = lru_cache(_MOST_LAYOUTS)(self._match)

    def inputs(self, rows: Sequence[Mapping[Any, Any]], source: str = INPUT) -> Inputs:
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
        """In the order of the features, and then those that the model does not read."""
        if not isinstance(row, Mapping):
            raise TypeError(f"Row {number:,} must be a dict, not {type(row).__name__}.")
        try:
            places = self._places(tuple(row))
        except ValueError as error:
            raise ValueError(f"{source}, row {number:,}{error}") from None
        cells = list(row.values())
        return [cells[place] for place in places]

    def _match(self, keys: tuple[Any, ...]) -> list[int]:
        """The keys' places, in the order of `_cells`. An error's text lacks its subject."""
        labels, order = list(keys), list(range(len(keys)))
        numbers = [int(match[1]) for key in keys if (match := _NUMBERED.fullmatch(str(key)))]
        if keys and len(numbers) == len(keys):  # then they give the order, and JSON does not
            order.sort(key=numbers.__getitem__)
            if not self._heading.named and max(numbers) - min(numbers) >= len(keys):
                shift = min(numbers) == 0
                labels = [f"#{one + shift}" for one in numbers]  # some are left out
        elif not self._heading.named:
            raise ValueError(
                " has names, but the training table had no header. Give the columns' numbers as "
                "keys, or a frame with the columns in their order."
            )
        table = heading_table([labels[place] for place in order] or ["?"], "")
        needed = [one.name for one in self._features]
        found = match_columns(table, self._heading, needed, self._optional)
        places = {name: order[position - 1] for position, name in table.positions.items()}
        return [places.pop(found[name]) for name in needed] + list(places.values())

    def _values(self, cells: list[Any], source: str, number: int) -> list[Any]:
        values, company = [], None
        for j, (cell, glance) in enumerate(zip(cells, self._glances, strict=False)):
            value = glance(cell) if glance else None
            if value is None and type(cell) is str:
                value = self._known.get((j, str, cell))
            if value is None and (feature := self._features[j]).is_scalar:
                if not is_nested(cell):
                    cell = cell if type(cell) is str else cell_of(cell)
                if isinstance(cell, str) and feature.is_spelled and may_be_ambiguous(cell):
                    company = company or self._company(cells, source, number)
                    [value] = self._read(feature, company)
                else:
                    value = self._alone(j, cell, source, number)
            values.append(value)
        return values

    def _alone(self, j: int, cell: Any, source: str, number: int) -> Any:
        text = spelled(cell)  # 1 equals 1.0, and 0.0 equals -0.0, but they may be other levels
        if (value := self._known.get(key := (j, type(cell), text))) is not None:
            return value
        feature = self._features[j]
        [value] = self._read(feature, _table({feature.name: [cell]}, source, number)).tolist()
        if len(text) <= _LONGEST_KNOWN:
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            self._known[key] = value
        return value

    def _company(self, cells: list[Any], source: str, number: int) -> TextTable:
        """The cells of the row that may settle what 1,234 or 01/02/2024 is."""
        features = {one.name: one for one in self._features if one.is_spelled}
        own = zip(self._features, cells, strict=False)
        columns = {one.name: [cell] for one, cell in own if one.is_spelled}
        for place, cell in enumerate(cells[len(self._features) :]):
            if not is_nested(cell):
                columns[f" {place}"] = [cell]  # no column's name starts with a space
        table = with_spelling_rules(_table(columns, source, number), TableOptions())
        return with_changes(table, features, self._options)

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
