"""From a call's arguments to what the lower layers take, and from their messages back again."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from typing import Any, TypeAlias

from maxmargin._forks import polars_works
from maxmargin._messages import Either, Message, Part, Setting, gathered_warnings
from maxmargin._readers.sources import DataSource, open_data
from maxmargin._readers.tables.listed_tables import is_frame
from maxmargin._readers.tables.reading import (
    read_frame,
    read_listed,
    read_table,
    table_batches,
)
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._tables.columns.kind import Role
from maxmargin._tables.columns.roles import ROLES
from maxmargin._wording import listed, quoted

# One mark, several, or either of those by column.
Marks: TypeAlias = str | float | Iterable[str | float] | Mapping[Any, Any] | None

# The settings that have another name among an estimator's parameters.
RENAMED = {"folds": "cv", "jobs": "n_jobs", "seed": "random_state"}
NEGATED = {"no_intercept": "fit_intercept", "no_shuffle": "shuffle"}
_SETTINGS = {parameter: name for name, parameter in (RENAMED | NEGATED).items()}


@contextmanager
def opened(data: Any) -> Iterator[Any]:
    """A path as a `DataSource`, and anything else as it is."""
    if isinstance(data, str | os.PathLike):
        with open_data(data) as source:
            yield source
    else:
        yield data


def table_of(data: Any, options: TableOptions, expected: Sequence[str] | None = None) -> TextTable:
    """A path's or a frame's. The commands give a source that is open."""
    with opened(data) as source:
        if isinstance(source, DataSource):
            return read_table(source, options, expected)
        return read_frame(source, options)


def batches_of(data: Any, options: TableOptions, expected: Sequence[str]) -> Iterator[TextTable]:
    """As `table_of`, but a file comes in bounded pieces, and other rows also do after a fork."""
    with opened(data) as source:
        if isinstance(source, DataSource):
            yield from table_batches(source, options, expected)
        elif is_frame(source) and polars_works():
            yield read_frame(source, options)
        else:
            yield read_listed(source, options)


def named_columns(**parts: object) -> dict[str, str]:
    """Those of a later table's time and weight that were given."""
    return {part: name for part, one in parts.items() if (name := name_of(one)) is not None}


def options_of(missing: Marks, not_missing: Marks, sheet: object, **others: Any) -> TableOptions:
    skip = others["skip"]
    if skip is not None and (type(skip) is not int or skip < 0):
        raise ValueError(Message(Setting("skip"), f" must be a number of lines, not {skip!r}."))
    for name in "header", "quoting", "decimal_comma", "day_first":
        if not isinstance(others[name], bool | None):  # pandas's header=0 would mean the opposite
            raise ValueError(
                Message(Setting(name), f" must be True or False, not {others[name]!r}.")
            )
    return TableOptions(
        sheet=name_of(sheet), missing=_marks(missing), not_missing=_marks(not_missing), **others
    )


def name_of(column: object) -> str | None:
    """A name or a position, as the command line would give it."""
    if isinstance(column, Sized) and not isinstance(column, str | tuple):
        raise TypeError(
            f"Give one column by its name or position, not as {type(column).__name__}. Values that "
            "the table lacks must first become a column of it."
        )
    return None if column is None else str(column)


def roles_of(roles: Mapping[Any, str] | None) -> dict[str, Role]:
    if not isinstance(roles, Mapping | None):
        raise TypeError(f"roles must be a dict such as {{'zip': 'category'}}, not {roles!r}.")
    for column, role in (roles or {}).items():
        if role not in ROLES:
            problem = f" gives {quoted(column)} the role {role!r}. Use one of {listed(ROLES)}."
            raise ValueError(Message(Setting("roles"), problem))
    return {str(column): role for column, role in (roles or {}).items()}


def directions_of(monotone: Mapping[Any, str] | None) -> dict[str, str]:
    if not isinstance(monotone, Mapping | None):
        raise TypeError(f"monotone must be a dict such as {{'debt': 'up'}}, not {monotone!r}.")
    return {str(column): word for column, word in (monotone or {}).items()}


def switch(name: str, value: object) -> bool:
    """A list of columns would be true, and so pass for all of them."""
    if isinstance(value, Sized):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _marks(marks: Marks) -> tuple[str, ...]:
    if isinstance(marks, Mapping):
        return tuple(f"{column}={mark}" for column, own in marks.items() for mark in _marks(own))
    if isinstance(marks, Iterable) and not isinstance(marks, str):
        return tuple(map(str, marks))
    return () if marks is None else (str(marks),)


@contextmanager
def naming_settings() -> Iterator[None]:
    """Word an error for a call whose arguments are the flags, and not an estimator's parameters."""
    try:
        yield
    except ValueError as error:
        if error.args and isinstance(error.args[0], Message):
            error.args = (_reworded(error.args[0]),)
        raise


def _reworded(part: Part) -> Part:
    if isinstance(part, Message):
        return Message(*map(_reworded, part.parts))
    if isinstance(part, Either):
        return _reworded(part.shell)
    if isinstance(part, Setting) and (name := _SETTINGS.get(part.name)):
        is_opposite = name in NEGATED and part.value is not ...
        return Setting(name, not part.value if is_opposite else part.value)
    return part


@contextmanager
def warning_the_caller() -> Iterator[list[Warning]]:
    """Give the block's warnings when it ends, at the user's line. The list then holds them."""
    with gathered_warnings() as gathered:
        yield gathered
    for warning in gathered:
        warnings.warn(warning, stacklevel=4)  # past this, contextlib and the public function
