"""Why one row got its prediction."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from maxmargin._readers.text_table import TextTable
from maxmargin._tables.columns.kind import Feature, Pairing
from maxmargin._tables.drift import Drift, Drifted, findings_of
from maxmargin._tables.explaining.effects import Term, contests, terms_of
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.reasons import Parts
from maxmargin._wording import counted


class Contribution(NamedTuple):
    column: str
    cell: str | None  # as the file has it; a pair has two
    amount: float
    words: list[Term]  # for text, the words that add most, each beside its absence


class ScoreContributions(NamedTuple):
    """The score is the base, which is the average training row's score, plus the amounts."""

    label: Any
    rival: Any
    base: float
    parts: list[Contribution]  # largest first
    score: float


class Contributions(NamedTuple):
    """Why one row got its prediction."""

    prediction: Any
    probability: float  # of the prediction
    scores: list[ScoreContributions]  # as in `Explanation`
    drift: Drifted  # of that row


def explain_row(model: Predictor, table: TextTable, row: int) -> Contributions:
    """Each column's part in the score of one row, counted from 0."""
    if not 0 <= row < len(table.cells):
        raise ValueError(
            f"{table.source} has {counted(len(table.cells), 'row')}. "
            f"Name one from 1 to {len(table.cells):,}."
        )
    found, inputs = model.find(table), model.inputs(table).take(np.array([row]))
    drift = Drift(model)
    outcome = drift.add(replace(table, cells=table.cells[row : row + 1]), inputs)
    x = sparse.csr_array(model.encoding.transform(inputs)).toarray()[0]
    choice = model.decision.choices(outcome)[0]

    def cell_of(feature: Feature | Pairing) -> str | None:
        if isinstance(feature, Pairing):
            return ", ".join(table.cells[row, found[name]] or "" for name in feature.columns)
        return table.cells[row, found[feature.name]]

    blocks, parted, scores = model.encoding.blocks(), Parts.of(model), []
    for k, (label, rival) in enumerate(contests(model.estimator, model.decision.positive)):
        [amounts], terms = parted.amounts(inputs, np.array([k])).tolist(), parted.weights[k] * x
        parts = [
            Contribution(
                block.feature.name,
                cell_of(block.feature),
                amount,
                terms_of(block, terms) if block.feature.itemised else [],
            )
            for block, amount in zip(blocks, amounts, strict=True)
        ]
        parts.sort(key=lambda part: -abs(part.amount))
        base = float(parted.bases[k])
        scores.append(ScoreContributions(label, rival, base, parts, base + sum(amounts)))
    probability = float(model.decision.probabilities(outcome)[0, choice])
    return Contributions(model.classes_.tolist()[choice], probability, scores, findings_of(drift))
