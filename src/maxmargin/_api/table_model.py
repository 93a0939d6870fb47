"""`TableModel`. Its methods import what they need, so that loading and predicting stay light."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib import import_module
from io import BytesIO
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from maxmargin._api import arguments
from maxmargin._api.arguments import Marks
from maxmargin._api.display import as_html, as_text
from maxmargin._api.drift_summaries import drift_result
from maxmargin._api.summaries import evaluation_result, model_summary, validation_result
from maxmargin._lazy import lazy
from maxmargin._models.model_file.archive import write_archive
from maxmargin._readers.files import FilePath
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.drift import Drifted, drift_in
from maxmargin._tables.findings import TableFit
from maxmargin._tables.predictor import Predictor, restore, state_of
from maxmargin._tables.reasons import NO_AVERAGES, Reasoner

_LAYOUT = "separator", "header", "skip", "quoting", "encoding", "decimal_comma", "day_first"


@dataclass(frozen=True, eq=False, repr=False)
class TableModel(Predictor):
    """What `fit_table` and `maxmargin fit` make of a table, and `load` returns.

    It predicts from a pandas, Polars or Arrow table with the training table's columns, as text or
    typed. Columns are matched by name, and those that the model does not use may be absent.

    Attributes
    ----------
    classes_ : ndarray
        Sorted.
    target : str
    positive : label or None
        The class of interest. None with more than two classes.
    threshold : float or None
        The probability of `positive` above which `predict` names it.
    columns : list of (name, role, detail)
    estimator : fitted estimator
        Its `certificate_` proves the fit, and its `coef_` follows `feature_names`.
    validation : dict or None
        The figures on held-out rows, as `fit` gives them in JSON. None if no rows could be held
        out, and for a file of format 1.
    warnings : list of str
        Those of the fit.
    notes : list of str
        What the fit found that is worth knowing but harmless, such as duplicate rows.
    """

    _fit: TableFit | None  # None for a file of format 1

    @property
    def validation(self) -> dict[str, Any] | None:
        tested = self._fit and self._fit.validation
        return validation_result(tested, self.classes_) if tested else None

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self._fit.warnings)) if self._fit else []

    @property
    def notes(self) -> list[str]:
        return list(map(str, self._fit.notes)) if self._fit else []

    def reasons(self, rows: Any, top: int = 3) -> list[list[dict[str, Any]]]:
        """For each row, the columns that do most for its prediction, the strongest first.

        Parameters
        ----------
        rows : as for `predict`
        top : int, default=3
            The most that a row gets. A column that speaks against its prediction is no reason, so
            it may get fewer, or none.

        Returns
        -------
        list, with a list of dicts for each row
            Each has a `column`, and the `amount` that it adds to the score beside the average
            training row. With two classes the score is the log-odds of `positive`, so the reasons
            for the other class are negative. With more it is the predicted class's.
        """
        if isinstance(top, bool) or not isinstance(top, Integral) or top < 1:
            raise ValueError(f"top must be a whole number of at least 1, not {top!r}.")
        if self.averages is None:
            warnings.warn(NO_AVERAGES, stacklevel=2)
        inputs = self.inputs_of(rows)
        choices = self.decision.choices(self.decision.scores(self.raw_scores(inputs)))
        return self._reasoner.reasons(inputs, choices, top).as_lists()

    @lazy
    def _reasoner(self) -> Reasoner:
        return Reasoner(self)

    def evaluate(
        self,
        data: Any,
        *,
        time: str | int | None = None,
        weight: str | int | None = None,
        map_label: Mapping[Any, Any] | None = None,
        report: FilePath | None = None,
        separator: str | None = None,
        header: bool | None = None,
        skip: int | None = None,
        quoting: bool | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        decimal_comma: bool | None = None,
        day_first: bool | None = None,
        missing: Marks = None,
        not_missing: Marks = None,
    ) -> dict[str, Any]:
        """The figures on a later table's labelled rows.

        They have the keys of `validation`, and `classes`, `actual_rate`, `predicted_rate`, every
        class's `rates`, and the rows' `drift`.

        Parameters
        ----------
        data : path, or pandas, Polars or Arrow table
        time, weight : column, optional
            By default the columns that the fit used, where this table has them.
        map_label : dict, optional
            The class for each label that this table spells differently.
        report : str or path, optional
            Where to write an HTML page of the figures and the drift.

        The other arguments say how to read the table, as for `fit_table`.
        """
        from maxmargin._tables.evaluation import evaluate_table

        named = arguments.named_columns(time=time, weight=weight)
        renamed = {str(old): str(new) for old, new in (map_label or {}).items()}
        layout = separator, header, skip, quoting, encoding, decimal_comma, day_first
        with arguments.naming_settings(), arguments.warning_the_caller():
            options = self._reading(missing, not_missing, sheet, *layout)
            table = arguments.table_of(data, options, self.heading.names)
            evaluation = evaluate_table(self, table, renamed, named)
            _warn_of(evaluation.rows.drift)
        if report is not None:
            from maxmargin._report import write_evaluation

            write_evaluation(report, self, evaluation, self._fit)
        return evaluation_result(self, evaluation)

    def drift(
        self,
        data: Any,
        *,
        weight: str | int | None = None,
        separator: str | None = None,
        header: bool | None = None,
        skip: int | None = None,
        quoting: bool | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        decimal_comma: bool | None = None,
        day_first: bool | None = None,
        missing: Marks = None,
        not_missing: Marks = None,
    ) -> dict[str, Any]:
        """How a later table's rows differ from the training rows. It needs no labels.

        It warns where a shift is both large and more than noise. The arguments are `evaluate`'s,
        but `data` may also be a list of dicts. A file is read a batch at a time.

        Returns
        -------
        dict
            `rows`, `warnings` and `notes`, and for the `score` and each of the `columns` its
            population stability index `psi`, its `status`, its `measure` and its `bins`. A file of
            format 1 gives no index, and a note says so.
        """
        layout = separator, header, skip, quoting, encoding, decimal_comma, day_first
        with arguments.naming_settings(), arguments.warning_the_caller():
            options = self._reading(missing, not_missing, sheet, *layout)
            batches = arguments.batches_of(data, options, self.heading.names)
            _warn_of(drift := drift_in(self, batches, arguments.named_columns(weight=weight)))
        return drift_result(self, drift)

    def _reading(
        self, missing: Marks, not_missing: Marks, sheet: object, *layout: Any
    ) -> TableOptions:
        others = dict(zip(_LAYOUT, layout, strict=True))
        return arguments.options_of(missing, not_missing, sheet, **others, rules=self.options.rules)

    def explain(self) -> dict[str, Any]:
        """The weights, any odds ratios, and all else that scores a row, as `explain`'s JSON."""
        from maxmargin._api.weights import weights_result

        return weights_result(self, self._fit.odds_ratios if self._fit else None)

    def report(self, path: FilePath) -> None:
        """Write an HTML page about the fit.

        A model file holds no rows, so a loaded model's page lacks the pictures that need them.
        """
        from maxmargin._report import write_report

        if self._fit is None:
            raise ValueError(
                "This model's file is of format 1, which does not say how the fit was tested. "
                "Fit the table again for a report."
            )
        write_report(path, self._fit)

    def export(
        self,
        path: FilePath,
        format: str | None = None,
        *,
        dialect: str | None = None,
        table: str | None = None,
    ) -> None:
        """Write the model for another program, once that has given the model's own answers.

        Parameters
        ----------
        path : str or path
        format : {"sql", "onnx"}, optional
            By default ONNX if the file's name ends in `.onnx`, and else SQL.
        dialect : str, default="sqlite"
            For SQL. The others are "duckdb", "postgres" and "bigquery".
        table : str, default="data"
            The table that the SQL scores.
        """
        from maxmargin._api.exports import export

        by_name = "onnx" if Path(path).suffix.lower() == ".onnx" else "sql"
        export(self, path, format or by_name, dialect=dialect, table=table)

    def __repr__(self) -> str:
        return as_text(model_summary(self, self._fit))

    def _repr_html_(self) -> str:
        return as_html(model_summary(self, self._fit))

    def __reduce__(self) -> tuple[Any, tuple[BytesIO]]:
        """A pickle holds the model file and names only `maxmargin.load`, so it stays readable."""
        file = BytesIO()
        write_archive(file, "The pickle", self.estimator, self._state(), include_rows=True)
        return import_module("maxmargin").load, (BytesIO(file.getvalue()),)

    @classmethod
    def _of(cls, model: Predictor, fit: TableFit | None) -> Self:
        parts = {part.name: getattr(model, part.name) for part in fields(Predictor)}
        return cls(**parts, _fit=fit)

    def _state(self) -> dict[str, Any]:
        return state_of(self) | ({"findings": self._fit.state()} if self._fit else {})

    @classmethod
    def _restored(cls, state: dict[str, Any], estimator: Any) -> Self:
        model, findings = restore(state, estimator), state.get("findings")
        return cls._of(model, None if findings is None else TableFit.restored(findings, model))


def _warn_of(drift: Drifted) -> None:
    for message in drift.warnings:
        warnings.warn(message, stacklevel=2)
