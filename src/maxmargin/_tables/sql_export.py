"""A table model as one SELECT from a table with the columns that it was fitted to."""

import polars as pl

from maxmargin._models.sql.export import Probe, check_size, checked_sql
from maxmargin._models.sql.query import Query
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.probing import probing_table


def table_sql(model: Predictor, dialect: str, table: str) -> str:
    """It is returned only if SQLite answers generated rows as the model does."""
    encoding, features = model.encoding, {one.name: one for one in model.encoding.features}
    coef, intercept = model.decision.folded_into(model.linear)
    check_size(coef)
    shapes = [shape.fitted(coef[:, span]) for shape, span in encoding.shape_spans()]

    def raw_scores(query: Query) -> list[str]:
        parts = [one.sql(query, coef[:, span], model.options) for one, span in encoding.spans()]
        readings = dict(item for part in parts for item in part.readings.items())
        products = [product for part in parts for product in part.products]
        products += [shape.sql(query, readings, features) for shape in shapes]
        by_score = zip(map(query.number, intercept), *products, strict=True)
        return [query.sum(list(filter(None, terms))) for terms in by_score]

    def probe() -> Probe:
        arrays, frame = probing_table(model)
        dates = (one for one in frame if one.dtype == pl.Date)
        return Probe(arrays | {one.name: one.cast(pl.String).to_numpy() for one in dates}, frame)

    return checked_sql(model, model.decision, model.id_columns, raw_scores, probe, dialect, table)
