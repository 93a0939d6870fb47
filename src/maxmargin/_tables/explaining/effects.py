"""What each column, curve and pair does to a model's scores."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from maxmargin._decision import Decision
from maxmargin._linear import contests_of
from maxmargin._tables.columns.axes import Axis, Knots
from maxmargin._tables.columns.encoding import Encoded
from maxmargin._tables.columns.fitted import fitted_shapes
from maxmargin._tables.columns.kind import Block, Role
from maxmargin._tables.explaining.steps import Step, steps_of
from maxmargin._tables.predictor import Predictor
from maxmargin._types import Floats

# A weight that moves no training row's log-odds by this much is what rounding left of a zero.
_NEGLIGIBLE = 1e-9


class Term(NamedTuple):
    label: str  # "per unit", "per day", "if missing", a level, "(missing)" or a word
    weight: float


class Points(NamedTuple):
    """An `Axis`, in plain values."""

    column: str
    cycle: str
    labels: list[str]
    knots: list[float] | None  # None for a category, whose last point is every other level

    @classmethod
    def of(cls, axis: Axis, feature: Any) -> "Points":
        if not isinstance(axis, Knots):
            return cls(axis.column, "", axis.labels(feature), None)
        decimals = max(0, 2 - math.floor(math.log10(np.ptp(axis.knots) or 1.0)))
        shown = axis if feature.role == "date" else replace(axis, knots=axis.knots.round(decimals))
        return cls(axis.column, axis.cycle, shown.labels(feature), axis.knots.tolist())


class Grid(NamedTuple):
    """A curve, which has one axis, or a pair."""

    axes: list[Points]
    values: list[Any]  # in log-odds at each point, or for a pair in a list for each


class Effect(NamedTuple):
    """What one original column, or one pair, does to a score."""

    column: str
    role: Role
    strength: float  # the standard deviation of its contribution; for a bare estimator |weight|
    terms: list[Term]  # a line's weight comes first; levels and the strongest words fall by weight
    step: Step | None = None  # in which to read a line's weight
    grids: Sequence[Grid] = ()
    words: Mapping[str, float] | None = None  # all of a text's


class Calibration(NamedTuple):
    """The log-odds are the slope times the estimator's x.w + b, plus the offset."""

    slope: float
    offset: float


class ScoreExplanation(NamedTuple):
    """The score is the intercept, plus each weight times its value in the row, plus the grids."""

    label: Any  # the class that a higher score favours
    rival: Any  # the one class that it is scored against, or None for all the others
    intercept: float
    effects: list[Effect]  # strongest first
    calibration: Calibration | None


class Explanation(NamedTuple):
    scores: list[ScoreExplanation]  # one for two classes; else one a class, or a pair of them
    in_log_odds: bool  # if so they include the calibration; if not, the units are the estimator's


def explain(model: Any) -> Explanation:
    """The weights of a table model or of a bare estimator."""
    if not isinstance(model, Predictor):
        return _of_estimator(model)
    encoding = model.encoding
    coef, intercepts = model.decision.folded_into(model.estimator)
    centres, scales, reaches = encoding.units()
    shapes = fitted_shapes(encoding, coef)
    has_curves = any(one.is_trend for one in shapes)  # each holds its line, and the line's centre
    weights = np.where(np.abs(coef) * reaches < _NEGLIGIBLE, 0.0, coef) / scales
    if not has_curves:
        intercepts = intercepts - weights @ centres

    features, steps = {one.name: one for one in encoding.features}, steps_of(encoding)
    grids = defaultdict(list)
    for shape in shapes:
        axes = [Points.of(axis, features[axis.column]) for axis in shape.axes]
        grids[axes[0].column if len(axes) == 1 else shape.name].append((axes, shape.values))
    blocks = encoding.blocks()
    plain = {one.feature.name: one.labels for each in encoding.encoders for one in each.blocks()}

    def effect(block: Block, k: int, strength: float) -> Effect:
        name, role = block.feature.name, block.feature.role
        terms, step = terms_of(block, weights[k]), steps.get(name)
        if step and has_curves:
            terms, step = terms[1 : len(plain[name])], None
        own = [Grid(axes, values[k].tolist()) for axes, values in grids[name]]
        words = None
        if block.feature.itemised:
            words = dict(zip(block.labels, weights[k, block.columns].tolist(), strict=True))
        return Effect(name, role, strength, terms, step, own, words)

    scores, calibrations = [], calibrations_of(model.decision)
    for k, (label, rival) in enumerate(contests(model.estimator, model.decision.positive)):
        strengths = zip(blocks, model.strengths[k].tolist(), strict=True)
        effects = _by_strength([effect(block, k, strength) for block, strength in strengths])
        calibration = calibrations[k] if calibrations else None
        scores.append(ScoreExplanation(label, rival, float(intercepts[k]), effects, calibration))
    return Explanation(scores, in_log_odds=True)


def calibrations_of(decision: Decision) -> list[Calibration]:
    """One for each score, or none if the scores are left as they are."""
    lines = decision.calibration
    if lines is None or ((np.abs(lines[0]) == 1.0).all() and not lines[1].any()):
        return []
    return [Calibration(*line) for line in lines.T.tolist()]


def strengths_of(rows: Encoded, coef: Floats) -> Floats:
    """For each score and column, the standard deviation of the column's part in these rows."""
    X = rows.X.tocsc() if sparse.issparse(rows.X) else rows.X
    spreads = []
    for block in rows.encoding.blocks():
        parts = X[:, block.columns] @ coef[:, block.columns].T
        parts -= np.average(parts, axis=0, weights=rows.weights)
        spreads.append(np.sqrt(np.average(parts**2, axis=0, weights=rows.weights)))
    return np.column_stack(spreads)


def terms_of(block: Block, values: Floats) -> list[Term]:
    own = values[block.columns]
    return [Term(block.labels[j], float(own[j])) for j in block.feature.shown(own)]


def contests(estimator: Any, positive: int | None) -> list[tuple[Any, Any]]:
    """For each score, the class that it favours and any single rival."""
    classes = estimator.classes_.tolist()
    pairs = [(0, 1)] if positive == 0 else contests_of(len(classes), estimator._scheme)
    return [(classes[one], None if other is None else classes[other]) for one, other in pairs]


def _of_estimator(estimator: Any) -> Explanation:
    """Features of weight zero are left out. Those without names count from 1."""
    names = getattr(estimator, "feature_names_in_", None)
    scores, calibrations = [], calibrations_of(estimator._decision)
    for k, (label, rival) in enumerate(contests(estimator, None)):
        weights, intercept = estimator.coef_[k], float(estimator.intercept_[k])
        used = np.flatnonzero(weights)
        effects = [
            Effect(
                f"#{j + 1}" if names is None else names[j], "number", abs(w), [Term("per unit", w)]
            )
            for j, w in zip(used.tolist(), weights[used].tolist(), strict=True)
        ]
        calibration = calibrations[k] if calibrations else None
        scores.append(ScoreExplanation(label, rival, intercept, _by_strength(effects), calibration))
    return Explanation(scores, in_log_odds=False)


def _by_strength(effects: list[Effect]) -> list[Effect]:
    return sorted(effects, key=lambda effect: -effect.strength)
