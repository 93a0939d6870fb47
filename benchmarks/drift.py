"""How often drift is warned of: in tables from the training population, and in changed ones.

python -m benchmarks.drift [MODELS]
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from maxmargin import fit_table

Random = np.random.Generator
Columns = dict[str, Any]
Population = Callable[[Random, int], Columns]

TRAINING_ROWS = 60, 3_000
LATER_ROWS = {1: 10, 20: 10, 200: 10, 20_000: 1}  # and how many such tables each model gets
MILLION_MODELS = 2  # of each population but the widest, which also get a million rows


def zipf(rng: Random, count: int, size: Any) -> Any:
    odds = 1.0 / np.arange(1, count + 1)
    return rng.choice(count, size, p=odds / odds.sum())


def named(prefix: str, codes: Any) -> pl.Series:
    return prefix + pl.Series(codes).cast(pl.String)


def mixed(rng: Random, rows: int) -> Columns:
    return {
        "x": rng.normal(size=rows),
        "age": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(18, 80, rows)),
        "calls": rng.poisson(0.3, rows),
        "plan": named("p", rng.choice(4, rows, p=[0.6, 0.3, 0.099, 0.001])),
        "joined": np.datetime64("2020-01-01") + rng.integers(0, 1000, rows),
    }


def heavy_tails(rng: Random, rows: int) -> Columns:
    return {
        "x": rng.normal(size=rows),
        "income": rng.lognormal(10.0, 2.0, rows),
        "claims": rng.pareto(1.0, rows) * (rng.random(rows) < 0.1),
        "returns": rng.standard_cauchy(rows),
    }


def many_levels(rng: Random, rows: int) -> Columns:
    return {
        "x": rng.normal(size=rows),
        "town": named("t", zipf(rng, 5_000, rows)),
        "shop": named("s", rng.integers(0, 1_000, rows)),
        "state": named("u", rng.integers(0, 25, rows)),
    }


def text(rng: Random, rows: int) -> Columns:
    words = pl.DataFrame(
        [named("w", own).alias(str(k)) for k, own in enumerate(zipf(rng, 20_000, (8, rows)))]
    )
    note = words.select(pl.concat_str(pl.all(), separator=" ")).to_series()
    return {"x": (words["0"].str.len_chars().to_numpy() - 4.0) * 1.5, "note": note}


def wide(rng: Random, rows: int) -> Columns:
    columns = {
        f"c{k}": rng.lognormal(size=rows) if k % 2 else rng.normal(size=rows) for k in range(199)
    }
    return {"x": rng.normal(size=rows)} | columns


def groups(rng: Random, rows: int) -> Columns:
    """About ten rows for each customer, who has one town and much the same x in them all."""
    own = np.sort(rng.integers(0, count := max(rows // 10, 1), rows))
    return {
        "x": rng.normal(size=count)[own] + rng.normal(0.0, 0.3, rows),
        "town": named("t", rng.integers(0, 8, count)[own]),
        "amount": rng.lognormal(size=rows),
        "customer": named("c", own),
    }


def weights(rng: Random, rows: int) -> Columns:
    columns = mixed(rng, rows)
    return columns | {"weight": 1_000.0 * rng.lognormal(0.5 * columns["x"], 1.0)}


SETTINGS: dict[Population, dict[str, Any]] = {
    mixed: {},
    heavy_tails: {},
    many_levels: {"roles": {"town": "category", "shop": "category"}},
    text: {"roles": {"x": "ignored"}},
    wide: {},
    groups: {"group": "customer"},
    weights: {"weight": "weight"},
}


def _in_one_row(column: str, value: Any) -> pl.Expr:
    return pl.when(pl.int_range(pl.len()) == 0).then(value).otherwise(column).alias(column)


# Each changes one column of the mixed population.
CHANGES = {
    "A shift of 2 standard deviations": pl.col("x") + 2.0,
    "A shift of 1": pl.col("x") + 1.0,
    "Twice the spread": pl.col("x") * 2.0,
    "Levels of 60% and 30% swapped": pl.col("plan").replace({"p0": "p1", "p1": "p0"}),
    "Gaps in 37% of the rows, up from 5%": pl.when(pl.int_range(pl.len()) % 3 > 0).then("age"),
    "One age in months": _in_one_row("age", 600.0),
    "A shift of 0.2, which is not large": pl.col("x") + 0.2,
}


def model_of(population: Population, rng: Random, rows: int) -> Any:
    columns = population(rng, rows)
    frame = pl.DataFrame(columns | {"y": rng.logistic(size=rows) < columns["x"] - 0.5})
    return fit_table(frame, "y", **SETTINGS[population])


def warned(model: Any, frame: pl.DataFrame) -> list[str]:
    return model.drift(frame)["warnings"]


def false_alarms(models: int) -> None:
    _row("Population", "Training rows", *(f"{rows:,}" for rows in (*LATER_ROWS, 10**6)))
    for population in SETTINGS:
        for training in TRAINING_ROWS:
            alarms: dict[int, list[bool]] = {rows: [] for rows in (*LATER_ROWS, 10**6)}
            for seed in range(models):
                rng = np.random.default_rng([seed, training])
                model = model_of(population, rng, training)
                is_long = seed < MILLION_MODELS and population is not wide
                for rows, tables in (LATER_ROWS | {10**6: int(is_long)}).items():
                    for _ in range(tables):
                        said = warned(model, pl.DataFrame(population(rng, rows)))
                        alarms[rows].append(bool(said))
                        for message in said:
                            print(
                                f"{population.__name__}, {rows:,} rows: {message}", file=sys.stderr
                            )
            _row(population.__name__, f"{training:,}", *map(_count, alarms.values()))


def power(models: int) -> None:
    _row("Change", *(f"{rows:,}" for rows in LATER_ROWS))
    rng = np.random.default_rng(0)
    fitted = [model_of(mixed, rng, TRAINING_ROWS[-1]) for _ in range(models)]
    for name, change in CHANGES.items():
        column, counts = repr(change.meta.output_name()), []
        for rows, tables in LATER_ROWS.items():
            said = (
                warned(one, pl.DataFrame(mixed(rng, rows)).with_columns(change))
                for one in fitted * tables
            )
            counts.append(_count([any(column in message for message in own) for own in said]))
        _row(name, *counts)


def _count(alarms: list[bool]) -> str:
    return f"{sum(alarms)} of {len(alarms)}" if alarms else ""


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for measure in power, false_alarms:
        measure(int(sys.argv[1]) if sys.argv[1:] else 5)
        print()
