"""The scales on which a model's answers are watched, as a column's values are."""

import numpy as np

from maxmargin._decision import Decision
from maxmargin._tables.columns.scales import Marks, Scale
from maxmargin._types import Array, Floats

_DECIMALS = 6  # so that rows which are alike have one score, however it was summed
_HUGE = 1e100  # rounding a greater one could overflow


def score_scales(decision: Decision, classes: Array) -> list[Scale]:
    if decision.positive is not None:
        return [Scale("log-odds", "of the rows score {}")]
    return [
        Scale("prediction", "of the rows are called {}", levels=list(map(str, classes.tolist()))),
        Scale("probability", "of the predictions have a probability {}"),
    ]


def score_marks(decision: Decision, scores: Floats) -> list[Marks]:
    if decision.positive is not None:
        return [Marks(np.round(scores.clip(-_HUGE, _HUGE), _DECIMALS))]
    surety = decision.probabilities(scores).max(axis=1)
    return [Marks(decision.choices(scores)), Marks(np.round(surety, _DECIMALS))]
