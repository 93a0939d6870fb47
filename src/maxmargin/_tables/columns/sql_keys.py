"""A category's cells as its keys in SQL, however the database stores them.

SQL has no portable way to normalise text. So it folds what every database folds alike, and then
looks up those spellings of the levels that this leaves apart from their keys.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from maxmargin._models.sql.cells import HARD_SPACE, SPACES, is_mark, lowered, moment, trimmed
from maxmargin._readers.cells.codes import TYPESET
from maxmargin._tables.columns.cells import MISSING

if TYPE_CHECKING:
    from maxmargin._models.sql.query import Query

# What a program that loads a table may have turned into booleans.
_BOOLEANS = ("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n")
_DIGITS = "'0123456789'"
_NUMERAL = re.compile(r"[-+]*[0-9]+\.?[0-9]*")
_SHORTEST_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_FLOAT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?")
_TICK = 5e-7  # seconds: half of the least step between two stored dates
_FEWEST_DIGITS, _MOST_DIGITS = 15, 17  # that a database gives a float as text


def keys_in_sql(
    query: "Query", column: str, spellings: Mapping[str, str], marks: Collection[str]
) -> str:
    """`spellings` has the key of each. An unseen level becomes a text that is no key."""
    spellings = {one: key for one, key in spellings.items() if key != MISSING}
    keys, letters = set(spellings.values()), set("".join(spellings.values()))
    folds = dict.fromkeys(SPACES, "") | {a: b for a, b in TYPESET.items() if b in letters}
    cell = query.column(column)
    text = query.let("text", _as_written(query, cell, keys))
    folded = f"LOWER({text})"
    for old, new in folds.items():
        folded = f"REPLACE({folded}, {query.text(old)}, {query.text(new)})"
    is_gap = is_mark(query, text, [*marks, ""])
    key = query.let("key", query.case([(is_gap, query.text(MISSING))], folded))

    aliases, otherwise = _aliases(spellings, keys, str.maketrans(folds | {HARD_SPACE: ""})), key
    if numerals := set(filter(_NUMERAL.fullmatch, keys)):
        # 0117 is a key only beside 117. Such codes are matched as they stand.
        codes = sorted(one for one in numerals if not _SHORTEST_NUMERAL.fullmatch(one))
        aliases = {f"{one}.0": one for one in codes if "." not in one} | aliases
        aliases, otherwise = aliases | {one: one for one in codes}, _shortest(query, key)
    if instants := _instants(spellings):
        otherwise = _by_instant(query, text, instants, otherwise)
    found = query.lookup(key, {one: query.text(own) for one, own in aliases.items()}, otherwise)
    return key if found == key else query.let("level", found)


def _as_written(query: "Query", cell: str, keys: set[str]) -> str:
    """The cell as text. A boolean becomes the level that it was loaded from."""
    pairs = [pair for pair in _BOOLEANS if not keys.isdisjoint(pair)]
    if not keys.isdisjoint("01"):  # which is how SQLite stores booleans
        pairs = [("1", "0")] * (keys <= {"0", "1"})
    if not pairs:
        return trimmed(query, cell)
    words = max(pairs, key=lambda pair: len(keys.intersection(pair)))
    branches = zip(("'true'", "'false'"), map(query.text, words), strict=True)
    return query.case(branches, trimmed(query, cell), of=query.dialect.truth.format(cell))


def _aliases(spellings: Mapping[str, str], keys: set[str], folds: dict[int, str]) -> dict[str, str]:
    """The key of each text that the query's folding may leave, unless that is in doubt."""
    claims: dict[str, set[str]] = {}
    for spelling, key in spellings.items():
        for form in _other_forms(spelling):
            for text in lowered(form):
                claims.setdefault(text.translate(folds), set()).add(key)
    certain = {text: min(own) for text, own in claims.items() if len(own) == 1}
    return {text: certain[text] for text in sorted(certain.keys() - keys)}


def _other_forms(spelling: str) -> Iterator[str]:
    """As people vary it, and as databases print the value that they have made of it."""
    yield spelling
    if not spelling.isascii():
        for case in str, str.lower, str.upper, str.title, str.capitalize, str.swapcase:
            if _caseless(other := case(spelling)) == _caseless(spelling):  # SS is not ß
                yield from (unicodedata.normalize(form, other) for form in ("NFC", "NFD"))
    elif _FLOAT.fullmatch(spelling):
        value = float(spelling)
        is_short = len(repr(value)) <= _FEWEST_DIGITS and "e" not in repr(value)
        if not (is_short and _NUMERAL.fullmatch(spelling)):
            yield repr(value)
            for printed in f"{value:.{_FEWEST_DIGITS}g}", f"{value:.{_MOST_DIGITS}g}":
                yield from (printed, re.sub(r"^(-?\d+)(?=e|$)", r"\1.0", printed))
    elif time := re.fullmatch(r"(\d\d?:\d\d)(:\d\d)?", spelling):
        yield from (f"{time[1]:0>5}{time[2] or ':00'}{end}" for end in ("", ".000", ".000000"))


def _caseless(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _instants(spellings: Mapping[str, str]) -> dict[float, str]:
    """The key of each level that is a date, by its seconds since 1970, unless that is in doubt."""
    claims: dict[float, set[str]] = {}
    for spelling in filter(_MOMENT.fullmatch, spellings):
        with suppress(ValueError):
            when = datetime.fromisoformat(spelling)
            seconds = when.replace(tzinfo=when.tzinfo or UTC).timestamp()
            claims.setdefault(seconds, set()).add(spellings[spelling])
    return {seconds: min(own) for seconds, own in sorted(claims.items()) if len(own) == 1}


def _by_instant(query: "Query", text: str, instants: Mapping[float, str], otherwise: str) -> str:
    """A database prints a stored date in a form and a time zone of its own."""
    iso = moment(query, text)
    is_moment, seconds = query.dialect.is_moment.format(iso), query.dialect.seconds.format(iso)
    seconds = query.let("seconds", query.case([(is_moment, seconds)]))
    keys = (
        query.case([(f"ABS({seconds} - {query.number(at)}) < {_TICK}", query.text(key))])
        for at, key in instants.items()
    )
    cuts = [at - _TICK for at in instants][1:]
    return f"COALESCE({query.between(seconds, cuts, list(keys))}, {otherwise})"


def _shortest(query: "Query", text: str) -> str:
    """+01.50 becomes 1.5, and what is no numeral stays. As a float, a long ID would lose digits."""
    unsigned = f"LTRIM({text}, '+-')"
    between = f"TRIM({unsigned}, {_DIGITS})"
    is_numeral = f"{between} IN ('', '.') AND LTRIM({unsigned}, {_DIGITS}) <> {unsigned}"
    cut = query.case([("'.'", f"RTRIM(RTRIM({text}, '0'), '.')")], text, of=between)
    digits = f"LTRIM({cut}, '+-0')"
    sign = query.case([("'-'", "'-'")], "''", of=f"SUBSTR({text}, 1, 1)")
    zero = query.case([(f"SUBSTR({digits}, 1, 1) IN ('', '.')", "'0'")], "''")
    return query.case([(is_numeral, f"{sign} || {zero} || {digits}")], text)
