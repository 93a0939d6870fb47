"""Expressions in one dialect. SQLGlot quotes all text, and spells the types and functions.

An expression is a string, since a tree with nodes for each weight would be slow to write out. Long
ones are grouped to stay shallow: SQLite before 3.46 parses only about 15 nested CASEs.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby

import sqlglot
from sqlglot import exp

from maxmargin._models.sql.dialects import Dialect
from maxmargin._wording import printable

_LARGEST = 1e308
_LEAST_EXPONENT = -700.0  # PostgreSQL raises an error where EXP underflows
_MOST_OPERANDS = 50  # SQLite allows 127 arguments, and like DuckDB a depth of 1,000
_MOST_TESTS = 16  # of one CASE in a search
_MOST_SPLITS = 4  # of a search among texts
_SHORT_LINE = 100


class Expressions:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._generator = sqlglot.Dialect.get_or_raise(dialect.name).generator()

    def name(self, name: str) -> str:
        return self._generator.sql(exp.to_identifier(name, quoted=True))

    def text(self, text: str) -> str:
        """What a terminal or a server might act on is written as its code."""
        if not self.dialect.has_nul:
            text = text.replace("\0", printable("\0"))
        parts = []
        for is_plain, run in groupby(text, lambda one: one != "\\" and printable(one) == one):
            if is_plain:
                parts.append(self._generator.sql(exp.Literal.string("".join(run))))
            else:
                parts += [self._spelled("CHR({0})", str(ord(one))) for one in run]
        return self.joined(parts, " || ") if parts else "''"

    def texts(self, texts: Iterable[str]) -> str:
        """A list, to follow IN."""
        return f"({', '.join(map(self.text, sorted(texts)))})"

    def number(self, value: float) -> str:
        """A double, to its last digit. Without an exponent it would be a DECIMAL."""
        digits = repr(min(max(float(value), -_LARGEST), _LARGEST))
        return self.dialect.double.format(digits if "e" in digits else f"{digits}e0")

    def as_text(self, value: str) -> str:
        return self._spelled("CAST({0} AS TEXT)", value)

    def joined(self, operands: Sequence[str], operator: str) -> str:
        return _grouped(operands, lambda some: f"({operator.join(some)})")

    def sum(self, terms: Sequence[str]) -> str:
        return self.joined(terms, f"{_gap(terms)}+ ")

    def greatest(self, values: Sequence[str]) -> str:
        """None may be NULL, on which the databases disagree."""
        return _grouped(values, lambda some: f"{self.dialect.greatest}({', '.join(some)})")

    def decayed(self, exponent: str) -> str:
        """The exponential of what is not positive."""
        return f"EXP({self.greatest([exponent, self.number(_LEAST_EXPONENT)])})"

    def case(self, branches: Iterable[tuple[str, str]], otherwise: str = "", of: str = "") -> str:
        """With no `otherwise` it is NULL. Branches hold conditions, or else values for `of`."""
        lines = [f"WHEN {test} THEN {result}" for test, result in branches]
        if not lines:
            return otherwise or "NULL"
        lines += [f"ELSE {otherwise}"] * bool(otherwise)
        gap = _gap(lines)
        return f"CASE{of and ' '}{of}{gap}{gap.join(lines)} END"

    def between(self, value: str, cuts: Sequence[float], results: Sequence[str]) -> str:
        """The result for the first cut that is above the value, or the last. It takes few tests."""
        if len(results) > _MOST_TESTS:
            size = -(-len(results) // _MOST_TESTS)
            results = [
                self.between(value, cuts[at : at + size - 1], results[at : at + size])
                for at in range(0, len(results), size)
            ]
            cuts = cuts[size - 1 :: size]
        tests = (f"{value} < {self.number(cut)}" for cut in cuts)
        return self.case(zip(tests, results[:-1], strict=True), results[-1])

    def lookup(self, value: str, results: Mapping[str, str], otherwise: str) -> str:
        """The result for a text. It needs no join, which would lose the order of the rows."""
        if len(results) <= 4 * _MOST_TESTS:
            return self._one_by_one(value, results, otherwise)
        # The databases count only these characters alike.
        plain = {key: one for key, one in results.items() if key.isascii() and key.isprintable()}
        others = {key: one for key, one in results.items() if key not in plain}
        found = self._by_characters(value, plain, _MOST_SPLITS)
        return f"COALESCE({found}, {self._one_by_one(value, others, otherwise)})"

    def _spelled(self, template: str, argument: str) -> str:
        return _translated(template, self.dialect.name).format(argument)

    def _one_by_one(self, value: str, results: Mapping[str, str], otherwise: str = "") -> str:
        return self.case(((self.text(key), one) for key, one in results.items()), otherwise, value)

    def _by_characters(self, value: str, results: Mapping[str, str], splits: int) -> str:
        """A search that tests only for equality, since an order would depend on the collation."""
        if len(results) <= _MOST_TESTS or not splits:
            return self._one_by_one(value, results)
        places = range(sorted(map(len, results))[len(results) // 2] or 1)
        at = max(places, key=lambda at: len({key[at : at + 1] for key in results}))
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for key, result in results.items():
            groups[key[at : at + 1]][key] = result
        inner = {one: self._by_characters(value, own, splits - 1) for one, own in groups.items()}
        return self._one_by_one(f"SUBSTR({value}, {at + 1}, 1)", inner)


@cache
def _translated(template: str, dialect: str) -> str:
    """The template is in SQLGlot's own dialect, and has one argument."""
    return sqlglot.parse_one(template.format("argument")).sql(dialect).replace("argument", "{0}")


def _gap(parts: Sequence[str]) -> str:
    return " " if sum(map(len, parts)) < _SHORT_LINE else "\n      "


def _grouped(items: Sequence[str], combined: Callable[[Sequence[str]], str]) -> str:
    while len(items) > 1:
        groups = (items[at : at + _MOST_OPERANDS] for at in range(0, len(items), _MOST_OPERANDS))
        items = [combined(some) if len(some) > 1 else some[0] for some in groups]
    return items[0]
