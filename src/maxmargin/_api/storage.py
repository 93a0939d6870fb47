"""Saving and loading any model: a bare estimator, or a table model around one."""

from typing import Any

from maxmargin._linear import LinearModel
from maxmargin._models.model_file.archive import read_model, reporting_damage, write_model
from maxmargin._models.model_file.estimator_state import refusing_what_would_not_load
from maxmargin._models.stored import as_estimator
from maxmargin._readers.files import FilePath
from maxmargin._readers.svmlight.layout import SvmlightLayout


def save(model: Any, path: FilePath, include_rows: bool = False) -> None:
    """Write a fitted model to one file. A failed write leaves any old file whole.

    Parameters
    ----------
    model : fitted maxmargin estimator, or a table model
    path : str or path
    include_rows : bool, default=False
        Whether to store `support_vectors_`, which are rows of the training data.
    """
    write_any(path, model, include_rows=include_rows)


def load(path: FilePath) -> Any:
    """Read the model in a file from `save`, `maxmargin fit` or LIBLINEAR's `train`.

    A model that was fitted to a table is what `fit_table` returned, less its report's pictures.
    Any other is an estimator; LIBLINEAR's has no certificate and no support vectors. No code in
    the file is run.

    Raises
    ------
    ValueError
        If the file is damaged, oversized, not a classifier, or from a newer maxmargin.
    """
    return read_any(path)[0]


# A pickled table model calls `load`, by its public name, on a BytesIO that holds its model file.
load.__module__ = "maxmargin"

# The table modules are imported late: they load Polars, which a bare estimator does not need.


def write_any(
    path: FilePath, model: Any, layout: SvmlightLayout | None = None, include_rows: bool = False
) -> None:
    if not isinstance(model, LinearModel):
        from maxmargin._api.table_model import TableModel

        if isinstance(model, TableModel):
            state = model._state()
            with refusing_what_would_not_load():
                TableModel._restored(state, model.estimator)
            write_model(path, model.estimator, state, include_rows)
            return
    write_model(path, model, layout, include_rows)


def read_any(path: FilePath, to_predict: bool = False) -> tuple[Any, SvmlightLayout | None]:
    """A table model has no layout: it knows its own columns.

    `to_predict` leaves a bare estimator as it is stored, which is enough for that.
    """
    estimator, layout = read_model(path)
    if not isinstance(layout, dict):
        with reporting_damage(path):
            return estimator if to_predict else as_estimator(estimator), layout
    from maxmargin._api.table_model import TableModel

    with reporting_damage(path):
        return TableModel._restored(layout, estimator), None
