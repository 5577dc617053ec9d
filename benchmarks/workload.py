"""Invented orders: nine columns under a text key, and versions that each touch 1% of the rows."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl

RELOADS, UPSERTS = 10, 5
KEY = "order_id"
SCHEMA = {
    KEY: pl.String,
    "customer_id": pl.Int64,
    "order_date": pl.Date,
    "region": pl.String,
    "status": pl.String,
    "quantity": pl.Int64,
    "amount": pl.Decimal(18, 2),
    "product": pl.String,
    "note": pl.String,
}


def orders(rng: np.random.Generator, first: int, count: int) -> pl.DataFrame:
    def pick(words: list[str]) -> pl.Series:
        return pl.Series(words).gather(rng.integers(0, len(words), count))

    numbers = pl.int_range(first, first + count, eager=True).cast(pl.String)
    return pl.DataFrame(
        {
            KEY: "SO-" + numbers.str.zfill(8),
            "customer_id": rng.integers(1, 50_000, count),
            "order_date": pl.Series(rng.integers(19_700, 20_700, count), dtype=pl.Int32),
            "region": pick(["North", "South", "East", "West", "Central", "Islands"]),
            "status": pick(["paid", "open", "shipped", "cancelled"]),
            "quantity": rng.integers(1, 20, count),
            "amount": pl.Series(rng.integers(100, 99_999, count)).cast(pl.Decimal(18, 2)) / 100,
            "product": pick([f"Product number {n}" for n in range(2_000)]),
            "note": pick([f"Deliver to gate {n}" for n in range(300)]),
        }
    ).cast(SCHEMA)


def watched(count: int) -> list[str]:
    """Keys from all over the table, whose rows change in every version."""
    return [f"SO-{count * n // 8:08}" for n in range(1, 8)]


def edited(
    rng: np.random.Generator, rows: pl.DataFrame, share: float, keys: list[str]
) -> pl.DataFrame:
    """The rows with a share of their amounts raised, and a flag on those."""
    chosen = pl.Series(rng.random(rows.height) < share) | rows[KEY].is_in(keys)
    return rows.with_columns(amount=pl.col("amount") + chosen.cast(pl.Int8), chosen=chosen)


def write_files(folder: Path, count: int, seed: int = 0) -> None:
    """whole_0.csv and its reloads, which also add and remove rows, then upsert_N.csv."""
    rng, few, keys = np.random.default_rng(seed), count // 1_000, watched(count)
    rows = orders(rng, 0, count)
    rows.write_csv(folder / "whole_0.csv")
    for n in range(RELOADS):
        kept = pl.Series(rng.random(rows.height) >= 0.001) | rows[KEY].is_in(keys)
        rows = edited(rng, rows.filter(kept), 0.008, keys).drop("chosen").cast(SCHEMA)
        rows = pl.concat([rows, orders(rng, count + n * few, few)])
        rows.write_csv(folder / f"whole_{n + 1}.csv")
    for n in range(UPSERTS):
        rows = edited(rng, rows, 0.009, keys)
        new = orders(rng, count + (RELOADS + n) * few, few)
        changed = rows.filter("chosen").drop("chosen").cast(SCHEMA)
        pl.concat([changed, new]).write_csv(folder / f"upsert_{n}.csv")
