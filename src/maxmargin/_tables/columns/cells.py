"""One column's cells, in the forms that several kinds of column ask for."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from maxmargin._lazy import lazy
from maxmargin._readers.cells.batches import Batch, batched
from maxmargin._readers.cells.codes import category_keys, why_codes
from maxmargin._readers.cells.listed import is_listed
from maxmargin._readers.cells.spelling import Spelling, as_numbers, as_words, guess_spelling
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._types import Floats, Indices

ID = "ID"  # a reason to ignore a column
MISSING = ""  # the key of a missing cell
# Squares of anything larger overflow in a variance.
MAX_NUMBER = 1e140
_FEW_CELLS = 1000  # Python goes through these in less time than a call to Polars takes

WORD_START = r"(^|[\W_]|(?<=[a-z])(?=[A-Z]))"
NAMED_ID = re.compile(rf"{WORD_START}(?i:id|uuid|guid)$|^(?i:id)[\W_]")
_NAMED_POSTCODE = re.compile(rf"{WORD_START}(?i:zip|plz|(zip|post|postal)[\W_]?code)$")


@dataclass
class Cells:
    table: TextTable
    name: str
    options: TableOptions
    batch: Batch | None = field(default=None, kw_only=True)  # which answers for a usual column
    place: int = field(default=0, kw_only=True)

    @lazy
    def words(self) -> pl.Series:
        if self.batch:
            return self.batch.words(self.place)
        return as_words(self.table, self.name, self.options)

    def keys_among(self, known: Collection[str] | None) -> pl.Series:
        keys = self.batch.keys(self.place) if self.batch else None
        return keys_of(self.words, known) if keys is None else keys

    def numbers_spelled(self, spelling: Spelling) -> Floats:
        batch = self.batch
        is_plain = batch and spelling.kind == "number" and spelling.thousands != batch.decimal
        if batch and is_plain and (numbers := batch.numbers(self.place)) is not None:
            return numbers
        return as_numbers(self.table, self.name, spelling, self.options)

    def training_numbers(self, spelling: Spelling) -> Floats:
        numbers = self.numbers_spelled(spelling)
        if (huge := abs(numbers) > MAX_NUMBER).any():
            raise ValueError(
                f"{self.table.locate(int(huge.argmax()), self.name)}: the number is beyond "
                f"{MAX_NUMBER:g}. Correct it, or scale the column down."
            )
        return numbers


@dataclass
class TrainingCells(Cells):
    rows: int  # the table's distinct rows
    told: str = ""  # the role that the user gave
    may_be_codes: bool = True  # False saves a closer look
    counts: Floats | None = None  # how many rows each one stands for, if they have weights

    @lazy
    def keys(self) -> pl.Series:
        return self.keys_among(None)

    @lazy
    def distinct(self) -> pl.Series:
        if len(self.words) < _FEW_CELLS:
            return pl.Series("cell", sorted(set(self.words.to_list()) - {None}), pl.String)
        return self.words.drop_nulls().unique()

    def spelling_counts(self) -> dict[tuple[str, str | None], int]:
        """How many rows have each pair of a key and a word."""
        if len(self.words) < _FEW_CELLS:
            return Counter(zip(self.keys.to_list(), self.words.to_list(), strict=True))
        counts = pl.DataFrame({"key": self.keys, "word": self.words}).group_by("key", "word").len()
        return {(key, word): count for key, word, count in counts.rows()}

    @lazy
    def spelling(self) -> Spelling:
        if self.batch and self.told != "date" and (spelling := self.batch.spelling(self.place)):
            return spelling
        return guess_spelling(self.table, self.name, self.options, self.told)

    @lazy
    def numbers(self) -> Floats:
        return self.training_numbers(self.spelling)

    @lazy
    def code_sign(self) -> str:
        """What shows that its numbers are codes, if anything does."""
        spelling = self.spelling
        is_plain = spelling.kind == "number" and not (spelling.unit or spelling.thousands)
        return why_codes(self.words) if self.may_be_codes and is_plain else ""

    @property
    def is_named_as_code(self) -> bool:
        return bool(NAMED_ID.search(self.name) or _NAMED_POSTCODE.search(self.name))

    @property
    def is_categorical(self) -> bool:
        """By its type in a data frame."""
        return self.name in self.table.categorical

    @lazy
    def holds(self) -> str:
        """A `Spelling`'s kind. A column of codes holds words, whatever they look like."""
        if self.is_categorical or self.is_named_as_code or self.code_sign:
            return "words" if self.words.count() else "empty"
        return self.spelling.kind

    @property
    def seldom_alike(self) -> bool:
        return len(self.distinct) >= max(0.9 * self.rows, 5)


def cells_of(table: TextTable, names: Sequence[str], options: TableOptions) -> Iterator[Cells]:
    if is_listed(table.cells):
        return (Cells(table, name, options) for name in names)
    batches = batched(table, names, options)
    return (Cells(table, name, options, batch=one, place=place) for name, one, place in batches)


def keys_of(words: pl.Series, known: Collection[str] | None = None) -> pl.Series:
    return category_keys(words, known).fill_null(MISSING)


def places_of(known: Sequence[str]) -> dict[str, int]:
    return {key: place for place, key in enumerate(known)}


def codes_of(values: pl.Series, places: Mapping[str, int]) -> Indices:
    """Each value's place, as from `places_of`, or -1."""
    if is_listed(values) or len(values) < max(_FEW_CELLS, len(places)):
        return np.array([places.get(value, -1) for value in values.to_list()], np.int64)
    positions = values.cast(pl.Enum(list(places)), strict=False).to_physical()
    return positions.cast(pl.Int64).fill_null(-1).to_numpy()
