"""Python lists that stand in for a Polars Series and DataFrame.

What a cell means is written once, in calls to Polars. But each such call costs as much as a whole
prediction, and after a fork it hangs. So the same rules also run on these. They have only the
methods that reading a later table uses, each with Polars's meaning. None is null.
"""

import operator
import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from math import inf, isfinite
from typing import Any, cast

import numpy as np
import polars as pl

from maxmargin._readers.cells.patterns import compiled, template
from maxmargin._readers.cells.typed import spelled

_FLOAT = re.compile(r"(?ai)[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity|nan)")
_ISO_DATE = re.compile(r"(?a)(\d{1,4})-(\d\d?)-(\d\d?)")
_DAYS_IN_400_YEARS, _EPOCH = 146_097, date(1970, 1, 1).toordinal()
_TEXT, _NUMBERS = pl.String(), pl.Float64()


def _pairwise(function: Callable[[Any, Any], Any]) -> Callable[["Listed", Any], "Listed"]:
    def method(self: "Listed", other: Any) -> "Listed":
        if not isinstance(other, Listed):
            return Listed([None if a is None else function(a, other) for a in self.values])
        pairs = zip(self.values, other.values, strict=True)
        return Listed([None if a is None or b is None else function(a, b) for a, b in pairs])

    return method


class Listed:
    __slots__ = "dtype", "values"

    def __init__(self, values: list[Any], dtype: pl.DataType = _TEXT) -> None:
        """`dtype` only tells a table's stored numbers from its text."""
        self.values, self.dtype = values, dtype

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __getitem__(self, row: int) -> Any:
        return self.values[row]

    __add__, __sub__ = _pairwise(operator.add), _pairwise(operator.sub)
    __mul__ = __rmul__ = _pairwise(operator.mul)
    __truediv__, __mod__ = _pairwise(operator.truediv), _pairwise(operator.mod)
    __lt__, __le__ = _pairwise(operator.lt), _pairwise(operator.le)
    __gt__, __ge__ = _pairwise(operator.gt), _pairwise(operator.ge)
    __eq__, __ne__ = _pairwise(operator.eq), _pairwise(operator.ne)  # type: ignore[assignment]

    def __and__(self, other: "Listed") -> "Listed":
        pairs = zip(self.values, other.values, strict=True)
        return Listed([False if b is False else a and b for a, b in pairs])

    def __invert__(self) -> "Listed":
        return self.each(operator.not_)

    def __neg__(self) -> "Listed":
        return self.each(operator.neg)

    def each(self, function: Callable[[Any], Any]) -> "Listed":
        return Listed([None if one is None else function(one) for one in self.values])

    def abs(self) -> "Listed":
        return self.each(abs)

    def alias(self, name: Any) -> "Listed":
        return self

    def cast(self, dtype: Any, strict: bool = True) -> "Listed":
        if dtype is pl.String:
            return self if self.dtype is _TEXT else self.each(spelled)
        assert dtype is pl.Float64
        return self.each(_as_float)

    def is_finite(self) -> "Listed":
        return self.each(isfinite)

    def is_in(self, others: Collection[Any]) -> "Listed":
        return self.each(others.__contains__)

    def is_null(self) -> "Listed":
        return Listed([one is None for one in self.values])

    def is_not_null(self) -> "Listed":
        return Listed([one is not None for one in self.values])

    def fill_null(self, filler: Any) -> "Listed":
        if isinstance(filler, Listed):
            return self.zip_with(self.is_not_null(), filler)
        return Listed([filler if one is None else one for one in self.values])

    def zip_with(self, mask: "Listed", other: "Listed") -> "Listed":
        triples = zip(self.values, mask.values, other.values, strict=True)
        return Listed([own if keep else instead for own, keep, instead in triples])

    def set(self, mask: "Listed", value: Any) -> "Listed":
        return Listed([value] * len(self)).zip_with(mask, self)

    def replace(self, old: Any, new: Any = None) -> "Listed":
        changes = old if new is None else dict(zip(old.values, new.values, strict=True))
        return Listed([changes.get(one, one) for one in self.values])

    def replace_strict(self, old: "Listed", new: "Listed", default: None) -> "Listed":
        return self.each(dict(zip(old.values, new.values, strict=True)).get)

    def filter(self, mask: Iterable[Any]) -> "Listed":
        return Listed([one for one, keep in zip(self.values, mask, strict=True) if keep])

    def drop_nulls(self) -> "Listed":
        return Listed([one for one in self.values if one is not None])

    def unique(self, maintain_order: bool = True) -> "Listed":
        return Listed(list(dict.fromkeys(self.values)))

    def explode(self) -> "Listed":
        return Listed([one for several in self.values for one in several])

    def arg_true(self) -> list[int]:
        return [row for row, one in enumerate(self.values) if one]

    def any(self) -> bool:
        return any(self.values)

    def all(self) -> bool:
        return False not in self.values

    def sum(self) -> Any:
        return sum(filter(None, self.values))

    def count(self) -> int:
        return len(self.values) - self.values.count(None)

    def n_unique(self) -> int:
        return len(self.unique())

    def is_empty(self) -> bool:
        return not self.values

    def equals(self, other: "Listed") -> bool:
        return self.values == other.values

    def to_list(self) -> list[Any]:
        return self.values

    def to_numpy(self) -> Any:
        return np.array([np.nan if one is None else one for one in self.values])

    @property
    def struct(self) -> Any:
        raise NotImplementedError

    @property
    def str(self) -> "_Strings":
        return _Strings(self.values)


class _Strings:
    __slots__ = ("_cells",)

    def __init__(self, cells: list[Any]) -> None:
        self._cells = cells

    def _each(self, function: Callable[[str], Any]) -> Listed:
        if len(self._cells) == 1:
            return Listed([None if self._cells[0] is None else function(self._cells[0])])
        done = {cell: function(cell) for cell in set(self._cells) if cell is not None}
        return Listed(list(map(done.get, self._cells)))

    def contains(self, pattern: str, literal: bool = False) -> Listed:
        search = compiled(re.escape(pattern) if literal else pattern).search
        return self._each(lambda cell: search(cell) is not None)

    def ends_with(self, suffix: str) -> Listed:
        return self._each(lambda cell: cell.endswith(suffix))

    def count_matches(self, pattern: str) -> Listed:
        return self.extract_all(pattern).each(len)

    def extract(self, pattern: str, group: int = 1) -> Listed:
        return self._each(compiled(pattern).search).each(lambda match: match[group])

    def extract_all(self, pattern: str) -> Listed:
        """The pattern has no groups."""
        return self._each(compiled(pattern).findall)

    def groups(self, pattern: str) -> list[Listed]:
        matches = self._each(compiled(pattern).search)
        return [matches.each(operator.itemgetter(k + 1)) for k in range(compiled(pattern).groups)]

    def replace(self, pattern: str, value: str, literal: bool = False, n: int = 1) -> Listed:
        if literal:
            return self._each(lambda cell: cell.replace(pattern, value, n))
        substitute, new = compiled(pattern).sub, template(value)
        return self._each(lambda cell: substitute(new, cell, n))

    def replace_all(self, pattern: str, value: str) -> Listed:
        return self.replace(pattern, value, n=0)

    def replace_many(self, changes: Mapping[str, str]) -> Listed:
        """The texts to change mean nothing special in a pattern."""
        substitute = compiled("|".join(changes)).sub
        return self._each(lambda cell: substitute(lambda match: changes[match[0]], cell))

    def normalize(self, form: Any) -> Listed:
        return self._each(lambda cell: unicodedata.normalize(form, cell))

    def to_lowercase(self) -> Listed:
        return self._each(str.lower)

    def strip_chars_end(self) -> Listed:
        return self.replace(r"(?<!\s)\s+$", "")

    def strip_suffix(self, suffix: str) -> Listed:
        return self._each(lambda cell: cell.removesuffix(suffix))

    def to_date(self, form: str, strict: bool) -> Listed:
        """As days since 1970."""
        assert (form, strict) == ("%Y-%m-%d", False)
        return self._each(_as_days)


def _as_float(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if _FLOAT.fullmatch(value) else None
    return float(value) if abs(value) <= sys.float_info.max else inf


def _as_days(text: str) -> int | None:
    if not (match := _ISO_DATE.fullmatch(text)):
        return None
    year, month, day = map(int, match.groups())
    cycles, year = divmod(year - 1, 400)  # Python has no year 0
    try:
        return date(year + 1, month, day).toordinal() + cycles * _DAYS_IN_400_YEARS - _EPOCH
    except ValueError:
        return None


class ListedFrame:
    def __init__(self, columns: dict[str, Listed], rows: int) -> None:
        self._columns, self._rows = columns, rows
        self.columns, self.width = list(columns), len(columns)

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, key: str | tuple[int, str]) -> Any:
        return self._columns[key] if isinstance(key, str) else self._columns[key[1]][key[0]]

    def head(self, rows: int) -> "ListedFrame":
        first = {name: Listed(one.values[:rows], one.dtype) for name, one in self._columns.items()}
        return ListedFrame(first, min(rows, self._rows))


def listed_frame(columns: Mapping[str, list[Any]], typed: Collection[str]) -> pl.DataFrame:
    """The `typed` columns hold numbers, and the others text."""
    own = {name: Listed(one, _NUMBERS if name in typed else _TEXT) for name, one in columns.items()}
    return cast(pl.DataFrame, ListedFrame(own, max(map(len, columns.values()), default=0)))


# What Polars does by other means than a method of a Series.


def is_listed(cells: Any) -> bool:
    return isinstance(cells, Listed | ListedFrame)


def groups_of(cells: Any, pattern: str) -> Sequence[pl.Series]:
    if isinstance(cells, Listed):
        return cast(list[pl.Series], cells.str.groups(pattern))
    return cells.str.extract_groups(pattern).struct.unnest().get_columns()


def lengths_of(lists: Any) -> pl.Series:
    return cast(pl.Series, lists.each(len)) if isinstance(lists, Listed) else lists.list.len()


def end_to_end(cells: Any, names: Iterable[str]) -> pl.Series:
    """These columns of text, as one."""
    if isinstance(cells, ListedFrame):
        return cast(pl.Series, Listed([cell for name in names for cell in cells[name].values]))
    return pl.concat([pl.Series(dtype=pl.String), *map(cells.get_column, names)], rechunk=True)
