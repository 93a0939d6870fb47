"""All that scores a table: parsing rules, transforms, estimator, calibration and threshold."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from maxmargin._decision import Decision
from maxmargin._lazy import lazy
from maxmargin._models.model_file.shapes import are_distinct_words, are_words, is_finite
from maxmargin._models.stored import as_estimator, with_its_weights
from maxmargin._readers.tables.listed_tables import is_frame, is_pandas_row, only_row
from maxmargin._readers.tables.reading import FRAME, table_to_score
from maxmargin._readers.text_table import FIRST_RULES, RULES, TableOptions, TextTable
from maxmargin._tables.columns.cells import cells_of
from maxmargin._tables.columns.conventions import with_changes
from maxmargin._tables.columns.encoding import Encoding, Inputs
from maxmargin._tables.columns.kind import Column
from maxmargin._tables.columns.matching import Heading, match_columns
from maxmargin._tables.columns.roles import ROLES
from maxmargin._tables.population.summary import Summary
from maxmargin._tables.records import RecordReader
from maxmargin._tables.sampling import Sampling
from maxmargin._types import Array, Floats


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """The part of a `TableModel` that needs neither a fit nor a report."""

    heading: Heading
    options: TableOptions
    columns: list[Column]
    encoding: Encoding
    _fitted: Any  # the estimator, or a `StoredEstimator`
    decision: Decision
    strengths: Floats  # (scores, encoding.blocks()): how much each one's contribution varies
    sampling: Sampling
    averages: Floats | None  # as `strengths`: each one's mean contribution. Format 1 has none.
    summary: Summary | None  # of the training rows, for drift. Likewise.

    def predict(self, frame: Any) -> Array:
        """Each row's class. Give a frame, a dict for one row, or a list of dicts."""
        return self.classes_[self.decision.choices(self.decision_function(frame))]

    def predict_proba(self, frame: Any) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        return self.decision.probabilities(self.decision_function(frame))

    def decision_function(self, frame: Any) -> Floats:
        """With two classes, each row's log-odds of `positive`.

        With more the shape is (rows, classes), and the probabilities are the softmax of a row.
        """
        return self.decision.scores(self.raw_scores(self.inputs_of(frame)))

    @property
    def estimator(self) -> Any:
        return as_estimator(self._fitted)

    @property
    def linear(self) -> Any:
        """The estimator's weights and classes, without the cost of importing it."""
        return with_its_weights(self._fitted)

    @property
    def classes_(self) -> Array:
        return self.linear.classes_

    @property
    def target(self) -> str:
        return self.heading.target

    @property
    def positive(self) -> Any:
        position = self.decision.positive
        return None if position is None else self.classes_.tolist()[position]

    @property
    def threshold(self) -> float | None:
        return self.decision.threshold

    @property
    def id_columns(self) -> list[str]:
        return self.heading.ids

    @property
    def feature_names(self) -> list[str]:
        """A name for each column of the matrix that the estimator sees."""
        names = np.empty(self.encoding.width, dtype=object)
        for feature, columns, labels in self.encoding.blocks():
            names[columns] = feature.names(labels)
        return names.tolist()

    def find(self, table: TextTable) -> dict[str, str]:
        """The table's own name for each of the model's columns that it has."""
        needed = [one.name for one in self.encoding.features]
        return match_columns(table, self.heading, needed, self._optional)

    def inputs_of(self, rows: Any) -> Inputs:
        """Of a frame, a dict or a list of dicts. This works after a fork."""
        if isinstance(rows, Mapping) or is_pandas_row(rows):
            return self._records.inputs([rows if isinstance(rows, Mapping) else dict(rows.items())])
        if isinstance(rows, list | tuple):
            return self._records.inputs(rows)
        if not is_frame(rows):
            raise TypeError(
                "Rows must be a dict, a list of dicts, or a pandas, Polars or Arrow table, not "
                f"{type(rows).__name__}."
            )
        if len(rows) == 1 and self.heading.named:
            return self._records.inputs([only_row(rows, FRAME)], FRAME)
        return self.inputs(table_to_score(rows))

    def inputs(self, table: TextTable) -> Inputs:
        found, options = self.find(table), self.options_for(table)
        features = {found[one.name]: one for one in self.encoding.features}
        cells = cells_of(with_changes(table, features, self.options), list(features), options)
        columns = ((one, one.read(own)) for one, own in zip(features.values(), cells, strict=True))
        return Inputs.of(columns, len(table.cells))

    @property
    def _optional(self) -> set[str]:
        needed = (one.name for one in self.encoding.features)
        return set(self.sampling.columns.values()).difference(needed)

    @lazy
    def _records(self) -> RecordReader:
        return RecordReader(self.encoding.features, self.heading, self._optional, self.options)

    def options_for(self, table: TextTable) -> TableOptions:
        """The table's own options, with the training table's marks and reading rules."""
        own, trained = table.options, self.options
        if trained.missing_in or trained.not_missing_in:
            trained = trained.renamed(self.find(table))
        return replace(
            own,
            missing=(*trained.missing, *own.missing),
            not_missing=(*trained.not_missing, *own.not_missing),
            missing_in=(*trained.missing_in, *own.missing_in),
            not_missing_in=(*trained.not_missing_in, *own.not_missing_in),
            rules=trained.rules,
        )

    def raw_scores(self, inputs: Inputs) -> Floats:
        if not inputs.rows:
            return np.empty((0, len(self.linear.coef_)))
        return self.encoding.products(inputs, self.linear.coef_) + self.linear.intercept_


def state_of(model: Predictor) -> dict[str, Any]:
    """All but the estimator, as the plain values of a model file."""
    decision: Any = model.decision
    slopes, offsets = decision.calibration
    keys = "n_classes", "pairwise", "positive", "cutoff", "link"
    stored = {key: getattr(decision, key) for key in keys}
    return {
        "heading": asdict(model.heading),
        "options": asdict(model.options),
        "columns": [list(column) for column in model.columns],
        **model.encoding.state(),
        "decision": {"slopes": slopes, "offsets": offsets} | stored,
        "strengths": model.strengths,
        "sampling": model.sampling.state(),
        "averages": model.averages,
        "summary": model.summary and model.summary.state(),
    }


def restore(state: dict[str, Any], estimator: Any) -> Predictor:
    """The model, if its parts fit one another."""
    decision = dict(state["decision"])
    model = Predictor(
        Heading(**state["heading"]),
        TableOptions(**{"rules": FIRST_RULES} | state["options"]),
        [Column(*column) for column in state["columns"]],
        Encoding.restored(state["schema"], state["encoding"]),
        estimator,
        Decision(np.array([decision.pop("slopes"), decision.pop("offsets")]), **decision),
        state["strengths"],
        Sampling.restored(state["sampling"]) if "sampling" in state else Sampling(),
        state.get("averages"),
        None,
    )
    for part, fits in ("columns", _columns_fit), ("transforms", _encodes), ("threshold", _decides):
        if not fits(model):
            raise ValueError(f"the model does not fit its {part}")
    if (summary := state.get("summary")) is None:
        return model
    parts = model.encoding.features, model.decision, model.classes_
    return replace(model, summary=Summary.restored(summary, *parts))


def _columns_fit(model: Predictor) -> bool:
    heading, features = model.heading, model.encoding.features
    parts = [heading.target, *heading.ids, *(feature.name for feature in features)]
    return (
        are_distinct_words(heading.names)
        and are_distinct_words(parts)
        and set(parts) <= set(heading.names)
        and _options_fit(model.options)
        and model.sampling.is_sound(heading.names)
        and all(are_words(column) and column.role in ROLES for column in model.columns)
        and all(feature.is_sound() for feature in features)
    )


def _options_fit(options: TableOptions) -> bool:
    pairs = *options.missing_in, *options.not_missing_in
    return (
        all(map(are_words, (options.missing, options.not_missing, *pairs)))
        and all(len(pair) == 2 for pair in pairs)
        and options.rules in (FIRST_RULES, RULES)
    )


def _encodes(model: Predictor) -> bool:
    encoding = model.encoding
    return (
        encoding.is_sound()
        and encoding.width == model.linear.n_features_in_
        and is_finite(model.strengths, len(model.linear.coef_), len(encoding.blocks()))
        and (model.averages is None or is_finite(model.averages, *model.strengths.shape))
    )


def _decides(model: Predictor) -> bool:
    decision, n_classes = model.decision, len(model.classes_)
    return (
        is_finite(decision.calibration, 2, len(model.linear.coef_))
        and (decision.n_classes, decision.pairwise) == (n_classes, model.linear._by_votes)
        and isinstance(decision.positive, int | None)
        and decision.positive in ((0, 1) if n_classes == 2 else (None,))
        and isinstance(decision.cutoff, float)
        and decision.cutoff < np.inf
        and decision.link in ("softmax", "sigmoid")
    )
