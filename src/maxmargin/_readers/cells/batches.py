"""Neighbouring columns read as one, so that a wide table costs no more than a tall one.

A call to Polars costs as much as reading thousands of cells. So the usual columns, of plain numbers
or of plain words, are settled many at a time. For any other the answer here is None.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from maxmargin._lazy import lazy
from maxmargin._readers.cells.codes import PADDED_OR_LONG, VERSION_LIKE, category_keys
from maxmargin._readers.cells.missing import marks_of, without_marks
from maxmargin._readers.cells.spelling import GROUPED_BY_POINT, UNGROUPED, Spelling
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._types import Array, Floats, Mask

_BATCH_CELLS = 100_000
_COMMA_NUMBER = r"^-?[0-9]{1,30}(?:,[0-9]{1,30})?$"


@dataclass
class Batch:
    """Columns of text that share their rules, end to end. Each has a place, counted from 0."""

    cells: pl.DataFrame
    names: list[str]
    marks: frozenset[str]
    has_decimal_comma: bool

    def words(self, place: int) -> pl.Series:
        return self._part(self._words, place)

    def numbers(self, place: int) -> Floats | None:
        return self._numbers[place].copy() if self._are_numbers[place] else None

    def keys(self, place: int) -> pl.Series | None:
        """Without digits that could be a number, a key does not depend on the other cells.

        A missing cell has the empty key.
        """
        return self._part(self._keys, place) if self._are_lettered[place] else None

    def spelling(self, place: int) -> Spelling | None:
        if not self._filled[place]:
            return Spelling("empty")
        if self._are_numbers[place] and not self._may_be_grouped[place]:
            return Spelling("number", self.decimal * bool(self._have_decimals[place]))
        return None if self._have_digits[place] else Spelling("words")

    def may_be_codes(self, place: int) -> bool:
        if self._have_padding[place] or not self._have_versions[place]:
            return bool(self._have_padding[place])
        numbers = self.numbers(place)  # 3.10 is a version only beside 3.1
        return numbers is None or len(np.unique(numbers)) < self.words(place).n_unique()

    @lazy
    def _words(self) -> pl.Series:
        columns = map(self.cells.get_column, self.names)
        text = [one if one.dtype == pl.String else one.cast(pl.String) for one in columns]
        return without_marks(pl.concat(text, rechunk=True).alias("cell"), self.marks)

    @lazy
    def _filled(self) -> Array:
        return self._by_column(self._words.is_not_null()).sum(axis=1)

    @property
    def decimal(self) -> str:
        return "," if self.has_decimal_comma else "."

    @lazy
    def _numbers(self) -> Floats:
        words = self._words
        if self.has_decimal_comma:
            words = words.str.extract(_COMMA_NUMBER, 0).str.replace(",", ".", literal=True)
        return self._by_column(words.cast(pl.Float64, strict=False))

    @lazy
    def _are_numbers(self) -> Mask:
        return np.isfinite(self._numbers).sum(axis=1) == self._filled

    @lazy
    def _may_be_grouped(self) -> Mask:
        return self._have(GROUPED_BY_POINT) & self._have(UNGROUPED)

    @lazy
    def _have_decimals(self) -> Mask:
        return self._have(f"[{self.decimal}]")

    @lazy
    def _have_padding(self) -> Mask:
        return self._have(PADDED_OR_LONG)

    @lazy
    def _have_versions(self) -> Mask:
        return self._have(VERSION_LIKE)

    @lazy
    def _have_digits(self) -> Mask:
        return self._have(r"\d")

    @lazy
    def _are_lettered(self) -> Mask:
        return ~self._have("^[^a-zA-Z]*$")

    @lazy
    def _keys(self) -> pl.Series:
        others = pl.Series(np.repeat(~self._are_lettered, len(self.cells)))
        return category_keys(self._words.set(others, None)).fill_null("")

    def _have(self, pattern: str) -> Mask:
        matches = self._words.str.contains(pattern).fill_null(False)
        return np.asarray(self._by_column(matches).any(axis=1))

    def _by_column(self, values: pl.Series) -> Array:
        return values.to_numpy().reshape(len(self.names), len(self.cells))

    def _part(self, values: pl.Series, place: int) -> pl.Series:
        rows = len(self.cells)
        return values.slice(place * rows, rows)


def batched(
    table: TextTable, names: Sequence[str], options: TableOptions
) -> Iterator[tuple[str, Batch, int]]:
    """Each name in turn, with its batch and its place there."""
    width = max(1, _BATCH_CELLS // max(1, len(table.cells)))
    usual = marks_of("", options)
    unusual = {name for name, _ in (*options.missing_in, *options.not_missing_in)}
    for start in range(0, len(names), width):
        alike: defaultdict[tuple[frozenset[str], bool], list[str]] = defaultdict(list)
        for name in names[start : start + width]:
            has_comma = bool(table.options.decimal_comma) and name not in table.typed
            alike[marks_of(name, options) if name in unusual else usual, has_comma].append(name)
        found: dict[str, tuple[str, Batch, int]] = {}
        for rules, own in alike.items():
            batch = Batch(table.cells, own, *rules)
            found |= {name: (name, batch, place) for place, name in enumerate(own)}
        yield from (found[name] for name in names[start : start + width])
