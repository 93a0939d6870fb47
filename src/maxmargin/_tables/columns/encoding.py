"""From the values of a table's columns to X, whatever their kinds.

An `Encoding` holds only what was learned, so a fold and a loaded model transform alike.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from maxmargin._lazy import lazy
from maxmargin._tables.columns.axes import Readings
from maxmargin._tables.columns.kind import Block, Encoder, Feature, Lesson, Pairing, Stack, Values
from maxmargin._tables.columns.roles import ENCODERS, KINDS
from maxmargin._tables.columns.shapes import Shape
from maxmargin._tables.sampling import taken
from maxmargin._types import Floats, Indices

# A matrix is dense if it has at most this many cells for each that could be nonzero.
_DENSE_WITHIN = 4


class Group(NamedTuple):
    """The columns that share an encoder."""

    encoder: type[Encoder[Any]]
    features: list[Feature]
    stack: Stack


class Inputs(NamedTuple):
    """Some rows' values, before anything is imputed, scaled or encoded."""

    rows: int
    groups: list[Group]  # one for each of `ENCODERS`

    @classmethod
    def of(cls, columns: Iterable[tuple[Feature, Values]], rows: int) -> "Inputs":
        columns, groups = list(columns), []
        for encoder in ENCODERS:
            features = [one for one, _ in columns if one.encoder is encoder]
            own = [values for one, values in columns if one.encoder is encoder]
            groups.append(Group(encoder, features, encoder.stack(own, rows)))
        return cls(rows, groups)

    @property
    def features(self) -> list[Feature]:
        return [feature for group in self.groups for feature in group.features]

    def columns(self) -> Iterator[tuple[Feature, Values]]:
        for encoder, features, stack in self.groups:
            yield from zip(features, encoder.unstack(stack), strict=True)

    def take(self, rows: Indices) -> "Inputs":
        groups = [one._replace(stack=one.encoder.take(one.stack, rows)) for one in self.groups]
        return Inputs(len(rows), groups)

    def tamed(self, seen: "Inputs") -> "Inputs":
        pairs = zip(self.groups, seen.groups, strict=True)
        groups = [one._replace(stack=one.encoder.tamed(one.stack, by.stack)) for one, by in pairs]
        return Inputs(self.rows, groups)


class Dataset(NamedTuple):
    """Labelled rows, before anything is learned from them."""

    inputs: Inputs
    labels: Indices  # positions among the classes
    groups: Indices  # rows of one group stay on one side of every split
    rows: Indices  # in the table. One may come several times, each with a part of its weight.
    weights: Floats | None  # a weight of k is k copies of the row
    times: Floats | None  # every split trains on earlier rows than it tests

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.labels)) if self.weights is None else self.weights

    @property
    def is_in_pieces(self) -> bool:
        """Whether some row of the table comes several times."""
        return bool(np.bincount(self.rows).max() > 1)

    def take(self, rows: Indices) -> "Dataset":
        inputs, labels, groups = self.inputs.take(rows), self.labels[rows], self.groups[rows]
        weights, times = taken(self.weights, rows), taken(self.times, rows)
        return Dataset(inputs, labels, groups, self.rows[rows], weights, times)


@dataclass(frozen=True)
class Encoding:
    encoders: list[Encoder[Any]]  # one for each of `ENCODERS`
    shapes: list[Shape] = field(default_factory=list)  # their columns follow the encoders'

    @classmethod
    def learn(cls, data: Dataset, raw: bool) -> "Encoding":
        lesson, groups = Lesson(data.labels, data.weights, raw), data.inputs.groups
        return cls([one.encoder.learn(one.features, one.stack, lesson) for one in groups])

    def flat_beyond(self, inputs: Inputs) -> "Encoding":
        pairs = zip(self.encoders, inputs.groups, strict=True)
        return replace(self, encoders=[one.flat_beyond(group.stack) for one, group in pairs])

    @property
    def features(self) -> list[Feature]:
        return [feature for encoder in self.encoders for feature in encoder.features]

    @property
    def width(self) -> int:
        return sum(one.width for one in self.encoders) + sum(one.width for one in self.shapes)

    def readings(self, inputs: Inputs) -> Readings:
        pairs = zip(self.encoders, inputs.groups, strict=True)
        return dict(item for one, group in pairs for item in one.readings(group.stack).items())

    def transform(self, inputs: Inputs) -> Any:
        """An array, or a CSR matrix where most cells would be zero."""
        if not self.width:  # no word or level is common in this fold, and a fit needs a column
            return np.zeros((inputs.rows, 1))
        pairs = zip(self.encoders, inputs.groups, strict=True)
        parts = [part for one, group in pairs if one.features for part in one.encode(group.stack)]
        if self.shapes:
            readings = self.readings(inputs)
            parts += [shape.encode(readings) for shape in self.shapes]
        if self.width <= _DENSE_WITHIN * sum(encoder.filled for encoder in self.encoders):
            return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])
        return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")

    def products(self, inputs: Inputs, coef: Floats) -> Floats:
        """X coef', without making X."""
        total = np.zeros((inputs.rows, len(coef)))
        stacks = (group.stack for group in inputs.groups if group.features)
        for (encoder, span), stack in zip(self._spans, stacks, strict=True):
            total += encoder.products(stack, coef[:, span])
        if self.shapes:
            readings = self.readings(inputs)
            for shape, span in self.shape_spans():
                total += shape.products(readings, coef[:, span])
        return total

    def parts(self, inputs: Inputs, coef: Floats, scores: Indices) -> Floats:
        """Each block's part of `products`, for the one score that is named for each row."""
        stacks = (group.stack for group in inputs.groups if group.features)
        pairs = zip(self._spans, stacks, strict=True)
        parts = [one.parts(stack, coef[:, span], scores) for (one, span), stack in pairs]
        if not self.shapes:
            return np.concat(parts, axis=1)
        count = sum(shape.is_pair for shape in self.shapes)
        total = np.concat([*parts, np.zeros((inputs.rows, count))], axis=1)
        readings, rows = self.readings(inputs), np.arange(inputs.rows)
        for shape, span in self.shape_spans():
            place = self._places[shape.name if shape.is_pair else shape.axes[0].column]
            total[:, place] += shape.products(readings, coef[:, span])[rows, scores]
        return total

    @lazy
    def _places(self) -> dict[str, int]:
        return {block.feature.name: place for place, block in enumerate(self.blocks())}

    @lazy
    def _spans(self) -> list[tuple[Encoder[Any], slice]]:
        return list(self.spans())

    def spans(self) -> Iterator[tuple[Encoder[Any], slice]]:
        """Each encoder that has a feature, with its columns of X."""
        start = 0
        for encoder in self.encoders:
            if encoder.features:
                yield encoder, slice(start, start := start + encoder.width)

    def shape_spans(self) -> Iterator[tuple[Shape, slice]]:
        start = sum(encoder.width for encoder in self.encoders)
        for shape in self.shapes:
            yield shape, slice(start, start := start + shape.width)

    def units(self) -> Floats:
        """As `Encoder.units`, for all of X."""
        units = np.outer([0.0, 1.0, 1.0], np.ones(self.width))
        for encoder, span in self.spans():
            units[:, span] = encoder.units()
        return units

    def blocks(self) -> list[Block]:
        """In the order of `features`, and then the pairs. A column's curves end its block."""
        blocks = {
            block.feature.name: block._replace(columns=block.columns + span.start)
            for encoder, span in self.spans()
            for block in encoder.blocks()
        }
        pairs = []
        for shape, span in self.shape_spans():
            columns, names = np.arange(span.start, span.stop), [axis.column for axis in shape.axes]
            if shape.is_pair:
                pairs.append(Block(Pairing(shape.name, names), columns, shape.labels()))
            else:
                feature, own, labels = blocks[names[0]]
                blocks[names[0]] = Block(feature, np.append(own, columns), labels + shape.labels())
        return [*blocks.values(), *pairs]

    def is_sound(self) -> bool:
        features = {one.name: one for one in self.features}
        return (
            all(encoder.is_sound() for encoder in self.encoders)
            and all(shape.is_sound(features) for shape in self.shapes)
            and len({shape.name for shape in self.shapes}) == len(self.shapes)
        )

    def state(self) -> dict[str, Any]:
        """Two parts of a model file: the features by section, and all that was learned."""
        schema = {one.section: [each.state() for each in one.features] for one in self.encoders}
        learned = {name: getattr(one, name) for one in self.encoders for name in _learned(one)}
        shapes = [shape.state() for shape in self.shapes]
        return {"schema": schema, "encoding": learned | {"shapes": shapes}}

    @classmethod
    def restored(cls, schema: dict[str, Any], learned: dict[str, Any]) -> "Encoding":
        encoders = []
        for encoder in ENCODERS:
            if encoder.section in schema:
                features = [_restored(state, encoder) for state in schema[encoder.section]]
                own = {name: learned[name] for name in _learned(encoder) if name in learned}
                encoders.append(encoder(features, **own))
            else:  # the file is older than this kind
                nothing = Lesson(np.empty(0, np.intp), None, raw=False)
                encoders.append(encoder.learn([], encoder.stack([], 0), nothing))
        return cls(encoders, list(map(Shape.restored, learned.get("shapes", []))))


class Encoded(NamedTuple):
    """Rows as an estimator takes them, with the encoding that they taught."""

    encoding: Encoding
    X: Any
    labels: Indices | None  # None where X is in partitions, which bring their own
    weights: Floats | None
    variances: Floats | None = None  # of X's weights beforehand; None if they are all alike
    signs: Floats | None = None  # that they must have, or 0

    @classmethod
    def of(cls, data: Dataset, encoding: Encoding) -> "Encoded":
        return cls(encoding, encoding.transform(data.inputs), data.labels, data.weights)


def encoded_sides(
    data: Dataset,
    train: Indices,
    test: Indices,
    encode: Callable[[Dataset], Encoded],
    tame: bool = False,
) -> tuple[Encoded, Any]:
    """A fold's training rows and its test matrix, transformed by what the former alone teach.

    `tame` pulls wild test numbers in, so that one slip cannot decide C and the calibration.
    """
    training, unseen = data.take(train), data.inputs.take(test)
    seen = encode(training)
    return seen, seen.encoding.transform(unseen.tamed(training.inputs) if tame else unseen)


def _learned(encoder: Any) -> list[str]:
    return [field.name for field in fields(encoder) if field.name != "features"]


def _restored(state: dict[str, Any], encoder: type[Encoder[Any]]) -> Feature:
    for kind in KINDS:
        if kind.encoder is encoder and (feature := kind.restored(state)):
            return feature
    raise ValueError("the model does not fit its columns")
