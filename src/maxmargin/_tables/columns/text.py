"""A column of free text, as the tf-idf of its words."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

import numpy as np
import polars as pl
from scipy import sparse

from maxmargin._lazy import lazy
from maxmargin._messages import Message, Setting
from maxmargin._models.model_file.shapes import are_distinct_words, is_finite, picks_from
from maxmargin._readers.cells.listed import lengths_of
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.columns.cells import Cells, TrainingCells, codes_of, places_of
from maxmargin._tables.columns.kind import (
    Block,
    Encoder,
    Feature,
    Lesson,
    Nodes,
    Terms,
    consecutive,
)
from maxmargin._tables.columns.leaks import a_word_settles
from maxmargin._tables.columns.scales import Marks, Scale, seen_elsewhere
from maxmargin._types import Floats, Indices
from maxmargin._wording import counted, listed

if TYPE_CHECKING:
    from maxmargin._models.onnx.graph import Graph
    from maxmargin._models.sql.query import Query

# Chinese and Japanese put no space between words, so each of their characters counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
WORD = rf"[{_UNSPACED}\p{{Sc}}]|[\w&&[^{_UNSPACED}]]+"
_SPACED_RUN = rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+"

# A word of one row says nothing about any other.
_LEAST_ROWS = 2
_STRONGEST_WORDS = 10  # in each direction


@dataclass(frozen=True)
class TfIdf(Encoder["Text"]):
    """Its stack is a list, of each text's counts."""

    section = "texts"
    words: list[Indices]  # for each text, the words that have a column
    idfs: list[Floats]  # and their weights

    @staticmethod
    def stack(columns: list[sparse.csr_array], rows: int) -> list[sparse.csr_array]:
        return columns

    @staticmethod
    def unstack(stack: list[sparse.csr_array]) -> list[sparse.csr_array]:
        return stack

    @staticmethod
    def take(stack: list[sparse.csr_array], rows: Indices) -> list[sparse.csr_array]:
        return [counts[rows] for counts in stack]

    @classmethod
    def learn(cls, features: list["Text"], stack: list[sparse.csr_array], lesson: Lesson) -> Self:
        words, idfs = [], []
        rows = np.ones(len(lesson.labels)) if lesson.counts is None else lesson.counts
        for counts in stack:
            having = np.bincount(counts.indices, np.repeat(rows, np.diff(counts.indptr)))
            words.append(kept := np.flatnonzero(having >= _LEAST_ROWS))
            idfs.append(np.log((rows.sum() + 1) / (having[kept] + 1)) + 1.0)
        return cls(features, words, idfs)

    @property
    def width(self) -> int:
        return sum(map(len, self.words))

    @lazy
    def _column_of(self) -> list[Indices]:
        """For each text, every word's column or -1."""
        tables = [np.full(len(one.vocabulary), -1) for one in self.features]
        for table, kept in zip(tables, self.words, strict=True):
            table[kept] = np.arange(len(kept))
        return tables

    def _entries(self, stack: list[sparse.csr_array]) -> Iterator[tuple[Floats, Indices, Indices]]:
        """(1 + log count) idf, with each row scaled to length 1; then their rows and columns."""
        for counts, column_of, idf in zip(stack, self._column_of, self.idfs, strict=True):
            rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
            kept = column_of[counts.indices] >= 0
            rows, columns = rows[kept], column_of[counts.indices[kept]]
            values = (np.log(counts.data[kept]) + 1.0) * idf[columns]
            yield values / np.sqrt(np.bincount(rows, values**2))[rows], rows, columns

    def encode(self, stack: list[sparse.csr_array]) -> list[Any]:
        parts = []
        for (values, rows, columns), idf in zip(self._entries(stack), self.idfs, strict=True):
            shape = stack[0].shape[0], len(idf)
            ends = rows.searchsorted(np.arange(shape[0] + 1))
            kind = sparse.get_index_dtype(maxval=max(len(values), *shape))
            parts.append(sparse.csr_array((values, columns.astype(kind), ends.astype(kind)), shape))
        return parts

    def products(self, stack: list[sparse.csr_array], coef: Floats) -> Floats:
        total, start = np.zeros((len(coef), stack[0].shape[0])), 0
        for (values, rows, columns), idf in zip(self._entries(stack), self.idfs, strict=True):
            for sums, own in zip(total, coef[:, start : (start := start + len(idf))], strict=True):
                sums += np.bincount(rows, values * own[columns], len(sums))
        return total.T

    def parts(self, stack: list[sparse.csr_array], coef: Floats, scores: Indices) -> Floats:
        parts, start = np.zeros((len(self.idfs), len(scores))), 0
        for sums, (values, rows, columns), idf in zip(
            parts, self._entries(stack), self.idfs, strict=True
        ):
            sums += np.bincount(rows, values * coef[scores[rows], start + columns], len(sums))
            start += len(idf)
        return parts.T

    def blocks(self) -> list[Block]:
        pairs = zip(self.features, self.words, strict=True)
        labels = [[one.vocabulary[k] for k in kept] for one, kept in pairs]
        return consecutive(self.features, labels)

    def is_sound(self) -> bool:
        return all(
            picks_from(kept, len(text.vocabulary)) and is_finite(idf, len(kept))
            for kept, idf, text in zip(self.words, self.idfs, self.features, strict=True)
        )

    def onnx(self, graph: "Graph", coef: Floats, options: TableOptions, read: Set[str]) -> Nodes:
        self._refuse("ONNX")

    def sql(self, query: "Query", coef: Floats, options: TableOptions) -> Terms:
        self._refuse("SQL")

    def _refuse(self, export: str) -> NoReturn:
        names = listed([text.name for text in self.features])
        raise ValueError(
            Message(
                f"{export} cannot reproduce the tf-idf step of {names}: it has no operator that "
                "normalises text or splits it into words as the model does. Fit again with ",
                Setting("roles", {"COLUMN": "ignored"}),
                ", or serve this model with maxmargin.load.",
            )
        )


@dataclass(frozen=True)
class Text(Feature):
    """Its values are counts, with a column for each word of the vocabulary."""

    role = "text"
    encoder = TfIdf
    is_scalar = False
    itemised = True
    usual_variance = 4.0
    name: str
    vocabulary: list[str]
    has_gaps: bool

    @classmethod
    def suits(cls, cells: TrainingCells) -> bool:
        """Levels can be phrases, such as "Bank transfer (automatic)", but are few and repeat."""
        if cells.holds != "words" or cells.is_categorical:
            return False
        if 2 * len(cells.distinct) > min(cells.words.count(), cells.rows):  # they seldom repeat
            return mean_length(cells.distinct) >= 2.0
        return len(cells.distinct) > 100 and mean_length(cells.distinct) >= 4.0

    @classmethod
    def of(cls, cells: TrainingCells) -> tuple[Self, sparse.csr_array]:
        words = Words.of(cells.words)
        text = cls(cells.name, words.vocabulary(cells.counts), cells.words.has_nulls())
        return text, words.counts(text._places)

    def teaches(self, values: sparse.csr_array, counts: Floats | None) -> bool:
        return bool(values.nnz)

    def gives_away(self, values: sparse.csr_array, labels: Indices) -> bool:
        return a_word_settles(values, labels)

    def read(self, cells: Cells) -> sparse.csr_array:
        return Words.of(cells.words).counts(self._places)

    @lazy
    def _places(self) -> dict[str, int]:
        return places_of(self.vocabulary)

    @property
    def scales(self) -> list[Scale]:
        return [
            Scale("known words", "of the rows have a number of known words that is {}"),
            Scale("words", "of a row's words are {}", "(none known)", levels=self.vocabulary),
        ]

    def marks(self, values: sparse.csr_array) -> list[Marks]:
        known = np.diff(values.indptr)
        rows = np.append(_rows_of(values), np.flatnonzero(known == 0))
        words = np.append(values.indices, np.full(len(rows) - values.nnz, -1))
        return [Marks(known.astype(np.float64)), Marks(words, rows)]

    def as_if_new(
        self, values: sparse.csr_array, groups: Indices, counts: Floats
    ) -> sparse.csr_array:
        others = seen_elsewhere(Marks(values.indices, _rows_of(values)), groups, counts)
        known = values.copy()
        known.data[others < _LEAST_ROWS - 1e-6] = 0.0
        known.eliminate_zeros()
        return known

    @property
    def extent(self) -> str:
        return counted(len(self.vocabulary), "word")

    def names(self, labels: list[str]) -> list[str]:
        return [f"{self.name} has {label}" for label in labels]

    def shown(self, weights: Floats) -> Indices:
        order = super().shown(weights)
        raising, lowering = order[weights[order] > 0.0], order[weights[order] < 0.0]
        return np.append(raising[:_STRONGEST_WORDS], lowering[-_STRONGEST_WORDS:])

    def is_sound(self) -> bool:
        return are_distinct_words(self.vocabulary)


def _rows_of(counts: sparse.csr_array) -> Indices:
    """The row of each entry."""
    return np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))


class Words(NamedTuple):
    """Every word of a column, in order."""

    words: pl.Series
    ends: Indices  # where each row's words end, after a first 0

    @classmethod
    def of(cls, texts: pl.Series) -> "Words":
        lists = texts.fill_null("").str.normalize("NFKC").str.to_lowercase().str.extract_all(WORD)
        ends = np.append(0, np.cumsum(lengths_of(lists).to_numpy(), dtype=np.intp))
        return cls(lists.explode().drop_nulls(), ends)

    def vocabulary(self, counts: Floats | None = None) -> list[str]:
        """`counts` says how many rows each one stands for."""
        rows = np.repeat(np.arange(len(self.ends) - 1), np.diff(self.ends))
        pairs = pl.DataFrame({"word": self.words, "row": rows}).unique()
        pairs = pairs.with_columns(count=1.0 if counts is None else counts[pairs["row"].to_numpy()])
        shared = pairs.group_by("word").agg(pl.sum("count")).filter(pl.col("count") >= _LEAST_ROWS)
        return shared["word"].sort().to_list()

    def counts(self, vocabulary: Mapping[str, int]) -> sparse.csr_array:
        """A row for each text and a column for each word of the vocabulary."""
        codes = codes_of(self.words, vocabulary)
        known = codes >= 0
        ends = np.append(0, np.cumsum(known))[self.ends]
        shape = len(ends) - 1, len(vocabulary)
        counts = sparse.csr_array((np.ones(ends[-1]), codes[known], ends), shape=shape)
        counts.sum_duplicates()
        return counts


def mean_length(texts: pl.Series) -> float:
    """In words as a reader counts them: 7590-VHVEG is one."""
    return float(texts.drop_nulls().str.count_matches(_SPACED_RUN).to_numpy().mean())
