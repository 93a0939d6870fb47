"""The names of a table and of its columns, as far as a database can hold them."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from itertools import count

from maxmargin._messages import Message, Setting
from maxmargin._models.sql.dialects import BIGQUERY, Dialect
from maxmargin._wording import printable, quoted

_PART = r'"(?:[^"]|"")+"|[^.]+'
_WORD_CATEGORIES = "L", "M", "N", "Pc", "Pd", "Zs"  # of Unicode
_LISTED = 3


def table_path(table: str, dialect: Dialect) -> list[str]:
    """Points part a schema from its table, except within double quotes. All else is the name."""
    if dialect is BIGQUERY:
        table = table.strip("`")  # as its console copies the name
    parts = re.findall(rf"(?:{_PART})(?=\.|\Z)", table)
    if not 0 < len(parts) <= dialect.most_table_parts or ".".join(parts) != table:
        problem = (
            f" must be a name, or up to {dialect.most_table_parts} with points between them, not "
            f"{quoted(table)}. Put double quotes around a name that holds a point."
        )
        raise ValueError(Message(Setting("table"), problem))
    if "\0" in table or (dialect is BIGQUERY and re.search(r"[`\\\x00-\x1f]", table)):
        raise ValueError(f"{dialect.title} can have no table named {quoted(table)}.")
    return [one[1:-1].replace('""', '"') if re.fullmatch('(?s)".+"', one) else one for one in parts]


def input_names(columns: Iterable[str], dialect: Dialect) -> dict[str, str]:
    """What the database calls each column of the table."""
    names = {column: _held(column, dialect) for column in columns}
    owners: dict[bytes, str] = {}
    for column, name in names.items():
        if "\0" in name or not name:
            raise ValueError(
                f"{dialect.title} can have no column named {quoted(column)}. Rename it, and fit "
                "again."
            )
        if (other := owners.setdefault(_compared(name, dialect), column)) != column:
            raise ValueError(
                f"{dialect.title} cannot tell the columns {quoted(other)} and {quoted(column)} "
                "apart. Rename one, and fit again."
            )
    _tell_of_changes(names.items(), dialect, "reads")
    return names


def output_names(ids: list[str], answers: list[str], dialect: Dialect) -> list[str]:
    """As `predict` names them, but with a number after any that would pass for an earlier one."""
    taken = {_compared(name, dialect) for name in answers}
    wanted = [f"input_{name}" if _compared(name, dialect) in taken else name for name in ids]
    wanted, names, taken = list(map(printable, wanted + answers)), [], set()
    for one in wanted:
        forms = (_held(one, dialect, f"_{number}" * (number > 1)) for number in count(1))
        names.append(name := next(one for one in forms if _compared(one, dialect) not in taken))
        taken.add(_compared(name, dialect))
    _tell_of_changes(zip(wanted, names, strict=True), dialect, "returns")
    return names


def _held(name: str, dialect: Dialect, ending: str = "") -> str:
    if signs := dialect.signs_in_names:
        name = "".join(
            one if one in signs or unicodedata.category(one).startswith(_WORD_CATEGORIES) else "_"
            for one in name
        )
    if dialect.name_bytes:
        name = name.encode()[: dialect.name_bytes - len(ending)].decode(errors="ignore")
    return name + ending


def _compared(name: str, dialect: Dialect) -> bytes:
    """SQLite and DuckDB fold the case of ASCII alone."""
    return name.encode().lower() if dialect.folds_case else name.encode()


def _tell_of_changes(names: Iterable[tuple[str, str]], dialect: Dialect, verb: str) -> None:
    if changes := [f"{quoted(old, 80)} as {quoted(new, 80)}" for old, new in names if old != new]:
        more = f" and {len(changes) - _LISTED:,} more" * (len(changes) > _LISTED)
        warnings.warn(
            f"{dialect.title} cannot keep every name, so the query {verb} "
            f"{', '.join(changes[:_LISTED])}{more}.",
            stacklevel=2,
        )
