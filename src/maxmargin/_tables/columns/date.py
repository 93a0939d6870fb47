"""A column of dates, which count as a number of days since 1970."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from maxmargin._models.sql import cells as sql_cells
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.columns.cells import TrainingCells
from maxmargin._tables.columns.number import Number
from maxmargin._types import Array

if TYPE_CHECKING:
    from maxmargin._models.sql.query import Query

_SECONDS_A_DAY = 86_400


class Date(Number):
    role = "date"
    step = "per day"
    moves_on = True

    @classmethod
    def is_serial(cls, cells: TrainingCells) -> bool:
        return False

    def spelled(self, value: float) -> str:
        return str(np.datetime64(int(value // 1), "D"))

    def spelled_cut(self, cut: float) -> str:
        moment = str(np.datetime64(round(cut * _SECONDS_A_DAY), "s"))
        return moment.removesuffix("T00:00:00").replace("T", " ")

    def sql(self, query: "Query", options: TableOptions) -> str:
        return sql_cells.days(query, self.name, self.gap_words(options))

    def probe(
        self, rows: int, options: TableOptions, rng: np.random.Generator
    ) -> tuple[Array, pl.Series]:
        days, column = super().probe(rows, options, rng)
        return np.floor(days), column.floor().cast(pl.Int32).cast(pl.Date)
