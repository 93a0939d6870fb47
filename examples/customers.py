"""Write customers.csv and new.csv: made-up customers, with an ID, dates, words and gaps."""

import numpy as np
import polars as pl
from scipy.special import expit

# Each value's effect on the log-odds of leaving.
PLANS = {"monthly": 0.9, "one year": -0.4, "two years": -1.3}
REMARKS = {
    "cancel": 1.5,
    "outage": 0.8,
    "refund": 0.6,
    "invoice": 0.0,
    "address": 0.0,
    "router": 0.0,
    "password": 0.0,
    "upgrade": -0.7,
    "thanks": -1.0,
}


def customers(rows: int, seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    plan = random.choice(list(PLANS), rows, p=[0.5, 0.3, 0.2])
    days = random.integers(0, 2000, rows)
    bill = random.gamma(9, 7, rows).round(2)
    calls = random.poisson(1.5, rows)
    remarks = random.permuted(np.tile(list(REMARKS), (rows, 1)), axis=1)[:, :4]
    log_odds = -2.3 + 0.025 * bill + 0.45 * calls - 0.0016 * days
    log_odds += np.vectorize(PLANS.get)(plan) + np.vectorize(REMARKS.get)(remarks).sum(axis=1)
    return pl.DataFrame(
        {
            "customer": [f"C{seed}{number:05}" for number in random.permutation(rows)],
            "joined": np.datetime64("2025-01-01") - days,
            "plan": plan,
            "bill": pl.Series(np.where(random.random(rows) < 0.03, np.nan, bill)).fill_nan(None),
            "calls": calls,
            "notes": [", ".join(row) for row in remarks],
            "left": np.where(random.random(rows) < expit(log_odds), "yes", "no"),
        }
    )


if __name__ == "__main__":
    customers(3000, seed=1).write_csv("customers.csv")
    customers(500, seed=2).write_csv("new.csv")
