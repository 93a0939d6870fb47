"""A column's cells as numbers or as days, whether the database stores them as such or as text.

A gap is NULL. Any other cell that cannot be read stops the query, as it would stop `predict`.
"""

import math
import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from maxmargin._wording import quoted

if TYPE_CHECKING:
    from maxmargin._models.sql.query import Query

SPACES = " \t\n\r"
HARD_SPACE = "\xa0"
_SECONDS_IN_A_DAY = 86_400.0


def trimmed(query: "Query", cell: str) -> str:
    """As text, which is empty for NULL. TRIM gets only ASCII, since it may go byte by byte."""
    text = f"REPLACE(COALESCE({query.as_text(cell)}, ''), {query.text(HARD_SPACE)}, ' ')"
    return f"TRIM({text}, {query.text(SPACES)})"


def lowered(text: str) -> set[str]:
    """What LOWER may make of it: SQLite folds only ASCII, and others go letter by letter."""
    return {text.lower(), text.encode().lower().decode(), "".join(one.lower()[0] for one in text)}


def is_mark(query: "Query", text: str, marks: Iterable[str]) -> str:
    forms = {form for mark in marks for case in (mark, mark.upper()) for form in lowered(case)}
    return f"LOWER({text}) IN {query.texts(forms)}"


def numbers(
    query: "Query",
    column: str,
    marks: Collection[str] = (),
    gap_numbers: Collection[float] = (),
    groups_by_points: bool = False,
) -> str:
    """NULL is a gap if the empty text is among the marks."""
    cell = query.column(column)
    value, text = query.dialect.number.format(cell), trimmed(query, cell)
    if finite := sorted(filter(math.isfinite, gap_numbers)):
        value = query.case(
            [(f"{value} IN ({', '.join(map(query.number, finite))})", "NULL")], value
        )
    branches = [(query.dialect.is_number.format(cell), value)]
    if groups_by_points:  # the model reads 1.200 as 1200, and the database would not
        is_grouped = (
            f"{query.dialect.is_text.format(cell)} AND SUBSTR({text}, LENGTH({text}) - 3, 1) = '.'"
        )
        branches.insert(0, (is_grouped, _failure(query, column, "plain number", cell)))
    if marks:
        infinite = [str(one) for one in gap_numbers if math.isinf(one)]
        spelled = [*marks, "-nan", *infinite, *(f"{one}inity" for one in infinite)]
        branches.append((is_mark(query, text, spelled), "NULL"))
    return query.let("number", query.case(branches, _failure(query, column, "finite number", cell)))


def moment(query: "Query", text: str) -> str:
    """Text as the dialect's `is_moment` and `seconds` take it."""
    text = f"UPPER({text})"
    for old, new in (" UTC", "Z"), (" +", "+"), (" -", "-"):
        text = f"REPLACE({text}, '{old}', '{new}')"
    text = query.let("moment", text)
    mended = query.dialect.moment.format(text)
    return text if mended == text else query.let("moment", mended)


def days(query: "Query", column: str, marks: Collection[str]) -> str:
    """Since 1970."""
    text = moment(query, trimmed(query, query.column(column)))
    dates = [mark for mark in marks if re.fullmatch(r"\d{4}-\d\d-\d\d", mark)]
    seconds = query.dialect.seconds.format(text)
    branches = [
        (is_mark(query, text, [*marks, *(f"{date} 00:00:00" for date in dates)]), "NULL"),
        (query.dialect.is_moment.format(text), f"({seconds}) / {query.number(_SECONDS_IN_A_DAY)}"),
    ]
    return query.let("days", query.case(branches, _failure(query, column, "ISO date", text)))


def _failure(query: "Query", column: str, noun: str, cell: str) -> str:
    message = query.text(f"Column {quoted(column)} holds what is no {noun}: ".replace("'", '"'))
    return query.dialect.failure.format(f"{message} || COALESCE({query.as_text(cell)}, 'NULL')")
