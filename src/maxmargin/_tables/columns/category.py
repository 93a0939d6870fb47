"""A column of levels, each with a weight of its own."""

import re
from collections.abc import Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from maxmargin._lazy import lazy
from maxmargin._models.model_file.shapes import are_distinct_words, are_words, picks_from
from maxmargin._readers.cells.missing import marks_of
from maxmargin._readers.tables.listed_tables import table_of_values
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.columns.cells import ID, MISSING, Cells, TrainingCells, codes_of, places_of
from maxmargin._tables.columns.kind import (
    EXAMPLES,
    Block,
    Encoder,
    Feature,
    Lesson,
    Nodes,
    Terms,
    consecutive,
)
from maxmargin._tables.columns.leaks import neighbours_agree
from maxmargin._tables.columns.scales import Marks, Scale, seen_elsewhere
from maxmargin._tables.columns.sql_keys import keys_in_sql
from maxmargin._types import Floats, Indices
from maxmargin._wording import counted

if TYPE_CHECKING:
    from maxmargin._models.onnx.graph import Graph
    from maxmargin._models.sql.query import Query

MISSING_LEVEL = "(missing)"
# In a category of more levels than this, a level of fewer rows than that gets no weight.
_FEW_LEVELS = 50
_LEAST_LEVEL_ROWS = 5
# A date, with a time's digits apart from any zeros at its end. A key has no spaces.
_MOMENT = re.compile(r"^(\d{4}-\d\d-\d\d)t?([\d:.]{0,18}?)[0:.]{0,18}(?=$|[-+])")
_FRACTION = re.compile(r"(?a)-?\d+(?:\.\d+|(?:\.\d+)?e[-+]\d+)")


@dataclass(frozen=True)
class OneHot(Encoder["Category"]):
    section = "categories"
    levels: list[Indices]  # for each category, the codes that have a column

    @classmethod
    def learn(cls, features: list["Category"], stack: Indices, lesson: Lesson) -> Self:
        counts = lesson.counts
        return cls(features, [_common_levels(codes, counts) for codes in stack.T])

    @property
    def width(self) -> int:
        return sum(map(len, self.levels))

    @property
    def filled(self) -> int:
        return len(self.levels)

    @lazy
    def _lookup(self) -> tuple[Indices, Indices]:
        """One table of every code's column or -1, and where each category's code 0 is in it."""
        starts = np.cumsum([1, *(len(one.keys) + 1 for one in self.features)])
        kept = [start + codes for start, codes in zip(starts[:-1], self.levels, strict=True)]
        column_of = np.full(starts[-1], -1)
        column_of[np.concatenate(kept)] = np.arange(self.width)
        return column_of, starts[:-1]

    def products(self, stack: Indices, coef: Floats) -> Floats:
        column_of, starts = self._lookup
        if not coef.size:
            return np.zeros((len(stack), len(coef)))
        columns = column_of[np.add(stack, starts, order="C")]
        return np.array([np.where(columns < 0, 0.0, own[columns]).sum(axis=1) for own in coef]).T

    def parts(self, stack: Indices, coef: Floats, scores: Indices) -> Floats:
        column_of, starts = self._lookup
        if not coef.size:
            return np.zeros(stack.shape)
        columns = column_of[stack + starts]
        return np.where(columns < 0, 0.0, coef[scores[:, None], columns])

    def encode(self, stack: Indices) -> list[Any]:
        column_of, starts = self._lookup
        columns = column_of.astype(sparse.get_index_dtype(maxval=stack.size))[stack + starts]
        has_column = columns >= 0
        ends = np.append(0, has_column.sum(axis=1).cumsum()).astype(columns.dtype)
        parts = np.ones(ends[-1]), columns[has_column], ends
        return [sparse.csr_array(parts, shape=(len(stack), self.width))]

    def readings(self, stack: Indices) -> dict[str, Indices]:
        return {one.name: codes for one, codes in zip(self.features, stack.T, strict=True)}

    def blocks(self) -> list[Block]:
        pairs = zip(self.features, self.levels, strict=True)
        return consecutive(self.features, [[one.levels[k] for k in kept] for one, kept in pairs])

    def is_sound(self) -> bool:
        pairs = zip(self.features, self.levels, strict=True)
        return all(picks_from(kept, len(one.keys)) for one, kept in pairs)

    def onnx(self, graph: "Graph", coef: Floats, options: TableOptions, read: Set[str]) -> Nodes:
        nodes = Nodes([], [], {})
        for category, kept, block in zip(self.features, self.levels, self.blocks(), strict=True):
            unmatched, known = len(category.keys), category.spellings(options)
            weights = np.zeros((unmatched + 1, len(coef)))
            weights[kept] = coef[:, block.columns].T
            code = graph(
                "LabelEncoder",
                graph.input(category.name, object),
                domain="ai.onnx.ml",
                keys_strings=list(known),
                values_int64s=list(known.values()),
                default_int64=unmatched,
            )
            nodes.products.append(graph("Gather", weights, code))
            nodes.misses.append(graph("Equal", code, unmatched))
            nodes.readings[category.name] = code
        return nodes

    def sql(self, query: "Query", coef: Floats, options: TableOptions) -> Terms:
        terms = Terms([], {})
        for one, kept, block in zip(self.features, self.levels, self.blocks(), strict=True):
            spellings = {word: one.keys[code] for word, code in one.spellings(options).items()}
            key = keys_in_sql(query, one.name, spellings, marks_of(one.name, options))
            tables = (
                {one.keys[kept[k]]: query.number(weights[k]) for k in np.flatnonzero(weights)}
                for weights in coef[:, block.columns]
            )
            zero = query.number(0.0)
            terms.products.append([query.lookup(key, own, zero) if own else "" for own in tables])
            terms.readings[one.name] = key
        return terms


@dataclass(frozen=True)
class Category(Feature):
    """Its values are codes: positions in `keys`, or -1 for an unseen level."""

    role = "category"
    encoder = OneHot
    name: str
    keys: list[str]  # from `keys_of`
    levels: list[str]  # each key's commonest spelling
    aliases: list[str]  # the training table's other spellings

    @property
    def has_gaps(self) -> bool:  # type: ignore[override]
        return MISSING in self.keys

    @classmethod
    def suits(cls, cells: TrainingCells) -> bool:
        return cells.holds == "words"

    @classmethod
    def why_ignored(cls, cells: TrainingCells) -> str:
        return super().why_ignored(cells) or (ID if cells.seldom_alike else "")

    @classmethod
    def of(cls, cells: TrainingCells) -> tuple[Self, Indices]:
        counts = cells.spelling_counts()
        levels: dict[str, str] = {}
        for key, word in sorted(counts, key=lambda pair: (pair[0], -counts[pair], pair[1] or "")):
            levels.setdefault(key, MISSING_LEVEL if word is None else word)
        while list(levels.values()).count(levels.get(MISSING, MISSING)) > 1:
            levels[MISSING] = f"({levels[MISSING]})"  # a real level is spelled as a gap is
        aliases = sorted({word for _, word in counts if word}.difference(levels.values()))
        category = cls(cells.name, list(levels), list(levels.values()), aliases)
        return category, category.read(cells)

    def teaches(self, values: Indices, counts: Floats | None) -> bool:
        return len(_common_levels(values, counts)) > 0

    def gives_away(self, values: Indices, labels: Indices) -> bool:
        return neighbours_agree(values, labels, ordered=False)

    def read(self, cells: Cells) -> Indices:
        keys = cells.keys_among(self._places)
        codes = codes_of(keys, self._places)
        if self._printed and len(unseen := np.flatnonzero(codes < 0)):
            texts = keys.to_list()
            found = {key: self._printed.get(_as_stored(key), -1) for key in set(texts)}
            codes = codes.copy()
            codes[unseen] = [found[texts[row]] for row in unseen]
        return codes

    @lazy
    def _places(self) -> dict[str, int]:
        return places_of(self.keys)

    @lazy
    def _printed(self) -> dict[str, int]:
        """The levels that are dates or fractions, which each library prints in its own way."""
        own = (key for key in self.keys if _MOMENT.match(key) or _FRACTION.fullmatch(key))
        return {_as_stored(key): self._places[key] for key in own}

    def gaps(self, cells: Cells, values: Indices) -> int:
        if self.has_gaps:
            return int(np.count_nonzero(values == self.keys.index(MISSING)))
        return super().gaps(cells, values) if (values < 0).any() else 0

    def strangers(self, cells: Cells, values: Indices) -> tuple[int, list[str]]:
        if (values >= 0).all():
            return 0, []
        unseen = cells.words.filter(values < 0).drop_nulls()
        return len(unseen), unseen.unique(maintain_order=True).to_list()[: EXAMPLES + 1]

    def strangeness(self, examples: str) -> str:
        return f"with a category unseen in training, which adds nothing to the score: {examples}."

    @property
    def scales(self) -> list[Scale]:
        apart = self.has_gaps  # whose key sorts first
        phrase = "of the rows are {}"
        return [Scale("level", phrase, "(unseen)", levels=self.levels, is_first_apart=apart)]

    def as_if_new(self, values: Indices, groups: Indices, counts: Floats) -> Indices:
        """So the share of unseen levels is Good and Turing's estimate."""
        return np.where(seen_elsewhere(Marks(values), groups, counts) > 0.5, values, -1)

    @property
    def extent(self) -> str:
        return counted(len(self.keys) - self.has_gaps, "level")

    def names(self, labels: list[str]) -> list[str]:
        return [f"{self.name} = {label}" for label in labels]

    def is_sound(self) -> bool:
        spelled = are_words(self.levels) and are_words(self.aliases)
        return spelled and are_distinct_words(self.keys) and len(self.keys) == len(self.levels)

    def spellings(self, options: TableOptions) -> dict[str, int]:
        """An export matches text exactly, so it gets the code of each likely spelling."""
        seen = [*self.levels, *self.aliases, "", "NaN", *marks_of(self.name, options)]
        spellings = sorted({form(one) for one in seen for form in (str, str.lower, str.upper)})
        table = table_of_values({"cell": spellings}, "the levels")
        codes = self.read(Cells(table, "cell", options.renamed({self.name: "cell"})))
        return {one: code for one, code in zip(spellings, codes.tolist(), strict=True) if code >= 0}

    def cases(self, options: TableOptions) -> list[Any]:
        return [*self.spellings(options), "an unseen level"]


def _as_stored(key: str) -> str:
    return f"{float(key):.14e}" if _FRACTION.fullmatch(key) else _MOMENT.sub(r"\1\2", key)


def _common_levels(codes: Indices, counts: Floats | None) -> Indices:
    """Those that get a weight."""
    rows = np.bincount(codes, counts)
    return np.flatnonzero(rows >= (_LEAST_LEVEL_ROWS if len(rows) > _FEW_LEVELS else 1))
