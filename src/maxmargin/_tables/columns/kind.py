"""What a kind of column must do. Each kind has one file, and a place in `roles.KINDS`.

A `Feature` is one column, as the whole training table shows it. Its `Encoder` is what some of the
rows teach, so each fold learns its own. An encoder takes all the columns of its kind at once, so
that a wide table costs no more than a tall one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
import polars as pl

from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.columns.cells import Cells, TrainingCells
from maxmargin._tables.columns.scales import Marks, Scale
from maxmargin._tables.sampling import counts_of
from maxmargin._types import Array, Floats, Indices

if TYPE_CHECKING:
    from maxmargin._models.onnx.graph import Graph
    from maxmargin._models.sql.query import Query

Role: TypeAlias = str  # a kind's `role`, or "ignored"
Values: TypeAlias = Any  # a column's cells as its kind reads them: an array with a row for each
Stack: TypeAlias = Any  # the values of all the columns of one encoder
EXAMPLES = 5  # of strange values, in a warning


class Column(NamedTuple):
    """A column other than the target."""

    name: str
    role: Role
    detail: str  # "4 levels", "18 to 90, 11 missing", or why it is ignored: "ID", "constant"


class Feature(ABC):
    """A column that the model reads. A kind is a frozen dataclass, whose fields are stored."""

    role: ClassVar[Role]
    encoder: ClassVar[type["Encoder[Any]"]]
    gap_effect: ClassVar[str] = "It adds nothing there."
    is_scalar: ClassVar[bool] = True  # whether a cell's value is one number
    is_spelled: ClassVar[bool] = False  # whether a table's conventions bear on its cells
    itemised: ClassVar[bool] = False  # whether one row's explanation lists its terms
    usual_variance: ClassVar[float] = 0.25  # of one of its weights in log-odds, as a first guess
    name: str
    has_gaps: bool

    # Recognising it in a training table.

    @classmethod
    @abstractmethod
    def suits(cls, cells: TrainingCells) -> bool:
        """Whether to guess this kind."""

    @classmethod
    def why_ignored(cls, cells: TrainingCells) -> str:
        """The reason, if a column that was guessed to be of this kind is of no use."""
        return "constant" if cells.keys.n_unique() == 1 else ""

    @classmethod
    @abstractmethod
    def of(cls, cells: TrainingCells) -> tuple[Self, Values]: ...

    @classmethod
    def compared(cls, cells: TrainingCells) -> pl.Series:
        """The cells in a form that is equal in duplicate rows."""
        return cells.keys

    @abstractmethod
    def teaches(self, values: Values, counts: Floats | None) -> bool:
        """Whether it would get any weight. `counts` is as in a `Lesson`."""

    @abstractmethod
    def gives_away(self, values: Values, labels: Indices) -> bool:
        """Whether it alone all but settles the class."""

    # Reading a later table, and watching for drift.

    @abstractmethod
    def read(self, cells: Cells) -> Values: ...

    def glance(self, options: TableOptions) -> Callable[[Any], Any] | None:
        """A function that gives what `read` would for the commonest cells, and else None."""
        return None

    def convention(self, name: str) -> bool | None:
        """What the training table's column showed of `decimal_comma` or `day_first`."""
        return None

    def shows_change(self, convention: str, shown: bool) -> bool:
        """Whether it would be news if its cells showed this."""
        return False

    def gaps(self, cells: Cells, values: Values) -> int:
        return len(cells.words) - cells.words.count()

    def strangers(self, cells: Cells, values: Values) -> tuple[int, list[str]]:
        """How many values are unlike the training table's, and one more than `EXAMPLES` of them."""
        return 0, []

    def strangeness(self, examples: str) -> str:
        """The end of a sentence that starts "3 rows"."""
        return f"unlike the training table's: {examples}."

    @property
    @abstractmethod
    def scales(self) -> list[Scale]:
        """Those on which a later table's distribution is compared with the training table's."""

    def marks(self, values: Values) -> list[Marks]:
        """One for each of its scales."""
        return [Marks(values)]

    def as_if_new(self, values: Values, groups: Indices, counts: Floats) -> Values:
        """Training values as they would be read if their own group had taught it nothing."""
        return values

    # Explaining.

    @property
    @abstractmethod
    def extent(self) -> str:
        """Such as "4 levels"."""

    def described(self, gaps: int) -> Column:
        return Column(self.name, self.role, self.extent + f", {gaps:,} missing" * bool(gaps))

    @abstractmethod
    def names(self, labels: list[str]) -> list[str]:
        """For its columns of X, given their labels."""

    def shown(self, weights: Floats) -> Indices:
        """Which of its weights to list, in order."""
        return np.argsort(-weights, kind="stable")

    # Storing and exporting.

    def state(self: Any) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self | None:
        """None if the state is that of another kind with the same encoder."""
        return cls(**state)

    @abstractmethod
    def is_sound(self) -> bool:
        """Whether a file's values for the fields make sense."""

    def cases(self, options: TableOptions) -> list[Any]:
        """Cells on which an export must answer as the model does."""
        return []

    def probe(
        self, rows: int, options: TableOptions, rng: np.random.Generator
    ) -> tuple[Array, pl.Series]:
        """Generated cells, as an export takes them and as the model does."""
        cells = np.resize(rng.permutation(np.array(self.cases(options), dtype=object)), rows)
        return cells, pl.Series(cells.tolist())


@dataclass(frozen=True)
class Pairing:
    """Stands in a `Block` for two columns whose effect is joint."""

    role: ClassVar[Role] = "pair"
    itemised: ClassVar[bool] = False
    name: str
    columns: list[str]

    def names(self, labels: list[str]) -> list[str]:
        return [f"{self.name}, {label}" for label in labels]

    def shown(self, weights: Floats) -> Indices:
        """None: only their sum means anything."""
        return np.empty(0, np.intp)


class Block(NamedTuple):
    """The columns of X that come from one column of the table, or from one pair."""

    feature: Feature | Pairing
    columns: Indices
    labels: list[str]


class Nodes(NamedTuple):
    """Values in an ONNX graph."""

    products: list[str]  # parts of X coef'
    misses: list[str]  # whether each row has a cell that the graph does not know
    readings: dict[str, str]  # as from `Encoder.readings`, for the columns that were asked for


class Terms(NamedTuple):
    """Expressions in an SQL query."""

    products: list[list[str]]  # parts of X coef', each with a term for each score, or "" for none
    readings: dict[str, str]  # as from `Encoder.readings`, but a category gives its keys


class Lesson(NamedTuple):
    """What an encoder learns from besides the values: the rest of its rows, and the settings."""

    labels: Indices
    weights: Floats | None  # a weight of k is k copies of the row
    raw: bool  # whether numbers stay unscaled

    @property
    def counts(self) -> Floats | None:
        """The weights, for a rule that asks whether something was seen often enough."""
        return counts_of(self.weights)


Kind = TypeVar("Kind", bound=Feature)


@dataclass(frozen=True)
class Encoder(ABC, Generic[Kind]):
    """From values to neighbouring columns of X. The fields that a kind adds are stored."""

    section: ClassVar[str]  # the name of its list of features in a model file
    features: list[Kind]

    @staticmethod
    def stack(columns: list[Values], rows: int) -> Stack:
        return np.array(columns).reshape(len(columns), rows).T.copy()

    @staticmethod
    def unstack(stack: Stack) -> Iterable[Values]:
        return stack.T

    @staticmethod
    def take(stack: Stack, rows: Indices) -> Stack:
        return stack[rows]

    @staticmethod
    def tamed(stack: Stack, seen: Stack) -> Stack:
        """With any values that are wild beside those seen pulled in."""
        return stack

    @classmethod
    @abstractmethod
    def learn(cls, features: list[Kind], stack: Stack, lesson: Lesson) -> Self: ...

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def filled(self) -> int:
        """How many cells it fills in every row."""
        return 0

    @abstractmethod
    def encode(self, stack: Stack) -> list[Any]:
        """Arrays or CSR matrices, to be set side by side."""

    @abstractmethod
    def products(self, stack: Stack, coef: Floats) -> Floats:
        """Its part of X coef', where a row's result does not depend on the others in any digit.

        `coef` holds this encoder's columns alone.
        """

    @abstractmethod
    def parts(self, stack: Stack, coef: Floats, scores: Indices) -> Floats:
        """Each feature's part of `products`, for the one score that is named for each row."""

    def readings(self, stack: Stack) -> dict[str, Array]:
        """By column, what a curve or a pair reads, if this kind can have one."""
        return {}

    def flat_beyond(self, stack: Stack) -> Self:
        """Such that a value beyond those of these rows counts as the nearest of them."""
        return self

    @abstractmethod
    def blocks(self) -> list[Block]:
        """One for each feature, with its columns counted from this encoder's first."""

    def units(self) -> Floats:
        """Each column's centre, its scale, and how far from zero a training row can be in it."""
        return np.outer([0.0, 1.0, 1.0], np.ones(self.width))

    @abstractmethod
    def is_sound(self) -> bool: ...

    @abstractmethod
    def onnx(self, graph: "Graph", coef: Floats, options: TableOptions, read: Set[str]) -> Nodes:
        """Add an input for each feature. `coef` holds this encoder's columns alone.

        Curves and pairs lie on the columns in `read`.
        """

    @abstractmethod
    def sql(self, query: "Query", coef: Floats, options: TableOptions) -> Terms:
        """Read each feature's column. `coef` holds this encoder's columns alone."""


def consecutive(features: Sequence[Feature], labels: list[list[str]]) -> list[Block]:
    """Blocks that follow one another."""
    ends = np.cumsum([len(own) for own in labels], dtype=np.intp)
    return [
        Block(feature, np.arange(end - len(own), end), own)
        for feature, own, end in zip(features, labels, ends, strict=True)
    ]
