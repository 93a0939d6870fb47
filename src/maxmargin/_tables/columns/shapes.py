"""Curves and pairs: more columns of X, whose weighted sum is a small table of values."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import reduce
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from maxmargin._lazy import lazy
from maxmargin._models.model_file.shapes import is_array
from maxmargin._tables.columns.axes import Axis, Formula, Knots, Levels, Readings, crossed
from maxmargin._tables.columns.kind import Feature
from maxmargin._types import Floats, Indices

if TYPE_CHECKING:
    from maxmargin._models.onnx.graph import Graph
    from maxmargin._models.sql.query import Query

_MOST_HEIGHTS = 2**22  # several times what any fit makes, so that a file cannot ask for more


@dataclass(frozen=True)
class Shape:
    """A curve has one axis, and a pair two. Each column of X is a product of a tent on each axis.

    A tent is three points of an axis. It rises from 0 at the first to 1 at the second, and falls to
    0 at the third, in step with the knots' places. Where a point is repeated, that side stays at 1,
    which makes a ramp. On a category, a tent is 1 at its second point alone.
    """

    axes: tuple[Axis, ...]
    tents: Indices  # (columns of X, axes, 3)

    @property
    def name(self) -> str:
        return _name(self.axes)

    @property
    def width(self) -> int:
        return len(self.tents)

    @property
    def is_pair(self) -> bool:
        return len(self.axes) > 1

    def labels(self) -> list[str]:
        """For its columns of X."""
        kind = "part" if self.is_pair else getattr(self.axes[0], "cycle", "") or "bend"
        return [f"{kind} {k + 1}" for k in range(self.width)]

    def heights(self) -> Floats:
        """Each column of X at each point, or at each pair of points."""
        each = (axis.heights(self.tents[:, k]) for k, axis in enumerate(self.axes))
        return reduce(lambda a, b: (a[:, None] * b).reshape(len(a) * len(b), -1), each)

    def shares(self, readings: Readings) -> sparse.csr_array:
        return reduce(crossed, (axis.shares(readings) for axis in self.axes))

    def encode(self, readings: Readings) -> sparse.csr_array:
        part = self.shares(readings) @ self._heights
        part.sort_indices()
        return part

    def products(self, readings: Readings, coef: Floats) -> Floats:
        """As `Encoder.products`."""
        values, located = self._heights @ coef.T, self.axes[0].located(readings)
        if self.is_pair:
            size, second = self.axes[1].size, self.axes[1].located(readings)
            located = [(a * b, i * size + j) for a, i in located for b, j in second]
        total = first = values[located[0][1]]
        for shares, points in located[1:]:  # by differences, so that what is flat is exactly so
            total = total + shares[:, None] * (values[points] - first)
        return total

    @lazy
    def _heights(self) -> sparse.csr_array:
        return sparse.csr_array(self.heights())

    def fitted(self, coef: Floats) -> "Fitted":
        """`coef` holds this shape's columns alone, with a row for each score."""
        sizes = (axis.size for axis in self.axes)
        return Fitted(self.axes, (coef @ self.heights().T).reshape(len(coef), *sizes))

    def signs(self, directions: Mapping[str, int]) -> Floats:
        """The sign that each weight must have for these columns to be monotone.

        It is 0 where there is no need, and NaN where two needs clash. Only ramps may lie on them.
        """
        first, peak, _ = self.tents.transpose(2, 0, 1)
        needs = np.where(first == peak, -1, 1) * [directions.get(a.column, 0) for a in self.axes]
        clash = needs.min(axis=1) * needs.max(axis=1) < 0
        return np.where(clash, np.nan, np.sign(needs.sum(axis=1)))

    def state(self) -> dict[str, Any]:
        return {"axes": list(map(asdict, self.axes)), "tents": self.tents.astype(np.int16)}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Shape":
        axes = (Levels(**one) if "codes" in one else Knots(**one) for one in state["axes"])
        return cls(tuple(axes), state["tents"])

    def is_sound(self, features: Mapping[str, Feature]) -> bool:
        sizes = [axis.size for axis in self.axes]
        return (
            all(one.column in features and one.suits(features[one.column]) for one in self.axes)
            and (len(sizes) == 2 or [type(axis) for axis in self.axes] == [Knots])
            and is_array(self.tents, "i", max(self.width, 1), len(sizes), 3)
            and prod(sizes) * max(self.width, *sizes) <= _MOST_HEIGHTS
            and bool((np.diff(self.tents, prepend=0) >= 0).all())
            and bool((self.tents[..., 2] < sizes).all())
        )


class Fitted(NamedTuple):
    """What a fitted curve or pair adds to each score, at each point of its axes."""

    axes: tuple[Axis, ...]
    values: Floats  # (scores, points), or for a pair (scores, points, points)

    @property
    def name(self) -> str:
        return _name(self.axes)

    @property
    def is_trend(self) -> bool:
        """Whether it is a curve in its column's own numbers."""
        return self.name == self.axes[0].column

    def onnx(
        self, graph: "Graph", readings: Mapping[str, str], features: Mapping[str, Feature]
    ) -> str:
        (node, to_shares), *other = (
            axis.onnx(graph, readings[axis.column], features[axis.column]) for axis in self.axes
        )
        if not other:
            return graph("MatMul", node, to_shares @ self.values.T)
        [(second, to_second)] = other
        by_score = graph("MatMul", node, to_shares @ self.values @ to_second.T)
        sums = graph("ReduceSum", graph("Mul", by_score, second), [2], keepdims=0)
        return graph("Transpose", sums)

    def sql(
        self, query: "Query", readings: Mapping[str, str], features: Mapping[str, Feature]
    ) -> list[str]:
        """A term for each score, as in `Terms`."""
        formula: Formula = query.number
        for axis in reversed(self.axes):
            formula = axis.sql(query, readings[axis.column], features[axis.column], formula)
        return [formula(values) if values.any() else "" for values in self.values]


def _name(axes: tuple[Axis, ...]) -> str:
    return " × ".join(axis.name for axis in axes)
