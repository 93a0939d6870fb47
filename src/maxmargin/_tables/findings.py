"""What fitting and testing a model find out, for others to show and for the model file to keep."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from maxmargin._decision import Decision
from maxmargin._messages import part_from_state, state_of_part
from maxmargin._models.model_file.shapes import are_words, is_array
from maxmargin._readers.text_table import Guess
from maxmargin._tables.columns.kind import Column
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.profiles import Profile
from maxmargin._tables.sampling import taken
from maxmargin._types import Array, Floats, Indices, Mask


@dataclass(frozen=True)
class Figures:
    """How a model did on some rows, each of which counts by its weight.

    With two classes, precision, recall, the area under the ROC curve and KS are the positive
    class's. With more they are plain means over the classes that occur. A low and a high are the
    ends of a 95% interval. None stands for undefined.
    """

    rows: int
    total_weight: float | None  # None without weights
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    baseline: float  # the accuracy of always naming these rows' commonest class
    precision: float | None
    recall: float | None
    roc_auc: float | None
    roc_auc_low: float | None
    roc_auc_high: float | None
    ks: float | None  # the widest gap between the distributions of a class's scores and the rest's
    brier: float  # the mean squared error of the probability; with more classes, summed over them
    brier_baseline: float  # that of always stating these rows' own shares of the classes


@dataclass(frozen=True)
class Decile:
    """A tenth of the rows, by the probability in `HeldOut.claims`. The first has the highest."""

    decile: int
    rows: int
    total_weight: float | None
    lowest: float  # probability
    highest: float
    predicted_rate: float
    actual_rate: float
    lift: float | None  # the actual rate over that of all the rows
    captured: float | None  # the share of all the cases that are in this decile or an earlier one


@dataclass(frozen=True)
class Period(Figures):
    period: str  # "2024-03", "2024 Q1", "10 to 19"
    actual_rate: float | None  # the positive class's share, if there are two classes
    predicted_rate: float | None  # its mean probability


@dataclass(frozen=True)
class Validation(Figures):
    """For all the rows that a model was tested on, and had not seen."""

    method: str  # sentences that say which rows
    split: str | None  # "random", "group", "time" or "time and group"; None for a later table
    confusion: Array  # true class by predicted class, in the order of `classes_`
    positive: Any  # a label, or None with more than two classes
    threshold: float | None  # on the positive class's probability
    deciles: list[Decile]
    periods: list[Period] | None  # in order; None if the rows have no time

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Validation":
        deciles = [Decile(**one) for one in state["deciles"]]
        periods = state["periods"] and [Period(**one) for one in state["periods"]]
        return replace(cls(**state), deciles=deciles, periods=periods)


class HeldOut(NamedTuple):
    """The rows behind a `Validation`. Classes are positions in `classes_`."""

    truth: Indices
    predicted: Indices
    scores: Floats  # as from `decision_function`: with two classes, the positive one's log-odds
    probabilities: Floats  # (rows, classes)
    rows: Indices  # in the table. One may come several times, each with a part of its weight.
    weights: Floats | None
    times: Floats | None
    groups: Indices | None = None  # only those that the user named

    @classmethod
    def of(
        cls,
        decision: Decision,
        raw: Floats,
        truth: Indices,
        rows: Indices | None = None,
        weights: Floats | None = None,
        times: Floats | None = None,
    ) -> "HeldOut":
        scores = decision.scores(raw)
        answers = decision.choices(scores), scores, decision.probabilities(scores)
        return cls(truth, *answers, np.arange(len(truth)) if rows is None else rows, weights, times)

    @classmethod
    def joined(cls, parts: list["HeldOut"]) -> "HeldOut":
        fields = zip(*parts, strict=True)
        return cls._make(None if one[0] is None else np.concatenate(one) for one in fields)

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.truth)) if self.weights is None else self.weights

    def claims(self, positive: int | None) -> tuple[Floats, Mask]:
        """The probability of the positive class, or else of the prediction, and if it came true."""
        if positive is None:
            return self.probabilities.max(axis=1), self.predicted == self.truth
        return self.probabilities[:, positive], self.truth == positive

    def take(self, rows: Array) -> "HeldOut":
        return HeldOut._make(taken(one, rows) for one in self)


@dataclass(frozen=True)
class OddsRatio:
    """Of the positive class, with the other columns held fixed."""

    column: str | None  # None for the intercept
    term: str  # "per 10", "if missing", a level or a word
    reference: str | None  # the level that a level is compared with
    log_ratio: float  # NaN if the term is collinear with others
    std_error: float

    @property
    def is_collinear(self) -> bool:
        return math.isnan(self.log_ratio)

    @property
    def odds_ratio(self) -> float:
        return self._at(0.5)

    @property
    def low(self) -> float:
        return self._at(0.025)

    @property
    def high(self) -> float:
        return self._at(0.975)

    @property
    def p_value(self) -> float:
        return float(2.0 * ndtr(-abs(self.log_ratio) / (self.std_error or math.nan)))

    def _at(self, quantile: float) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_ratio + ndtri(quantile) * self.std_error))


@dataclass(frozen=True)
class OddsRatios:
    method: str  # sentences that say how they were found, or why there are none
    ratios: list[OddsRatio]  # the intercept is last

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "OddsRatios":
        return cls(state["method"], [OddsRatio(**one) for one in state["ratios"]])


class Shaping(NamedTuple):
    """What was asked of the score's form, and what more the residuals ask."""

    curves: bool = False
    most_pairs: int = 0
    monotone: Mapping[str, str] = {}  # "up" or "down", by column
    bent: Sequence[str] = ()  # the columns for which curves would help, the most first


class Sample(NamedTuple):
    """Some training rows, as the final estimator saw them."""

    X: Any  # an array or a CSR matrix, whose columns are `model.feature_names`
    truth: Indices


@dataclass(frozen=True)
class TableFit:
    model: Predictor
    source: str
    class_counts: dict[Any, int]  # rows, in the order of `model.classes_`
    left_out: dict[str, int]  # "blank rows": 3, "rows with no label": 2
    guesses: list[Guess]
    warnings: list[str]
    notes: list[str]  # worth knowing, but no cause for a warning
    validation: Validation | None  # None if there are too few rows, which `warnings` then says
    C_was_chosen: bool
    shaping: Shaping
    odds_ratios: OddsRatios | None  # None but for the maximum-likelihood model
    # These hold rows, or sums over very few, so a model file leaves them out.
    profiles: Sequence[Profile] = ()
    held_out: HeldOut | None = None
    sample: Sample | None = None

    @property
    def rows(self) -> int:
        return sum(self.class_counts.values())

    @property
    def columns(self) -> list[Column]:
        return self.model.columns

    @property
    def C(self) -> float | None:
        return getattr(self.model.estimator, "C", None)

    def state(self) -> dict[str, Any]:
        """All but the model and the rows, as the plain values of a model file."""
        return {
            "source": PurePath(self.source).name,
            "class_counts": list(self.class_counts.values()),
            "left_out": self.left_out,
            "guesses": [[what, value, state_of_part(cure)] for what, value, cure in self.guesses],
            "warnings": list(map(state_of_part, self.warnings)),
            "notes": list(map(state_of_part, self.notes)),
            "validation": self.validation and asdict(self.validation),
            "C_was_chosen": self.C_was_chosen,
            "shaping": self.shaping._asdict(),
            "odds_ratios": self.odds_ratios and asdict(self.odds_ratios),
        }

    @classmethod
    def restored(cls, state: dict[str, Any], model: Predictor) -> "TableFit":
        fit = cls(
            model,
            state["source"],
            dict(zip(model.classes_.tolist(), state["class_counts"], strict=True)),
            dict(state["left_out"]),
            [Guess(what, value, part_from_state(cure)) for what, value, cure in state["guesses"]],
            list(map(part_from_state, state["warnings"])),
            list(map(part_from_state, state.get("notes", []))),
            state["validation"] and Validation.restored(state["validation"]),
            state["C_was_chosen"],
            Shaping(**state.get("shaping", {})),
            OddsRatios.restored(odds) if (odds := state.get("odds_ratios")) else None,
        )
        if not fit._is_sound():
            raise ValueError("the model does not fit its findings")
        return fit

    def _is_sound(self) -> bool:
        counts, n_classes = (
            [*self.class_counts.values(), *self.left_out.values()],
            len(self.class_counts),
        )
        return (
            are_words([self.source, *self.warnings, *self.notes, *self.left_out])
            and are_words(
                [*self.shaping.bent, *self.shaping.monotone, *self.shaping.monotone.values()]
            )
            and all(isinstance(count, int) for count in counts)
            and (not self.validation or is_array(self.validation.confusion, "if", *[n_classes] * 2))
            and all(map(_has_its_types, self._records()))
        )

    def _records(self) -> Iterator[Any]:
        if tested := self.validation:
            yield from (tested, *tested.deciles, *(tested.periods or []))
        if odds := self.odds_ratios:
            yield from (odds, *odds.ratios)


def _has_its_types(record: Any) -> bool:
    """Whether each field that should be a number or a word is one."""
    kinds: dict[Any, Any] = {float: Real, float | None: Real | None}
    kinds |= {kind: kind for kind in (int, str, str | None)}
    return all(
        isinstance(getattr(record, one.name), kinds.get(one.type, object)) for one in fields(record)
    )
