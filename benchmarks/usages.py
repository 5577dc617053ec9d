"""Metrics, a report and the catalog: `python -m benchmarks.usages`."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.timing import print_table, timed, typical
from benchmarks.workload import KEY, orders
from headwater import Incoming, Workspace

METRICS = {"revenue": "sum(amount)", "units": "sum(quantity)", "order_count": "count(*)"}
GROUPINGS = ["region", "status", "month", "quarter"]
CATALOG_ITEMS = 5_000


def fill(ws: Workspace, file: Path) -> None:
    """A million orders, which are also left in `file`, under a report of twelve charts."""
    orders(np.random.default_rng(2), 0, 1_000_000).write_parquet(file)
    ws.load("orders", file, key=[KEY])
    for name, expression in METRICS.items():
        metric = {"dataset": "orders", "expression": expression, "date": "order_date"}
        ws.define({"kind": "metric", "name": name, **metric}, approve=True)
    cells = []
    for metric, by in product(METRICS, GROUPINGS):
        name = f"{metric}_by_{by}"
        ws.define({"kind": "view", "name": name, "metrics": [metric], "by": [by], "chart": "bar"})
        cells.append({"view": name})
    ws.define({"kind": "report", "name": "twelve", "cells": cells})


def figures(folder: Path) -> Iterator[tuple[str, float]]:
    ws, file = Workspace.open(folder / "workspace"), folder / "orders.parquet"
    fill(ws, file)
    # Another filter each time, so that no answer comes from the cache.
    plain, filters = duckdb.connect(), (f"customer_id > {n}" for n in count())
    sql = f"SELECT region, sum(amount) FROM '{file}' WHERE {{}} GROUP BY 1 ORDER BY 1"
    yield "`metric` by region", typical(lambda: ws.metric("revenue", ["region"], next(filters)))
    yield (
        "the same SQL in plain DuckDB",
        typical(lambda: plain.sql(sql.format(next(filters))).fetchall()),
    )

    yield "a report of 12 charts", timed(ws.reports.render, "twelve")
    yield "the same again", typical(lambda: ws.reports.render("twelve"))

    for n in range((CATALOG_ITEMS - len(ws.catalog().items)) // 2):
        ws.load(f"d{n}", Incoming("d.csv", b"id\n1\n"))
    reopened = Workspace.open(folder / "workspace")
    yield "`catalog` of 5,000 items, first call after opening", timed(reopened.catalog)
    yield "the same again", typical(reopened.catalog)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["", "seconds"], figures(Path(scratch)))
