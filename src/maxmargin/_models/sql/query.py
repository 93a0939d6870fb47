"""One SELECT, as a chain of steps that each name values for the next."""

import re
from typing import NamedTuple

from maxmargin._messages import Message, Setting
from maxmargin._models.sql.dialects import SQLITE, Dialect
from maxmargin._models.sql.expressions import Expressions
from maxmargin._models.sql.names import input_names, output_names

# Until the query is written, an expression refers to a value by its place. No user's text can look
# like this, since `Expressions.text` writes NUL as its code.
_REFERENCE = re.compile("\0([0-9]+)\0")


class _Value(NamedTuple):
    name: str
    expression: str
    uses: set[int]
    step: int  # 0 for a column of the table


class Written(NamedTuple):
    sql: str
    table: str  # quoted, like the next two
    schema: str  # or empty
    inputs: dict[str, str]  # the columns that it reads, by the model's names for them


class Query(Expressions):
    """Each value goes in the earliest step that can compute it. Any that is not used is dropped."""

    def __init__(self, dialect: Dialect, table: list[str], is_stand_in: bool = False) -> None:
        """A stand-in for the query of another database numbers its columns."""
        super().__init__(dialect)
        self._table, self._is_stand_in = table, is_stand_in
        self._values: list[_Value] = []

    def column(self, name: str) -> str:
        """A column of the table. Only `let` may take an expression that holds one."""
        return self._added(_Value(name, "", set(), 0))

    def let(self, noun: str, expression: str) -> str:
        """A value that is computed once, however often it is used."""
        uses = _used_by(expression)
        step = 1 + max((self._values[one].step for one in uses), default=0)
        return self._added(_Value(f"{noun}_{len(self._values)}", expression, uses, step))

    def select(self, ids: list[str], answers: list[tuple[str, str]]) -> Written:
        """The answers are pairs of a name and an expression."""
        results = [self.let("id", self.column(name)) for name in ids] + [one for _, one in answers]
        steps, read = self._steps(_used_by("".join(results)))
        self._check_width(max(len(results), len(read), *map(len, steps)))
        columns = [self._values[one].name for one in read]
        if self._is_stand_in:
            inputs = {name: f"input_{j}" for j, name in enumerate(columns)}
            names = [f"output_{j}" for j in range(len(results))]
        else:
            inputs = input_names(columns, self.dialect)
            names = output_names(ids, [name for name, _ in answers], self.dialect)
        inputs = {column: self.name(name) for column, name in inputs.items()}

        def written(reference: re.Match[str]) -> str:
            name, _, _, step = self._values[int(reference[1])]
            # Unless it is qualified, SQLite takes the name of an absent column for a text.
            return name if step else f"t.{inputs[name]}"

        def selection(items: list[str], source: str) -> str:
            listed = _REFERENCE.sub(written, ",\n    ".join(items))
            return f"  SELECT\n    {listed}\n  FROM {source}"

        path = list(map(self.name, self._table))
        stem = "stage" if self._table[-1].lower().startswith("step") else "step"
        source, parts = f"{'.'.join(path)} AS t", []
        for step, places in enumerate(steps, start=1):
            values = (self._values[place] for place in places)
            items = [f"{v.expression} AS {v.name}" if v.step == step else v.name for v in values]
            body = f"{selection(items, source)} {self.dialect.fence}".rstrip()
            parts.append(f"{stem}_{step} AS (\n{body}\n)")
            source = f"{stem}_{step}"
        items = [f"{one} AS {self.name(name)}" for one, name in zip(results, names, strict=True)]
        sql = f"WITH {', '.join(parts)}\n{selection(items, source)}\n"
        self._check_length(len(sql))
        return Written(sql, ".".join(path), "".join(path[-2:-1]), inputs)

    def _added(self, value: _Value) -> str:
        self._values.append(value)
        return f"\0{len(self._values) - 1}\0"

    def _steps(self, needed: set[int]) -> tuple[list[list[int]], list[int]]:
        """The values that each step computes or passes on, and the columns that the first reads."""
        steps = []
        for step in range(max(self._values[one].step for one in needed), 0, -1):
            steps.append(sorted(needed))
            own = {one for one in needed if self._values[one].step == step}
            needed = (needed - own).union(*(self._values[one].uses for one in own))
        return steps[::-1], sorted(needed)

    def _check_width(self, width: int) -> None:
        if width > (most := self.dialect.most_columns):
            whose = self.dialect.title if most < SQLITE.most_columns else "an SQL export"
            problem = f"The query needs {width:,} columns at once, and the limit for {whose} is "
            raise too_large(f"{problem}{most:,}.")

    def _check_length(self, length: int) -> None:
        if (most := self.dialect.most_characters) and length > most:
            problem = f"The query has {length:,} characters, and {self.dialect.title} allows "
            raise too_large(f"{problem}{most:,}.")


def too_large(problem: str) -> ValueError:
    cure = " Fit the model with fewer columns or classes, or use "
    return ValueError(Message(problem, cure, Setting("format", "onnx"), "."))


def _used_by(expression: str) -> set[int]:
    return set(map(int, _REFERENCE.findall(expression)))
