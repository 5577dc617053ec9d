"""Explain, trace and a dry run, with three builds in between: `python -m benchmarks.explain`."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.timing import print_table, timed
from benchmarks.workload import KEY, SCHEMA, edited, orders
from headwater import Workspace

LOADS, DRY_RUNS = 30, 5
SLICE = "region = 'North' AND month = '2025-09-01'"
BUILDS = {
    "kept": "SELECT * EXCLUDE (note) FROM orders WHERE status <> 'cancelled'",
    "priced": "SELECT *, amount * 0.8 AS net FROM kept",
    "sales": "SELECT order_id, order_date, region, net FROM priced WHERE quantity > 0",
}


def upserts(folder: Path, count: int) -> Iterator[Path]:
    """The whole table, and then files that each change 1% of it."""
    rng, file = np.random.default_rng(0), folder / "orders.csv"
    rows = orders(rng, 0, count)
    rows.write_csv(file)
    while True:
        yield file
        rows = edited(rng, rows, 0.01, []).cast(SCHEMA)
        rows.filter(pl.col("chosen")).drop("chosen").write_csv(file)


def figures(folder: Path, count: int) -> Iterator[tuple[str, float, str]]:
    files, ws = upserts(folder, count), Workspace.open(folder / "workspace")
    ws.load("orders", next(files), key=[KEY])
    for name, sql in BUILDS.items():
        ws.define({"kind": "dataset", "name": name, "sql": sql, "key": [KEY]})
    revenue = {"name": "revenue", "dataset": "sales", "date": "order_date"}
    since = ws.define({"kind": "metric", "expression": "sum(net)", **revenue}, True).snapshot
    dry, real = [], []
    for number in range(LOADS):
        file = next(files)
        if number >= LOADS - DRY_RUNS:
            dry.append(timed(ws.load, "orders", file, mode="upsert", dry_run=True))
        real.append(timed(ws.load, "orders", file, mode="upsert"))

    def fresh() -> Workspace:
        return Workspace.open(folder / "workspace")

    across = f"`explain` across {LOADS} loads"
    yield across, timed(fresh().explain, "revenue", since), "2"
    yield f"{across}, of a slice", timed(fresh().explain, "revenue", since, where=SLICE), "2"
    yield "the rows of one step", timed(fresh().explain_step, "revenue", ws.snapshot()), ""
    load = median(real[-DRY_RUNS:])
    yield "a load of 1%, with its builds", load, ""
    yield f"its dry run ({median(dry) / load:.2f}×)", median(dry), f"{1.2 * load:.3g}"
    yield "`trace` of a KPI's slice", timed(fresh().trace, "revenue", where=SLICE), "1"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        rows = figures(Path(scratch), parser.parse_args().rows)
        print_table(["", "seconds, on a first call", "goal"], rows)
